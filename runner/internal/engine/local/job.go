package local

import (
	"context"
	"sync"
	"time"

	"gomr/internal/settings/common"
	"gomr/runner/counters"
	"gomr/runner/internal/engine/shuffle"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/mem"
	"gomr/runner/status"
)

// jobRun is one job on its way through the engine: map, compact, reduce.
type jobRun struct {
	*task.Plan
	settings
	engine  *Engine
	status  *status.Job
	watcher status.Watcher
	store   *shuffle.Store
	folders *sidefiles.Store
	buffer  int // the most for one map task

	counters   counters.Set
	notices    task.Notices
	attempts   sync.WaitGroup // the goroutines that use the runs, which may outlast their attempts
	logRoom    int
	lastFailed failure
	scan       *keyScan // nil unless a reducer is skewed
}

// grace is how long a job waits for ended attempts to stop their children and let go of its memory. An attempt
// that is stuck in the job's own code never does.
const grace = 250 * time.Millisecond

// Run runs the plan's tasks, commits their files to plan.Result, and keeps job up to date.
func (e *Engine) Run(ctx context.Context, plan *task.Plan, job *status.Job, watcher status.Watcher) (err error) {
	s, err := readSettings(plan.Conf)
	if err != nil {
		return err
	}
	s.maps.slots, s.reduces.slots = s.maps.slotsFor(plan.Job, e.memory), s.reduces.slotsFor(plan.Job, e.memory)
	dirs, err := common.LocalDirs(plan.Conf, plan.Systems)
	if err != nil {
		return err
	}
	files, err := sidefiles.List(ctx, plan.Conf, plan.Systems)
	if err != nil {
		return err
	}
	folders, err := sidefiles.Open(ctx, dirs[0], files)
	if err != nil {
		return err
	}
	defer folders.Close()
	var names []string
	for _, dir := range dirs {
		names = append(names, dir.Name)
	}
	j := &jobRun{
		Plan: plan, settings: s, engine: e, status: job, watcher: watcher, folders: folders,
		buffer: min(plan.Buffer, e.buffer),
		store:  shuffle.NewStore(e.budget, names, s.codec), logRoom: maxJobLogs,
	}
	var runs []*shuffle.Run
	defer func() {
		err = j.keepFailed(ctx, err)
		job.Counters = j.counters.Values()
		j.release(runs)
	}()

	mapped, err := j.mapPhase().run(ctx)
	for _, o := range mapped {
		runs = append(runs, o.Runs...)
	}
	if err != nil || j.Job.Reducers == 0 {
		return err
	}
	runs, err = j.store.Compact(ctx, runs, j.mergeWidth(), j.resources(), &j.counters)
	if err != nil {
		return err
	}
	j.noteLoads(ctx, runs)
	began := sampleCPU()
	reduced, err := j.reducePhase(runs).run(ctx)
	j.noteHotKeys(reduced)
	if err == nil {
		j.adviseOnReducers(began)
	}
	return err
}

func (j *jobRun) release(runs []*shuffle.Run) {
	released := make(chan struct{})
	go func() {
		defer close(released)
		j.attempts.Wait()
		j.store.Close()
		shuffle.Release(runs)
		mem.Trim()
	}()
	select {
	case <-released:
	case <-time.After(grace):
	}
}

func (j *jobRun) mapPhase() *phase {
	j.counters.Add(counters.MapInputRecords, 0)
	j.counters.Add(counters.MapOutputRecords, 0)
	p := &phase{jobRun: j, phaseSettings: j.maps, names: mapNames, progress: &j.status.MapProgress}
	for _, splits := range j.Maps {
		p.sizes = append(p.sizes, task.Size(splits))
	}
	p.lend = func(int) task.Resources {
		return task.Resources{Cores: p.share().Cores, Buffer: j.buffer, Spills: j.store}
	}
	return p
}

func (j *jobRun) reducePhase(runs []*shuffle.Run) *phase {
	p := &phase{
		jobRun: j, phaseSettings: j.reduces, names: reduceNames, progress: &j.status.ReduceProgress,
		reduce: true, sizes: shuffle.Sizes(runs, j.Job.Reducers),
	}
	p.lend = func(partition int) task.Resources {
		share := p.share()
		return task.Resources{Cores: share.Cores, Buffer: j.buffer / 2, Spills: j.store,
			Input: task.Merged{Runs: runs, Partition: partition, Resources: share}}
	}
	return p
}

// resources are what the job's merges may use together. They take half of the sort buffers, which are empty by then,
// for their output, and leave the rest for their input.
func (j *jobRun) resources() shuffle.Resources {
	slots := j.engine.Slots()
	return shuffle.Resources{Cores: min(j.engine.cores, 2*slots), Memory: slots * j.buffer / 2}
}

// share is the resources of one of the phase's tasks.
func (p *phase) share() shuffle.Resources {
	return p.resources().Share(max(min(len(p.sizes), p.slots, p.engine.Slots()), 1))
}

// mergeWidth is the most runs on disk that one merge reads. Hadoop's default suits a run for each open file; here a
// run costs a page or two, and a second trip to the disk costs far more than a wider merge.
func (j *jobRun) mergeWidth() int { return max(j.Factor, j.buffer/(8*mem.PageSize)) }
