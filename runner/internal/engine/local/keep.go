package local

import (
	"context"
	"fmt"

	"gomr/conf"
	"gomr/runner/internal/engine/rerun"
)

var keepKey = conf.BoolKey("mapreduce.task.files.preserve.failedtasks", false,
	"Whether a job's last failed attempt is kept, with a command that runs its task again.").BuiltIn()

// A failure is a failed attempt with its phase.
type failure struct {
	*phase
	attempt *attempt
}

// keepFailed keeps the last failed attempt, if the job asks for that, and tells the user how to run it: in the job's
// error if there is one. The job still holds its runs.
func (j *jobRun) keepFailed(ctx context.Context, err error) error {
	a := j.lastFailed.attempt
	if !j.keeps || a == nil || ctx.Err() != nil {
		return err
	}
	command, keepErr := j.lastFailed.keep(ctx, a)
	text := fmt.Sprintf("To run %s again: %s", a.taskName(), command)
	if keepErr != nil {
		text = fmt.Sprintf("The failed %s could not be kept: %s", a.taskName(), firstLine(keepErr))
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, text)
	}
	j.watcher.Notice(j.status, text)
	return nil
}

func (p *phase) keep(ctx context.Context, a *attempt) (command string, err error) {
	folder, err := a.task.Folder()
	if err != nil {
		return "", err
	}
	dir, err := p.engine.keepIn(p.status.ID)
	if err != nil {
		return "", err
	}
	return rerun.Keep(ctx, dir, rerun.Failed{
		Plan: p.Plan, ID: a.task.ID, Cause: p.status.Attempts[a.record].Err, Folder: folder, SideFiles: p.folders.Files(),
		Resources: p.lend(a.task.ID.Task),
	})
}
