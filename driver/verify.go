package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/driver/internal/verify"
	"gomr/runner/status"
)

// verifyProgram stands before another program's name. It runs itself only where none follows.
func verifyProgram() Program {
	return Program{
		Name: "verify", Description: "Check that a job's result does not depend on what a cluster leaves open.",
		Usage: verify.Usage, Help: verify.Help, command: true, standalone: true, verifies: true,
		Run: func(context.Context, *Call) error { return Usagef("name the program to verify, and its arguments") },
	}
}

// runVerified runs a program under `verify`. Its jobs stay out of the history.
func (d *driver) runVerified(ctx context.Context, program *Program, call *Call) error {
	switch {
	case program.command:
		return conf.Errorf("verify is for programs that run jobs, and %s runs none", program.Name)
	case call.DryRun:
		return conf.Errorf("verify has to run the job, so it takes no --dry-run; it never touches the job's output")
	}
	censored := call.Conf
	check := verify.Check{
		Conf: call.Conf, Against: call.options.against,
		Stdin: d.stdin, Report: d.stdout, Verdict: d.stdout, Progress: call.console.stderr,
		Hide: func(text string) string { return censored.Store().Censor(os.Args).Hide(text) },
		Program: func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
			once := call.copyForRun()
			once.Stdin, once.Stdout = stdin, stdout
			censored = once.Conf // the program may set a secret
			return program.Run(ctx, once)
		},
	}
	if call.options.quiet {
		check.Verdict = io.Discard
	}
	call.console.Notice(nil, "Running it several times, into temporary folders:")
	err := check.Run(ctx)
	if errors.Is(err, verify.ErrDiffers) {
		return fmt.Errorf("verify %s: %w", program.Name, err)
	}
	return err
}

// copyForRun returns a Call that a program may change as it likes.
func (c *Call) copyForRun() *Call {
	once := *c
	once.Conf, once.Args, once.Options = c.Conf.Clone(), slices.Clone(c.Args), maps.Clone(c.Options)
	for name, values := range once.Options {
		once.Options[name] = slices.Clone(values)
	}
	once.Stderr, once.watcher = c.console.stderr, warningsOnly{&once}
	return &once
}

// warningsOnly is the Watcher of a verified run. The console gives each once, however many runs find it.
type warningsOnly struct{ call *Call }

func (warningsOnly) Started(*status.Job) {}
func (warningsOnly) Changed(*status.Job) {}
func (warningsOnly) Ended(*status.Job)   {}

func (w warningsOnly) Notice(job *status.Job, text string) {
	warning, isWarning := strings.CutPrefix(text, warningPrefix)
	if !isWarning {
		return
	}
	settings := w.call.Conf
	if job != nil && job.Conf != nil {
		settings = job.Conf
	}
	w.call.console.warn(settings, []string{warning})
}
