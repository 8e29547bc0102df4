package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gomr/internal/files/commit"
	"gomr/runner/internal/engine/shuffle"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/job/raw"
	"gomr/runner/status"
)

// An attempt runs a task once, on a goroutine of its own. Go cannot stop a goroutine, so an attempt that must end
// early is abandoned: its next loop unwinds it, and its output is never used.
type attempt struct {
	task        *task.Attempt
	output      commit.Attempt
	record      int // index in the job's status
	speculative bool
	log         task.Log
	abandoned   chan struct{}

	start, heard, advanced time.Time
	done                   float64

	// The goroutine sets these before it sends the attempt to the phase.
	outcome task.Outcome
	err     error
}

var errJobOver = errors.New("the job ended")

// maxJobLogs bounds the logs that a job keeps of its successful attempts.
const maxJobLogs = 4 << 20

// launch starts an attempt at task i in a slot that the caller has taken.
func (p *phase) launch(ctx context.Context, i int, speculative bool) {
	id := raw.ID{Job: p.status.ID, Reduce: p.reduce, Task: i, Attempt: p.tasks[i].attempts}
	p.tasks[i].attempts++
	p.tasks[i].speculated = p.tasks[i].speculated || speculative
	now := time.Now()
	a := &attempt{
		output: p.Result.NewAttempt(id.String()), record: len(p.status.Attempts), speculative: speculative,
		abandoned: make(chan struct{}), start: now, heard: now,
	}
	folder, removeFolder := p.folders.Folder(id)
	resources := p.lend(i)
	resources.Output, resources.Log, resources.Folder = a.output, &a.log, folder
	a.task = p.NewAttempt(ctx, id, resources)
	p.running = append(p.running, a)
	p.counters.Add(p.names.launched, 1)
	p.status.Attempts = append(p.status.Attempts, status.Attempt{
		ID: id.String(), Reduce: p.reduce, Task: i, Input: a.task.Reading(), Speculative: speculative,
		State: status.Running, Start: now,
	})
	if speculative {
		p.watcher.Notice(p.status, a.taskName()+" lags far behind the others, so a second attempt starts")
	}

	p.attempts.Go(func() {
		a.outcome, a.err = a.task.Run()
		select {
		case p.results <- a:
		case <-a.abandoned:
			shuffle.Release(a.outcome.Runs)
		}
		if a.err == nil || !p.keeps { // else it goes with the job
			removeFolder()
		}
	})
}

// end records how an attempt ended and frees its slot, whether or not its goroutine has returned.
func (p *phase) end(a *attempt, state status.State, cause error) {
	a.task.Fail(cause)
	close(a.abandoned)
	p.running = slices.DeleteFunc(p.running, func(other *attempt) bool { return other == a })
	<-p.engine.slots

	record := &p.status.Attempts[a.record]
	record.State, record.End, record.Err, record.Status = state, time.Now(), cause, a.task.Status()
	record.Progress = 0
	if state == status.Failed {
		record.Input = a.task.Reading()
	}
	if log := a.log.Bytes(); state == status.Failed || len(log) <= p.logRoom {
		record.Log = log
		p.logRoom -= len(log)
	}
	p.counters.Add(p.names.millis, record.End.Sub(a.start).Milliseconds())
	switch state {
	case status.Failed:
		p.counters.Add(p.names.failed, 1)
	case status.Killed:
		p.counters.Add(p.names.killed, 1)
	}
}

func (a *attempt) taskName() string {
	if a.task.ID.Reduce {
		return fmt.Sprintf("reduce task %d", a.task.ID.Task)
	}
	return fmt.Sprintf("map task %d", a.task.ID.Task)
}

func (a *attempt) where() string {
	if a.task.ID.Reduce {
		return ""
	}
	return " on " + a.task.Reading()
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
