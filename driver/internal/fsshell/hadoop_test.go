//go:build integration

package fsshell

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gomr/conf"
	"gomr/internal/hadooptest"
	_ "gomr/runner" // for the schemes that it registers
)

// localFiles fills the working folder afresh.
func localFiles(t *testing.T, fixtures string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	check(t, err)
	for _, entry := range entries {
		check(t, os.RemoveAll(entry.Name()))
	}
	var long string
	for i := range 1000 {
		long += fmt.Sprintln(i + 1)
	}
	files := map[string]string{
		"a": "one\r\n\xff", "b": "two\n", "empty": "", "long": long, "short": "one\ntwo", "private": "secret",
		"tree/sub/c": "C\n", "tree/_SUCCESS": "", "tree/Z": "zz",
	}
	for _, pattern := range []string{"*.seq", "tide.*", "chunks.*"} {
		names, _ := filepath.Glob(filepath.Join(fixtures, pattern))
		for _, name := range names {
			files["files/"+filepath.Base(name)] = read(t, name)
		}
	}
	write(t, files)
	check(t, os.Chmod("private", 0o640))
	check(t, os.Chtimes("private", time.Unix(1e9, 0), time.Unix(1e9, 0)))
}

// hadoopShell runs each command with Hadoop's own shell.
func hadoopShell(t *testing.T, cluster *hadooptest.Cluster, batch string, commands [][]string) (results []result) {
	t.Helper()
	var lines []byte
	for _, args := range commands {
		lines = fmt.Appendln(lines, strings.Join(args, "\t"))
	}
	list := filepath.Join(t.TempDir(), "commands")
	check(t, os.WriteFile(list, lines, 0o600))
	classpath := strings.TrimSpace(cluster.Run(t, "hadoop", "classpath"))
	report := cluster.Run(t, "exec", "env", "LC_ALL=C.UTF-8", "java", "-Dhadoop.root.logger=OFF", "-cp", classpath,
		batch, list)
	for line := range strings.FieldsSeq(report) {
		fields := strings.Split(line, ",")
		status, _ := strconv.Atoi(fields[0])
		out, _ := hex.DecodeString(fields[1])
		messages, _ := hex.DecodeString(fields[2])
		results = append(results, result{status, string(out), string(messages)})
	}
	if len(results) != len(commands) {
		t.Fatalf("Hadoop answered %d of %d commands", len(results), len(commands))
	}
	return results
}

// makeQuotaTree makes /quota, with room to spare and a file that only a snapshot has, and /quota/over, past its limits.
func makeQuotaTree(t *testing.T, cluster *hadooptest.Cluster, c *conf.Conf) {
	t.Helper()
	runWith(t.Context(), c, "", "-mkdir", "-p", "/quota/over").want(t, 0)
	for _, name := range []string{"/quota/gone", "/quota/over/a", "/quota/over/b"} {
		runWith(t.Context(), c, strings.Repeat("x", 3000), "-put", "-", name).want(t, 0)
	}
	cluster.Run(t, "hdfs", "dfsadmin", "-setQuota", "2", "/quota/over")
	cluster.Run(t, "hdfs", "dfsadmin", "-setSpaceQuota", "1k", "/quota/over")
	cluster.Run(t, "hdfs", "dfsadmin", "-setSpaceQuota", "3g", "/quota")
	cluster.Run(t, "hdfs", "dfsadmin", "-allowSnapshot", "/quota")
	cluster.Run(t, "fs", "-createSnapshot", "/quota")
	runWith(t.Context(), c, "", "-rm", "-skipTrash", "/quota/gone").want(t, 0)
}

// recent matches the times of today's files, and those in the trash's names.
var recent = regexp.MustCompile(`20[2-9]\d-\d\d-\d\d \d\d:\d\d(:\d\d)?|\B[1-9]\d{12}\b`)

func TestOnHDFS(t *testing.T) {
	cluster := hadooptest.Start(t, "hdfs", "-D", "fs.trash.interval=60")
	site := filepath.Join(cluster.ConfDir, "core-site.xml")
	for _, name := range []string{site, filepath.Join(cluster.ConfDir, "hdfs-site.xml")} {
		// From here on only the running NameNode knows of the trash.
		check(t, os.WriteFile(name, bytes.ReplaceAll([]byte(read(t, name)), []byte(trashKey.Name), []byte("unused")), 0o600))
	}
	cluster.Setenv(t)
	c := cluster.Conf(t)
	uri, err := c.String("fs.defaultFS", "")
	check(t, err)
	source, err := os.Getwd()
	check(t, err)
	script, fixtures := read(t, "testdata/commands.txt"), filepath.Join(source, "../../../testdata/conformance/files")
	work := t.TempDir()
	t.Chdir(work)

	t.Run("agrees with Hadoop", func(t *testing.T) {
		expand := strings.NewReplacer("$HDFS", uri, "$PWD", work, "␣", " ", "␇", "\a")
		var lines []string
		var commands [][]string
		for line := range strings.Lines(script) {
			if args := strings.Fields(strings.TrimPrefix(line, "~")); len(args) > 0 && args[0] != "#" {
				for i := range args {
					args[i] = expand.Replace(args[i])
				}
				lines, commands = append(lines, line), append(commands, args)
			}
		}
		clean := func() {
			localFiles(t, fixtures)
			runWith(t.Context(), c, "", "-rm", "-r", "-f", "-skipTrash", "/user/*").want(t, 0)
		}
		makeQuotaTree(t, cluster, c)
		clean()
		wants := hadoopShell(t, cluster, filepath.Join(source, "testdata/Batch.java"), commands)
		clean()
		for i, want := range wants {
			got := runWith(t.Context(), c, "piped\n", commands[i]...)
			for _, r := range []*result{&got, &want} {
				r.Out = recent.ReplaceAllString(r.Out, "TIME")
				if lines[i][0] == '~' {
					r.Err = ""
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s(-Hadoop +gomr)\n%s", lines[i], diff)
			}
		}
	})

	t.Run("setrep waits for the replicas", func(t *testing.T) {
		runWith(t.Context(), c, "text", "-put", "-", "/thin").want(t, 0)
		done := make(chan result, 1)
		go func() { done <- runWith(t.Context(), c, "", "-setrep", "-w", "2", "/thin") }()
		select {
		case r := <-done:
			t.Fatalf("one DataNode cannot hold two replicas, yet: %+v", r)
		case <-time.After(2 * time.Second):
		}
		cluster.Run(t, "restart", "datanode2")
		if r := <-done; r.Status != 0 || !strings.HasSuffix(r.Out, ". done\n") {
			t.Errorf("%+v", r)
		}
	})

	t.Run("refuses the root", func(t *testing.T) {
		runWith(t.Context(), c, "", "-rm", "-r", "-skipTrash", "/user/..").want(t, 1, "Refusing to delete the root")
	})

	t.Run("a signal leaves nothing", func(t *testing.T) {
		runWith(t.Context(), c, "", "-mkdir", "/signal").want(t, 0)
		if status := interruptedPut(t, c, "/signal/file"); status != exitInterrupted {
			t.Errorf("status %d", status)
		}
		if r := runWith(t.Context(), c, "", "-ls", "/signal"); r != (result{}) {
			t.Errorf("left %+v", r)
		}
	})

	t.Run("no answer is not no", func(t *testing.T) {
		runWith(t.Context(), c, "", "-chmod", "700", "/signal").want(t, 0)
		t.Setenv("HADOOP_USER_NAME", "stranger")
		runWith(t.Context(), c, "", "-test", "-e", "/missing").want(t, 1)
		runWith(t.Context(), c, "", "-test", "-e", "/signal/file").want(t, 255, "denied")
		cluster.Run(t, "kill", "namenode1")
		c.Set("gomr.hdfs.retry.ms", "500")
		runWith(t.Context(), c, "", "-test", "-e", "/missing").want(t, 255, strings.TrimPrefix(uri, "hdfs://"))
		runWith(t.Context(), c, "", "-rm", "-f", "/missing").want(t, 1)
	})
}
