// Package rehearsal lets `gomr verify` keep a program's jobs away from their outputs.
//
// It holds for the whole process: a program may make a Runner, a configuration and a context of its own, and a job
// that slipped through would replace the user's real result.
package rehearsal

import (
	"context"
	"sync/atomic"

	"gomr/conf"
	"gomr/runner/fs"
	"gomr/runner/status"
)

// A Step is the part of a runner.Step that a Director may change.
type Step struct {
	Job     string
	Inputs  []string
	Output  string
	Prepare func(ctx context.Context, c *conf.Conf, systems *fs.Systems) error
	// Status is set once the run has ended.
	Status *status.Job
}

// A Director sees each run before it starts, and may change its configuration and steps. The run then calls ended.
type Director func(ctx context.Context, c *conf.Conf, steps []*Step) (ended func(published bool), err error)

var current atomic.Pointer[Director]

// Begin passes every run of this process to d, until end is called.
func Begin(d Director) (end func()) {
	before := current.Swap(&d)
	return func() { current.Store(before) }
}

// Current returns nil outside of a rehearsal.
func Current() Director {
	if d := current.Load(); d != nil {
		return *d
	}
	return nil
}
