// Package local runs a job's tasks on this machine's cores.
package local

import (
	"context"
	"runtime"

	"gomr/conf"
	"gomr/internal/host/machine"
	"gomr/internal/settings/common"
	"gomr/internal/settings/confstore"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/shuffle"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/engine/task"
)

// An Engine is the cores and the memory that the jobs of one run share.
type Engine struct {
	keepIn func(jobID string) (string, error)
	cores  int
	memory int
	slots  chan struct{} // holds a token for each running attempt
	buffer int           // the most for one map task
	budget *shuffle.Budget
}

const (
	// leastBuffer is the smallest sort buffer for which another slot is worth having, when memory is short.
	leastBuffer = 8 << 20
	// slotOverhead is a slot's memory outside the budget: read buffers, compressors and the job's own code.
	slotOverhead = 8 << 20
)

// New sizes an Engine from the configuration and the machine. keepIn makes the folder for a failed attempt.
func New(c *conf.Conf, keepIn func(jobID string) (string, error)) (*Engine, error) {
	s, err := readSettings(c)
	if err != nil {
		return nil, err
	}
	tasks, err := task.ReadSettings(c)
	if err != nil {
		return nil, err
	}
	e := &Engine{keepIn: keepIn, cores: runtime.GOMAXPROCS(0), memory: machine.Memory()}
	slots, buffer, runs := divideMemory(e.memory, max(s.maps.slots, s.reduces.slots), tasks.Buffer)
	e.slots, e.buffer, e.budget = make(chan struct{}, slots), buffer, shuffle.NewBudget(runs)
	return e, nil
}

// divideMemory gives each slot a sort buffer, and nearly as much again to finished runs, within half of the limit.
// The other half is for the runtime, child processes and the page cache, which a cgroup counts too.
func divideMemory(limit, wantSlots, wantBuffer int) (slots, buffer, runs int) {
	total := limit / 2
	slots = max(min(wantSlots, total/(min(wantBuffer, leastBuffer)+slotOverhead)), 1)
	buffer = max(min(wantBuffer, total/4*3/slots), 1<<20)
	return slots, buffer, max(min(total-slots*buffer, slots*buffer), 0)
}

// Slots is the number of tasks that can run at once.
func (e *Engine) Slots() int { return cap(e.slots) }

// Prepare refuses a job whose settings the engine cannot use or whose side files are missing, and cuts its input
// into map tasks that keep the slots busy.
func (e *Engine) Prepare(ctx context.Context, plan *task.Plan, warn func(string)) error {
	if plan.Job.LocalRefusal != nil {
		return plan.Job.LocalRefusal
	}
	if _, err := readSettings(plan.Conf); err != nil {
		return err
	}
	if _, err := sidefiles.List(ctx, plan.Conf, plan.Systems); err != nil {
		return err
	}
	for _, ignored := range plan.Conf.Store().IgnoredBy(confstore.Local) {
		warn(ignored.String())
	}
	return plan.DivideForSlots(ctx, format.SplitOptions{Warn: warn}, e.Slots())
}

// TempDir is where temporary outputs go when no final output offers a place.
func (*Engine) TempDir(c *conf.Conf, systems *fs.Systems) (fs.Path, error) {
	return TempDir(c, systems)
}

// TempDir is this machine's folder for temporary files.
func TempDir(c *conf.Conf, systems *fs.Systems) (fs.Path, error) {
	dirs, err := common.LocalDirs(c, systems)
	if err != nil {
		return fs.Path{}, err
	}
	return dirs[0], nil
}
