package mr_test

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gomr/runner/counters"
	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

// A digest has a field for each way in which a fold can change or keep its operands.
type digest struct {
	Appended []int64
	Joined   string
	Longest  []byte
	Lengths  map[int]int
	Last     *int64
}

func (d digest) String() string {
	return fmt.Sprint(d.Appended, d.Joined, string(d.Longest), d.Lengths, *d.Last)
}

func joinDigests(a, b digest) digest {
	if len(b.Longest) > len(a.Longest) {
		a.Longest = b.Longest
	}
	for length, n := range a.Lengths {
		b.Lengths[length] += n
	}
	return digest{append(a.Appended, b.Appended...), a.Joined + b.Joined, a.Longest, b.Lengths, b.Last}
}

// skewedLines have a key, which may be hot, rare or long, and a text.
func skewedLines(n int) (lines []string) {
	r := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(r, 1.2, 1, 1<<20)
	for range n {
		rank := zipf.Uint64()
		lines = append(lines, fmt.Sprint(rank, strings.Repeat("k", int(rank%3*9)), " ", r.Uint64()>>r.IntN(64)))
	}
	return lines
}

var manySettings = [][]string{
	nil,
	{"mapreduce.task.io.sort.mb=1"},
	{"mapreduce.task.io.sort.mb=1", "gomr.job.combine.twice=true", "gomr.job.splits=3"},
	{"gomr.job.combine=false"},
}

func TestAFoldOwnsItsOperands(t *testing.T) {
	lines, totals := skewedLines(20_000), map[string]digest{}
	for _, line := range lines {
		key, text, _ := strings.Cut(line, " ")
		n := int64(text[0]) << len(text)
		d := digest{[]int64{n, -n}, text[:1], []byte(text), map[int]int{len(text): 1}, &n}
		if total, ok := totals[key]; ok {
			d = joinDigests(total, d)
		}
		totals[key] = d
	}
	var want strings.Builder
	for _, key := range slices.Sorted(maps.Keys(totals)) {
		fmt.Fprintf(&want, "%s\t%s\n", key, totals[key])
	}

	job := mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, digest)) error {
		d := digest{Lengths: map[int]int{}, Last: new(int64)} // each record reuses it
		for line := range lines {
			key, text, _ := bytes.Cut(line, []byte(" "))
			*d.Last = int64(text[0]) << len(text)
			d.Appended, d.Joined, d.Longest = append(d.Appended[:0], *d.Last, -*d.Last), string(text[:1]), text
			clear(d.Lengths)
			d.Lengths[len(text)] = 1
			emit(key, d)
		}
		return nil
	}).Fold(joinDigests)
	for _, settings := range manySettings {
		if runJob(t, job, strings.Join(lines, "\n"), settings...)["part-r-00000"] != want.String() {
			t.Errorf("with %v, the totals are wrong", settings)
		}
	}
}

func TestPacksShowNeitherInValuesNorInCounters(t *testing.T) {
	lines, texts := skewedLines(40_000), map[string][]string{}
	size := 0
	for _, line := range lines {
		key, text, _ := strings.Cut(line, " ")
		texts[key], size = append(texts[key], text), size+len(key)+len(text)
	}
	// The function leaves most groups early, and so in the middle of a pack.
	const most = 500
	var want strings.Builder
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		fmt.Fprintf(&want, "%s\t%s\n", key, strings.Join(texts[key][:min(most, len(texts[key]))], ""))
	}
	pairs := eachLine(func(_ *mr.Task, line string) (string, string) {
		key, text, _ := strings.Cut(line, " ")
		return key, text
	})
	job := mr.Reduce(pairs, func(_ *mr.Task, groups iter.Seq[*mr.Group[string, string]], emit func(string, string)) error {
		for g := range groups {
			var first []string
			for text := range g.Values() {
				if first = append(first, text); len(first) == most {
					break
				}
			}
			emit(g.Key, strings.Join(first, ""))
		}
		return nil
	})
	input := strings.Join(lines, "\n")
	for _, settings := range manySettings {
		if runJob(t, job, input, settings...)["part-r-00000"] != want.String() {
			t.Errorf("with %v, the values are wrong", settings)
		}
	}
	result := wantOutput(t, mrtest.Case{Job: named(job), Inputs: []string{input}}, want.String())
	wantCounters(t, result, map[counters.Name]int{
		counters.MapOutputRecords: len(lines), counters.MapOutputBytes: size,
		counters.ReduceInputRecords: len(lines), counters.ReduceInputGroups: len(texts),
	})
}

func wantCounters(t *testing.T, result *mrtest.Result, wants map[counters.Name]int) {
	t.Helper()
	for name, want := range wants {
		if got := result.Counters.Get(name); got != int64(want) {
			t.Errorf("%v is %d, want %d", name, got, want)
		}
	}
}

func TestGatheredNumbersComeInOrder(t *testing.T) {
	// The numbers of hot keys come in long repeats at first, and then in short ones.
	lines, numbers := skewedLines(40_000), map[string][]int64{}
	for i, line := range lines {
		key, text, _ := strings.Cut(line, " ")
		n := int64(i / 4000)
		if i > len(lines)/2 {
			n = int64(len(text)/8) << (i % 3 * 20)
		}
		lines[i], numbers[key] = fmt.Sprint(key, " ", n), append(numbers[key], n)
	}
	// The function takes a loop up again, and leaves the hottest groups early.
	const pause, most = 3, 6000
	var want strings.Builder
	for _, key := range slices.Sorted(maps.Keys(numbers)) {
		fmt.Fprintf(&want, "%s\t%v\n", key, numbers[key][:min(most, len(numbers[key]))])
	}
	pairs := eachLine(func(_ *mr.Task, line string) (key string, n int64) {
		_, _ = fmt.Sscan(line, &key, &n)
		return key, n
	})
	job := mr.Reduce(pairs, func(_ *mr.Task, groups iter.Seq[*mr.Group[string, int64]], emit func(string, string)) error {
		for g := range groups {
			var got []int64
			for n := range g.Values() {
				if got = append(got, n); len(got) == pause {
					break
				}
			}
			if len(got) == pause {
				for _, n := range g.All() {
					if got = append(got, n); len(got) == most {
						break
					}
				}
			}
			emit(g.Key, fmt.Sprint(got))
		}
		return nil
	})
	input := strings.Join(lines, "\n")
	for _, settings := range manySettings[1:] {
		if runJob(t, job, input, settings...)["part-r-00000"] != want.String() {
			t.Errorf("with %v, the values are wrong", settings)
		}
	}
	result := wantOutput(t, mrtest.Case{Job: named(job), Inputs: []string{input}}, want.String())
	wantCounters(t, result, map[counters.Name]int{
		counters.MapOutputRecords: len(lines), counters.ReduceInputRecords: len(lines),
		counters.ReduceInputGroups: len(numbers),
	})
}

func TestAFoldCombinesOnlyWhereThatPays(t *testing.T) {
	const records = 100_000
	for keys, reduced := range map[int64]int{records / 2: records, records / 20: records / 20} {
		job := mr.MapRange(records, func(_ *mr.Task, numbers iter.Seq[int64], emit func(int64, string)) error {
			for n := range numbers {
				emit(n%keys, string('a'+rune(n/keys)))
			}
			return nil
		}).Fold(func(a, b string) string { return a + b }).Set("mapreduce.job.maps", "1")
		var want strings.Builder
		for key := range keys {
			fmt.Fprintf(&want, "%d\t%s\n", key, "abcdefghijklmnopqrst"[:records/keys])
		}
		result := wantOutput(t, mrtest.Case{Job: named(job)}, want.String())
		wantCounters(t, result, map[counters.Name]int{counters.ReduceInputRecords: reduced})
	}
}

func TestEachValueOfAPackHasItsOwnKey(t *testing.T) {
	pairs := eachLine(func(_ *mr.Task, line string) ([]byte, int) { return []byte(line), 1 })
	job := mr.Reduce(pairs, func(_ *mr.Task, groups iter.Seq[*mr.Group[[]byte, int]], emit func([]byte, int)) error {
		for g := range groups {
			for key, n := range g.All() {
				slices.Reverse(key)
				emit(key, n)
			}
		}
		return nil
	})
	if got := runJob(t, job, "ab\nab\nab\n")["part-r-00000"]; got != "ba\t1\nba\t1\nba\t1\n" {
		t.Errorf("the output is %q", got)
	}
}
