package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"gomr/internal/settings/variation"
	"gomr/runner/fs"
)

// A trial is one run of the program.
type trial struct {
	variation variation.Variation
	dir       fs.Path // holds all that it writes

	mu       sync.Mutex // a program may run jobs side by side
	outputs  []*output  // in the order in which their jobs ended
	traits   variation.Traits
	jobs     int
	cutFiles bool // a job had more splits than files

	results []*result // once it has ended
}

// A programError is a failure of the program, and not of the comparison.
type programError struct {
	cause error
	text  string
}

func (e programError) Error() string { return e.text }
func (e programError) Unwrap() error { return e.cause }

// try runs the program under v, and takes the digests of its results.
func (c *Check) try(ctx context.Context, v variation.Variation) (*trial, error) {
	c.runs++
	// Every run writes to the same place, in case a job puts its output's path into its result.
	t := &trial{variation: v, dir: c.scratch.Join("run")}
	if err := t.dir.MkdirAll(ctx); err != nil {
		return nil, err
	}
	stdout, err := os.Create(t.dir.Join(stdoutFile).Name)
	if err != nil {
		return nil, err
	}
	failure := c.runProgram(ctx, t, stdout)
	if failure != nil {
		failure = programError{failure, c.Hide(t.explain(failure))}
	}
	kept := c.scratch.Join(fmt.Sprint("run-", c.runs))
	if err := cmp.Or(stdout.Close(), t.dir.Rename(ctx, kept), failure); err != nil {
		return nil, err
	}
	t.dir = kept

	for _, out := range t.outputs {
		t.results = append(t.results, &result{output: out, dir: t.dir.Join(out.place), systems: c.systems})
	}
	t.results = append(t.results, &result{output: printed, dir: t.dir.Join(stdoutFile)})
	for _, r := range t.results {
		if err := r.digest(ctx); err != nil {
			return nil, err
		}
	}
	return t, nil
}

const stdoutFile = "stdout"

// printed stands for what the program prints.
var printed = &output{name: "standard output", place: stdoutFile}

func (c *Check) runProgram(ctx context.Context, t *trial, stdout *os.File) error {
	read, err := c.stdin.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	stdin := io.MultiReader(io.NewSectionReader(c.stdin, 0, read), io.TeeReader(c.Stdin, c.stdin))

	c.current.Store(t)
	defer c.current.Store(nil)
	usual := os.Stdout
	os.Stdout = stdout // for a program that calls fmt.Println
	defer func() { os.Stdout = usual }()
	return c.Program(ctx, stdin, stdout)
}

// explain words the program's failure with the outputs' own paths.
func (t *trial) explain(failure error) string {
	text := strings.ReplaceAll(failure.Error(), t.dir.Join(placeOf(fs.Path{FS: t.dir.FS})).Name, "")
	if errors.Is(failure, os.ErrNotExist) && len(t.outputs) > 0 {
		text += "\nUnder verify no output appears at its own path. A program that reads one itself must do so in the " +
			"step's Read."
	}
	return text
}

// discard frees the trial's disk space. What stays goes with the scratch folder.
func (t *trial) discard(ctx context.Context) { _ = t.dir.RemoveAll(ctx) }

func (t *trial) lines() (n int64) {
	for _, r := range t.results {
		n += r.all.lines
	}
	return n
}

// pairs gives each result of either trial with the other's. One that a trial lacks is empty there.
func pairs(a, b *trial) iter.Seq2[*result, *result] {
	return func(yield func(a, b *result) bool) {
		for _, r := range slices.Concat(a.results, b.results) {
			if !yield(a.resultFor(r.output), b.resultFor(r.output)) {
				return
			}
		}
	}
}

func (t *trial) resultFor(out *output) *result {
	for _, r := range t.results {
		if r.place == out.place {
			return r
		}
	}
	return &result{output: out}
}

// counterpart picks the result that dir is an earlier version of: the output at that path, else the last one of that
// name, else the last of all. It returns nil if there is no output.
func (t *trial) counterpart(dir fs.Path) *result {
	place := placeOf(dir)
	for _, ending := range []string{place, "/" + dir.Base(), ""} {
		for _, r := range slices.Backward(t.results) {
			if r.output != printed && strings.HasSuffix(r.place, ending) {
				return r
			}
		}
	}
	return nil
}
