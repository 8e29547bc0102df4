package driver

import (
	"os"
	"sync"

	"gomr/conf"
	"gomr/internal/settings/secret"
	"gomr/runner/status"
)

// watchers passes each call on to several watchers, and remembers the first job that failed.
type watchers struct {
	all     []status.Watcher
	console *console
	conf    *conf.Conf

	mu       sync.Mutex
	failed   *status.Job
	censor   *secret.Censor
	censored *conf.Conf // what censor was made from
}

// hide takes the sensitive values out of a text about a job, which may be nil.
func (w *watchers) hide(job *status.Job, text string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.conf
	if job != nil && job.Conf != nil {
		c = job.Conf
	}
	if c != w.censored {
		w.censor, w.censored = c.Store().Censor(os.Args), c
	}
	return w.censor.Hide(text)
}

func (w *watchers) Started(job *status.Job) {
	for _, each := range w.all {
		each.Started(job)
	}
}

func (w *watchers) Changed(job *status.Job) {
	for _, each := range w.all {
		each.Changed(job)
	}
}

func (w *watchers) Notice(job *status.Job, text string) {
	text = w.hide(job, text)
	for _, each := range w.all {
		each.Notice(job, text)
	}
}

func (w *watchers) Ended(job *status.Job) {
	w.console.mu.Lock()
	general := w.console.general
	w.console.mu.Unlock()
	for _, text := range general { // under --quiet, the record is where they are seen
		for _, each := range w.all[1:] {
			each.Notice(job, text)
		}
	}
	for _, each := range w.all {
		each.Ended(job)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed == nil && (job.State == status.Failed || job.State == status.Killed) {
		w.failed = job
	}
}
