// Package hdfstest is an HDFS in memory, for quick tests of what gomr decides when a daemon fails. It speaks RPC, the
// protocol of blocks and WebHDFS on loopback, and checks no permissions.
//
// It passes the suite of package fstest, as real Hadoop does. Where the two disagree, Hadoop is right.
package hdfstest

import (
	"net/netip"
	"sync"
	"testing"

	"gomr/conf"
	"gomr/runner/fs"
	"gomr/runner/internal/fstest"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
)

// User is whom Start makes this process.
const User = "ann"

// A Cluster has one namespace.
type Cluster struct {
	NameNode  *ipctest.Server
	Web       *WebServer // of the NameNode
	DataNodes []*DataNode

	t testing.TB

	mu        sync.Mutex // for the rest, and for the DataNodes' replicas
	root      *inode
	blocks    map[int64]*block
	lastID    int64 // of files, blocks and generation stamps alike
	defaults  hdfspb.FsServerDefaults
	redirects int
}

// Start returns an empty Cluster, which keeps a copy of each block on every DataNode unless a client asks for fewer.
func Start(t testing.TB, datanodes int) *Cluster {
	t.Helper()
	ipctest.UseName(t, User)
	c := &Cluster{t: t, blocks: map[int64]*block{}}
	c.defaults = hdfspb.FsServerDefaults{BlockSize: 128 << 10, Replication: int32(datanodes), TrashInterval: 60}
	c.root = c.newInode(true, 0o777)
	for range datanodes {
		c.DataNodes = append(c.DataNodes, c.startDataNode())
	}
	c.NameNode, c.Web = c.AddNameNode()
	return c
}

// Keys returns pairs of a key and its value, which make this Cluster the default file system. A read gives up after
// two rounds of the DataNodes, with no pause.
func (c *Cluster) Keys() []string {
	return []string{
		"fs.defaultFS", "hdfs://" + c.NameNode.Address, "dfs.namenode.http-address", c.Web.Address,
		"dfs.client.max.block.acquire.failures", "0", "dfs.client.retry.window.base", "0",
	}
}

// Root returns hdfs:/// for a new client, which has these pairs of a key and its value too.
func (c *Cluster) Root(t *testing.T, keys ...string) fs.Path { return c.resolve(t, "/", keys) }

// WebRoot is Root by WebHDFS.
func (c *Cluster) WebRoot(t *testing.T, keys ...string) fs.Path {
	return c.resolve(t, "webhdfs://"+c.Web.Address+"/", keys)
}

func (c *Cluster) resolve(t *testing.T, uri string, keys []string) fs.Path {
	t.Helper()
	root, err := fstest.Configured(t, conf.New(), append(c.Keys(), keys...)...).Resolve(uri)
	fstest.Check(t, err)
	return root
}

// Stripe gives a folder an erasure coding policy, which its new files take.
func (c *Cluster) Stripe(dir string) {
	c.change(dir, func(n *inode) { n.striped = &hdfspb.ErasureCodingPolicy{ID: 1} })
}

// Encrypt makes a folder an encryption zone, whose new files all have the given key.
func (c *Cluster) Encrypt(dir string, key hdfspb.FileEncryptionInfo) {
	c.change(dir, func(n *inode) { n.encryption = &key })
}

// Stored returns a file as its DataNodes have it.
func (c *Cluster) Stored(name string) (data []byte) {
	c.change(name, func(n *inode) { data = n.content() })
	return data
}

func (c *Cluster) change(name string, do func(*inode)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.find(name)
	if err != nil {
		c.t.Fatal(err)
	}
	do(n)
}

func (c *Cluster) nextID() int64 {
	c.lastID++
	return c.lastID
}

func portOf(address string) int32 { return int32(netip.MustParseAddrPort(address).Port()) }
