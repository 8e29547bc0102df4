package hdfstest

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
)

// The caller of each method in this file holds Cluster.mu.

// The exceptions that gomr tells apart.
const (
	ioException  = "java.io.IOException"
	notFound     = "java.io.FileNotFoundException"
	exists       = "org.apache.hadoop.fs.FileAlreadyExistsException"
	notDirectory = "org.apache.hadoop.fs.ParentNotDirectoryException"
	notEmpty     = "org.apache.hadoop.fs.PathIsNotEmptyDirectoryException"
	denied       = "org.apache.hadoop.security.AccessControlException"
)

type inode struct {
	id           int64
	children     map[string]*inode // nil for a file
	perm         uint32
	owner, group string
	mtime, atime int64

	blockSize   int64
	replication int32
	blocks      []*block
	open        bool
	striped     *hdfspb.ErasureCodingPolicy
	encryption  *hdfspb.FileEncryptionInfo
}

type block struct {
	id, stamp int64
	size      int64 // as the writer last said
	nodes     []*DataNode
}

func (n *inode) isDir() bool { return n.children != nil }

func (n *inode) size() (size int64) {
	for _, b := range n.blocks {
		size += b.size
	}
	return size
}

func (n *inode) content() (data []byte) {
	for _, b := range n.blocks {
		data = append(data, b.nodes[0].replicas[b.id].data...)
	}
	return data
}

func (n *inode) setTimes(modified, accessed int64) {
	if modified != -1 {
		n.mtime = modified
	}
	if accessed != -1 {
		n.atime = accessed
	}
}

func (n *inode) setOwner(owner, group string) {
	n.owner, n.group = cmp.Or(owner, n.owner), cmp.Or(group, n.group)
}

// pageSize is the default of dfs.ls.limit.
const pageSize = 1000

// page returns the names after one, and how many more there are.
func (n *inode) page(after string) (names []string, remaining int) {
	names = slices.SortedFunc(maps.Keys(n.children), compareAsJava)
	if after != "" {
		names = slices.DeleteFunc(names, func(name string) bool { return compareAsJava(name, after) <= 0 })
	}
	size := min(len(names), pageSize)
	return names[:size], len(names) - size
}

func compareAsJava(a, b string) int {
	return slices.CompareFunc([]byte(a), []byte(b), func(x, y byte) int { return cmp.Compare(int8(x), int8(y)) })
}

func (c *Cluster) newInode(isDir bool, perm uint32) *inode {
	n := &inode{id: c.nextID(), perm: perm, owner: User, group: "supergroup", mtime: time.Now().UnixMilli()}
	if isDir {
		n.children = map[string]*inode{}
	}
	return n
}

// lookUp returns nil for a name that is missing.
func (c *Cluster) lookUp(name string) (*inode, error) {
	n := c.root
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		if !n.isDir() {
			return nil, ipctest.Refusef(denied, "%s (is not a directory)", name)
		}
		if n = n.children[part]; n == nil {
			break
		}
	}
	return n, nil
}

func (c *Cluster) find(name string) (*inode, error) {
	n, err := c.lookUp(name)
	if n == nil && err == nil {
		err = ipctest.Refusef(notFound, "File does not exist: %s", name)
	}
	return n, err
}

func (c *Cluster) parentOf(name string) (*inode, error) {
	parent, err := c.find(path.Dir(name))
	if err == nil && !parent.isDir() {
		err = ipctest.Refusef(notDirectory, "%s (is not a directory)", path.Dir(name))
	}
	return parent, err
}

func (c *Cluster) mkdirs(name string, perm uint32, parents bool) error {
	switch n, _ := c.lookUp(name); {
	case n != nil && n.isDir():
		return nil
	case n != nil:
		return ipctest.Refusef(exists, "Path is not a directory: %s", name)
	}
	if above, _ := c.lookUp(path.Dir(name)); above == nil && parents {
		if err := c.mkdirs(path.Dir(name), perm, true); err != nil {
			return err
		}
	}
	parent, err := c.parentOf(name)
	if err == nil {
		parent.children[path.Base(name)] = c.newInode(true, perm)
	}
	return err
}

func (c *Cluster) create(name string, perm uint32, blockSize int64, replication int32) (*inode, error) {
	parent, err := c.parentOf(name)
	if err != nil {
		return nil, err
	}
	if parent.children[path.Base(name)] != nil {
		return nil, ipctest.Refusef(exists, "%s already exists", name)
	}
	n := c.newInode(false, perm)
	n.blockSize, n.replication = cmp.Or(blockSize, c.defaults.BlockSize), cmp.Or(replication, c.defaults.Replication)
	n.striped, n.encryption = parent.striped, parent.encryption
	parent.children[path.Base(name)] = n
	return n, nil
}

func (c *Cluster) rename(from, to string, overwrite bool) error {
	source, sourceErr := c.find(from)
	parent, parentErr := c.parentOf(to)
	if err := cmp.Or(sourceErr, parentErr); err != nil {
		return err
	}
	switch target := parent.children[path.Base(to)]; {
	case strings.HasPrefix(to, from+"/"):
		return ipctest.Refusef(ioException, "Rename destination %s is a directory or file under source %s", to, from)
	case target == nil:
	case target.isDir() != source.isDir():
		return ipctest.Refusef(ioException, "Source %s and destination %s must both be directories", from, to)
	case !overwrite, target == source:
		return ipctest.Refusef(exists, "rename destination %s already exists", to)
	case len(target.children) > 0:
		return ipctest.Refusef(ioException, "rename destination directory is not empty: %s", to)
	}
	_, err := c.remove(from, true)
	parent.children[path.Base(to)] = source
	return err
}

func (c *Cluster) remove(name string, recursive bool) (found bool, err error) {
	n, err := c.lookUp(name)
	if n == nil {
		return false, err
	}
	if len(n.children) > 0 && !recursive {
		return false, ipctest.Refusef(notEmpty, "`%s is non empty': Directory is not empty", name)
	}
	parent, err := c.parentOf(name)
	delete(parent.children, path.Base(name))
	return true, err
}

// addBlock takes the first nodes that are not excluded. Like a real NameNode, it does not know which are dead.
func (c *Cluster) addBlock(n *inode, excluded []hdfspb.DatanodeInfo) (*block, error) {
	nodes := slices.DeleteFunc(slices.Clone(c.DataNodes), func(d *DataNode) bool {
		return slices.ContainsFunc(excluded, func(info hdfspb.DatanodeInfo) bool { return d.is(info.ID) })
	})
	if len(nodes) == 0 {
		return nil, ipctest.Refusef(ioException, "File could only be written to 0 of the 1 minReplication nodes. "+
			"There are %d datanode(s) running", len(c.DataNodes))
	}
	b := &block{id: c.nextID(), stamp: c.nextID(), nodes: nodes[:min(len(nodes), int(n.replication))]}
	n.blocks, c.blocks[b.id] = append(n.blocks, b), b
	return b, nil
}

// store replaces a file's blocks, as a DataNode does for a client of WebHDFS.
func (c *Cluster) store(n *inode, data []byte) {
	n.blocks = nil
	for part := range slices.Chunk(data, int(n.blockSize)) {
		b, _ := c.addBlock(n, nil)
		b.size = int64(len(part))
		for _, node := range b.nodes {
			node.replicas[b.id] = &replica{stamp: b.stamp, data: slices.Clone(part)}
		}
	}
}
