// Package yarn runs a job on a cluster through Hadoop Streaming, which schedules, shuffles, retries and speculates.
// See jobKind for the two ways in which it does.
package yarn

import (
	"context"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/internal/unsupported"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/engine/yarn/client"
)

const runLocally = "pass -jt local to run on this machine"

// An Engine submits jobs with the cluster's own client.
type Engine struct {
	conf   *conf.Conf
	mapred string
}

// New finds the client.
func New(c *conf.Conf) (*Engine, error) {
	mapred, err := client.Find(c)
	return &Engine{conf: c, mapred: mapred}, err
}

// CheckPath refuses a path that the cluster's nodes cannot reach.
func (*Engine) CheckPath(p fs.Path) error {
	if p.IsLocal() {
		return unsupported.Mark(conf.Errorf("%s is on this machine's disk, which YARN's nodes cannot reach; "+
			"use HDFS (gomr fs -put copies there), or %s", p, runLocally))
	}
	return nil
}

// Prepare refuses a job that the cluster's tasks could not run, and deals its input to map tasks.
func (e *Engine) Prepare(ctx context.Context, plan *task.Plan, warn func(string)) error {
	if err := e.checkInputs(plan); err != nil {
		return err
	}
	if _, err := sidefiles.List(ctx, plan.Conf, plan.Systems); err != nil {
		return err
	}
	s, err := newSubmission(plan.Job, plan.Conf)
	if err != nil {
		return err
	}
	size, err := taskSizeKey.Get(plan.Conf)
	if err != nil {
		return err
	}
	options := s.kind.splitOptions()
	options.Warn = warn
	if !options.ForHadoop { // whose tasks act on every key
		for _, ignored := range plan.Conf.Store().IgnoredBy(confstore.YARN) {
			warn(ignored.String())
		}
	}
	return plan.DivideBySize(ctx, options, size)
}

func (e *Engine) checkInputs(plan *task.Plan) error {
	for _, in := range plan.Job.Inputs {
		for _, name := range in.Paths {
			p, err := plan.Systems.Resolve(name)
			if err == nil {
				err = e.CheckPath(p)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// TempDir is the user's home folder.
func (e *Engine) TempDir(_ *conf.Conf, systems *fs.Systems) (fs.Path, error) {
	dir, err := systems.Resolve(".")
	if err != nil {
		return dir, err
	}
	if dir.Unwrapped().IsLocal() || dir.IsObjectStore() {
		err = e.conf.Invalid("fs.defaultFS",
			"a job on YARN needs HDFS for its temporary files; name the cluster's with -fs, or "+runLocally)
	}
	return dir, err
}
