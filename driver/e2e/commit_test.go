package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startLongJob starts a word count of in/ that would take many seconds, and waits until it is writing.
func startLongJob(s *sandbox) *process {
	s.write("in/a", "kept\n")
	s.write("big", strings.Repeat("some more words\n", 1<<16))
	s.must(os.Mkdir(s.path("in/more"), 0o755))
	for i := range 2000 {
		s.must(os.Symlink(s.path("big"), s.path(fmt.Sprint("in/more/", i))))
	}
	p := s.gomr(longJob...)
	s.waitFor(".out.gomr-tmp/*/_/_/result")
	return p
}

var longJob = []string{"wordcount", "-Dmapreduce.input.fileinputformat.input.dir.recursive=true", "in", "out"}

// wantRerunWorks runs the same command on what is left of the input.
func wantRerunWorks(s *sandbox) {
	s.must(os.RemoveAll(s.path("in/more")))
	s.gomr(longJob...).wait(0)
	s.wantParts("out", "kept\t1\n")
	s.wantEntries(".", "big", "in", "out")
	s.wantEntries("out", "_SUCCESS", "part-r-00000")
}

func TestSignalLeavesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newSandbox(t)
			p := startLongJob(s)
			s.must(p.Process.Signal(signal))
			time.Sleep(time.Millisecond)
			_ = p.Process.Signal(signal) // as timeout sends a second one to the whole group
			p.wait(128+int(signal), "stopped by signal")
			s.wantEntries(".", "big", "in")
			wantRerunWorks(s)
		})
	}
}

func TestRerunAfterKill(t *testing.T) {
	s := newSandbox(t)
	p := startLongJob(s)
	s.must(p.Process.Kill())
	p.wait(-1)
	s.wantEntries(".", ".out.gomr-lock", ".out.gomr-tmp", "big", "in")
	wantRerunWorks(s)
}

func TestSecondRunIsRefusedAtItsStart(t *testing.T) {
	s := newSandbox(t)
	first := startLongJob(s)
	s.must(first.Process.Signal(syscall.SIGSTOP))
	second := s.gomr("wordcount", "in/a", "out").wait(4, "another run is writing", fmt.Sprint(first.Process.Pid))
	if strings.Contains(second.stderr.String(), "Running job") {
		t.Errorf("the second run began:\n%s", &second.stderr)
	}
	s.waitFor(".out.gomr-tmp/*/_/_/result")
}

func TestOfManyRunsOneWins(t *testing.T) {
	s := newSandbox(t)
	var runs []*process
	for i := range 8 {
		s.write(fmt.Sprint("in/", i), fmt.Sprint("run", i))
		runs = append(runs, s.gomr("wordcount", fmt.Sprint("in/", i), "out"))
	}
	var want string
	for i, p := range runs {
		_ = p.Wait()
		if p.ProcessState.Success() {
			want += fmt.Sprint("run", i, "\t1\n")
		} else if p.ProcessState.ExitCode() != 4 {
			t.Errorf("run %d: %v\n%s", i, p.ProcessState, &p.stderr)
		}
	}
	s.wantParts("out", want)
	s.wantEntries(".", "in", "out")
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	s := newSandbox(t)
	s.shell("seq 200000 >in").wait(0)
	s.shell("ulimit -f 100; gomr wordcount in out").wait(1, "write part-r-00000", "file too large")
	s.shell("ulimit -f 100; gomr wordcount -Dmapreduce.task.io.sort.mb=1 -Dmapreduce.local.map.tasks.maximum=1 "+
		"-Dmapreduce.local.reduce.tasks.maximum=1 in out").wait(1, "spill", "file too large")
	s.wantEntries(".", "in")
	s.gomr("wordcount", "in", "out").wait(0, "Reduce output records=200000")
}

func TestExistingOutputIsLeftAlone(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "new")
	s.write("out/part-r-00000", "old\t1\n")
	if p := s.gomr("wordcount", "in", "out").wait(4, "already exists", "--overwrite"); strings.Contains(p.stderr.String(),
		"Running job") {
		t.Errorf("the job began:\n%s", &p.stderr)
	}
	s.wantParts("out", "old\t1\n")
	s.wantEntries(".", "in", "out")
	s.wantEntries("out", "part-r-00000")
}
