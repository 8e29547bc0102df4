package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestSaltedWordCountSpreadsAHotWord(t *testing.T) {
	s := newSandbox(t)
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "%s1_a a_%d w%d 0_a \xff\n", strings.Repeat("a ", 45), i%3, i%100)
	}
	s.write("in", text.String())
	const three = "-Dmapreduce.job.reduces=3"
	s.gomr("wordcount", three, "-Dgomr.job.combine=false", "in", "plain").wait(0, "skew: reducer", `"a" (90000)`)
	said := s.gomr("saltedwordcount", three, "in", "salted").wait(0).stderr.String()
	s.shell("diff -r plain salted >&2").wait(0)
	loads := regexp.MustCompile(`each reducer: (\d+) (\d+) (\d+)\n`).FindStringSubmatch(said)
	if loads == nil || strings.Contains(said, "skew") || strings.Contains(said, "warning") {
		t.Fatal(said)
	}
	for _, load := range loads[1:] {
		if n, _ := strconv.Atoi(load); n < 30_000 || n > 38_000 {
			t.Errorf("of 100000 records, the first job's reducers got %q", loads[1:])
		}
	}
}

func TestGrep(t *testing.T) {
	s := newSandbox(t)
	s.write("a", "-v x=1 ${y}\n")
	s.write("b,c", "-v -w\n")
	s.gomr("grep", "a,{b\\,c,none}", "list", "--", `-\w`).wait(0)
	s.wantParts("list", "2\t-v\n1\t-w\n")
	s.gomr("grep", "b,c", "whole", `[vw]`).wait(0)
	s.wantParts("whole", "1\tw\n1\tv\n")
	s.gomr("grep", "a", "literal", `\Q${y}`).wait(0)
	s.wantParts("literal", "1\t${y}\n")

	s.gomr("grep", "a", "out", `x(?==)`).wait(2, "cannot run lookahead")
	s.gomr("grep", "a", "out", `(x)`, "2").wait(2, "no group 2")
	s.gomr("grep", "a", "out").wait(2, "Usage: gomr grep")
	s.gomr("grep", "a", "out", `(x)|v`, "1").wait(1, "a:1: group 1 takes no part", "grep-search: FAILED",
		"grep-sort: DEPENDENT_FAILED")
	s.wantEntries(".", "a", "b,c", "list", "whole", "literal")
}

// The order is that of Hadoop 3.4.2's grep on the same input.
func TestGrepOrdersEqualCountsAsHadoop(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "abcdefghijklmnopqrstuvwxyz aeiou dgmt ae\n")
	s.gomr("grep", "-Dmapreduce.job.reduces=3", "in", "out", `\w`).wait(0,
		"warning: in job grep-sort, -D mapreduce.job.reduces is ignored")
	if got, want := strings.Join(strings.Fields(s.parts("out")), ""),
		"3a3e2m2u2t2o2i2g2d1q1p1z1n1x1l1k1j1c1h1b1w1v1f1y1s1r"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSort(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "d\t1\nb\t2\nc\t3\nb\t1\na\t5\ne\t6\n")
	s.gomr("sort", "-inFormat", "KeyValueText", "in", "pairs").wait(0)
	s.gomr("sort", "pairs", "total", "-r", "3", "-totalOrder", "0.1", "100", "-1", "-outFormat", "Text").wait(0,
		"each reducer: 1 3 2")
	s.wantParts("total", "a\t5\nb\t2\nb\t1\nc\t3\nd\t1\ne\t6\n")
	s.gomr("sort", "-outKey", "LongWritable", "pairs", "out").wait(2, "has Text keys, not LongWritable")
	s.gomr("sort", "-r", "many", "pairs", "out").wait(2, "many")
	s.gomr("sort", "in", "out").wait(1, "SequenceFile")
}

func TestJoin(t *testing.T) {
	s := newSandbox(t)
	s.write("left", "2\tbo\tlee\r\n1\tann\n\n10\tcy\n1\tal\n3\n")
	s.write("right/a", "1\ttea\n\n4\tjam\n3\tink\n")
	s.write("right/b", "2\t\n1\tpen\t5")
	s.gomr("join", "left", "right", "out").wait(0)
	s.wantParts("out", "1\tann\ttea\n1\tal\ttea\n1\tann\tpen\t5\n1\tal\tpen\t5\n2\tbo\tlee\t\n3\tink\n")
	s.gomr("join", "left", "out2").wait(2, "LEFT RIGHT OUT")
}

func TestTera(t *testing.T) {
	s := newSandbox(t)
	s.gomr("teragen", "-Dmapreduce.job.maps=3", "5k", "rows").wait(0, fmt.Sprint("CHECKSUM=", 0x9d2a454a26b))
	s.gomr("terasort", "-Dmapreduce.job.reduces=3", "rows", "sampled").wait(0, "each reducer: 1667 1666 1667")
	s.gomr("terasort", "-Dmapreduce.job.reduces=3", "-Dmapreduce.terasort.simplepartitioner=true", "rows",
		"simple").wait(0)
	s.wantParts("simple", s.parts("sampled"))

	s.shell("mv sampled/part-r-00000 sampled/part-r-00003; gomr teravalidate sampled report").wait(0)
	if report := s.parts("report"); !strings.Contains(report,
		"error\tbad key partitioning:\n  file part-r-00002:end key ff") {
		t.Errorf("got %q", report)
	}
	s.write("short", strings.Repeat("x", 150))
	s.gomr("terasort", "-Dmapreduce.job.reduces=2", "short", "out").wait(1, "has 50 bytes")
	for _, rows := range []string{"-1", "k", "1.5m", "9999999t", ""} {
		s.gomr("teragen", rows, "out").wait(2, "Usage: gomr teragen")
	}
}

func TestGrepBeyondOneSplitListsEveryMatch(t *testing.T) {
	s := newSandbox(t)
	var text, want strings.Builder
	for i := range 34 {
		word := fmt.Sprint(10+i, strings.Repeat("x", 1<<20), "\n")
		text.WriteString(word)
		want.WriteString("1\t" + word)
	}
	s.write("in", text.String()+"z z\n")
	s.gomr("grep", "in", "out", `\w+`).wait(0)
	s.wantParts("out", "2\tz\n"+want.String())
}

func TestGoJobRefusesJavaOrderAndPartitions(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	const lib = "=org.apache.hadoop.mapreduce.lib.partition."
	for _, setting := range []string{
		"mapred.output.key.comparator.class" + lib + "KeyFieldBasedComparator",
		"mapreduce.job.output.group.comparator.class" + lib + "KeyFieldBasedComparator",
		"mapreduce.job.partitioner.class" + lib + "KeyFieldBasedPartitioner",
	} {
		s.gomr("wordcount", "-D", setting, "in", "out").wait(2, "a Go job's code decides")
	}
	s.gomr("wordcount", "-Dmapreduce.job.partitioner.class"+lib+"HashPartitioner", "in", "out").wait(0)
}
