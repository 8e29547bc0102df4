package datanode_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gomr/internal/files/storage"
	_ "gomr/runner/fs/internal/hdfs" // which is the Lease
	. "gomr/runner/internal/fstest"

	"gomr/runner/fs"
	"gomr/runner/fs/internal/hdfs/datanode"
	"gomr/runner/fs/internal/hdfs/hdfstest"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/pb"
)

var ctx = context.Background()

func copiesOf(p fs.Path) []int { return Must(p.FS.(storage.Replicas).LiveReplicas(ctx, p.Name)) }

func wantCopies(t *testing.T, p fs.Path, want ...int) {
	t.Helper()
	if got := copiesOf(p); !slices.Equal(got, want) {
		t.Errorf("the blocks have %d copies, want %d", got, want)
	}
}

func appendTo(t *testing.T, p fs.Path, data []byte) {
	t.Helper()
	w := Must(storage.Append(ctx, p))
	Check(t, ErrOf(w.Write(data)))
	Check(t, w.Close())
}

// The reply was recorded from Hadoop 3.4.2.
func TestANodeIsPassedOnAsTheNameNodeDescribedIt(t *testing.T) {
	recorded := Must(os.ReadFile("testdata/located.binpb"))
	block := datanode.Located(Must(pb.Decode[hdfspb.GetBlockLocationsResponse](recorded)).Locations.Blocks[0])
	node := block.Nodes[0]
	if got := fmt.Sprint(block.ID, block.Stamp, block.Size, node); got != "1073741825 1001 900013 127.0.0.1:19321" {
		t.Errorf("the block is %s", got)
	}
	if encoded := pb.Encode(node.Info); len(encoded) < 100 || !bytes.Contains(recorded, encoded) {
		t.Errorf("the node is passed on as %q", encoded)
	}
}

func TestPacketsEndWithChunks(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	for _, kind := range []string{"CRC32C", "CRC32", "NULL"} {
		p := cluster.Root(t, "dfs.checksum.type", kind, "dfs.bytes-per-checksum", "4096").Join(kind)
		data := Noise(300_000)
		Put(t, p, nil)
		for part := range slices.Chunk(data, 70_001) { // each append starts inside a chunk
			appendTo(t, p, part)
		}
		WantFile(t, p, data)
	}
}

func TestAWriterGoesOnWithoutANode(t *testing.T) {
	data := Noise(1 << 20)
	for place := range 3 {
		for when, die := range map[string]func(*hdfstest.DataNode){
			"in the middle": (*hdfstest.DataNode).Stop,
			"at the end":    func(d *hdfstest.DataNode) { d.DiesAtBlockEnd.Store(true) },
		} {
			t.Run(fmt.Sprint("node ", place, " dies ", when), func(t *testing.T) {
				cluster := hdfstest.Start(t, 3)
				p := cluster.Root(t, "dfs.blocksize", "2m").Join("f")
				w := Must(p.Create(ctx))
				Check(t, ErrOf(w.Write(data[:400_000])))
				die(cluster.DataNodes[place])
				Check(t, ErrOf(w.Write(data[400_000:])))
				Check(t, w.Close())
				WantFile(t, p, data)
				wantCopies(t, p, 2)
			})
		}
	}
}

func TestADeadNodeCostsOneBlock(t *testing.T) {
	for place := range 2 {
		cluster := hdfstest.Start(t, 3)
		cluster.DataNodes[place].Stop()
		p := cluster.Root(t).Join("f")
		Put(t, p, Noise(300_000))
		WantFile(t, p, Noise(300_000))
		wantCopies(t, p, 2, 2, 2)
		if n := len(cluster.NameNode.Calls("abandonBlock")); n != 1 {
			t.Errorf("with node %d dead, %d blocks were abandoned", place, n)
		}
	}
}

func TestAnAppendLeavesDeadNodesBehind(t *testing.T) {
	cluster := hdfstest.Start(t, 3)
	p, data := cluster.Root(t).Join("f"), Noise(2000)
	Put(t, p, data[:1000])
	cluster.DataNodes[0].Stop()
	cluster.DataNodes[2].Stop()
	appendTo(t, p, data[1000:])
	WantFile(t, p, data)
	wantCopies(t, p, 1)
}

func TestTheOnlyNodeGetsAnotherChance(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	root := cluster.Root(t)
	cluster.DataNodes[0].Stop()
	WantOutage(t, root.Join("a").WriteFile(ctx, []byte("a")), "no DataNode takes a block", cluster.DataNodes[0].Address)
	cluster.DataNodes[0].Restart()
	Put(t, root.Join("b"), []byte("b"))
	WantFile(t, root.Join("b"), []byte("b"))
}

func TestAFailureIsForgottenAfterTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := make([]datanode.Node, 2)
		nodes[1].Info.ID.XferPort = 1
		var suspects datanode.Suspects
		suspects.Suspect(nodes[0])
		time.Sleep(9 * time.Minute)
		if first := suspects.TrustedFirst(nodes)[0]; !first.Is(nodes[1]) {
			t.Error("a node that has failed comes first")
		}
		time.Sleep(2 * time.Minute)
		if first := suspects.TrustedFirst(nodes)[0]; !first.Is(nodes[0]) {
			t.Error("the node is still avoided")
		}
	})
}

func TestAReaderFindsTheGoodReplica(t *testing.T) {
	cluster := hdfstest.Start(t, 3)
	p, data := cluster.Root(t).Join("f"), Noise(300_000)
	Put(t, p, data)
	dead, damaged, good := cluster.DataNodes[0], cluster.DataNodes[1], cluster.DataNodes[2]
	dead.Stop()
	damaged.Damaged.Store(true)
	good.HangUps.Store(5) // as when a reader has paused for long, which is no failure
	before := dead.Connections()
	WantFile(t, p, data)
	if n := dead.Connections() - before; n != 1 {
		t.Errorf("the dead node was tried %d times", n)
	}

	good.Damaged.Store(true)
	dead.Restart()
	dead.Damaged.Store(true)
	WantOutage(t, ErrOf(Read(p)), "a checksum is wrong", p.String())
}

func TestAReaderWaitsForANodeToComeBack(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	Put(t, cluster.Root(t).Join("f"), []byte("a"))
	synctest.Test(t, func(t *testing.T) {
		p := cluster.Root(t, "dfs.client.max.block.acquire.failures", "3", "dfs.client.retry.window.base", "3000")
		cluster.DataNodes[0].Stop()
		start := time.Now()
		WantOutage(t, ErrOf(Read(p.Join("f"))), "no DataNode gave the block at offset 0")
		if waited := time.Since(start); waited != (3+6+9)*time.Second {
			t.Errorf("it gave up after %v", waited)
		}
		time.AfterFunc(10*time.Second, cluster.DataNodes[0].Restart)
		WantFile(t, p.Join("f"), []byte("a"))
	})
}

func TestEncryptedTransfers(t *testing.T) {
	for _, withAES := range []bool{false, true} {
		cluster := hdfstest.Start(t, 1)
		cluster.EncryptTransfers("auth-conf", withAES)
		p, data := cluster.Root(t).Join("f"), Noise(300_000)
		Put(t, p, data)
		cluster.EncryptTransfers("auth-conf", withAES) // the key is replaced before it expires
		WantFile(t, p, data)
		if n := len(cluster.NameNode.Calls("getDataEncryptionKey")); n != 2 {
			t.Errorf("two keys were fetched in %d calls", n)
		}

		cluster.EncryptTransfers("auth,auth-int", withAES)
		WantOutage(t, ErrOf(Read(p)), "asks for privacy, but it offers only integrity")
	}
}
