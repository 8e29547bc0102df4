package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// attempts writes two inputs, and returns the options for a mapper that runs the script in its first attempt at the
// second. The script finds the sandbox in $BOX.
func (s *sandbox) attempts(script string) []string {
	s.write("in/a", "x\ny\n")
	s.write("in/b", "x\n")
	s.write("m.sh", `cat; echo reporter:counter:Test,Runs,1 >&2
		case $map_input_file$mapred_task_id in */battempt*_0) `+script+"\n;; esac")
	return []string{
		"-Dmapreduce.local.map.tasks.maximum=2", "-file", "m.sh", "-mapper", "m.sh", "-reducer", "uniq -c", "-cmdenv",
		"BOX=" + s.dir,
	}
}

func (s *sandbox) wantCounts() {
	s.Helper()
	if got := strings.Join(strings.Fields(s.parts("out")), " "); got != "2 x 1 y" {
		s.Errorf("the counts are %q", got)
	}
}

// hang starts a grandchild, and notes its process id and the shell's.
const hang = `sleep 60 & echo $$ $! >$BOX/new; mv $BOX/new $BOX/pids; wait`

// wantEnded waits for the end of the processes that a script has noted.
func (s *sandbox) wantEnded() {
	s.Helper()
	noted, err := os.ReadFile(s.path("pids"))
	s.must(err)
	for _, pid := range strings.Fields(string(noted)) {
		for deadline := time.Now().Add(20 * time.Second); running(pid); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				s.Fatalf("process %s is still there", pid)
			}
		}
	}
}

func running(pid string) bool {
	if runtime.GOOS != "linux" {
		return exec.Command("kill", "-0", pid).Run() == nil
	}
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestStreamingRetryCountsOnce(t *testing.T) {
	s := newSandbox(t)
	s.stream(s.attempts(`touch "${mapred_work_output_dir#file:}/lost"; exit 1`)...).
		wait(0, "Failed map tasks=1", "Launched map tasks=3", "Runs=2", "Map input records=3", "Map output records=3")
	s.wantCounts()
	s.wantEntries("out", "_SUCCESS", "part-00000")
}

func TestStreamingSpeculation(t *testing.T) {
	s := newSandbox(t)
	s.stream(s.attempts(hang)...).wait(0, "Killed map tasks=1", "Launched map tasks=3", "Runs=2", "Map output records=3")
	s.wantCounts()
	s.wantEnded()
	s.wantNoScratch()
}

func TestStreamingWithoutSpeculation(t *testing.T) {
	s := newSandbox(t)
	s.stream(append(s.attempts("sleep 3"), "-Dmapred.map.tasks.speculative.execution=false")...).wait(0,
		"Launched map tasks=2")
	s.wantCounts()
}

func TestStreamingTimeout(t *testing.T) {
	t.Parallel()
	limit := []string{"-Dmapreduce.task.timeout=1000", "-Dmapreduce.map.speculative=false"}
	t.Run("hung", func(t *testing.T) {
		s := newSandbox(t)
		s.stream(append(s.attempts(hang), limit...)...).wait(0, "timed out", "Failed map tasks=1", "Runs=2")
		s.wantCounts()
		s.wantEnded()
	})
	t.Run("heartbeat", func(t *testing.T) {
		s := newSandbox(t)
		s.stream(append(s.attempts("for i in $(seq 14); do echo reporter:status:$i >&2; sleep 0.1; done"),
			limit...)...).wait(0, "Launched map tasks=2")
	})
	t.Run("heartbeat left behind", func(t *testing.T) {
		s := newSandbox(t)
		args := s.attempts("echo last words >&2; while :; do echo reporter:status: >&2; sleep 0.1; done & echo $! >$BOX/pids")
		s.stream(append(append(args, limit...), "-Dmapreduce.map.maxattempts=1")...).
			wait(1, "timed out", "/in/b:0+2", "`m.sh` had exited", "last words")
		s.wantEnded()
	})
}

func TestStreamingEndsABackgroundProcess(t *testing.T) {
	s := newSandbox(t)
	s.stream(s.attempts("sleep 60 >/dev/null & echo $! >$BOX/pids")...).wait(0)
	s.wantCounts()
	s.wantEnded()
}

func TestStreamingChildrenEndWithGomr(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newSandbox(t)
			// One grandchild has only its group to be found by, and one has only its environment.
			script := `env -i sleep 60 & bare=$!; `
			if runtime.GOOS == "linux" {
				script += `setsid sleep 60 & `
			}
			args := append(s.attempts(script+`echo $$ $bare $! >$BOX/new; mv $BOX/new $BOX/pids; wait`),
				"-Dmapreduce.map.speculative=false")
			p := s.stream(args...)
			s.waitFor("pids")
			s.must(p.Process.Signal(signal))
			p.wait(status)
			s.wantEnded()

			s.write("m.sh", "cat")
			s.stream(args...).wait(0)
			s.wantCounts()
			s.wantEntries(".", "in", "m.sh", "out", "pids")
			s.wantNoScratch()
		})
	}
}

// `timeout` leaves the child's process group.
func TestAKilledCommandSeesNoCleanEnd(t *testing.T) {
	s := newSandbox(t)
	s.shell(`seq 10000000 >in; echo 'touch "$1.started"; until [ -e "$1.go" ]; do sleep .01; done; cat >/dev/null; : >"$1.ended"' >sum.sh`).wait(0)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		for name, wrapper := range map[string]string{"plain": "exec", "apart": "timeout 60", "piped": "cat | timeout 60"} {
			name = fmt.Sprint(name, int(signal))
			mapper := fmt.Sprintf("sh -c '%s sh %s %s; exit'", wrapper, s.path("sum.sh"), s.path(name))
			p := s.gomr("streaming", "-input", "in", "-output", "out", "-mapper", mapper,
				"-Dmapreduce.input.fileinputformat.split.minsize=1g")
			s.waitFor(name + ".started")
			s.must(p.Process.Signal(syscall.SIGSTOP))
			s.write(name+".go", "")
			time.Sleep(100 * time.Millisecond) // for the command to empty its pipe
			s.must(p.Process.Signal(signal))
			_ = p.Process.Signal(syscall.SIGCONT) // it may be gone
			_ = p.Wait()
		}
	}
	s.wantPrinted("while pgrep -f $PWD/su[m].sh >/dev/null; do sleep .05; done; ls | grep -c ended; true", "0\n")
}
