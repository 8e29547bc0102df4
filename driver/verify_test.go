package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gomr/runner"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/mr"
)

func runNothing(context.Context, *Call) error { return nil }

// runMain runs a binary that has one program of its own, with "typed" on its standard input.
func runMain(t *testing.T, program Program, args ...string) (status int, stdout, stderr string) {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv(optionsVariable, "-Dhadoop.tmp.dir="+t.TempDir())
	var out, errs strings.Builder
	d := &driver{name: "mine", args: args, stdin: strings.NewReader("typed"), stdout: &out, stderr: &errs}
	d.register([]Program{program})
	return d.run(t.Context()), out.String(), errs.String()
}

func TestOwnProgramsKeepTheirNames(t *testing.T) {
	for _, name := range []string{"verify", "help", "version", "completion"} {
		own := Program{Name: name, Run: func(_ context.Context, call *Call) error {
			_, err := fmt.Fprint(call.Stdout, "mine: ", call.Args)
			return err
		}}
		if status, got, _ := runMain(t, own, name, "streaming"); status != 0 || got != "mine: [streaming]" {
			t.Errorf("%s exited with %d and printed %q", name, status, got)
		}
	}
}

var lengths = mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func(string, int)) error {
	for line := range lines {
		emit(string(line[:1]), len(line))
	}
	return nil
})

func countValues(_ *mr.Task, groups iter.Seq[*mr.Group[string, int]], emit func(string, int)) error {
	for g := range groups {
		n := 0
		for range g.Values() {
			n++
		}
		emit(g.Key, n)
	}
	return nil
}

var (
	sums     = mr.Register("sums", lengths.Fold(mr.Sum))
	table    = mr.Register("table", lengths.Only().WriteAs(mr.CSV))
	columns  = mr.Register("columns", lengths.Only().WriteAs(mr.Parquet))
	counts   = mr.Register("counts", mr.Reduce(lengths.Combine(countValues), countValues))
	numbered = mr.Register("numbered", mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], _ func(mr.Null, mr.Null)) error {
		n, emit := 0, mr.Output[int, []byte](t, "numbered")
		for line := range lines {
			n++
			emit(n, line)
		}
		return nil
	}).Only())
)

func step(job *mr.Named, input, output string) *runner.Step {
	return &runner.Step{Job: job, Inputs: []string{input}, Output: output}
}

// inTurn gives each step a Run of its own.
func inTurn(steps ...*runner.Step) func(context.Context, *Call) error {
	return func(ctx context.Context, call *Call) error {
		for _, s := range steps {
			if err := call.Run(ctx, s); err != nil {
				return err
			}
		}
		return nil
	}
}

// printing prints the job's temporary result to os.Stdout, and its standard input.
func printing(job *mr.Named) func(context.Context, *Call) error {
	return func(ctx context.Context, call *Call) error {
		s := step(job, "in", "")
		s.Read = func(dir fs.Path) error {
			files, err := dir.List(ctx)
			for i := 0; i < len(files) && err == nil; i++ {
				err = format.Print(ctx, os.Stdout, files[i])
			}
			return err
		}
		if err := call.Run(ctx, s); err != nil {
			return err
		}
		_, err := io.Copy(call.Stdout, call.Stdin)
		return err
	}
}

func TestVerifyGoPrograms(t *testing.T) {
	for name, c := range map[string]struct {
		run    func(context.Context, *Call) error
		status int
		want   string
	}{
		"tables with headers": {inTurn(step(table, "in", "out/csv"), step(columns, "in", "out/parquet")), 0,
			"same 8 lines"},
		"a run reads an output": {inTurn(step(sums, "in", "old"), step(sums, "old/part-*", "out")), 0, "same 6 lines"},
		"a pattern over outputs": {inTurn(step(sums, "in", "out/a"), step(sums, "in", "out/b"), step(table, "out/*", "all")),
			0, "same 12 lines"},
		"outputs among inputs":   {inTurn(step(sums, "in", "in2"), step(sums, "in*", "out")), 2, "name them apart"},
		"printed result":         {printing(sums), 0, "same 4 lines"},
		"fragile printed result": {printing(counts), 1, `+ standard output: "a\t2"`},
		"fragile named output":   {inTurn(step(numbered, "in", "out")), 1, `- out/numbered-*: "2\tb"`},
		"no job":                 {runNothing, 2, "ran no job"},
		"a graph": {func(ctx context.Context, call *Call) error {
			return call.Run(ctx, step(sums, "old", "out"), step(sums, "in", "old"))
		}, 0, "same 6 lines"},
		"a fragile step with its own Conf": {func(ctx context.Context, call *Call) error {
			first := step(counts, "in", "old")
			first.Conf = call.Conf.Clone()
			return call.Run(ctx, &runner.Step{Job: table, From: []*runner.Step{first}, Output: "out"})
		}, 1, "whether the combiner runs"},
		"an output as a side file": {func(ctx context.Context, call *Call) error {
			if err := call.Run(ctx, step(sums, "in", "out")); err != nil {
				return err
			}
			call.Conf.Set("tmpfiles", "out/part-r-00000#sums")
			return call.Run(ctx, step(sums, "in", "old"))
		}, 0, "same 6 lines"},
		"it opens its output": {func(ctx context.Context, call *Call) error {
			err := call.Run(ctx, step(sums, "in", "out"))
			_, missing := os.Stat("out")
			return cmp.Or(err, missing)
		}, 1, "in the step's Read"},
		"its own Runner": {func(_ context.Context, call *Call) error {
			return (&runner.Runner{Conf: call.Conf, Overwrite: true}).Run(context.Background(), step(sums, "in", "old"))
		}, 0, "same 3 lines"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			old := filepath.Join("old", "part-r-00000")
			if err := cmp.Or(os.WriteFile("in", []byte("ab\nb\nabc\nc\n"), 0o644), os.Mkdir("old", 0o755),
				os.WriteFile(old, []byte("old\n"), 0o644)); err != nil {
				t.Fatal(err)
			}
			status, stdout, stderr := runMain(t, Program{Name: "own", Run: c.run}, "verify", "own")
			if status != c.status || !strings.Contains(stdout+stderr, c.want) {
				t.Errorf("it exited with %d, want %d and %q:\n%s%s", status, c.status, c.want, stderr, stdout)
			}
			entries, _ := os.ReadDir(".")
			if text, _ := os.ReadFile(old); string(text) != "old\n" || len(entries) != 2 {
				t.Errorf("the old result is %q, beside %v", text, entries)
			}
		})
	}
}
