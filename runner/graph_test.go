package runner_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gomr/conf"
	"gomr/runner"
	"gomr/runner/fs"
	"gomr/runner/mr"
	"gomr/runner/status"
)

// A bench is a folder with the file "in", and a Runner whose temporary files go to another.
type bench struct {
	testing.TB
	runner.Runner
	dir, tmp string
}

func newBench(t *testing.T, input string) *bench {
	b := &bench{TB: t, Runner: runner.Runner{Conf: conf.New()}, dir: t.TempDir(), tmp: t.TempDir()}
	b.Conf.Set("mapreduce.cluster.local.dir", b.tmp)
	if err := os.WriteFile(b.path("in"), []byte(input), 0o644); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) in() []string { return []string{b.path("in")} }

// wantLeft checks all that the run has left, hidden or not.
func (b *bench) wantLeft(want ...string) {
	b.Helper()
	var got []string
	for _, dir := range []string{b.dir, b.tmp} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			got = append(got, entry.Name())
		}
	}
	if !slices.Equal(got, want) {
		b.Errorf("left %q, want %q", got, want)
	}
}

func (b *bench) wantOutput(dir, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.path(dir + "/part-r-00000")); string(got) != want {
		b.Errorf("%s holds %q, %v; want %q", dir, got, err, want)
	}
}

var graphJobs atomic.Int32

// appending returns a job that calls visit in each map task, and adds its own name to each line.
func appending(name string, visit func(t *mr.Task) error) *mr.Named {
	return mr.Register(fmt.Sprint("graph test ", graphJobs.Add(1)),
		mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func(string, mr.Null)) error {
			for line := range lines {
				emit(string(line)+" "+name, mr.Null{})
			}
			if visit == nil {
				return nil
			}
			return mr.Permanent(visit(t))
		}).Sort().Set("mapreduce.job.name", name))
}

func from(steps ...*runner.Step) []*runner.Step { return steps }

func TestDiamondLeavesOnlyItsFinalOutput(t *testing.T) {
	b := newBench(t, "x\n")
	var runs atomic.Int32
	top := &runner.Step{Job: appending("top", func(*mr.Task) error { runs.Add(1); return nil }), Inputs: b.in()}
	left, right := &runner.Step{Job: appending("left", nil), From: from(top)}, &runner.Step{
		Job: appending("right", nil), From: from(top),
	}
	if err := b.Run(t.Context(), &runner.Step{
		Job: appending("end", nil), Inputs: b.in(), From: from(left, right), Output: b.path("out"),
	}); err != nil {
		t.Fatal(err)
	}
	b.wantOutput("out", "x end\nx top left end\nx top right end\n")
	b.wantLeft("in", "out")
	if runs.Load() != 1 {
		t.Errorf("the shared step ran %d times", runs.Load())
	}
}

func TestStepWaitsForTheOutputThatItReads(t *testing.T) {
	b := newBench(t, "x\n")
	early := func(*mr.Task) error {
		if _, err := os.Stat(b.path("one")); err == nil {
			return errors.New("an output appeared before the last job ended")
		}
		return nil
	}
	err := b.Run(t.Context(),
		&runner.Step{Job: appending("two", early), Inputs: []string{b.path("one/part-*")}, Output: b.path("two")},
		&runner.Step{Job: appending("one", nil), Inputs: b.in(), Output: b.path("one")})
	if err != nil {
		t.Fatal(err)
	}
	b.wantOutput("one", "x one\n")
	b.wantOutput("two", "x one two\n")
	b.wantLeft("in", "one", "two")
}

func TestFailureSkipsDependantsAndListsEachState(t *testing.T) {
	b := newBench(t, "x\n")
	broken := errors.New("broken")
	never := func(*mr.Task) error { t.Error("a dependant ran"); return nil }
	bad := &runner.Step{Job: appending("bad", func(*mr.Task) error { return broken }), Inputs: b.in()}
	child := &runner.Step{Job: appending("child", never), From: from(bad)}
	grandchild := &runner.Step{
		Job: appending("grandchild", never), Inputs: b.in(), After: from(child), Output: b.path("a"),
	}
	err := b.Run(t.Context(), grandchild,
		&runner.Step{Job: appending("good", nil), Inputs: b.in(), Output: b.path("b")},
		&runner.Step{Job: appending("worse", func(*mr.Task) error { return errors.New("also broken") }), Inputs: b.in()})
	if !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{
		"job bad: ", "\n  bad: FAILED\n", "\n  " + child.Job.Name() + ": DEPENDENT_FAILED\n", "\n  " + grandchild.Job.Name() +
			": DEPENDENT_FAILED\n",
		"\n  good: SUCCEEDED\n", "\n  worse: FAILED: ", "also broken",
	} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q:\n%v", want, err)
		}
	}
	b.wantLeft("in")
}

func TestBadGraphsAreRefusedUpFront(t *testing.T) {
	b := newBench(t, "x\n")
	job := appending("job", func(*mr.Task) error { t.Error("a job ran"); return nil })
	step := func(in, out string) *runner.Step {
		return &runner.Step{Job: job, Inputs: []string{b.path(in)}, Output: b.path(out)}
	}
	self, one, two := step("in", "a"), step("in", "a"), step("in", "b")
	self.After, one.From, two.After = from(self), from(two), from(one)
	for name, c := range map[string]struct {
		steps []*runner.Step
		want  string
	}{
		"a step after itself":       {from(self), "wait for each other"},
		"a cycle":                   {from(step("in", "c"), one), "wait for each other"},
		"a cycle through paths":     {from(step("a", "b"), step("b", "a")), "wait for each other"},
		"one output inside another": {from(step("in", "a"), step("in", "a/b")), "overlap"},
		"a taken output": {from(step("in", "a"), &runner.Step{
			Job: job, Inputs: []string{b.path("a")}, Output: b.tmp,
		}), "already exists"},
		"a missing input": {from(step("in", "a"), step("missing", "b")), "does not exist"},
		"no job":          {from(&runner.Step{}), "no job"},
		"no step":         {from(&runner.Step{Job: job, From: from(nil)}), "is nil"},
	} {
		if err := b.Run(t.Context(), c.steps...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		b.wantLeft("in")
	}
}

func TestTemporaryFoldersAlwaysGo(t *testing.T) {
	for _, output := range []string{"", "out"} {
		for trouble, want := range map[string]string{
			"none": "", "Prepare": "panic: oops", "Read": "oops", "cancel": "context canceled",
		} {
			t.Run(output+" "+trouble, func(t *testing.T) {
				b := newBench(t, "x\n")
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var seen string
				first := &runner.Step{Job: appending("first", nil), Inputs: b.in(), Read: func(dir fs.Path) error {
					seen = dir.Name
					return nil
				}}
				last := &runner.Step{From: from(first), Job: appending("last", func(t *mr.Task) error {
					if trouble == "cancel" {
						cancel()
						<-t.Context().Done()
					}
					return nil
				})}
				switch trouble {
				case "Prepare":
					last.Prepare = func(context.Context, *conf.Conf, *fs.Systems) error { panic("oops") }
				case "Read":
					last.Read = func(fs.Path) error { return errors.New("oops") }
				}
				left := []string{"in"}
				if output != "" {
					last.Output = b.path(output)
					if want == "" {
						left = append(left, output)
					}
				}
				if err := b.Run(ctx, last); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
					t.Errorf("got %v, want %q", err, want)
				}
				if _, err := os.Stat(seen); seen == "" || err == nil {
					t.Errorf("the first job's folder %q is still there", seen)
				}
				b.wantLeft(left...)
			})
		}
	}
}

func TestIndependentJobsShareOneBudget(t *testing.T) {
	const slots = 3
	b := newBench(t, "x\n")
	b.Conf.Define("mapreduce.local.map.tasks.maximum", fmt.Sprint(slots))
	b.Conf.Define("mapreduce.local.reduce.tasks.maximum", fmt.Sprint(slots))
	b.Conf.Define("mapreduce.map.speculative", "false")
	var running atomic.Int32
	full := make(chan struct{})
	// Time for one too many to start.
	open := sync.OnceFunc(func() { time.AfterFunc(50*time.Millisecond, func() { close(full) }) })
	job := appending("job", func(*mr.Task) error {
		defer running.Add(-1)
		if n := running.Add(1); n > slots {
			return fmt.Errorf("%d tasks run at once", n)
		} else if n == slots {
			open()
		}
		select {
		case <-full:
			return nil
		case <-time.After(time.Minute):
			return errors.New("the jobs did not run side by side")
		}
	})
	var steps []*runner.Step
	for range 2 * slots { // each has one map task
		steps = append(steps, &runner.Step{Job: job, Inputs: b.in()})
	}
	if err := b.Run(t.Context(), steps...); err != nil {
		t.Error(err)
	}
}

func TestHiddenBasenameLosesNothingBetweenJobs(t *testing.T) {
	b := newBench(t, "x\n")
	b.Conf.Define("mapreduce.output.basename", "_x")
	first := &runner.Step{Job: appending("first", nil), Inputs: b.in()}
	err := b.Run(t.Context(), &runner.Step{Job: appending("last", nil), From: from(first), Output: b.path("out")})
	if got, _ := os.ReadFile(b.path("out/_x-r-00000")); err != nil || string(got) != "x first last\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDryRunPlansAGraphAndWritesNothing(t *testing.T) {
	b := newBench(t, "x\n")
	b.DryRun = true
	first := &runner.Step{Job: appending("first", nil), Inputs: b.in()}
	last := &runner.Step{Job: appending("last", nil), From: from(first), Output: b.path("out")}
	if err := b.Run(t.Context(), last); err != nil || first.Status.Maps != 1 || last.Status.State != status.Planned {
		t.Errorf("got %v, %+v, %+v", err, first.Status, last.Status)
	}
	b.wantLeft("in")
}

func TestFromLeavesOutWhatWasSetAside(t *testing.T) {
	for _, output := range []string{"", "first"} {
		b := newBench(t, "x\n")
		setAside := func(t *mr.Task) error {
			mr.Output[string, int](t, "rejected")("bad", 1)
			return nil
		}
		first := &runner.Step{Job: appending("a", setAside), Inputs: b.in()}
		steps := []*runner.Step{{Job: appending("b", nil), From: from(first), Output: b.path("out")}}
		if output != "" {
			first.Output = b.path(output)
			steps = append(steps, &runner.Step{
				Job: appending("c", nil), Inputs: []string{b.path("first/rejected-*")}, Output: b.path("aside"),
			})
		}
		if err := b.Run(t.Context(), steps...); err != nil {
			t.Fatal(err)
		}
		b.wantOutput("out", "x a b\n")
		if output != "" {
			b.wantOutput("aside", "bad\t1 c\n")
		}
	}
}

func TestFromLeavesOtherInputsWhole(t *testing.T) {
	b := newBench(t, "x\n")
	if err := b.Run(t.Context(), &runner.Step{
		Job: appending("old", nil), Inputs: b.in(), Output: b.path("all"),
	}); err != nil {
		t.Fatal(err)
	}
	today := &runner.Step{Job: appending("new", nil), Inputs: b.in()}
	sum := &runner.Step{
		Job: appending("sum", nil), Inputs: []string{b.path("all")}, From: from(today), Output: b.path("all/_sum"),
	}
	if err := b.Run(t.Context(), sum); err != nil {
		t.Fatal(err)
	}
	b.wantOutput("all/_sum", "x new sum\nx old sum\n")
}
