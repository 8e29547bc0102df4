package local

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"gomr/internal/settings/confstore"
	"gomr/runner/internal/job/raw"
)

// longRun is the time from which a job is worth advice on its speed.
const longRun = 10 * time.Second

// A cpuSample is a time, with the work that this process and its finished children had done by then.
type cpuSample struct {
	time.Time
	work time.Duration
}

func sampleCPU() cpuSample {
	m := cpuSample{Time: time.Now()}
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var usage unix.Rusage
		_ = unix.Getrusage(who, &usage) // it fails only for bad arguments
		m.work += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return m
}

// A serialPhase is a reduce phase whose every task is one function or program, which no setting spreads over cores.
type serialPhase struct {
	reducers, slots, cores int
	job, took, work        time.Duration
}

// advice says how many reducers would use the cores, if the phase left them idle for most of a long job.
func (p serialPhase) advice() string {
	busy := float64(p.work) / float64(p.took)
	if p.job < longRun || 2*p.took < p.job || p.reducers >= p.slots || busy > 0.75*float64(p.cores) {
		return ""
	}
	return fmt.Sprintf("Reducing took %v of the job's %v, with %.1f of %d cores busy, since a reducer runs on one. "+
		"-Dmapreduce.job.reduces=%d would use them, and write as many parts.",
		p.took.Round(time.Second), p.job.Round(time.Second), busy, p.cores, p.slots)
}

// adviseOnReducers is for a job whose reduce phase has just succeeded.
func (j *jobRun) adviseOnReducers(began cpuSample) {
	ended := sampleCPU()
	phase := serialPhase{
		reducers: j.Job.Reducers, slots: min(j.reduces.slots, j.engine.Slots()), cores: j.engine.cores,
		job: ended.Sub(j.status.Start), took: ended.Sub(began.Time), work: ended.work - began.work,
	}
	source, _ := j.Conf.Store().Source(raw.ReducersKey.Name)
	isFixed := source.Layer == confstore.Code && source.Option == "" // by a job that needs that many
	if advice := phase.advice(); advice != "" && !j.Job.Stateless && !isFixed {
		j.watcher.Notice(j.status, advice)
	}
}
