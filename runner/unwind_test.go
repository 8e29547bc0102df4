package runner_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"iter"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gomr/runner"
	"gomr/runner/mr"
)

// An ending is what a job's function does after its loop, and in a deferred call.
type ending struct{ reached, deferred, deferredInGoodFaith atomic.Bool }

func (e *ending) onReturn(t *mr.Task) {
	e.deferredInGoodFaith.Store(t.Context().Err() == nil)
	e.deferred.Store(true)
}

func (e *ending) wantUnwound(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("the job ended with %v, want %q", err, cause)
	}
	if e.reached.Load() || !e.deferred.Load() || e.deferredInGoodFaith.Load() {
		t.Errorf("after the loop: %v; deferred: %v; with a live context: %v",
			e.reached.Load(), e.deferred.Load(), e.deferredInGoodFaith.Load())
	}
}

// endAttempt fails the attempt from within, as a time-out does from without.
func endAttempt(t *mr.Task) { mr.Output[int, int](t, "no such name") }

const endedAttempt = "a named output needs"

func drain[T any](t *mr.Task, all iter.Seq[T]) {
	for range all {
		endAttempt(t)
	}
}

func TestNoLoopEndsWellInAnAttemptThatHasEnded(t *testing.T) {
	type groups = iter.Seq[*mr.Group[[]byte, []byte]]
	type joined = iter.Seq[*mr.JoinGroup[[]byte, []byte, []byte]]
	pairs := fieldsAs(func(v []byte) []byte { return v })
	reduce := func(loop func(*mr.Task, groups)) func(*ending) *mr.Job {
		return func(e *ending) *mr.Job {
			return mr.Reduce(pairs, func(t *mr.Task, all groups, _ func(int, int)) error {
				defer e.onReturn(t)
				loop(t, all)
				e.reached.Store(true)
				return nil
			})
		}
	}
	first := func(all groups) (g *mr.Group[[]byte, []byte]) {
		for g = range all {
			break
		}
		return g
	}
	join := func(left bool) func(*ending) *mr.Job {
		return func(e *ending) *mr.Job {
			return mr.Join(pairs, pairs, func(t *mr.Task, all joined, _ func(int, int)) error {
				defer e.onReturn(t)
				for g := range all {
					drain(t, map[bool]iter.Seq[[]byte]{true: g.Left(), false: g.Right()}[left])
					e.reached.Store(true)
				}
				return nil
			})
		}
	}
	for name, define := range map[string]func(*ending) *mr.Job{
		"groups": reduce(func(t *mr.Task, all groups) { drain(t, all) }),
		"values": reduce(func(t *mr.Task, all groups) { drain(t, first(all).Values()) }),
		"keys and values": reduce(func(t *mr.Task, all groups) {
			for range first(all).All() {
				endAttempt(t)
			}
		}),
		"under a recover": reduce(func(t *mr.Task, all groups) {
			defer func() { _ = recover() }()
			drain(t, all)
		}),
		"pulled": reduce(func(t *mr.Task, all groups) {
			next, stop := iter.Pull(first(all).Values())
			defer stop()
			for _, ok := next(); ok; _, ok = next() {
				endAttempt(t)
			}
		}),
		"left":  join(true),
		"right": join(false),
		"combiner": func(e *ending) *mr.Job {
			return pairs.Combine(func(t *mr.Task, all groups, _ func([]byte, []byte)) error {
				defer e.onReturn(t)
				drain(t, all)
				e.reached.Store(true)
				return nil
			}).Sort().Set("mapreduce.local.map.tasks.maximum", "1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var e ending
			_, _, err := runOnFiles(t, define(&e), []string{"k 1\nk 2\nk 3\nl 4\n", "k 5\nk 6\n"})
			e.wantUnwound(t, err, "output")
		})
	}
}

func TestAReadErrorUnwindsTheMapper(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(strings.Repeat("a line\n", 100_000)))
	b := newBench(t, "")
	if err := errors.Join(err, w.Close(), os.WriteFile(b.path("cut.gz"), packed.Bytes()[:packed.Len()/2],
		0o644)); err != nil {
		t.Fatal(err)
	}
	var e ending
	job := mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], _ func(int, int)) error {
		defer e.onReturn(t)
		for range lines {
		}
		e.reached.Store(true)
		return nil
	}).Only()
	err = b.Run(t.Context(), &runner.Step{
		Job: mr.Register(t.Name()+b.dir, job), Inputs: []string{b.path("cut.gz")}, Output: b.path("out"),
	})
	e.wantUnwound(t, err, "cut short")
}

func TestALoopOnAFurtherGoroutineNeverEnds(t *testing.T) {
	t.Parallel()
	job := mr.Map(func(task *mr.Task, lines iter.Seq[[]byte], _ func(int, int)) error {
		var helper sync.WaitGroup
		helper.Go(func() { drain(task, lines) })
		helper.Wait()
		t.Error("the function went on")
		return nil
	}).Only()
	if _, _, err := runOnFiles(t, job, []string{"a\nb\n"}); err == nil || !strings.Contains(err.Error(), endedAttempt) {
		t.Errorf("got %v", err)
	}
}
