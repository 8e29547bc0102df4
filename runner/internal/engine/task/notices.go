package task

import (
	"fmt"
	"strings"

	"gomr/runner/internal/job/raw"
	"gomr/runner/status"
)

// Notices are the lines that a job's attempts have shown the user so far.
type Notices struct{ shown []string }

// Pass shows those of an attempt's lines that are new.
func (n *Notices) Pass(lines []string, job *status.Job, watcher status.Watcher) {
	for _, line := range lines {
		var added bool
		n.shown, added = raw.AddNotice(n.shown, line)
		if added {
			watcher.Notice(job, line)
		}
	}
}

// Drop records that a job goes on without a task, as mapreduce.{map,reduce}.failures.maxpercent allows.
func (p *Plan) Drop(id raw.ID, cause error, job *status.Job, watcher status.Watcher) {
	lost, key := []string{fmt.Sprint("the keys of reducer ", id.Task)}, ReduceKeys.MayFail
	if !id.Reduce {
		lost, key = nil, MapKeys.MayFail
		for _, split := range p.Maps[id.Task] {
			lost = append(lost, split.String())
		}
	}
	why, _, _ := strings.Cut(cause.Error(), "\n")
	for _, what := range lost {
		job.Dropped = append(job.Dropped, what)
		watcher.Notice(job, fmt.Sprintf("warning: the result lacks %s, as %s allows: %s", what, key, why))
	}
}
