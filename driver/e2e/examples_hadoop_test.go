//go:build integration

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gomr/internal/hadooptest"
)

// example runs one of Hadoop's own examples in local mode, and returns its standard output.
func (s *sandbox) example(args ...string) string {
	s.Helper()
	cmd := hadooptest.Local(append([]string{"examples"}, args...)...)
	cmd.Dir = s.dir
	return hadooptest.Output(s, cmd)
}

func TestTeraAgainstHadoop(t *testing.T) {
	s := newSandbox(t)
	s.shell(`set -e; gomr teragen -Dmapreduce.job.maps=3 400001 rows; gomr terasort -Dmapreduce.job.reduces=7 rows sorted
		gomr teravalidate sorted report`).wait(0)
	s.example("teravalidate", "sorted", "verdict")
	if verdict := s.parts("verdict"); !strings.HasPrefix(verdict, "checksum\t") || strings.Contains(verdict, "error") {
		t.Errorf("Hadoop's teravalidate says %.500q", verdict)
	}
	s.wantParts("report", s.parts("verdict"))

	s.example("teragen", "400001", "their-rows")
	s.example("terasort", "-Dmapreduce.job.reduces=7", "rows", "their-sorted")
	s.shell(`set -e; cat rows/part-* | cmp - their-rows/part-m-00000 >&2
		for part in their-sorted/part-*; do cmp $part ${part#their-} >&2; done
		mkdir swapped; cp sorted/part-r-00000 swapped/part-r-00001; cp sorted/part-r-00001 swapped/part-r-00000
		head -c 100 sorted/part-r-00000 >>swapped/part-r-00001; gomr teravalidate swapped faults`).wait(0)
	s.example("teravalidate", "swapped", "their-faults")
	s.wantParts("faults", s.parts("their-faults"))
}

func TestPiAgainstHadoop(t *testing.T) {
	s := newSandbox(t)
	got := s.gomr("pi", "7", "3000001").wait(0).stdout.String()
	theirs := s.example("pi", "7", "3000001")
	for line := range strings.Lines(got) {
		if !strings.Contains(theirs, line) || strings.Count(got, "\n") != 3 {
			t.Errorf("gomr printed\n%sand Hadoop\n%s", got, theirs)
		}
	}
}

func TestGrepAndSortAgainstHadoop(t *testing.T) {
	s := newSandbox(t)
	random := rand.New(rand.NewPCG(3, 4))
	var text, pairs strings.Builder
	for i, n := range random.Perm(60_000) {
		fmt.Fprintf(&text, "é%d id=%d café%d\n", i%40, random.IntN(1+random.IntN(30_000)), i%9)
		fmt.Fprintf(&pairs, "ké%d\t%d\n", n, i)
	}
	s.write("text", text.String())
	s.write("pairs", pairs.String())
	for i, args := range [][]string{{`id=(\d+)`, "1"}, {`\b[\p{L}&&[^a-z]]\d+`}} {
		ours, theirs := fmt.Sprint("grep", i), fmt.Sprint("their-grep", i)
		s.gomr(append([]string{"grep", "text", ours}, args...)...).wait(0)
		s.example(append([]string{"grep", "text", theirs}, args...)...)
		s.wantParts(ours, s.parts(theirs))
	}

	const lib, class = "org.apache.hadoop.mapreduce.lib.", "org.apache.hadoop.io.Text"
	s.gomr("sort", "-inFormat", "KeyValueText", "pairs", "sequence").wait(0)
	args := []string{
		"sort", "-r", "3", "-outFormat", lib + "output.TextOutputFormat", "-outKey", class, "-outValue", class, "sequence",
	}
	s.gomr(append(args, "sorted")...).wait(0)
	s.example(append(args, "their-sorted")...)
	s.wantParts("sorted", s.parts("their-sorted"))
}
