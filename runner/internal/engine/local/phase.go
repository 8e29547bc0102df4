package local

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"gomr/runner/counters"
	"gomr/runner/internal/engine/shuffle"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/job/raw"
	"gomr/runner/status"
)

// A phase runs the map tasks or the reduce tasks of a job, until each has one attempt that succeeded.
// One goroutine takes all its decisions.
type phase struct {
	*jobRun
	phaseSettings
	reduce   bool
	names    counterNames
	sizes    []int64 // of each task's input
	progress *float64
	lend     func(task int) task.Resources

	tasks    []taskState
	outcomes []task.Outcome
	waiting  []int // tasks that need an attempt, in turn
	running  []*attempt
	finished []timing // of the tasks that succeeded
	dropped  []int    // the tasks that failed for good and that the job does without
	results  chan *attempt
	commits  *errgroup.Group // of the attempts that count; a failure ends the phase
}

type taskState struct {
	attempts, failures int
	speculated         bool
}

type counterNames struct{ launched, failed, killed, millis counters.Name }

var (
	mapNames    = counterNames{counters.LaunchedMaps, counters.FailedMaps, counters.KilledMaps, counters.MapMillis}
	reduceNames = counterNames{
		counters.LaunchedReduces, counters.FailedReduces, counters.KilledReduces, counters.ReduceMillis,
	}
)

const tick = 100 * time.Millisecond

// run returns each task's outcome; after an error, those of the tasks that had finished.
func (p *phase) run(ctx context.Context) (_ []task.Outcome, err error) {
	p.tasks, p.outcomes = make([]taskState, len(p.sizes)), make([]task.Outcome, len(p.sizes))
	p.results = make(chan *attempt)
	p.commits, ctx = errgroup.WithContext(ctx)
	for i := range p.sizes {
		p.waiting = append(p.waiting, i)
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()

	var laggard *attempt
	for err == nil && !p.isDone() {
		var slot chan<- struct{}
		if len(p.running) < p.slots && (len(p.waiting) > 0 || laggard != nil) {
			slot = p.engine.slots
		}
		select {
		case slot <- struct{}{}:
			if len(p.waiting) > 0 {
				p.launch(ctx, p.waiting[0], false)
				p.waiting = p.waiting[1:]
			} else {
				p.launch(ctx, laggard.task.ID.Task, true)
			}
			laggard = nil
		case a := <-p.results:
			err, laggard = p.settle(ctx, a), nil
		case now := <-ticker.C:
			err = p.poll(now)
			laggard = p.findLaggard(now)
			p.report()
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	for len(p.running) > 0 {
		p.end(p.running[0], status.Killed, errJobOver)
	}
	err = cmp.Or(err, p.commits.Wait())
	p.report()
	return p.outcomes, err
}

func (p *phase) isDone() bool { return len(p.finished)+len(p.dropped) == len(p.tasks) }

// settle takes an attempt that has returned.
func (p *phase) settle(ctx context.Context, a *attempt) error {
	if !slices.Contains(p.running, a) { // it returned just as it was abandoned
		shuffle.Release(a.outcome.Runs)
		return nil
	}
	if ctx.Err() != nil { // whatever it returned, it was cut short
		shuffle.Release(a.outcome.Runs)
		p.end(a, status.Killed, errJobOver)
		return context.Cause(ctx)
	}
	if a.err != nil {
		return p.fail(a, a.err)
	}
	i := a.task.ID.Task
	p.end(a, status.Succeeded, nil)
	for _, twin := range p.attemptsAt(i) {
		p.end(twin, status.Killed, fmt.Errorf("%s finished first", a.task.ID))
	}
	p.outcomes[i] = a.outcome
	p.finished = append(p.finished, timing{p.sizes[i], time.Since(a.start)})
	p.commits.Go(func() error { return a.output.Commit(ctx) })
	p.notices.Pass(a.task.Notices(), p.status, p.watcher)
	p.counters.AddAll(a.task.Counters.Values())
	return p.counters.Check(p.MaxCounters)
}

// fail ends an attempt and arranges for another, or returns the job's error.
func (p *phase) fail(a *attempt, cause error) error {
	p.end(a, status.Failed, cause)
	p.lastFailed = failure{p, a}
	i := a.task.ID.Task
	p.tasks[i].failures++
	switch failures := p.tasks[i].failures; {
	case raw.IsPermanent(cause):
		return p.giveUp(a, cause)
	case failures >= p.maxAttempts && failures == 1:
		return p.giveUp(a, fmt.Errorf("%s failed: %w", a.taskName(), cause))
	case failures >= p.maxAttempts:
		return p.giveUp(a, fmt.Errorf("%s failed %d times: %w", a.taskName(), failures, cause))
	}
	p.watcher.Notice(p.status, fmt.Sprintf("%s failed and is tried again: %s", a.taskName(), firstLine(cause)))
	if len(p.attemptsAt(i)) == 0 {
		p.waiting = slices.Insert(p.waiting, 0, i)
	}
	return nil
}

// giveUp drops the task of a failed attempt if the job may do without it, and else returns the cause.
func (p *phase) giveUp(a *attempt, cause error) error {
	if (len(p.dropped)+1)*100 > p.mayFail*len(p.tasks) {
		return cause
	}
	i := a.task.ID.Task
	p.dropped = append(p.dropped, i)
	for _, twin := range p.attemptsAt(i) {
		p.end(twin, status.Killed, fmt.Errorf("%s failed for good", a.task.ID))
	}
	p.Drop(a.task.ID, cause, p.status, p.watcher)
	return nil
}

// attemptsAt returns the running attempts at a task.
func (p *phase) attemptsAt(i int) []*attempt {
	return slices.DeleteFunc(slices.Clone(p.running), func(a *attempt) bool { return a.task.ID.Task != i })
}

// poll collects progress, and ends the attempts that have shown no life for too long.
func (p *phase) poll(now time.Time) error {
	for _, a := range slices.Clone(p.running) {
		if !slices.Contains(p.running, a) { // it has just gone with its twin
			continue
		}
		done, alive := a.task.Poll()
		if done > a.done {
			a.done, a.advanced = done, now
		}
		if alive {
			a.heard = now
		}
		if cause := p.whyStuck(a, now.Sub(a.heard)); cause != nil {
			if err := p.fail(a, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

// whyStuck returns the failure of an attempt that has been silent for so long, or nil if it may go on.
func (p *phase) whyStuck(a *attempt, silence time.Duration) error {
	if cause := a.task.Err(); cause != nil && silence > task.UnwindTime {
		return cause
	}
	if p.timeout > 0 && silence > p.timeout {
		return fmt.Errorf("timed out after %v with no progress%s; raise mapreduce.task.timeout if that is normal%s",
			p.timeout, a.where(), a.task.StallReport())
	}
	return nil
}

func (p *phase) report() {
	// The 1 gives weight to tasks without input.
	var done, total float64
	for _, size := range p.sizes {
		total += float64(size + 1)
	}
	for _, f := range p.finished {
		done += float64(f.size + 1)
	}
	for _, i := range p.dropped {
		done += float64(p.sizes[i] + 1)
	}
	for _, a := range p.running {
		if !a.speculative {
			done += a.progress() * float64(p.sizes[a.task.ID.Task]+1)
		}
	}
	*p.progress = max(*p.progress, done/max(total, 1))
	if p.isDone() {
		*p.progress = 1
	}
	p.noteRunning()
	p.watcher.Changed(p.status)
}
