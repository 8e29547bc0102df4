package runner_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"

	"gomr/runner"
	"gomr/runner/mr"
	"gomr/runner/status"
)

// notices is a Watcher that keeps what the user is told.
type notices struct{ strings.Builder }

func (*notices) Started(*status.Job)                 {}
func (*notices) Changed(*status.Job)                 {}
func (*notices) Ended(*status.Job)                   {}
func (n *notices) Notice(_ *status.Job, text string) { n.WriteString(text + "\n") }

var byFirstDigit = mr.Register("skew test",
	mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
		for line := range lines {
			emit(line, 1)
		}
		return nil
	}).Partition(func(key []byte, _ int) int { return int(key[0] - '0') }).Fold(mr.Sum))

func TestSkewIsReported(t *testing.T) {
	for _, c := range []struct {
		name     string
		keys     map[string]int
		reducers int
		combine  bool
		want     string
	}{
		{"one hot key", map[string]int{"1hot": 9000, "1b": 20, "1a": 30, "1c": 10, "0": 500, "2": 440}, 3, false,
			"Records for each reducer: 500 9060 440\n" +
				`skew: reducer 1 got 9060 of 10000 records (90%), and the others 470 on average. Its hottest keys: "1hot" (9000), "1a" (30), "1b" (20).` +
				"\nOne key is most of it, so another reducer count will not help: add a combiner, or salt that key.\n"},
		{"several keys", map[string]int{"0a": 900, "0b": 800, "0c": 700}, 40, false,
			"Records for each reducer: least 0, median 0, most 2400\n" +
				`skew: reducer 0 got 2400 of 2400 records (100%), and the others 0 on average. Its hottest keys: "0a" (900), "0b" (800), "0c" (700).` +
				"\nSeveral keys share it: try another mapreduce.job.reduces, add a combiner, or salt the hot keys.\n"},
		{"a combiner cures it", map[string]int{"1hot": 9000, "0": 500}, 2, true, "Records for each reducer: 1 1\n"},
		{"even enough", map[string]int{"0": 2000, "1": 1000}, 2, false, "Records for each reducer: 2000 1000\n"},
		{"too small to matter", map[string]int{"0": 900}, 2, false, "Records for each reducer: 900 0\n"},
		{"one reducer", map[string]int{"0": 9000}, 1, false, ""},
	} {
		var input strings.Builder
		for key, n := range c.keys {
			input.WriteString(strings.Repeat(key+"\n", n))
		}
		b, said := newBench(t, input.String()), new(notices)
		b.Watcher = said
		b.Conf.Define("mapreduce.job.reduces", fmt.Sprint(c.reducers))
		b.Conf.Define("gomr.job.combine", fmt.Sprint(c.combine))
		if err := b.Run(t.Context(), &runner.Step{Job: byFirstDigit, Inputs: b.in()}); err != nil || said.String() != c.want {
			t.Errorf("%s: got %v and\n%swant\n%s", c.name, err, said, c.want)
		}
	}
}
