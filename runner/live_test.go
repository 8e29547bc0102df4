package runner_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gomr/runner"
	"gomr/runner/counters"
	"gomr/runner/mr"
	"gomr/runner/status"
	"gomr/runner/streaming"
)

// A spy is a Watcher that kills the job once it has seen what it waits for.
type spy struct {
	notices
	awaited func(job *status.Job) bool
	kill    context.CancelCauseFunc
}

var errSeen = errors.New("the awaited status was seen")

func (s *spy) Changed(job *status.Job) {
	if s.awaited != nil && s.awaited(job) {
		s.kill(errSeen)
	}
}

// watch runs a job until its status passes awaited, which may be nil, and returns its notices.
func (b *bench) watch(step *runner.Step, awaited func(*status.Job) bool) (string, error) {
	ctx, stop := context.WithTimeout(b.Context(), time.Minute)
	defer stop()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	s := &spy{awaited: awaited, kill: kill}
	b.Watcher = s
	err := b.Run(ctx, step)
	return s.String(), err
}

// stream returns a streaming job over the bench's input. The options are names and values in turn.
func (b *bench) stream(options ...string) *runner.Step {
	b.Helper()
	values := map[string][]string{"input": b.in(), "output": {b.path("out")}}
	for option := range slices.Chunk(options, 2) {
		values[option[0]] = option[1:]
	}
	line, err := streaming.Configure(b.Conf, values)
	if err != nil {
		b.Fatal(err)
	}
	return &runner.Step{Job: streaming.Job, Inputs: line.Inputs, Output: line.Output}
}

func TestHotKeyIsNamedThoughItsReducerNeverSucceeds(t *testing.T) {
	t.Parallel()
	hasLoads := func(job *status.Job) bool { return len(job.Reducers) > 0 }
	hasHotKey := func(job *status.Job) bool { return hasLoads(job) && job.Reducers[1].Hot != nil }
	for name, c := range map[string]struct {
		reducer, timeout string
		awaited          func(*status.Job) bool
		cause            string
	}{
		"running":   {"sleep 600", "0", hasHotKey, errSeen.Error()},
		"killed":    {"sleep 600", "0", hasLoads, errSeen.Error()},
		"failed":    {"false", "0", nil, "reduce task"},
		"timed out": {"sleep 600", "1000", nil, "timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, strings.Repeat("b\n", 9000)+strings.Repeat("a\nd\n", 500))
			b.Conf.Define("mapreduce.reduce.maxattempts", "1")
			b.Conf.Define("mapreduce.task.timeout", c.timeout)
			said, err := b.watch(b.stream("mapper", "cat", "reducer", c.reducer, "numReduceTasks", "2"), c.awaited)
			if err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("the job ended with %v", err)
			}
			if !strings.Contains(said, "Records for each reducer: 500 9500\n") ||
				!strings.Contains(said, `keys: "b" (9000), "d" (500).`) {
				t.Errorf("the job said\n%s", said)
			}
		})
	}
}

func TestRunningMapperShowsWhatItHasReallyRead(t *testing.T) {
	t.Parallel()
	b := newBench(t, strings.Repeat("123456789\n", 20_000))
	b.Conf.Define("mapreduce.job.maps", "1")
	// The pipe takes all of the input at once, and the shell reads no further than it must.
	step := b.stream("mapper", `sh -c 'for i in $(seq 5000); do read line; done
		echo reporter:counter:shop,orders,7 >&2; echo reporter:status:resting >&2; sleep 600'`)
	var last string
	_, err := b.watch(step, func(job *status.Job) bool {
		if len(job.Attempts) > 0 && job.Attempts[0].State == status.Running {
			a := job.Attempts[0]
			last = fmt.Sprintf("%.2f %.2f %s %d %d",
				job.MapProgress, a.Progress, a.Status, job.Counter("shop", "orders"), job.Counters.Get(counters.MapInputRecords))
		}
		return last == "0.25 0.25 resting 7 5000"
	})
	if !errors.Is(err, errSeen) {
		t.Errorf("the job ended with %v, and last showed %q", err, last)
	}
	if got := step.Status.Counter("shop", "orders"); got != 0 {
		t.Errorf("the killed attempt's counter stays at %d", got)
	}
}

var failOnBad = mr.Register("fail on a bad line",
	mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], _ func([]byte, int64)) error {
		for line := range lines {
			if string(line) == "bad" {
				return errors.New("a bad line")
			}
		}
		return nil
	}).Only())

func TestFailedAttemptNamesTheSplitThatItWasReading(t *testing.T) {
	t.Parallel()
	combined := func(b *bench, onBad string) *runner.Step {
		return b.stream("input", b.path("many"), "inputformat", "combinetext",
			"mapper", "sh -c 'while read offset line; do test $line != bad || "+onBad+"; done'")
	}
	for name, newStep := range map[string]func(*bench) *runner.Step{
		"Go": func(b *bench) *runner.Step {
			b.Conf.Define("mapreduce.job.inputformat.class", "combinetext")
			return &runner.Step{Job: failOnBad, Inputs: []string{b.path("many")}}
		},
		"streaming": func(b *bench) *runner.Step { return combined(b, "exit 1") },
		"timed out": func(b *bench) *runner.Step {
			b.Conf.Define("mapreduce.task.timeout", "1000")
			return combined(b, "sleep 600")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, "")
			err := os.Mkdir(b.path("many"), 0o755)
			for i, text := range []string{"one\n", "two\n", "bad\n", "six\n", "ten\n"} {
				err = errors.Join(err, os.WriteFile(b.path(fmt.Sprint("many/", i)), []byte(text), 0o644))
			}
			if err != nil {
				t.Fatal(err)
			}
			b.Conf.Define("mapreduce.map.maxattempts", "1")
			step := newStep(b)
			_, err = b.watch(step, nil)
			if err == nil || !strings.Contains(err.Error(), b.path("many/2")) {
				t.Errorf("the job ended with %v", err)
			}
			if got := step.Status.Attempts; len(got) != 1 || got[0].Input != b.path("many/2:0+4") {
				t.Errorf("the attempts are %+v", got)
			}
		})
	}
}
