//go:build integration

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"gomr/internal/hadooptest"
	"gomr/runner/status"
)

// edgeUser has the links first on the PATH, then the cluster's real client, and a Python with mrjob and luigi.
func edgeUser(t *testing.T) (s *sandbox, python, remote string) {
	s, cluster := hdfsSandbox(t, hadooptest.HDFS)
	home := strings.TrimSpace(cluster.Run(t, "home"))
	s.withLaunchers()
	s.env[0] += ":" + home + "/bin"
	// mrjob prefers $HADOOP_HOME/bin to the PATH.
	s.env = append(s.env, "HADOOP_HOME=", "JARS="+home+"/share/hadoop")
	return s, hadooptest.Peer(t, "python"), hadooptest.TempName()
}

const countingMRJob = `
from mrjob.job import MRJob

class Count(MRJob):
    def mapper(self, _, line):
        if line == "poison":
            raise ValueError("cannot count " + line)
        self.increment_counter("shop", "lines")
        for word in line.split():
            yield word, 1

    def reducer(self, word, ones):
        yield word, sum(ones)

if __name__ == "__main__":
    Count.run()
`

func TestMrjobRunsThroughTheLinks(t *testing.T) {
	s, python, remote := edgeUser(t)
	s.write("count.py", countingMRJob)
	s.write("good", "a b\nb\n")
	s.write("bad", "poison\n")
	run := python + " count.py -r hadoop --python-bin " + python + " --hadoop-tmp-dir " + remote +
		" --hadoop-streaming-jar $JARS/tools/lib/hadoop-streaming-*.jar "
	if got := s.shell(run+"good").wait(0, "\tshop\n\t\tlines=2\n").stdout.String(); got != "\"a\"\t1\n\"b\"\t2\n" {
		t.Errorf("mrjob printed %q", got)
	}
	_, cause, _ := strings.Cut(s.shell(run+"bad").wait(1).stderr.String(), "Probable cause of failure")
	if !strings.Contains(cause, "ValueError: cannot count poison") {
		t.Errorf("mrjob's cause is %q", cause)
	}
	if jobs := s.jobs(); len(jobs) != 2 {
		t.Errorf("gomr ran %v", jobs)
	}
}

const luigiTasks = `
import os, pathlib, time
import luigi, luigi.contrib.hadoop, luigi.contrib.hdfs as hdfs

class Words(luigi.Task):
    root = luigi.Parameter()
    def output(self):
        return hdfs.HdfsTarget(self.root + "/words", format=hdfs.PlainDir)
    def run(self):
        with self.output().open("w") as out:
            out.write(b"a b\nb\n")

class Count(luigi.contrib.hadoop.JobTask):
    root, gate = luigi.Parameter(), luigi.Parameter(default="")
    n_reduce_tasks = 1
    def requires(self):
        return Words(self.root)
    def output(self):
        return hdfs.HdfsTarget(self.root + "/counts" + ("-gated" if self.gate else ""))
    def mapper(self, line):
        if self.gate:
            pathlib.Path(self.gate).touch()
            time.sleep(600)
        for word in line.split():
            yield word, 1
    def reducer(self, word, ones):
        yield word, sum(ones)
`

func TestLuigiRunsAndKillsThroughTheLinks(t *testing.T) {
	s, python, remote := edgeUser(t)
	s.write("tasks.py", luigiTasks)
	s.write("luigi.cfg",
		"[hadoop]\nstreaming-jar=hadoop-streaming.jar\npython-executable="+python+"\n[retcode]\ntask_failed=1\n")
	s.env = append(s.env, "PYTHONPATH=.")
	args := []string{"-m", "luigi", "--local-scheduler", "--module", "tasks", "Count", "--root", remote}
	s.start(python, args...).wait(0)
	s.wantPrinted("hadoop fs -cat "+remote+"/words/data '"+remote+"/counts/part-*'", "a b\nb\na\t1\nb\t2\n")

	p := s.start(python, append(args, "--gate", s.path("started"))...)
	s.waitFor("started")
	s.must(p.Process.Signal(syscall.SIGTERM))
	_ = p.Wait()
	if job := s.jobs()[0]; job.State != status.Killed || !strings.Contains(p.stdout.String(), "Killed job "+job.ID) {
		t.Errorf("the job is %s, and luigi said:\n%s%s", job.State, &p.stdout, &p.stderr)
	}
}

func TestAScriptWithJavaStepsRunsUnedited(t *testing.T) {
	s, _, remote := edgeUser(t)
	s.wantPrinted(`set -e; dir=`+remote+`
		printf 'one three\n' | hdfs dfs -put - $dir/in
		hadoop jar $JARS/tools/lib/hadoop-streaming-*.jar -input $dir/in -output $dir/upper -mapper 'tr a-z A-Z'
		hadoop jar $JARS/mapreduce/hadoop-mapreduce-examples-*.jar wordmean $dir/upper $dir/mean
		hdfs dfsadmin -report | grep 'Live datanodes'`, "The mean is: 4.0\nLive datanodes (1):\n")
	if jobs := s.jobs(); len(jobs) != 1 {
		t.Errorf("gomr ran %v", jobs)
	}
}
