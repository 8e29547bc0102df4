package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gomr/conf"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/engine/yarn/client"
	"gomr/runner/internal/wait"
	"gomr/runner/status"
)

// jobRun is one job on its way through the cluster.
type jobRun struct {
	*task.Plan
	*submission
	scratch   fs.Path // the job's own folder in the Stage
	submitter client.Submitter
	manager   *client.Manager
	status    *status.Job
	watcher   status.Watcher

	user     string      // on the cluster
	id       client.ID   // zero until it is known
	job      *client.Job // nil until it is submitted
	recorded int         // how many of its unsuccessful attempts are in status
}

// Run submits the job, follows it, and commits its part files to plan.Result. It leaves no application running.
func (e *Engine) Run(ctx context.Context, plan *task.Plan, job *status.Job, watcher status.Watcher) error {
	if len(plan.Maps) == 0 && plan.Job.Reducers == 0 {
		return nil
	}
	s, err := newSubmission(plan.Job, plan.Conf)
	if err != nil {
		return err
	}
	for _, warning := range s.warnings {
		watcher.Notice(job, "warning: "+warning)
	}
	manager, err := client.NewManager(plan.Conf)
	if err != nil {
		return err
	}
	defer manager.Close()
	dir, removeDir, err := makeClientDir(ctx, plan.Systems)
	if err != nil {
		return err
	}
	defer removeDir()
	j := &jobRun{
		Plan: plan, submission: s, scratch: plan.Stage.Scratch().Join(job.ID),
		manager: manager, status: job, watcher: watcher,
		submitter: client.Submitter{Mapred: e.mapred, Dir: dir, ConfDir: plan.Conf.Store().Dir()},
	}
	return advise(j.run(ctx))
}

func (j *jobRun) run(ctx context.Context) error {
	if err := j.manager.Check(ctx); err != nil { // Hadoop's client would keep trying for a quarter of an hour
		return err
	}
	if err := j.stage(ctx); err != nil {
		return err
	}
	err := j.submit(ctx)
	if j.job != nil {
		defer j.job.Close()
	}
	if err == nil {
		err = j.follow(ctx)
	}
	j.clearUp(ctx)
	switch {
	case err != nil:
		return err
	case j.job.State != status.Succeeded:
		return j.explain(ctx)
	}
	if err := j.collect(ctx); err != nil {
		return err
	}
	j.status.MapProgress, j.status.ReduceProgress = 1, min(float64(j.status.Reduces), 1)
	j.watcher.Changed(j.status)
	return nil
}

func (j *jobRun) noticef(format string, args ...any) {
	j.watcher.Notice(j.status, fmt.Sprintf(format, args...))
}

// submit sets j.job if there is an application, even after a failure.
func (j *jobRun) submit(ctx context.Context) error {
	failure := j.submitter.Submit(ctx, j.keys, j.args, func(id client.ID) { j.noteID(ctx, id) })
	ctx, release := storage.CleanUpContext(ctx)
	defer release()
	found, err := j.manager.Tagged(ctx, tagOf(j.status.ID))
	if err == nil && len(found) == 0 && j.id != (client.ID{}) { // a final property may have kept the tag out
		if application, err := j.manager.Application(ctx, j.id); err == nil {
			found = append(found, application)
		}
	}
	if len(found) == 0 {
		missing := fmt.Errorf("the job was submitted, but the ResourceManager has no application with the tag %s",
			tagOf(j.status.ID))
		return cmp.Or(failure, err, missing)
	}
	j.job = j.manager.Follow(found[0], j.Job.Reducers)
	j.noteID(ctx, j.job.ID)
	if failure != nil && j.job.Ended() {
		return fmt.Errorf("%w: %s", client.ErrRefused, client.Gist(j.job.Diagnostics))
	}
	j.status.Application, j.status.TrackingURL = j.id.String(), j.job.TrackingURL
	j.noticef("Submitted %s to the queue %s: %s", j.id, j.job.Queue, j.job.TrackingURL)
	return failure
}

// noteID records the staging folder for the run after a kill -9.
func (j *jobRun) noteID(ctx context.Context, id client.ID) {
	if j.id != id {
		j.id = id
		_ = j.scratch.Join(stagingNote).WriteFile(ctx, []byte(j.stagingDir())) // without it that folder is merely left
	}
}

// stagingDir is where Hadoop keeps the job's files until it ends.
func (j *jobRun) stagingDir() string {
	root, _ := stagingKey.Get(j.Conf) // Hadoop reports a bad value
	return strings.TrimSuffix(root, "/") + "/" + j.user + "/.staging/" + j.id.Job()
}

const (
	pollInterval = 300 * time.Millisecond
	// longWait is how long a job may wait to start before the user hears why.
	longWait = 30 * time.Second
)

// follow passes on the job's news until it has ended. An error gives the job up.
func (j *jobRun) follow(ctx context.Context) error {
	submitted, toldWaiting := time.Now(), false
	for {
		wasAway := j.job.Away != nil
		if err := j.job.Poll(ctx); err != nil || j.job.Ended() {
			return err
		}
		if j.job.Away != nil && !wasAway {
			j.noticef("%v; gomr keeps trying", j.job.Away)
		}
		if j.job.State == status.Planned && !toldWaiting && time.Since(submitted) > longWait {
			toldWaiting = true
			j.noticef("%s is still waiting to start: %s", j.id, client.Gist(j.job.Diagnostics))
		}
		if err := j.takeAttempts(ctx); err != nil {
			return err
		}
		// Hadoop shows a failed job as done, and only the parts tell whether this one is.
		if j.job.MapProgress < 1 || j.job.ReduceProgress < min(float64(j.status.Reduces), 1) {
			j.status.MapProgress, j.status.ReduceProgress = j.job.MapProgress, j.job.ReduceProgress
		}
		j.watcher.Changed(j.status)
		if err := wait.Sleep(ctx, pollInterval+min(time.Since(submitted)/100, time.Second)); err != nil {
			return err
		}
	}
}

// clearUp takes the last attempts, ends an application that still runs, and removes Hadoop's staging folder, which a
// killed one leaves.
func (j *jobRun) clearUp(ctx context.Context) {
	if j.job != nil {
		brief, release := storage.CleanUpContext(ctx)
		j.job.Conclude(brief)
		_ = j.takeAttempts(brief) // the outcome is known
		j.status.Counters = j.hadoopCounters().Values()
		release()
	}
	if j.job != nil && !j.job.Ended() {
		if err := kill(context.WithoutCancel(ctx), j.manager, j.Conf, j.id); err != nil {
			j.noticef("warning: %s may still be running; end it with yarn application -kill: %v", j.id, err)
		} else {
			j.noticef("Killed %s", j.id)
		}
	}
	if j.id == (client.ID{}) {
		return
	}
	ctx, release := storage.CleanUpContext(ctx)
	defer release()
	if err := removeStaging(ctx, j.Systems, j.stagingDir()); err != nil {
		j.watcher.Notice(j.status, "warning: Hadoop's staging folder is left: "+err.Error())
	}
}

// advise adds the remedy to a failure to submit.
func advise(err error) error {
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return fmt.Errorf("%w; check %s, or %s", err, client.AddressKey, runLocally)
	case errors.Is(err, client.ErrRefused) && strings.Contains(strings.ToLower(err.Error()), "queue"):
		return conf.Errorf("%w\nCheck %s; `mapred queue -list` shows the queues.", err, queueKey)
	}
	return err
}
