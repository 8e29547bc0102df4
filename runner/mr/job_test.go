package mr_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gomr/conf"
	"gomr/runner"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

var testJobs atomic.Int32

func named(job *mr.Job) *mr.Named { return mr.Register(fmt.Sprint("test ", testJobs.Add(1)), job) }

func wantOutput(t *testing.T, c mrtest.Case, want string) *mrtest.Result {
	t.Helper()
	result, err := c.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if result.Output != want {
		t.Errorf("got %.300q, want %.300q", result.Output, want)
	}
	return result
}

func wantFailure(t *testing.T, c mrtest.Case, want string) {
	t.Helper()
	if _, err := c.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// runOnce runs a step on one file, with settings as by -D, and returns the output's files by name.
func runOnce(t *testing.T, last, first *runner.Step, input string, settings ...string) map[string]string {
	t.Helper()
	dir, c := t.TempDir(), conf.New()
	c.Set("hadoop.tmp.dir", dir)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		c.Define(key, value)
	}
	first.Inputs, last.Output = []string{filepath.Join(dir, "in")}, filepath.Join(dir, "out")
	if err := os.WriteFile(first.Inputs[0], []byte(input), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := (&runner.Runner{Conf: c}).Run(t.Context(), last); err != nil {
		t.Fatal(err)
	}
	names, _ := filepath.Glob(filepath.Join(last.Output, "*-*"))
	files := map[string]string{}
	for _, name := range names {
		content, _ := os.ReadFile(name)
		files[filepath.Base(name)] = string(content)
	}
	return files
}

func runJob(t *testing.T, job *mr.Job, input string, settings ...string) map[string]string {
	t.Helper()
	step := &runner.Step{Job: named(job)}
	return runOnce(t, step, step, input, settings...)
}

// eachLine maps every line to one pair.
func eachLine[K, V any](f func(t *mr.Task, line string) (K, V)) *mr.Mapping[K, V] {
	return mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func(K, V)) error {
		for line := range lines {
			emit(f(t, string(line)))
		}
		return nil
	})
}

func sum[K any](_ *mr.Task, groups iter.Seq[*mr.Group[K, int64]], emit func(K, int64)) error {
	for g := range groups {
		var total int64
		for n := range g.Values() {
			total += n
		}
		emit(g.Key, total)
	}
	return nil
}

func TestCombiners(t *testing.T) {
	longest := func(a, b []byte) []byte {
		return slices.MaxFunc([][]byte{a, b}, func(a, b []byte) int { return len(a) - len(b) })
	}
	for want, job := range map[string]*mr.Job{
		"a\t1\nab\t2\nabc\t1\nb\t1\nba\t1\n": mr.Reduce(mr.Map(words).Combine(sum), sum),
		"a\t4\nb\t2\n": eachLine(func(_ *mr.Task, s string) (string, int) { return s[:1], 1 }).
			Fold(mr.Sum),
		"a\tabc\nb\tba\n": eachLine(func(_ *mr.Task, s string) (string, []byte) {
			return s[:1], []byte(s)
		}).Fold(longest),
	} {
		result := wantOutput(t, mrtest.Case{Job: named(job), Inputs: []string{"ab\nb\nabc\nab\nba\na\n"}}, want)
		if got := result.Counters.Get(counters.ReduceInputRecords); got != int64(strings.Count(want, "\n")) {
			t.Errorf("%q: the reducer got %d records", want, got)
		}
	}
}

// A version sorts by its numbers, and groups by the first.
type version struct{ major, minor uint16 }

func (v version) AppendKey(dst []byte) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(dst, v.major), v.minor)
}

func (v *version) DecodeKey(b []byte) {
	v.major, v.minor = binary.BigEndian.Uint16(b), binary.BigEndian.Uint16(b[2:])
}
func (version) GroupLen([]byte) int { return 2 }
func (v version) String() string    { return fmt.Sprintf("%d.%d", v.major, v.minor) }

func TestCustomKeySortsAndGroups(t *testing.T) {
	versions := eachLine(func(_ *mr.Task, line string) (v version, _ mr.Null) {
		_, _ = fmt.Sscanf(line, "%d.%d", &v.major, &v.minor)
		return v, mr.Null{}
	})
	list := func(_ *mr.Task, groups iter.Seq[*mr.Group[version, mr.Null]], emit func(version, string)) error {
		for g := range groups {
			var all []version
			for v := range g.All() {
				all = append(all, v)
			}
			emit(g.Key, fmt.Sprint(all))
		}
		return nil
	}
	for _, m := range []*mr.Mapping[version, mr.Null]{versions, versions.TotalOrder(mr.Sampling{})} {
		wantOutput(t, mrtest.Case{Job: named(mr.Reduce(m, list)), Inputs: []string{"10.1\n2.10\n2.9\n10.0\n2.300\n"}},
			"2.9\t[2.9 2.10 2.300]\n10.0\t[10.0 10.1]\n")
	}
}

func TestPerInput(t *testing.T) {
	lines := eachLine(func(t *mr.Task, line string) (string, string) { return line, filepath.Base(t.Input()) })
	pairs := mr.MapPairs(func(_ *mr.Task, pairs iter.Seq2[string, string], emit func(string, string)) error {
		for key, value := range pairs {
			emit(value, key)
		}
		return nil
	})
	job := named(mr.PerInput(lines, pairs).Sort())
	wantOutput(t, mrtest.Case{Job: job, Inputs: []string{"b\na\n", "1\ta\n2\tc\n"}},
		"a\tinput-0\na\t1\nb\tinput-0\nc\t2\n")
	wantFailure(t, mrtest.Case{Job: job, Inputs: []string{"a\n"}}, "needs 2 inputs")
}

func TestNamedOutputsCountersAndSideFiles(t *testing.T) {
	filter := mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
		name, err := t.SideFile("stop")
		if err != nil {
			return err
		}
		stop, err := os.ReadFile(name)
		dropped, count := mr.Output[int64, []byte](t, "dropped"), t.Counter("test", "dropped")
		for line := range lines {
			if bytes.Equal(line, stop) {
				dropped(t.Offset(), line)
				count.Add(1)
			} else {
				emit(line, 1)
			}
		}
		return err
	})
	// The sample for the total order runs the mapper too, and must leave no trace.
	c := mrtest.Case{Job: named(filter.TotalOrder(mr.Sampling{}).Fold(mr.Sum).Compress("gzip").
		Default("mapreduce.job.reduces", "2")),
		Inputs: []string{"b\nthe\na\nthe\n"}, SideFiles: map[string]string{"stop": "the"}}
	result := wantOutput(t, c, "a\t1\nb\t1\n")
	if !maps.Equal(result.Named, map[string]string{"dropped": "2\tthe\n8\tthe\n"}) ||
		result.Counters.Get(counters.Name{Group: "test", Name: "dropped"}) != 2 {
		t.Errorf("got %q and\n%s", result.Named, result.Counters)
	}
	c.SideFiles = nil
	wantFailure(t, c, `no side file named "stop"`)
}

func TestFormatsAndCompressionInCode(t *testing.T) {
	for want, job := range map[string]*mr.Job{
		"part-r-00000.gz":  mr.Map(words).Fold(mr.Sum).Compress("gzip"),
		"part-m-00000.bz2": mr.Map(words).Only().Compress("bzip2"),
	} {
		if files := runJob(t, job, "a\n", "mapreduce.output.fileoutputformat.compress=false"); len(files) != 1 ||
			files[want] == "" {
			t.Errorf("got %q, want %s", files, want)
		}
	}
	byCount := mr.MapPairs(func(_ *mr.Task, pairs iter.Seq2[string, int64], emit func(int64, string)) error {
		for word, n := range pairs {
			emit(-n, word)
		}
		return nil
	}).ReadAs(mr.SequenceFile).Sort().WriteAs(mr.SequenceFile)
	first := mr.Map(words).Fold(mr.Sum).WriteAs(mr.SequenceFile).Compress("snappy")
	wantOutput(t, mrtest.Case{
		Job: named(first), Then: []*mr.Named{named(byCount)}, Inputs: []string{"a\tb b\n"},
	}, "-2\tb\n-1\ta\n")
}

func TestUnusableTypeIsRefusedAtRegistration(t *testing.T) {
	type key struct{ Tags []string }
	defer func() {
		if p := fmt.Sprint(recover()); !strings.Contains(p, "field Tags") {
			t.Errorf("got %s", p)
		}
	}()
	named(eachLine(func(*mr.Task, string) (key, int) { return key{}, 0 }).Sort())
}

func TestBufferOutgrowsMemory(t *testing.T) {
	job := mr.MapRange(1, func(task *mr.Task, _ iter.Seq[int64], _ func(int, int)) error {
		b := mr.NewBuffer[string](task)
		defer b.Close()
		for _, n := range []int{1300, 0, 3, 600} {
			var want []string
			for i := range n {
				want = append(want, strings.Repeat(fmt.Sprint(n+i, ","), i%3*2000))
				b.Add(want[i])
			}
			for range 2 {
				if got := slices.Collect(b.All()); !slices.Equal(got, want) {
					t.Errorf("%d values came back as %d, or changed", n, len(got))
				}
			}
			b.Reset()
		}
		return nil
	}).Only()
	runJob(t, job, "", "mapreduce.job.maps=1")
}

func TestALoopOverABufferKeepsTheValuesThatItStartedWith(t *testing.T) {
	job := mr.MapRange(1, func(task *mr.Task, _ iter.Seq[int64], emit func(int, string)) error {
		b := mr.NewBuffer[int](task)
		defer b.Close()
		b.Add(1)
		b.Add(2)
		for n := range b.All() {
			b.Add(n + 2)
			emit(n, fmt.Sprint(slices.Collect(b.All())))
			b.Reset()
			b.Add(n + 4)
			b.Add(n + 6)
			emit(n, fmt.Sprint(slices.Collect(b.All())))
		}
		return nil
	}).Only().Set("mapreduce.job.maps", "1")
	wantOutput(t, mrtest.Case{Job: named(job)}, "1\t[1 2 3]\n1\t[5 7]\n2\t[5 7 4]\n2\t[6 8]\n")
}

func TestManyRecordsPrintAsTheirJSONLines(t *testing.T) {
	type row struct {
		ID    int64
		Note  *string
		Sizes []int64
		Gaps  []*int64
	}
	rows := mr.MapRange(10_000, func(_ *mr.Task, numbers iter.Seq[int64], emit func(mr.Null, row)) error {
		for n := range numbers {
			r := row{ID: n, Sizes: slices.Repeat([]int64{-n}, int(n%3)), Gaps: []*int64{&n, nil}[:n%1000/499]}
			if n%700 > 0 { // so that some batches have no nulls
				r.Note = new(fmt.Sprint("note ", n))
			}
			emit(mr.Null{}, r)
		}
		return nil
	}).Only().Set("mapreduce.job.maps", "1")
	want := runJob(t, rows.WriteAs(mr.JSONLines), "")["part-m-00000.jsonl"]
	step := &runner.Step{Job: named(rows.WriteAs(mr.Parquet))}
	runOnce(t, step, step, "")

	systems := fs.NewSystems(conf.New())
	path, err := systems.Resolve(filepath.Join(step.Output, "part-m-00000.parquet"))
	if err != nil {
		t.Fatal(err)
	}
	info, err := path.FS.Stat(t.Context(), path.Name)
	var got strings.Builder
	if err == nil {
		err = format.Print(t.Context(), &got, fs.Entry{Path: path, Info: info})
	}
	if err != nil || got.String() != want || strings.Count(want, "\n") != 10_000 {
		t.Errorf("got %v and %.300q, want %.300q", err, got.String(), want)
	}
}

func TestRowsGoByEachFilesHeader(t *testing.T) {
	amounts := func(t *mr.Task, rows iter.Seq[[][]byte], emit func(string, string)) error {
		for row := range rows {
			emit(string(row[0]), strings.ToLower(t.Columns()[1])+"="+string(row[1]))
		}
		return nil
	}
	inputs := []string{"city,amount\n\"Bonn, \"\"West\"\"\",1\n", "Amount;Note;City\n2;\"a\nb\";Oslo\n"}
	wantOutput(t, mrtest.Case{Job: named(mr.MapRows(amounts, "city", "AMOUNT").Sort()), Inputs: inputs},
		"Bonn, \"West\"\tamount=1\nOslo\tamount=2\n")
	wantFailure(t, mrtest.Case{Job: named(mr.MapRows(amounts, "city", "note").Sort()), Inputs: inputs},
		`input-0: there is no column "note"`)
	wantFailure(t, mrtest.Case{Job: named(mr.MapRows(amounts).ReadAs(mr.Text).Sort()), Inputs: inputs},
		"the format text has no columns")
}
