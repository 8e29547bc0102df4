package mrtest_test

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

// lengths maps each line's first letter to the line's length.
var lengths = mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func(string, int)) error {
	for line := range lines {
		emit(string(line[:1]), len(line))
	}
	return nil
})

func count(_ *mr.Task, groups iter.Seq[*mr.Group[string, int]], emit func(string, int)) error {
	for g := range groups {
		n := 0
		for range g.Values() {
			n++
		}
		emit(g.Key, n)
	}
	return nil
}

func sum(_ *mr.Task, groups iter.Seq[*mr.Group[string, int]], emit func(string, int)) error {
	for g := range groups {
		total := 0
		for n := range g.Values() {
			total += n
		}
		emit(g.Key, total)
	}
	return nil
}

func firstGroup(_ *mr.Task, groups iter.Seq[*mr.Group[string, int]], emit func(string, mr.Null)) error {
	for g := range groups {
		emit(g.Key, mr.Null{})
		break
	}
	return nil
}

func numberLines(t *mr.Task, lines iter.Seq[[]byte], _ func(mr.Null, mr.Null)) error {
	n, emit := 0, mr.Output[int, []byte](t, "numbered")
	for line := range lines {
		n++
		emit(n, line)
	}
	return nil
}

const input = "ab\nb\nabc\nc\n"

var (
	sound    = mr.Register("sound", mr.Reduce(lengths, count))
	single   = mr.Register("single", mr.Reduce(lengths, firstGroup).Reducers(1))
	unstable = map[string]*mr.Named{
		"without its combiner: the output changed:\n  lost \"a\\t1\"\n  gained \"a\\t2\"": mr.Register("combiner",
			mr.Reduce(lengths.Combine(count), count).Set("mapreduce.input.fileinputformat.split.maxsize", "1000")),
		"with 2 reducers: the output changed": mr.Register("reducers",
			mr.Reduce(lengths, firstGroup)),
		"with many splits: the output numbered changed": mr.Register("splits",
			mr.Map(numberLines).Only()),
	}
)

func TestSoundJobsPass(t *testing.T) {
	for job, want := range map[*mr.Named]string{sound: "a\t2\nb\t1\nc\t1\n", single: "a\n"} {
		if got := mrtest.Run(t, job, input, ""); got != want {
			t.Errorf("%s: got %q, want %q", job.Name(), got, want)
		}
	}
}

func TestJobsThatDependOnSettingsFail(t *testing.T) {
	for want, job := range unstable {
		if _, err := (mrtest.Case{Job: job, Inputs: []string{input}}).Run(t.Context()); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", job.Name(), err, want)
		}
	}
}

func TestACombinerThatCannotTakeItsOwnOutputFails(t *testing.T) {
	job := mr.Register("one pass", mr.Reduce(lengths.Combine(count), sum))
	_, err := mrtest.Case{Job: job, Inputs: []string{"a\na\na\n"}}.Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "with its combiner run twice") {
		t.Errorf("got %v", err)
	}
}

func TestConfIsNotVaried(t *testing.T) {
	job := unstable["with 2 reducers: the output changed"]
	if _, err := (mrtest.Case{Job: job, Inputs: []string{input}, Conf: map[string]string{"mapred.reduce.tasks": "1"}}).
		Run(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestFailureNamesTheLine(t *testing.T) {
	if _, err := (mrtest.Case{Job: sound, Inputs: []string{"a\n\n"}}).Run(t.Context()); err == nil ||
		!strings.Contains(err.Error(), "input-0:2") {
		t.Errorf("got %v", err)
	}
}

func TestJobsThatKeepALentSliceFail(t *testing.T) {
	type pairs = iter.Seq[*mr.Group[[]byte, []byte]]
	byLetter := mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, []byte)) error {
		for line := range lines {
			emit(line[:1], line)
		}
		return nil
	})
	emitAll := func(kept [][]byte, emit func([]byte, mr.Null)) error {
		for _, b := range kept {
			emit(b, mr.Null{})
		}
		return nil
	}
	for name, job := range map[string]*mr.Job{
		"lines": mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, mr.Null)) error {
			return emitAll(slices.Collect(lines), emit)
		}).Only(),
		"rows": mr.MapRows(func(_ *mr.Task, rows iter.Seq[[][]byte], emit func([]byte, mr.Null)) error {
			return emitAll(slices.Concat(slices.Collect(rows)...), emit)
		}).Only(),
		"values": mr.Reduce(byLetter, func(_ *mr.Task, groups pairs, emit func([]byte, mr.Null)) error {
			for g := range groups {
				_ = emitAll(slices.Collect(g.Values()), emit)
			}
			return nil
		}),
		"keys": mr.Reduce(byLetter, func(_ *mr.Task, groups pairs, emit func([]byte, mr.Null)) error {
			var keys [][]byte
			for g := range groups {
				keys = append(keys, g.Key)
			}
			return emitAll(keys, emit)
		}),
		"arrays": mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func([]byte, mr.Null)) error {
			buffer := mr.NewBuffer[[1][]byte](t)
			defer buffer.Close()
			for line := range lines {
				buffer.Add([1][]byte{line})
			}
			for _, kept := range slices.Collect(buffer.All()) {
				emit(kept[0], mr.Null{})
			}
			return nil
		}).Only(),
		"buffer": mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func([]byte, mr.Null)) error {
			buffer := mr.NewBuffer[[]byte](t)
			defer buffer.Close()
			for line := range lines {
				buffer.Add(line)
			}
			return emitAll(slices.Collect(buffer.All()), emit)
		}).Only(),
	} {
		_, err := mrtest.Case{Job: mr.Register("keeps "+name, job), Inputs: []string{input}}.Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "lent slice overwritten") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestPartitionsAreJoinedInNameOrder(t *testing.T) {
	job := mr.Register("partitions", mr.Reduce(lengths, sum).Partitioned())
	if got, want := mrtest.Run(t, job, input), "5\n1\n1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
