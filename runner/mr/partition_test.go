package mr_test

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gomr/runner"
	"gomr/runner/mr"
	"gomr/runner/mrtest"
	"gomr/runner/status"
)

func TestTotalOrder(t *testing.T) {
	numbers := eachLine(func(_ *mr.Task, line string) (int, mr.Null) {
		n, _ := strconv.Atoi(line)
		return n, mr.Null{}
	}).TotalOrder(mr.Sampling{Keys: 2000}).Sort()
	var rising, shuffled strings.Builder
	for i, n := range rand.New(rand.NewPCG(1, 2)).Perm(60_000) {
		fmt.Fprintln(&rising, i-30_000)
		fmt.Fprintln(&shuffled, n-30_000)
	}
	for _, input := range []string{shuffled.String(), rising.String()} {
		parts, all := runJob(t, numbers, input, "mapreduce.job.reduces=4"), ""
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			all += parts[name]
			if strings.Count(parts[name], "\n") < 12_000 {
				t.Errorf("%s has %d of 60000 lines", name, strings.Count(parts[name], "\n"))
			}
		}
		if all != rising.String() {
			t.Error("the parts are not wholly sorted")
		}
		again := runJob(t, numbers, input, "mapreduce.job.reduces=4", "mapreduce.input.fileinputformat.split.maxsize=30000",
			"mapreduce.local.map.tasks.maximum=5", "fs.local.block.size=10000")
		if !maps.Equal(parts, again) {
			t.Error("the parts depend on the splits")
		}
	}
}

func TestTotalOrderOfFewAndOddKeys(t *testing.T) {
	job := eachLine(func(_ *mr.Task, line string) (string, mr.Null) { return line, mr.Null{} }).
		TotalOrder(mr.Sampling{}).Sort()
	long := strings.Repeat("x", 1000)
	for _, sorted := range []string{"", "a\n", "\n\n\n\x00\n\xff\n", "a\na\na\nab\n", long + "a\n" + long + "b\n"} {
		lines := slices.Collect(strings.Lines(sorted))
		slices.Reverse(lines)
		parts, all := runJob(t, job, strings.Join(lines, ""), "mapreduce.job.reduces=6"), ""
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			all += parts[name]
		}
		if all != sorted || len(parts) != 6 {
			t.Errorf("got %.50q, want %.50q", parts, sorted)
		}
	}
}

// salted runs both jobs, and returns the output and what the first one's reducers got.
func salted(
	t *testing.T, m *mr.Mapping[[]byte, int64], input string, settings ...string,
) (map[string]string, []status.Reducer) {
	t.Helper()
	spread, merge := mr.Salt(m, sum, sum)
	first := &runner.Step{Job: named(spread)}
	return runOnce(t, &runner.Step{Job: named(merge), From: []*runner.Step{first}}, first, input, settings...),
		first.Status.Reducers
}

func TestSaltSpreadsAHotKey(t *testing.T) {
	for _, c := range []struct {
		hot      string
		settings []string
		shares   int
	}{
		{"a", nil, 3},
		{"\xff,\"${x}", []string{"mapreduce.job.reduces=3"}, 3},
		{"a", []string{"mapreduce.job.reduces=2"}, 2},
		{"a", []string{"mapreduce.job.reduces=6", "gomr.salt.count=5"}, 5},
		{"a", []string{"gomr.salt.keys= b , a"}, 3},
		{"a,b", []string{`gomr.salt.keys=x,"a,b"`}, 3},
		{"a", []string{"gomr.salt.keys=b"}, 1},
	} {
		input := strings.Repeat(strings.Repeat(c.hot+" ", 36)+"1_a a_1 0_a \x00a\n", 100)
		got, reducers := salted(t, mr.Map(words), input, c.settings...)
		if want := runJob(t, mr.Map(words).Fold(mr.Sum), input, c.settings...); !maps.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", c.settings, got, want)
		}
		shares := 0
		for _, r := range reducers {
			if len(r.Hot) > 0 && r.Hot[0].Key == c.hot && r.Hot[0].Records == int64(3600/c.shares) {
				shares++
			}
		}
		if shares != c.shares {
			t.Errorf("%q: want %d equal shares of %q in %v", c.settings, c.shares, c.hot, reducers)
		}
	}
}

func TestRetriedTaskSaltsAsTheFirstAttempt(t *testing.T) {
	// Each value tells its record apart, so equal sums show that the same records met.
	shares := func(failures int) map[string]string {
		m := mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
			for line := range lines {
				emit(line, 1<<(t.Offset()/2))
				if t.Attempt() < failures {
					return errors.New("try again")
				}
			}
			return nil
		})
		spread, _ := mr.Salt(m, sum, sum)
		return runJob(t, spread, strings.Repeat("a\n", 40), "gomr.salt.keys=a")
	}
	if first, retried := shares(0), shares(2); len(first) != 3 || !maps.Equal(first, retried) {
		t.Errorf("got %q, and after retries %q", first, retried)
	}
}

func TestSaltCarriesAnyTypes(t *testing.T) {
	type place struct {
		Name  string
		Floor int `mr:"desc"`
	}
	m := eachLine(func(_ *mr.Task, line string) (place, int64) { return place{line[:1], len(line)}, 1 })
	spread, merge := mr.Salt(m, sum, sum)
	c := mrtest.Case{Job: named(spread), Then: []*mr.Named{named(merge)}, Inputs: []string{"a\nb\na\nab\na\n"}}
	wantOutput(t, c, "a\t2\t1\na\t1\t3\nb\t1\t1\n")
	for setting, want := range map[[2]string]string{
		{mr.SaltsKey.Name, "0"}: mr.SaltsKey.Name, {mr.HotKeysKey.Name, `"a`}: "whole Go string",
		{"mapreduce.job.reduces", "0"}: "needs a reducer",
	} {
		c.Conf = map[string]string{setting[0]: setting[1]}
		wantFailure(t, c, want)
	}
}
