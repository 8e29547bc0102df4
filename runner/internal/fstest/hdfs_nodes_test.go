//go:build integration

package fstest

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gomr/internal/files/storage"
	"gomr/internal/hadooptest"
	"gomr/runner/fs"
)

func wantForHadoop(t *testing.T, cluster *hadooptest.Cluster, p fs.Path, want []byte) {
	t.Helper()
	WantRest(t, strings.NewReader(cluster.Run(t, "fs", "-cat", p.Name)), want)
}

// pipelineOf returns the names of the DataNodes that have a file's last block, in the order in which it reaches them.
func pipelineOf(t *testing.T, cluster *hadooptest.Cluster, p fs.Path) (nodes []string) {
	log := string(Must(os.ReadFile(filepath.Join(cluster.Dir, "logs/namenode1.log"))))
	lines := regexp.MustCompile(`replicas=(.*) for `+regexp.QuoteMeta(p.Name)+`\n`).FindAllStringSubmatch(log, -1)
	for address := range strings.SplitSeq(lines[len(lines)-1][1], ", ") {
		nodes = append(nodes, "datanode"+address[len(address)-1:])
	}
	return nodes
}

func TestThreeNodes(t *testing.T) {
	cluster := hadooptest.Start(t, "--datanodes", "3", "-Ddfs.replication=3",
		"-Ddfs.client.socket-timeout=3000", "-Ddfs.block.access.token.enable=true")
	data := Noise(24 << 20)
	cluster.Run(t, "hdfs", "ec", "-enablePolicy", "-policy", "XOR-2-1-1024k")
	cold := hdfsDir(t, cluster)
	cluster.Run(t, "hdfs", "ec", "-setPolicy", "-path", cold.Name, "-policy", "XOR-2-1-1024k")
	again := func(p fs.Path, settings ...string) fs.Path {
		return Must(Configured(t, cluster.Conf(t), settings...).Resolve(p.Name))
	}

	t.Run("erasure coding", func(t *testing.T) {
		Put(t, cold.Join("ours"), data)
		wantForHadoop(t, cluster, cold.Join("ours"), data)
		testSeek(t, cold)
		Check(t, Must(storage.TakeClaim(ctx, cold.Join("claim"))).Release(ctx))
		Check(t, storage.CheckBlocks(ctx, cold))

		closed := again(cold, "dfs.namenode.http-address", "localhost:1")
		Put(t, closed.Join("empty"), nil)
		WantOutage(t, ErrOf(closed.Join("ours").Open(ctx)),
			"erasure-coded", "open localhost:1", "dfs.namenode.http-address")
	})

	t.Run("storage policy", func(t *testing.T) {
		dir := hdfsDir(t, cluster)
		cluster.Run(t, "hdfs", "storagepolicies", "-setStoragePolicy", "-path", dir.Name, "-policy", "ALL_SSD")
		Put(t, dir.Join("f"), data[:1000])
		blocks := Must(filepath.Glob(cluster.Dir + "/datanode?-ssd/current/BP-*/current/finalized/*/*/*.meta"))
		if len(blocks) != 3 {
			t.Errorf("the SSDs hold %q", blocks)
		}
	})

	t.Run("idle writer", func(t *testing.T) {
		p := hdfsDir(t, cluster).Join("f")
		w := Must(p.Create(ctx))
		Check(t, ErrOf(w.Write(data[:1<<20])))
		time.Sleep(7 * time.Second)         // past the time-out of the DataNodes
		WantFile(t, again(p), data[:1<<20]) // as far as it has been acknowledged
		Check(t, ErrOf(w.Write(data[1<<20:])))
		Check(t, w.Close())
		copies := Must(p.FS.(storage.Replicas).LiveReplicas(ctx, p.Name))
		if len(pipelineOf(t, cluster, p)) != 3 || copies[0] < 1 {
			t.Errorf("the block has %d copies", copies)
		}
		WantFile(t, p, data)
	})

	for place := range 3 {
		for _, signal := range []string{"KILL", "STOP"} {
			t.Run(fmt.Sprint("node ", place, " of a pipeline gets ", signal), func(t *testing.T) {
				p := hdfsDir(t, cluster).Join("f")
				w := Must(p.Create(ctx))
				Check(t, ErrOf(w.Write(data[:5<<20])))
				victim := pipelineOf(t, cluster, p)[place]
				cluster.Run(t, "kill", victim, signal)
				defer cluster.Run(t, "restart", victim)
				Check(t, ErrOf(w.Write(data[5<<20:])))
				Check(t, w.Close())
				WantFile(t, p, data)
				if copies := Must(p.FS.(storage.Replicas).LiveReplicas(ctx, p.Name)); !waitFor(func() bool {
					return Must(p.FS.(storage.Replicas).LiveReplicas(ctx, p.Name))[0] >= 2
				}) {
					t.Errorf("a healthy node was dropped too: the block has %d copies", copies)
				}
			})
		}
	}

	t.Run("a signal ends the wait for a silent node", func(t *testing.T) {
		p := hdfsDir(t, cluster, "dfs.client.socket-timeout", "3600000").Join("f")
		brief, cancel := context.WithCancel(ctx)
		w := Must(p.Create(brief))
		Check(t, ErrOf(w.Write(data[:1<<20])))
		victim := pipelineOf(t, cluster, p)[0]
		cluster.Run(t, "kill", victim, "STOP")
		defer cluster.Run(t, "kill", victim, "CONT")
		time.AfterFunc(time.Second, cancel)
		WantErr(t, ErrOf(w.Write(data)), context.Canceled)
		w.Abort()
	})

	t.Run("one node is dead", func(t *testing.T) {
		dir := hdfsDir(t, cluster, "dfs.blocksize", "1m")
		Put(t, dir.Join("grows"), data[:1000])
		cluster.Run(t, "kill", "datanode2")
		Put(t, dir.Join("f"), data)
		wantForHadoop(t, cluster, dir.Join("f"), data)
		w := Must(storage.Append(ctx, again(dir.Join("grows"))))
		Check(t, ErrOf(w.Write(data[1000:3<<20])))
		Check(t, w.Close())
		WantFile(t, dir.Join("grows"), data[:3<<20])

		for range 3 { // the NameNode may pick the dead node to serve WebHDFS
			WantFile(t, again(cold.Join("ours")), data)
		}
		Put(t, again(cold.Join("thin")), data)
		WantFile(t, cold.Join("thin"), data)
		web := webPath(t, cluster, "webhdfs", dir.Join("f").Name)
		if got := Must(io.ReadAll(Must(web.Open(ctx)))); len(got) != len(data) {
			t.Errorf("WebHDFS gave %d bytes", len(got))
		}
	})
}

func waitFor(holds func() bool) bool {
	for limit := time.Now().Add(20 * time.Second); time.Now().Before(limit); time.Sleep(100 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}
