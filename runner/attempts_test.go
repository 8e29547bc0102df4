package runner_test

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"

	"gomr/runner/counters"
	"gomr/runner/mr"
	"gomr/runner/status"
)

var seenLines = counters.Name{Group: "test", Name: "lines"}

// troubledMap emits each line, and then calls trouble if the line is "bad".
func troubledMap(trouble func(t *mr.Task, emit func([]byte, int64)) error) *mr.Mapping[[]byte, int64] {
	return mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
		seen := t.Counter(seenLines.Group, seenLines.Name)
		for line := range lines {
			seen.Add(1)
			emit(line, 1)
			if string(line) == "bad" {
				if err := trouble(t, emit); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

var troubledFiles = []string{"one\ntwo\n", "a\nbad\n"}

func wantCountedOnce(t *testing.T, parts []string, job *status.Job, err error, want map[counters.Name]int64) {
	t.Helper()
	lines := strings.SplitAfter(strings.Join(parts, ""), "\n")
	slices.Sort(lines)
	if err != nil || strings.Join(lines, "") != "a\t1\nbad\t1\none\t1\ntwo\t1\n" {
		t.Fatalf("got %q, %v", parts, err)
	}
	want[seenLines], want[counters.MapInputRecords], want[counters.MapOutputRecords] = 4, 4, 4
	for name, value := range want {
		if got := job.Counters.Get(name); got != value {
			t.Errorf("%s is %d, want %d", name.Name, got, value)
		}
	}
}

func TestFailedAttemptsAreRetried(t *testing.T) {
	t.Parallel()
	job := troubledMap(func(t *mr.Task, _ func([]byte, int64)) error {
		switch t.Attempt() {
		case 0:
			return errors.New("flaky")
		case 1:
			panic("flakier")
		}
		return nil
	}).Fold(mr.Sum)
	for _, reducers := range []string{"0", "2"} {
		parts, status, err := runOnFiles(t, job, troubledFiles, "mapreduce.job.reduces="+reducers)
		wantCountedOnce(t, parts, status, err, map[counters.Name]int64{counters.LaunchedMaps: 4, counters.FailedMaps: 2})
	}
	parts, _, err := runOnFiles(t, job, troubledFiles, "mapreduce.map.maxattempts=2")
	for _, want := range []string{"failed 2 times", "in1:2: panic: flakier", "attempts_test.go"} {
		if parts != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", parts, err, want)
		}
	}
}

func TestFailedReducerIsRetried(t *testing.T) {
	t.Parallel()
	calm := troubledMap(func(*mr.Task, func([]byte, int64)) error { return nil })
	job := mr.Reduce(calm, func(t *mr.Task, groups iter.Seq[*mr.Group[[]byte, int64]], emit func([]byte, int64)) error {
		for g := range groups {
			emit(g.Key, 1)
			if t.Attempt() == 0 && string(g.Key) == "bad" {
				return errors.New("flaky")
			}
		}
		return nil
	})
	parts, status, err := runOnFiles(t, job, troubledFiles)
	wantCountedOnce(t, parts, status, err, map[counters.Name]int64{
		counters.FailedReduces: 1, counters.ReduceOutputRecords: 4,
	})
	if _, _, err := runOnFiles(t, job, troubledFiles, "mapreduce.reduce.maxattempts=1"); err == nil ||
		!strings.Contains(err.Error(), `key "bad": flaky`) {
		t.Errorf("got %v", err)
	}
}

func TestPermanentErrorIsNotRetried(t *testing.T) {
	t.Parallel()
	cause := errors.New("malformed")
	job := troubledMap(func(*mr.Task, func([]byte, int64)) error { return mr.Permanent(cause) }).Fold(mr.Sum)
	_, status, err := runOnFiles(t, job, troubledFiles, "mapreduce.input.fileinputformat.split.maxsize=1")
	if !errors.Is(err, cause) || !strings.HasSuffix(err.Error(), "in1:2: malformed") ||
		status.Counters.Get(counters.FailedMaps) != 1 {
		t.Errorf("got %v after %d failures", err, status.Counters.Get(counters.FailedMaps))
	}
}

// TestStuckAttemptIsAbandoned has a first attempt that ignores its context, and emits again while its successor runs.
func TestStuckAttemptIsAbandoned(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings []string
		ended    counters.Name
	}{
		"timeout":     {[]string{"mapreduce.task.timeout=5000", "mapreduce.map.speculative=false"}, counters.FailedMaps},
		"speculation": {[]string{"mapreduce.local.map.tasks.maximum=2"}, counters.KilledMaps},
	} {
		for _, reducers := range []string{"0", "1"} {
			t.Run(name+reducers, func(t *testing.T) {
				t.Parallel()
				wake, emitted, release := make(chan struct{}), make(chan struct{}), make(chan struct{})
				defer close(release)
				job := troubledMap(func(t *mr.Task, emit func([]byte, int64)) error {
					if t.Attempt() > 0 {
						close(wake)
						<-emitted
						return nil
					}
					<-wake
					emit([]byte("ghost"), 1)
					close(emitted)
					<-release
					emit([]byte("ghost"), 1)
					return nil
				}).Fold(mr.Sum)
				parts, status,
					err := runOnFiles(t, job, troubledFiles, append(slices.Clip(c.settings), "mapreduce.job.reduces="+reducers)...)
				wantCountedOnce(t, parts, status, err, map[counters.Name]int64{counters.LaunchedMaps: 3, c.ended: 1})
			})
		}
	}
}

func TestTaskReportsReachTheStatus(t *testing.T) {
	t.Parallel()
	job := troubledMap(func(t *mr.Task, _ func([]byte, int64)) error {
		speculative, err := t.Conf().Bool("mapreduce.map.speculative", true)
		t.Logf("speculative: %v", speculative)
		t.SetStatus("at the bad line")
		return err
	}).Fold(mr.Sum).NoSpeculation()
	_, status, err := runOnFiles(t, job, []string{"bad"}, "mapreduce.map.speculative=true")
	if err != nil {
		t.Fatal(err)
	}
	if a := status.Attempts[0]; string(a.Log) != "speculative: false\n" || a.Status != "at the bad line" {
		t.Errorf("the log is %q and the status %q", a.Log, a.Status)
	}
}

func TestSortFactorWidensAMerge(t *testing.T) {
	t.Parallel()
	const records = 150_000
	var content strings.Builder
	for i := range records {
		fmt.Fprintf(&content, "%060d\n", i*7919%records)
	}
	job := troubledMap(nil).Sort()
	spilled := func(settings ...string) int64 {
		_, status, err := runOnFiles(t, job, []string{content.String()},
			append(settings, "mapreduce.map.sort.spill.percent=0.01",
				"mapreduce.task.io.sort.mb=8", "mapreduce.local.map.tasks.maximum=1", "mapreduce.local.reduce.tasks.maximum=1")...)
		if err != nil {
			t.Fatal(err)
		}
		return status.Counters.Get(counters.SpilledRecords)
	}
	wide, unset, same := spilled("mapreduce.task.io.sort.factor=1000"), spilled(),
		spilled("mapreduce.task.io.sort.factor=10")
	if wide == 0 || wide > records || unset <= wide || same != unset {
		t.Errorf("%d, %d and %d records were spilled", wide, unset, same)
	}
}

func TestTasksRunSideBySide(t *testing.T) {
	t.Parallel()
	var both sync.WaitGroup
	both.Add(2)
	job := troubledMap(func(*mr.Task, func([]byte, int64)) error {
		both.Done()
		both.Wait()
		return nil
	}).Fold(mr.Sum)
	parts, _, err := runOnFiles(t, job, []string{"bad", "bad"},
		"mapreduce.local.map.tasks.maximum=2", "mapreduce.task.timeout=20000", "mapreduce.map.maxattempts=1")
	if err != nil || !slices.Equal(parts, []string{"bad\t2\n"}) {
		t.Errorf("got %q, %v", parts, err)
	}
}

func TestJobFaultsAreNamed(t *testing.T) {
	t.Parallel()
	calm := troubledMap(func(*mr.Task, func([]byte, int64)) error { return nil })
	for want, job := range map[string]*mr.Job{
		`to reducer 2, but there are 2`: calm.Partition(func([]byte, int) int { return 2 }).Sort().Reducers(2),
		"it must keep the keys in order": calm.Combine(func(_ *mr.Task, _ iter.Seq[*mr.Group[[]byte, int64]],
			emit func([]byte, int64)) error {
			emit([]byte("b"), 1)
			emit([]byte("a"), 1)
			return nil
		}).Sort(),
		"mapreduce.job.counters.max": calm.Sort().Set("mapreduce.job.counters.max", "0"),
	} {
		if parts, _, err := runOnFiles(t, job, troubledFiles); parts != nil || err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", parts, err, want)
		}
	}
}
