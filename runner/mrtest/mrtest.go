// Package mrtest runs a job on strings inside a unit test.
//
// It runs the job several times on the real engine: as it stands, with other splits, without its combiner and with that
// run twice, all as `gomr verify` does, and then with other numbers of reducers and with each lent slice overwritten
// after its turn. A job whose answer depends on any of these fails here first.
package mrtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/internal/settings/variation"
	"gomr/runner"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
	"gomr/runner/mr"
)

// Run runs job on files that hold the inputs, and returns its output. It ends the test if [Case.Run] fails.
func Run(t testing.TB, job *mr.Named, inputs ...string) string {
	t.Helper()
	result, err := Case{Job: job, Inputs: inputs}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result.Output
}

// A Case is a job with all that it reads.
type Case struct {
	Job *mr.Named
	// Then are further jobs, of which each reads the output of the one before.
	Then []*mr.Named
	// Inputs are the contents of the input paths, which are files named input-0, input-1 and so on.
	Inputs []string
	// SideFiles are the contents of the files that -files would give, by name.
	SideFiles map[string]string
	// Conf is set as by -D. A key that it or the job's code sets is not varied: so a job that needs one reducer
	// says Reducers(1), and one that needs whole files sets mapreduce.input.fileinputformat.split.minsize.
	Conf map[string]string
}

// A Result is what the last job gave when it ran as it stands.
type Result struct {
	// Output is the part files, decompressed and joined in name order. A SequenceFile's pairs are lines with a tab.
	Output string
	// Named has the extra outputs, likewise.
	Named    map[string]string
	Counters counters.Values
}

// variations are those of `gomr verify`, and some that only a test can afford or ask for.
func variations(traits variation.Traits) []variation.Variation {
	list := []variation.Variation{{
		Name:     "with each lent slice overwritten after its turn (clone one that is kept)",
		Settings: map[string]string{raw.PoisonKey.Name: "true"},
	}}
	for _, v := range variation.For(traits) {
		if v.Settings[variation.SplitsKey.Name] == variation.ManySplits {
			v.Settings[format.MapsKey.Name] = "7" // for a job that reads no files
		}
		list = append(list, v)
	}
	return append(list, variation.Variation{
		Name:     "with 2 reducers",
		Settings: map[string]string{raw.ReducersKey.Name: "2"},
	}, variation.Variation{
		Name:     "with 5 reducers and many splits",
		Settings: map[string]string{raw.ReducersKey.Name: "5", variation.SplitsKey.Name: variation.ManySplits},
	})
}

// Run fails if the job does, or if the lines of its outputs, in whatever order, are not the same every time.
func (c Case) Run(ctx context.Context) (*Result, error) {
	dir, err := os.MkdirTemp("", "mrtest-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	base, inputs, err := c.setUp(dir)
	if err != nil {
		return nil, err
	}
	first, traits, err := c.runOnce(ctx, c.vary(base, variation.Baseline), inputs)
	if err != nil {
		return nil, c.failed(variation.Baseline, err)
	}
	for _, v := range variations(traits) {
		result, _, err := c.runOnce(ctx, c.vary(base, v), inputs)
		if err == nil {
			err = compare(first, result)
		}
		if err != nil {
			return nil, c.failed(v, err)
		}
	}
	return first, nil
}

func (c Case) vary(base *conf.Conf, v variation.Variation) *conf.Conf {
	settings := base.Clone()
	for key, value := range v.Settings {
		settings.Define(key, value)
	}
	for key, value := range c.Conf {
		settings.Define(key, value)
	}
	return settings
}

func (c Case) failed(v variation.Variation, err error) error {
	return fmt.Errorf("job %s, %s: %w", c.Job.Name(), v.Name, err)
}

func (c Case) setUp(dir string) (settings *conf.Conf, inputs []string, err error) {
	write := func(name, content string) string {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(name, []byte(content), 0o600))
		return name
	}
	for i, content := range c.Inputs {
		inputs = append(inputs, write(fmt.Sprint("input-", i), content))
	}
	var side []string
	for i, name := range slices.Sorted(maps.Keys(c.SideFiles)) {
		side = append(side, write(fmt.Sprint("side-", i), c.SideFiles[name])+"#"+name)
	}
	settings = conf.New()
	settings.SetLiteral("hadoop.tmp.dir", dir)
	if len(side) > 0 {
		settings.SetLiteral(raw.FilesKey.Name, strings.Join(side, ","))
	}
	// A retry would hide a failure that comes and goes.
	settings.SetDefault("mapreduce.map.maxattempts", "1")
	settings.SetDefault("mapreduce.reduce.maxattempts", "1")
	return settings, inputs, err
}

func (c Case) runOnce(ctx context.Context, settings *conf.Conf, inputs []string) (*Result, variation.Traits, error) {
	step := &runner.Step{Job: c.Job, Inputs: inputs}
	steps := []*runner.Step{step}
	for _, job := range c.Then {
		step = &runner.Step{Job: job, From: []*runner.Step{step}}
		steps = append(steps, step)
	}
	result := &Result{Named: map[string]string{}}
	step.Read = func(dir fs.Path) error {
		main, err := common.BasenameKey.Get(step.Status.Conf)
		if err != nil {
			return err
		}
		return result.read(ctx, dir, main)
	}
	var traits variation.Traits
	if err := (&runner.Runner{Conf: settings}).Run(ctx, step); err != nil {
		return nil, traits, err
	}
	for _, s := range steps {
		traits.Note(s.Job.Name(), s.Status.Reduces, s.Status.Counters.Get(counters.CombineInputRecords))
	}
	result.Counters = step.Status.Counters
	return result, traits, nil
}

func (r *Result) read(ctx context.Context, dir fs.Path, main string) error {
	root, err := dir.Stat(ctx)
	if err != nil {
		return err
	}
	return fs.Walker{Visit: func(file *fs.Node) error {
		name, _, numbered := strings.Cut(file.Name, "-")
		if file.Dir || !numbered {
			return nil
		}
		var text strings.Builder
		if err := format.Print(ctx, &text, file.Entry); err != nil {
			return err
		}
		if strings.HasPrefix(file.Name, main+"-") {
			r.Output += text.String()
		} else {
			r.Named[name] += text.String()
		}
		return nil
	}}.Walk(ctx, fs.Entry{Path: dir, Info: root})
}

func compare(want, got *Result) error {
	if diff := difference(want.Output, got.Output); diff != "" {
		return fmt.Errorf("the output changed:%s", diff)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want.Named)), slices.Sorted(maps.Keys(got.Named))) {
		if diff := difference(want.Named[name], got.Named[name]); diff != "" {
			return fmt.Errorf("the output %s changed:%s", name, diff)
		}
	}
	return nil
}

// difference lists the first lines that one text has more often than the other.
func difference(want, got string) string {
	surplus := map[string]int{}
	for line := range strings.Lines(got) {
		surplus[line]++
	}
	for line := range strings.Lines(want) {
		surplus[line]--
	}
	maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 })
	var b strings.Builder
	for _, line := range slices.Sorted(maps.Keys(surplus))[:min(len(surplus), 10)] {
		verb := "gained"
		if surplus[line] < 0 {
			verb = "lost"
		}
		fmt.Fprintf(&b, "\n  %s %.200q", verb, strings.TrimSuffix(line, "\n"))
	}
	return b.String()
}
