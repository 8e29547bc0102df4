package hdfs_test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"gomr/internal/files/storage"
	_ "gomr/runner/fs/internal/hdfs"
	. "gomr/runner/internal/fstest"

	"gomr/runner/fs"
	"gomr/runner/fs/internal/hdfs/hdfstest"
	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
)

var ctx = context.Background()

func TestMain(m *testing.M) { Main(m) }

func TestSuite(t *testing.T) {
	cluster := hdfstest.Start(t, 2)
	Run(t, func(t *testing.T) fs.Path {
		dir := cluster.Root(t).Join(t.Name())
		Check(t, dir.MkdirAll(ctx))
		return dir
	})
}

func TestALostReplyIsNoFailure(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	for _, method := range []string{"mkdirs", "create", "addBlock", "complete", "rename2", "delete", "getListing"} {
		cluster.NameNode.FailNext(method, ipctest.ErrLostReply)
	}
	synctest.Test(t, func(t *testing.T) {
		dir := cluster.Root(t).Join("dir")
		Check(t, dir.Mkdir(ctx))
		Put(t, dir.Join("a"), []byte("once"))
		Put(t, dir.Join("b"), nil)
		Check(t, dir.Join("a").Rename(ctx, dir.Join("c")))
		Check(t, dir.Join("b").Remove(ctx))
		WantNames(t, dir, "c")
		WantFile(t, dir.Join("c"), []byte("once"))
	})
}

func TestAWriterOutlivesAFailover(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	second, _ := cluster.AddNameNode()
	second.FailAll(ipctest.ErrStandby)
	synctest.Test(t, func(t *testing.T) {
		p := cluster.Root(t, "fs.defaultFS", "hdfs://ns", "dfs.ha.namenodes.ns", "a,b",
			"dfs.namenode.rpc-address.ns.a", cluster.NameNode.Address,
			"dfs.namenode.rpc-address.ns.b", second.Address).Join("f")
		w := Must(p.Create(ctx))
		cluster.NameNode.Stop()
		time.AfterFunc(20*time.Second, func() { second.FailAll(nil) })
		Check(t, ErrOf(w.Write(Noise(300_000))))
		Check(t, w.Close())
		WantFile(t, p, Noise(300_000))

		second.FailAll(ipctest.ErrStandby)
		WantOutage(t, ErrOf(p.Stat(ctx)), "no NameNode is active", "hdfs://ns/f")
	})
}

func TestTheLeaseIsRenewedOnlyWhileAFileIsOpen(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	synctest.Test(t, func(t *testing.T) {
		wantRenewals := func(after time.Duration, want int) {
			t.Helper()
			time.Sleep(after)
			if got := len(cluster.NameNode.Calls("renewLease")); got != want {
				t.Errorf("the lease was renewed %d times, want %d", got, want)
			}
		}
		root := cluster.Root(t)
		WantNames(t, root)
		wantRenewals(time.Hour, 0)
		a, b := Must(root.Join("a").Create(ctx)), Must(root.Join("b").Create(ctx))
		wantRenewals(65*time.Second, 2)
		Check(t, a.Close())
		wantRenewals(30*time.Second, 3)
		b.Abort()
		wantRenewals(time.Hour, 3)
	})
}

func TestAWriterWaitsForBlockReports(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	notYet := ipctest.Refusef("NotReplicatedYetException", "Not replicated yet")
	restarted := ipctest.Refusef("IOException", "0 of the 1 minReplication nodes. There are 0 datanode(s) running")
	cluster.NameNode.FailNext("addBlock", nil, notYet, restarted, notYet)
	synctest.Test(t, func(t *testing.T) {
		root := cluster.Root(t)
		Put(t, root.Join("late"), Noise(200_000))
		WantFile(t, root.Join("late"), Noise(200_000))

		ipctest.Answer(cluster.NameNode, hdfspb.Complete, hdfspb.CompleteResponse{Result: false})
		start := time.Now()
		WantOutage(t, root.Join("never").WriteFile(ctx, []byte("a")), "no DataNode has reported its last block")
		if waited := time.Since(start); waited < time.Minute {
			t.Errorf("it gave up after %v", waited)
		}
	})
}

func TestAFailedAppendGivesTheFileUp(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	p := cluster.Root(t).Join("f")
	Put(t, p, []byte("a"))
	w := Must(storage.Append(ctx, p))
	Check(t, ErrOf(w.Write([]byte("b"))))
	if !Must(p.FS.(storage.Server).IsBeingWritten(ctx, p.Name)) {
		t.Error("an open file passes for closed")
	}
	cluster.DataNodes[0].Stop()
	WantOutage(t, w.Close(), "no DataNode is left")
	if Must(p.FS.(storage.Server).IsBeingWritten(ctx, p.Name)) {
		t.Error("the file stays open")
	}
}

func TestAnotherFileIsNotSplicedIn(t *testing.T) {
	root := hdfstest.Start(t, 1).Root(t, "dfs.blocksize", "8k")
	for name, change := range map[string]func(p fs.Path) error{
		"replaced": func(p fs.Path) error { return root.Join("other").Replace(ctx, p) },
		"removed":  func(p fs.Path) error { return p.Remove(ctx) },
	} {
		p := root.Join(name)
		Put(t, p, Noise(200_000))
		Check(t, root.Join("other").RemoveAll(ctx))
		Put(t, root.Join("other"), Noise(200_001))
		r := Must(p.Open(ctx))
		Check(t, ErrOf(r.Read(make([]byte, 1))))
		Check(t, change(p))
		WantErr(t, ErrOf(io.ReadAll(r)), storage.ErrChanged, p.String())
		Check(t, r.Close())
	}
}

func TestBlocksAreLocatedTenAtATime(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	p := cluster.Root(t, "dfs.blocksize", "1k").Join("f")
	Put(t, p, Noise(35<<10))
	before := len(cluster.NameNode.Calls("getBlockLocations"))
	WantFile(t, p, Noise(35<<10))
	if n := len(cluster.NameNode.Calls("getBlockLocations")) - before; n != 4 {
		t.Errorf("35 blocks took %d calls", n)
	}
}

func TestAFileIsReadAsFarAsItHasBeenWritten(t *testing.T) {
	cluster := hdfstest.Start(t, 2)
	p, data := cluster.Root(t).Join("f"), Noise(1000)
	Put(t, p, data)
	w := Must(storage.Append(ctx, p))
	defer w.Abort()
	// The NameNode has not heard how much the last block holds, and its first node does not answer.
	ipctest.Answer(cluster.DataNodes[1].RPC, hdfspb.GetReplicaVisibleLength,
		hdfspb.GetReplicaVisibleLengthResponse{Length: 1500})
	cluster.DataNodes[0].RPC.Stop()
	if size := Must(Must(p.Open(ctx)).Stat()).Size; size != 1500 {
		t.Errorf("the file has %d bytes", size)
	}
	cluster.DataNodes[1].RPC.Stop()
	WantOutage(t, ErrOf(p.Open(ctx)), "DataNode")
}

func TestBlocksThatHaveGoneAreNoticed(t *testing.T) {
	cluster := hdfstest.Start(t, 2)
	dir := cluster.Root(t, "dfs.replication", "1").Join("out")
	Put(t, dir.Join("below", "done"), Noise(10))
	Check(t, storage.CheckBlocks(ctx, dir))
	w := Must(dir.Dir().Join("open").Create(ctx))
	Check(t, ErrOf(w.Write(Noise(128<<10))))

	cluster.DataNodes[0].Stop()
	WantOutage(t, storage.CheckBlocks(ctx, dir), "cannot be read back", "below/done")
	Check(t, ErrOf(w.Write(Noise(10)))) // to the other node
	WantOutage(t, w.Close(), "cannot be read back")
}

func TestErasureCodedFilesGoThroughWebHDFS(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	dir := cluster.Root(t).Join("cold")
	Check(t, dir.Mkdir(ctx))
	cluster.Stripe(dir.Name)
	Put(t, dir.Join("f"), Noise(300_000))
	WantFile(t, dir.Join("f"), Noise(300_000))
	if n := cluster.DataNodes[0].Connections(); n > 0 {
		t.Errorf("the transfer port got %d connections", n)
	}

	other := hdfstest.Start(t, 1)
	Put(t, other.Root(t).Join("first"), nil)
	Put(t, other.Root(t).Join("cold", "f"), Noise(1))
	misled := cluster.Root(t, "dfs.namenode.http-address", other.Web.Address).Join("cold")
	WantOutage(t, ErrOf(misled.Join("f").Open(ctx)), "erasure-coded", "another file", "dfs.namenode.http-address")
	Put(t, misled.Join("empty"), nil)
	WantFile(t, misled.Join("empty"), nil)
}

func TestADelegationTokenLogsIn(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	token := commonpb.Token{
		Identifier: []byte("\x00\x03bob"), Password: []byte("secret"),
		Kind: "HDFS_DELEGATION_TOKEN", Service: cluster.NameNode.Address,
	}
	ipctest.UseTokens(t, token)
	cluster.NameNode.Secure(ipctest.Security{Token: &token, Qualities: "auth-conf"})
	root := cluster.Root(t, "hadoop.security.authentication", "kerberos", "hadoop.rpc.protection", "privacy")
	Put(t, root.Join("f"), []byte("a"))
	WantNames(t, root, "f") // by the library, which cannot encrypt by itself
	if home := Must(root.FS.(storage.Home).Home()); home != "/user/bob" {
		t.Errorf("home is %s", home)
	}
}
