package e2e

import (
	"archive/zip"
	"os"
	"testing"
)

// withLaunchers puts links under Hadoop's names on the sandbox's PATH.
func (s *sandbox) withLaunchers() {
	dir := s.TempDir()
	for _, name := range []string{"hadoop", "hdfs", "mapred", "yarn"} {
		s.must(os.Symlink(binary, dir+"/"+name))
	}
	s.env[0] = "PATH=" + dir + ":" + s.env[0][len("PATH="):]
}

func (s *sandbox) writeJar(name, mainClass string) {
	file, err := os.Create(s.path(name))
	s.must(err)
	jar := zip.NewWriter(file)
	manifest, err := jar.Create("META-INF/MANIFEST.MF")
	s.must(err)
	_, err = manifest.Write([]byte("Manifest-Version: 1.0\r\nMain-Class: " + mainClass + "\r\n"))
	s.must(err)
	s.must(jar.Close())
	s.must(file.Close())
}

func TestHadoopCommandsRun(t *testing.T) {
	s := newSandbox(t)
	s.withLaunchers()
	s.write("in", "b\na\n")
	s.write("etc/core-site.xml", "<configuration><property><name>k</name><value>v</value></property></configuration>")
	s.writeJar("renamed.jar", "org.apache.hadoop.streaming.HadoopStreaming")
	for _, command := range []string{
		"hadoop jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar",
		"hadoop jar /none/hadoop-*streaming*.jar",
		"hadoop jar hadoop-0.20.2-streaming.jar", "hadoop jar hadoop-streaming-2.6.0-mr1-cdh5.4.0.jar",
		"yarn jar renamed.jar",
		"mapred streaming", "hadoop --loglevel WARN streaming", "gomr --quiet hadoop jar hadoop-streaming.jar",
	} {
		s.shell("hadoop fs -rm -r -f out && " + command + " -D mapred.job.name=x -input in -output out -mapper cat").wait(0)
		s.wantParts("out", "a\t\nb\t\n")
	}
	for command, want := range map[string]string{
		"hadoop jar hadoop-mapreduce-examples-3.4.2.jar wordcount in counts && hdfs dfs -cat counts/p*": "a\t1\nb\t1\n",
		"hadoop dfs -cat in":                        "b\na\n",
		"gomr hdfs dfs -cat in":                     "b\na\n",
		"hdfs --config etc getconf -confKey k":      "v\n",
		"hdfs getconf -confKey mapred.reduce.tasks": "1\n",
	} {
		if got := s.shell(command).wait(0).stdout.String(); got != want {
			t.Errorf("%s printed %q, want %q", command, got, want)
		}
	}
}

func TestHadoopCommandsAreRefusedByName(t *testing.T) {
	s := newSandbox(t)
	s.withLaunchers()
	s.write("in", "a\n")
	s.writeJar("hadoop-examples.jar", "com.acme.Main")
	for command, want := range map[string]string{
		"hadoop jar mine.jar wordcount in out":                     "mine.jar is neither",
		"hadoop jar hadoop-streaming-mine.jar -input in":           "hadoop-streaming-mine.jar is neither",
		"hadoop jar hadoop-examples.jar wordcount in out":          "hadoop-examples.jar is neither",
		"yarn jar hadoop-mapreduce-examples.jar join in in out":    "join` is not supported",
		"hadoop jar hadoop-mapreduce-examples.jar yeartemp in out": "yeartemp` is not supported",
		"hadoop jar -input in":                                     "name the jar",
		"hadoop wordcount in out":                                  "`hadoop wordcount` is not supported",
		"gomr hadoop archive in out":                               "`hadoop archive` is not supported",
		"hdfs getconf -namenodes":                                  "-namenodes` is not supported",
		"hdfs":                                                     "stands in for hdfs dfs, getconf",
	} {
		s.shell(command).wait(2, want)
	}
	s.wantEntries(".", "hadoop-examples.jar", "in")
}
