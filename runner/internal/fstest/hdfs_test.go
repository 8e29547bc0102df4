//go:build integration

package fstest

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"gomr/internal/files/filemode"
	"gomr/internal/files/storage"
	"gomr/internal/hadooptest"
	"gomr/internal/host/process"
	"gomr/runner/fs"
)

// hdfsDir makes an empty folder, reached with the given settings.
func hdfsDir(t *testing.T, cluster *hadooptest.Cluster, settings ...string) fs.Path {
	t.Helper()
	dir := Must(Configured(t, cluster.Conf(t), settings...).Resolve(hadooptest.TempName()))
	Check(t, dir.Mkdir(ctx))
	return dir
}

func TestHDFS(t *testing.T) {
	cluster := hadooptest.HDFS(t)
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", os.DevNull) // as in a YARN container: a file with no HDFS token
	Run(t, func(t *testing.T) fs.Path { return hdfsDir(t, cluster, "dfs.blocksize", "128k") })
}

func TestHadoopSeesOurFilesAndSettings(t *testing.T) {
	cluster := hadooptest.HDFS(t)
	dir := hdfsDir(t, cluster)
	Check(t, storage.Chown(ctx, dir, "ann", "staff"))
	t.Setenv("HADOOP_USER_NAME", "ann")
	systems := Configured(t, cluster.Conf(t), "dfs.blocksize", "64k", "dfs.replication", "2",
		filemode.UmaskKey.Name, "027")
	p := Must(systems.Resolve(dir.Join("d", "f").Name))
	data := Noise(200_000)
	Put(t, p, data)
	got := cluster.Run(t, "fs", "-stat", "%u %g %a %o %r", p.Name, p.Dir().Name)
	if want := "ann staff 640 65536 2\nann staff 750 0 0\n"; got != want {
		t.Errorf("Hadoop sees %q, want %q", got, want)
	}
	WantRest(t, strings.NewReader(cluster.Run(t, "fs", "-cat", p.Name)), data)

	Check(t, p.FS.(storage.Replicas).SetReplication(ctx, p.Name, 1))
	if info := Must(p.Stat(ctx)); info.Replication != 1 || info.BlockSize != 65536 || info.Owner != "ann" {
		t.Errorf("got %+v", info)
	}
	WantErr(t, p.FS.MkdirAll(ctx, hadooptest.TempName()), os.ErrPermission, "user ann")
	WantErr(t, ErrOf(p.Join("below", "a file").Stat(ctx)), os.ErrNotExist)
	WantErr(t, ErrOf(dir.Join("a:b").Create(ctx)), nil, "colon")
}

func TestReplacedFileIsNotSplicedIn(t *testing.T) {
	dir := hdfsDir(t, hadooptest.HDFS(t), "dfs.blocksize", "8k")
	a, b := dir.Join("a"), dir.Join("b")
	Put(t, a, Noise(200_000))
	Put(t, b, Noise(200_001))
	r := Must(a.Open(ctx))
	defer func() { _ = r.Close() }()
	Check(t, ErrOf(r.Read(make([]byte, 1))))
	Check(t, b.Replace(ctx, a))
	Check(t, ErrOf(r.Seek(150_000, io.SeekStart)))
	WantErr(t, ErrOf(io.ReadAll(r)), storage.ErrChanged, a.String())
}

func TestAFileThatIsBeingWrittenIsKnown(t *testing.T) {
	p := hdfsDir(t, hadooptest.HDFS(t)).Join("f")
	server := p.FS.(storage.Server)
	w := Must(p.Create(ctx))
	WantFile(t, p, nil)
	if !Must(server.IsBeingWritten(ctx, p.Name)) {
		t.Error("an open file passes for closed")
	}
	Check(t, w.Close())
	if Must(server.IsBeingWritten(ctx, p.Name)) {
		t.Error("a closed file passes for open")
	}
}

func TestChecksumSettings(t *testing.T) {
	cluster := hadooptest.HDFS(t)
	for _, test := range []struct{ key, value, want string }{
		{"dfs.bytes-per-checksum", "4096", "of-4096CRC32C"},
		{"dfs.checksum.type", "CRC32", "of-512CRC32"},
		{"dfs.data.transfer.protection", "privacy", "of-512CRC32C"},
	} {
		dir := hdfsDir(t, cluster, test.key, test.value, "dfs.blocksize", "128k")
		testAppend(t, dir)
		Put(t, dir.Join("summed"), Noise(1000))
		sum := Must(dir.FS.(storage.Checksummer).Checksum(ctx, dir.Join("summed").Name))
		if !strings.HasSuffix(sum.Algorithm, test.want) {
			t.Errorf("under %s=%s the checksum is %s", test.key, test.value, sum.Algorithm)
		}
	}
}

func TestUsers(t *testing.T) {
	cluster := hadooptest.HDFS(t)
	p := hdfsDir(t, cluster, "dfs.blocksize", "128k").Join("drop")
	Put(t, p, Noise(1000))
	Check(t, storage.Chmod(ctx, p, 0o622))
	as := func(name string) fs.Path { return Must(Configured(t, cluster.Conf(t)).Resolve(name)) }

	t.Setenv("HADOOP_USER_NAME", "etl@corp.test")
	if home := as(".").Name; home != "/user/etl" {
		t.Errorf("home is %s", home)
	}
	if Must(storage.Allows(ctx, as(p.Name), storage.MayRead)) || !Must(storage.Allows(ctx, as(p.Name), storage.MayWrite)) {
		t.Error("the rights to a write-only file are wrong")
	}
	w := Must(storage.Append(ctx, as(p.Name)))
	Check(t, ErrOf(w.Write(Noise(3*suiteBlock))))
	Check(t, w.Close())

	t.Setenv("HADOOP_PROXY_USER", "ann")
	WantOutage(t, ErrOf(as(p.Name).Stat(ctx)), "not allowed to impersonate ann")
}

// Each split opens the file anew, and must not be told of every block.
func TestNameNodeTraffic(t *testing.T) {
	cluster := hadooptest.HDFS(t)
	r := startRelay(t, cluster)
	dir := hdfsDir(t, cluster, "fs.defaultFS", r.uri, "dfs.blocksize", "4k")
	perSplit := func(blocks int) int {
		p := dir.Join(fmt.Sprint(blocks))
		Put(t, p, Noise(blocks<<12))
		replied := func() int {
			r.mu.Lock()
			defer r.mu.Unlock()
			return r.replied
		}
		before, f := replied(), Must(p.Open(ctx))
		Check(t, ErrOf(f.Seek(int64(blocks)<<11, io.SeekStart)))
		Check(t, ErrOf(f.Read(make([]byte, 1))))
		Check(t, f.Close())
		return replied() - before
	}
	if few, many := perSplit(30), perSplit(150); many > few*5/4 {
		t.Errorf("a split costs %d bytes of replies in a file of 30 blocks, and %d in one of 150", few, many)
	}
}

func TestDefaultACLBeatsTheUmask(t *testing.T) {
	cluster := hadooptest.HDFS(t)
	dir := hdfsDir(t, cluster, filemode.UmaskKey.Name, "077")
	Check(t, storage.EditACL(ctx, dir, storage.ModifyEntries, "default:user:audit:rwx"))
	for i, system := range []fs.FS{dir.FS, webPath(t, cluster, "webhdfs", "/", filemode.UmaskKey.Name, "077").FS} {
		p := fs.Path{FS: system, Name: dir.Name}.Join(fmt.Sprint(i), "f")
		Put(t, p, Noise(1))
		acl := Must(system.(storage.Attributes).ACL(ctx, p.Name))
		if acl != "user::rw-,user:audit:rwx,group::---,mask::rw-,other::---" {
			t.Errorf("%s has the list %s", p, acl)
		}
	}
}

func TestClaimFromAnotherHost(t *testing.T) {
	dir := hdfsDir(t, hadooptest.HDFS(t))
	p := dir.Join("claim")
	// The same pid and host name prove nothing: it may be another container.
	ticket := p.Join(strings.Replace(process.This().Ticket(), "system=", "system=other", 1))
	Put(t, ticket, nil)
	lastBeat := func(ago time.Duration) {
		Check(t, storage.Chtimes(ctx, ticket, time.Now(), time.Now().Add(-ago)))
	}
	lastBeat(50 * time.Second)
	WantErr(t, ErrOf(storage.TakeClaim(ctx, p)), storage.ErrHeld, process.This().String(), "lapses in")
	lastBeat(61 * time.Second)
	claim := Must(storage.TakeClaim(ctx, p))

	ticket = p.Join(Must(p.List(ctx))[0].Name)
	lastBeat(time.Hour)
	WantErr(t, ErrOf(storage.TakeClaim(ctx, p)), storage.ErrHeld) // a holder that is seen to run never lapses
	Check(t, claim.Check(ctx))
	if silence := time.Since(Must(ticket.Stat(ctx)).ModTime); silence > time.Minute {
		t.Errorf("after a heartbeat the ticket is %v old", silence)
	}
	Check(t, claim.Release(ctx))

	reusedPid := strings.Replace(process.This().Ticket(), "started=", "started=1", 1)
	Put(t, p.Join(reusedPid), nil)
	Check(t, Must(storage.TakeClaim(ctx, p)).Release(ctx))
	WantNames(t, dir)
}

// relay stands between a client and the test's own NameNode, to watch requests and lose replies.
type relay struct {
	uri string

	mu       sync.Mutex
	requests []byte
	replied  int    // bytes
	doomed   string // the next request with this text loses its reply
}

func startRelay(t *testing.T, cluster *hadooptest.Cluster) *relay {
	target := strings.TrimPrefix(Must(cluster.Conf(t).String("fs.defaultFS", "")), "hdfs://")
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{uri: "hdfs://" + listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client, Must(net.Dial("tcp", target)))
		}
	}()
	return r
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (r *relay) serve(client, server net.Conn) {
	defer func() { _ = client.Close() }()
	lose := false
	go func() {
		defer func() { _ = server.Close() }()
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.requests = append(r.requests, p...)
			if r.doomed != "" && bytes.Contains(p, []byte(r.doomed)) {
				r.doomed, lose = "", true
			}
			return server.Write(p)
		}), client)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if lose {
			return 0, io.ErrClosedPipe
		}
		r.replied += len(p)
		return client.Write(p)
	}), server)
}

func (r *relay) saw(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return bytes.Contains(r.requests, []byte(text))
}

func TestLostReplies(t *testing.T) {
	cluster := hadooptest.HDFS(t)
	for name, c := range map[string]struct {
		method string
		act    func(t *testing.T, dir fs.Path)
		want   []string
	}{
		"create": {"create", func(t *testing.T, dir fs.Path) {
			Put(t, dir.Join("b"), []byte("b"))
		}, []string{"a", "b"}},
		"create over another's file": {"create", func(t *testing.T, dir fs.Path) {
			WantErr(t, ErrOf(dir.Join("a").Create(ctx)), os.ErrExist)
		}, []string{"a"}},
		"rename": {"rename2", func(t *testing.T, dir fs.Path) {
			Check(t, dir.Join("a").Rename(ctx, dir.Join("b")))
		}, []string{"b"}},
		"mkdir": {"mkdirs", func(t *testing.T, dir fs.Path) {
			Check(t, dir.Join("b").Mkdir(ctx))
		}, []string{"a", "b"}},
		"remove": {"delete", func(t *testing.T, dir fs.Path) {
			Check(t, dir.Join("a").Remove(ctx))
		}, nil},
		"claim": {"mkdirs", func(t *testing.T, dir fs.Path) {
			Check(t, Must(storage.TakeClaim(ctx, dir.Join("b"))).Release(ctx))
		}, []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRelay(t, cluster)
			dir := hdfsDir(t, cluster, "fs.defaultFS", r.uri)
			Put(t, dir.Join("a"), nil)
			r.mu.Lock()
			r.doomed = c.method
			r.mu.Unlock()
			c.act(t, dir)
			WantNames(t, dir, c.want...)
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.doomed != "" {
				t.Error("no reply was lost")
			}
		})
	}
}
