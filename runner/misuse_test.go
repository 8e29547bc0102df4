package runner_test

import (
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gomr/runner/mr"
)

type numberGroups = iter.Seq[*mr.Group[[]byte, int]]

func reducing(body func(groups numberGroups, emit func([]byte, int))) *mr.Job {
	lengths := fieldsAs(func(v []byte) int { return len(v) })
	return mr.Reduce(lengths, func(_ *mr.Task, groups numberGroups, emit func([]byte, int)) error {
		body(groups, emit)
		return nil
	})
}

func count[T any](all iter.Seq[T]) (n int) {
	for range all {
		n++
	}
	return n
}

func TestASecondPassFails(t *testing.T) {
	for want, job := range map[string]*mr.Job{
		"a map function's records": mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func(int, int)) error {
			emit(count(lines), count(lines))
			return nil
		}).Only(),
		"a reduce function's groups": reducing(func(groups numberGroups, emit func([]byte, int)) {
			emit(nil, count(groups)+count(groups))
		}),
		"a group's values can": reducing(func(groups numberGroups, emit func([]byte, int)) {
			for g := range groups {
				emit(g.Key, count(g.Values())+count(g.Values()))
			}
		}),
		"values can be read only once": reducing(func(groups numberGroups, emit func([]byte, int)) {
			for g := range groups {
				for range g.All() {
					emit(g.Key, count(g.Values()))
				}
			}
		}),
		"a second loop has started": reducing(func(groups numberGroups, emit func([]byte, int)) {
			for _, kept := range slices.Collect(groups) {
				emit(nil, count(kept.Values()))
			}
		}),
	} {
		if got, _, err := runOnFiles(t, job, []string{"a x\na yy\n"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestALoopThatWasLeftGoesOn(t *testing.T) {
	belowHeader := mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func(int, int)) error {
		for range lines {
			break
		}
		emit(0, count(lines))
		return nil
	})
	job := mr.Reduce(belowHeader, func(_ *mr.Task, groups iter.Seq[*mr.Group[int, int]], emit func(int, int)) error {
		for g := range groups {
			for first := range g.Values() {
				emit(first, 0)
				break
			}
			emit(count(g.Values()), 0)
		}
		return nil
	})
	if got, _, err := runOnFiles(t, job, []string{"head\na\nb\n", "", "head\n"}); err != nil || got[0] != "2\t0\n2\t0\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAPartitionerThatSplitsAGroupFails(t *testing.T) {
	var turn atomic.Int32
	for name, partition := range map[string]func(ranked, int) int{
		"by a field that only sorts": func(k ranked, n int) int { return int(k.Digit) % n },
		"in turn":                    func(_ ranked, n int) int { return int(turn.Add(1)) % n },
	} {
		job := mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func(ranked, int)) error {
			for line := range lines {
				emit(ranked{line[:1], line[1]}, 1)
			}
			return nil
		}).Partition(partition).Sort().Reducers(2)
		// Each record has a task of its own.
		_, _, err := runOnFiles(t, job, []string{"a1\na2\n"}, "mapreduce.input.fileinputformat.split.maxsize=2")
		if err == nil || !strings.Contains(err.Error(), "sent the group of the key") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// blocking holds up the emit that prints it.
type blocking int

var entered, released = make(chan bool), make(chan bool)

func (blocking) String() string {
	entered <- true
	<-released
	return "done"
}

func TestEmitFromTwoGoroutinesSaysSo(t *testing.T) {
	job := mr.Map(func(_ *mr.Task, _ iter.Seq[[]byte], emit func(blocking, int)) error {
		go func() {
			<-entered
			emit(2, 2)
			released <- true
		}()
		emit(1, 1)
		return nil
	}).Only()
	if _, _, err := runOnFiles(t, job, []string{"a\n"}); err == nil || !strings.Contains(err.Error(), "two goroutines") {
		t.Errorf("got %v", err)
	}
}

func TestEmitIntoAFoldFromTwoGoroutinesSaysSo(t *testing.T) {
	var emitMeanwhile atomic.Pointer[func()]
	job := mr.Map(func(_ *mr.Task, _ iter.Seq[[]byte], emit func([]byte, int)) error {
		again := func() { emit([]byte("b"), 1) }
		emitMeanwhile.Store(&again)
		for range 100 {
			emit([]byte("a"), 1)
		}
		return nil
	}).Fold(func(a, b int) int {
		(*emitMeanwhile.Load())()
		return a + b
	})
	if _, _, err := runOnFiles(t, job, []string{"a\n"}); err == nil || !strings.Contains(err.Error(), "two goroutines") {
		t.Errorf("got %v", err)
	}
}

type (
	Weekday = weekday
	shift   struct {
		Weekday
		Hour int
	}
	ownShift struct {
		Weekday
		Hour int
	}
)

func (s *ownShift) String() string { return s.Weekday.String() + " at noon" }

func TestAKeyThatEmbedsAStringerPrintsAllItsFields(t *testing.T) {
	job := mr.MapRange(1, func(_ *mr.Task, numbers iter.Seq[int64], emit func(shift, ownShift)) error {
		for range numbers {
			emit(shift{1, 9}, ownShift{2, 12})
		}
		return nil
	}).Sort()
	if got, _, err := runOnFiles(t, job, nil); err != nil || got[0] != "Mo\t9\tTu at noon\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
