// Package verify is `gomr verify`. It runs a program several times, under each variation that a cluster may bring, and
// compares the results.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"gomr/conf"
	"gomr/driver/internal/english"
	"gomr/internal/files/commit"
	"gomr/internal/rehearsal"
	"gomr/internal/settings/common"
	"gomr/internal/settings/variation"
	"gomr/runner/fs"
)

// Usage shows the command's form.
const Usage = "[--against DIR] PROGRAM ARGS..."

// Help describes the command.
const Help = `It takes a job's ordinary command line, and runs it on this machine several times,
into temporary folders. It varies what a cluster leaves open: the splits, how often
the combiner runs, and for a streaming job the order of a key's values. It compares
each part's lines, in any order, and what the program prints. The job's own output
is never touched, and may exist.

  --against DIR  also compare with a result that Hadoop left, whatever its codec

The exit status is 0 when all results agree, and 1 when one differs or a run fails.`

// ErrDiffers says that the report has named a result that differs.
var ErrDiffers = errors.New("the results differ")

// A Check is one use of the command.
type Check struct {
	Conf *conf.Conf
	// Program runs the program once, with the given standard input and output.
	Program func(ctx context.Context, stdin io.Reader, stdout io.Writer) error
	// Against is a folder with an earlier result, or "".
	Against string

	Stdin io.Reader
	// Report takes a failure, Verdict a success, and Progress a line for each run.
	Report, Verdict, Progress io.Writer
	// Hide takes sensitive values out of a text.
	Hide func(text string) string

	systems *fs.Systems
	scratch fs.Path
	stdin   *os.File // what the runs have read of Stdin so far
	runs    int
	current atomic.Pointer[trial] // nil between two runs
}

// Run returns ErrDiffers if a result differs, and the program's own error if it fails as it stands. It takes over all
// the jobs of the process, and os.Stdout, while it lasts.
func (c *Check) Run(ctx context.Context) error {
	end := rehearsal.Begin(c.direct)
	defer end()
	c.systems = fs.NewSystems(c.Conf)
	defer c.systems.Close()
	against, err := c.findAgainst(ctx)
	if err != nil {
		return err
	}
	dirs, err := common.LocalDirs(c.Conf, c.systems)
	if err != nil {
		return err
	}
	stage, err := commit.Temp(ctx, dirs[0], nil)
	if err != nil {
		return err
	}
	defer func() { _ = stage.Close(ctx) }() // the next run clears what stays
	c.scratch = stage.Scratch()
	c.stdin, err = os.Create(c.scratch.Join("stdin").Name)
	if err != nil {
		return err
	}
	defer func() { _ = c.stdin.Close() }()
	return c.compareAll(ctx, against)
}

// direct also stops a job that a goroutine of the program starts after its run has ended.
func (c *Check) direct(ctx context.Context, settings *conf.Conf, steps []*rehearsal.Step) (func(bool), error) {
	t := c.current.Load()
	if t == nil {
		return nil, errors.New("verify runs no job that starts after its program has returned")
	}
	return t.direct(ctx, settings, steps)
}

// findAgainst returns a zero Entry if there is nothing to compare with.
func (c *Check) findAgainst(ctx context.Context) (fs.Entry, error) {
	if c.Against == "" {
		return fs.Entry{}, nil
	}
	dir, err := c.systems.Resolve(c.Against)
	if err != nil {
		return fs.Entry{}, err
	}
	info, err := dir.Stat(ctx)
	if errors.Is(err, os.ErrNotExist) || err == nil && !info.Dir {
		return fs.Entry{}, conf.Errorf("--against needs a folder of part files, and %s is none", dir)
	}
	return fs.Entry{Path: dir, Info: info}, err
}

func (c *Check) compareAll(ctx context.Context, against fs.Entry) error {
	baseline, err := c.try(ctx, variation.Baseline)
	if err != nil {
		return err
	}
	if baseline.jobs == 0 {
		return conf.Errorf("the program ran no job, so there is nothing to verify")
	}
	lines := baseline.lines()
	c.say(variation.Baseline.Name, english.Count(lines, "line"))
	for _, v := range variation.For(baseline.traits) {
		found, err := c.compare(ctx, baseline, v)
		if err != nil {
			return err
		}
		if found != nil {
			return c.blame(ctx, baseline, v, found)
		}
	}
	verdict := fmt.Sprintf("All %d runs give the same %s", c.runs, english.Count(lines, "line"))
	if against.Dir {
		if err := c.compareAgainst(ctx, baseline, against); err != nil {
			return err
		}
		verdict += ", and " + c.Against + " agrees"
	}
	if lines == 0 {
		_, _ = fmt.Fprintln(c.Progress, "warning: an empty result shows little; verify the job on input that gives it some")
	}
	_, err = fmt.Fprintln(c.Verdict, verdict+".")
	return err
}

// A finding is how a run's result departs from the baseline's.
type finding struct {
	verb   string // what the job does under the variation
	detail string // whole lines
}

// compare runs the program under v. It returns nil if the result is the baseline's.
func (c *Check) compare(ctx context.Context, baseline *trial, v variation.Variation) (*finding, error) {
	varied, err := c.try(ctx, v)
	if failure, ok := errors.AsType[programError](err); ok && ctx.Err() == nil {
		c.say(v.Name, "fails")
		return &finding{"fails", "  " + strings.ReplaceAll(failure.Error(), "\n", "\n  ") + "\n"}, nil
	}
	if err != nil {
		return nil, err
	}
	defer varied.discard(ctx)
	for want, got := range pairs(baseline, varied) {
		if want.equal(got) {
			continue
		}
		c.say(v.Name, "differs")
		detail, err := describe(ctx, want, got, variation.Baseline.Name, v.Name)
		return &finding{"gives another result", detail}, err
	}
	outcome := "the same"
	if v.Settings[variation.SplitsKey.Name] != "" && !varied.cutFiles {
		outcome += ", but no file could be split; try a larger or an uncompressed sample"
	}
	c.say(v.Name, outcome)
	return nil, nil
}

// blame reports a finding. A variation is at fault only if the job repeats itself without one.
func (c *Check) blame(ctx context.Context, baseline *trial, v variation.Variation, found *finding) error {
	again := variation.Baseline
	again.Name = "when it is run again unchanged"
	unsteady, err := c.compare(ctx, baseline, again)
	if err != nil {
		return err
	}
	if unsteady != nil {
		v, found = again, unsteady
	}
	fault := v.Fault
	if found.verb == "fails" && v.Settings[variation.SplitsKey.Name] != "" {
		fault.Cause = "a task cannot do with a small share of the input, as when grep finds nothing; or " + fault.Cause
	}
	return c.report(fmt.Sprintf("The job %s %s:\n%s", found.verb, v.Name, found.detail), fault)
}

var (
	otherParts = variation.Fault{
		Cause:  "that run had another number of reducers, or another partitioner",
		Remedy: "Pass the mapreduce.job.reduces and the partitioner that it had, from its site files too.",
	}
	otherRun = variation.Fault{
		Cause:  "that run had other input, settings or side files, or its programs ran in another locale or version",
		Remedy: "Compare the two command lines, and check that the input has not changed since.",
	}
)

func (c *Check) compareAgainst(ctx context.Context, baseline *trial, dir fs.Entry) error {
	want := baseline.counterpart(dir.Path)
	if want == nil {
		return conf.Errorf("--against has nothing to compare with: the program writes no output folder")
	}
	got := want.at(dir.Path)
	if err := got.digest(ctx); err != nil {
		return err
	}
	name := "in " + c.Against
	if want.equal(got) {
		c.say(name, "the same")
		return nil
	}
	c.say(name, "differs")
	detail, err := describe(ctx, want, got, "here", name)
	if err != nil {
		return err
	}
	fault := otherRun
	if want.sameLines(got) {
		fault = otherParts
	}
	return c.report(fmt.Sprintf("All %d runs agree, but the result %s is another:\n%s", c.runs, name, detail), fault)
}

func (c *Check) report(text string, fault variation.Fault) error {
	_, err := fmt.Fprintf(c.Report, "%sLikely cause: %s.\n%s\n", c.Hide(text), fault.Cause, fault.Remedy)
	return cmp.Or(err, ErrDiffers)
}

// say has nowhere to report its own failure.
func (c *Check) say(run, outcome string) { _, _ = fmt.Fprintf(c.Progress, "  %s: %s\n", run, outcome) }
