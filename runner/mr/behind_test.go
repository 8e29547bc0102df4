package mr_test

import (
	"errors"
	"iter"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

type report struct {
	Name   string
	Raw    []byte
	Share  float32
	At     time.Time
	Counts []int64
	Tags   map[string]int
	Parent *int64
}

// emitReports changes its slices and its map after each emit, and now and then makes a report very long.
func emitReports(fail error) *mr.Job {
	pairs := eachLine(func(*mr.Task, string) (int, int) { return 0, 0 })
	return mr.Reduce(pairs, func(_ *mr.Task, _ iter.Seq[*mr.Group[int, int]], emit func(int, report)) error {
		r, next := rand.New(rand.NewPCG(8, 9)), report{Tags: map[string]int{}}
		for i := range 20_000 {
			next.Name, next.Raw = strings.Repeat("n", r.IntN(9)), append(next.Raw[:0], byte('a'+r.IntN(26)))
			next.Share, next.At = r.Float32(), time.Unix(r.Int64N(1<<32), 0).In(time.FixedZone("", 3600*r.IntN(2)))
			next.Counts, next.Parent = append(next.Counts[:r.IntN(len(next.Counts)+1)], r.Int64N(1e6)), nil
			next.Tags[next.Name[:len(next.Name)/4]] = i
			if i%7000 == 1 {
				next.Name, next.Parent = strings.Repeat("long", 1<<19), new(int64(i))
			}
			emit(i, next)
		}
		return fail
	})
}

func TestWritingBehindGivesTheSameBytes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := runJob(t, emitReports(nil), "a")["part-r-00000"]
	runtime.GOMAXPROCS(2)
	if got := runJob(t, emitReports(nil), "a")["part-r-00000"]; got != want || strings.Count(got, "\n") != 20_000 {
		t.Errorf("got %.300q, and on one core %.300q", got, want)
	}
	failing := emitReports(mr.Permanent(errors.New("no more reports")))
	wantFailure(t, mrtest.Case{Job: named(failing), Inputs: []string{"a"}}, "no more reports")
}

// checkBehind compares what a reducer's value prints as on one core and on two.
func checkBehind[V any](t *testing.T, value V) {
	t.Helper()
	pairs := eachLine(func(*mr.Task, string) (int, int) { return 0, 0 })
	job := mr.Reduce(pairs, func(_ *mr.Task, _ iter.Seq[*mr.Group[int, int]], emit func(int, V)) error {
		emit(0, value)
		return nil
	})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := runJob(t, job, "a")["part-r-00000"]
	runtime.GOMAXPROCS(2)
	if got := runJob(t, job, "a")["part-r-00000"]; got != want {
		t.Errorf("a %T printed as %q, and on one core as %q", value, got, want)
	}
}

func TestOddValuesPrintTheSameBehind(t *testing.T) {
	type blob struct {
		Nil, Empty []byte
		Left       []byte `json:",omitempty"`
		None       *struct{}
		Lists      [][]int64
	}
	checkBehind(t, []blob{{Empty: []byte{}}, {Left: []byte{}, None: new(struct{}), Lists: [][]int64{nil, {}}}})
	checkBehind(t, [][]byte{nil, {}, {0xff}})
	checkBehind(t, []time.Time{{}, time.Unix(1, 2).In(time.FixedZone("UTC", 3601)), time.Unix(3, 0).Local()})

	now := time.Now() // whose encoding lacks the monotonic clock that keeps these keys apart
	checkBehind(t, map[time.Time]int{now: 1, now.Round(0): 1})

	// Printing does not follow the way back, but an encoding would.
	type node struct {
		Name     string
		Parent   *node `json:"-"`
		Children []*node
	}
	root := &node{Name: "root"}
	root.Children = []*node{{Name: "leaf", Parent: root}}
	checkBehind(t, root.Children)
}
