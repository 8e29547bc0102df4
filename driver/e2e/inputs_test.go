package e2e

import (
	"os"
	"strings"
	"testing"
)

// changingJob reads in/a, which its mapper answers by running the given command, and then in/b.
func (s *sandbox) changingJob(command string) *process {
	s.write("change.sh", "cat; cd "+s.dir+"; if mkdir done 2>/dev/null; then "+command+"; fi")
	s.write("in/a", strings.Repeat("first\n", 1000))
	return s.gomr("streaming", "-Dmapreduce.local.map.tasks.maximum=1", "-input", "in", "-output", "out", "-files",
		"change.sh",
		"-mapper", "sh change.sh", "-reducer", "uniq")
}

func TestAnInputThatChangesFailsTheJob(t *testing.T) {
	for name, c := range map[string]struct{ file, command, want string }{
		"moved over":            {"b", "echo new >x; mv x in/b", "in/b was replaced"},
		"rewritten in place":    {"b", "echo new >in/b", "in/b was rewritten"},
		"rewritten, and longer": {"b", "echo new and longer >in/b", "in/b was rewritten"},
		"shrunk":                {"b", ": >in/b", "in/b was cut short"},
		"removed":               {"b", "rm in/b", "in/b was removed"},
		"compressed, shrunk":    {"b.gz", "echo old | gzip >in/b.gz", "in/b.gz was cut short"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write("in/b", "old\n")
			if c.file == "b.gz" {
				s.shell("gzip <in/b >x; cat x x >in/b.gz; rm in/b").wait(0)
			}
			s.changingJob(c.command).wait(1, c.want)
			if _, err := os.Stat(s.path("out")); err == nil {
				t.Error("there is an output")
			}
		})
	}
}

func TestALogThatGrowsIsRead(t *testing.T) {
	s := newSandbox(t)
	s.write("in/b", "old\n")
	s.changingJob("echo later >>in/b").wait(0)
	if got := s.parts("out"); !strings.HasPrefix(got, "first\t\n") || !strings.HasSuffix(got, "old\t\n") {
		t.Errorf("got %q", got)
	}
}

func TestBinaryFilesAreNotReadAsLines(t *testing.T) {
	s := newSandbox(t)
	s.write("text", "one\n")
	s.gomr("wordcount", "-Dmapreduce.job.outputformat.class=sequence", "text", "sequence").wait(0)
	s.shell("gzip <text >nameless; bzip2 <text >wrong.gz.txt").wait(0)
	for input, want := range map[string]string{"sequence": "SequenceFile", "nameless": "gzip", "wrong.gz.txt": "bzip2"} {
		s.gomr("wordcount", input, "out").wait(2, input, want)
	}
	s.write("words/a", "SEQUEL\n")
	s.write("words/b", "ORC\n")
	s.write("words/c", "PAR1 Obj\n")
	s.gomr("wordcount", "words", "out").wait(0)
	s.wantParts("out", "ORC\t1\nObj\t1\nPAR1\t1\nSEQUEL\t1\n")
}

func TestAMapFileIsItsData(t *testing.T) {
	s := newSandbox(t)
	s.write("text", "one\n")
	s.gomr("wordcount", "-Dmapreduce.job.outputformat.class=sequence", "text", "pairs").wait(0)
	s.shell("mkdir -p maps/part-0; cp pairs/part-r-00000 maps/part-0/data; cp pairs/part-r-00000 " +
		"maps/part-0/index").wait(0)
	for out, input := range map[string]string{"a": "maps", "b": "maps/part-0", "c": "maps/*"} {
		s.gomr("streaming", "-inputformat", "SequenceFileAsTextInputFormat", "-input", input, "-output", out, "-mapper",
			"cat").wait(0)
		s.wantParts(out, "one\t1\n")
	}
}

func TestDamagedInputsAreNamed(t *testing.T) {
	s := newSandbox(t)
	s.write("days/1/a", "a\n")
	s.must(os.Symlink("gone", s.path("days/2")))
	s.gomr("wordcount", "days/*/a", "out").wait(2, "days/2")
	for _, name := range []string{"zeros.lz4", "zeros.snappy"} {
		s.write(name, strings.Repeat("\x00", 4096))
		s.gomr("wordcount", name, "out").wait(1, name)
	}
}
