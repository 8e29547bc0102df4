package local

import (
	"context"
	"time"

	"gomr/internal/share"
	"gomr/runner/internal/engine/shuffle"
	"gomr/runner/internal/engine/task"
	"gomr/runner/status"
)

const (
	// scanDelay spares a scan to a reducer that ends soon, and so names its hot keys itself.
	scanDelay = time.Second
	// scanWait is how long a job that has failed or been killed waits for the scan.
	scanWait = time.Second
)

// A keyScan finds the hot keys of a skewed reducer that has not finished, by reading its partition beside it.
type keyScan struct {
	reducer int
	hurry   chan struct{}        // closed to start the scan at once
	found   chan []status.HotKey // closed when the scan is over
	stop    context.CancelFunc
}

// noteLoads puts each reducer's records into the job's status. If one is skewed, it also arranges a scan.
func (j *jobRun) noteLoads(ctx context.Context, runs []*shuffle.Run) {
	loads := shuffle.Counts(runs, j.Job.Reducers)
	j.status.Reducers = make([]status.Reducer, len(loads))
	for i, records := range loads {
		j.status.Reducers[i].Records = records
	}
	busiest, _, skewed := share.Busiest(loads)
	if !skewed {
		return
	}

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // a killed job names its hot keys too
	scan := &keyScan{reducer: busiest, hurry: make(chan struct{}), found: make(chan []status.HotKey, 1), stop: stop}
	var due <-chan time.Time
	if !j.Job.Stateless { // such a reducer has a use for every core, and would be done as soon as the scan
		due = time.After(scanDelay)
	}
	j.scan = scan
	j.attempts.Go(func() {
		defer close(scan.found)
		select {
		case <-due:
		case <-scan.hurry:
		case <-ctx.Done():
			return
		}
		hot, _ := j.HotKeys(ctx, runs, busiest) // the reducer meets the same error, and reports it
		scan.found <- hot
	})
}

// pollScan takes the scan's result, if that has arrived.
func (j *jobRun) pollScan() {
	if j.scan == nil {
		return
	}
	select {
	case hot := <-j.scan.found:
		j.noteScanned(hot)
	default:
	}
}

func (j *jobRun) noteScanned(hot []status.HotKey) {
	if hot != nil {
		j.status.Reducers[j.scan.reducer].Hot = hot
	}
}

// noteHotKeys takes the hot keys from the reducers that succeeded, and from the scan if the skewed one did not.
func (j *jobRun) noteHotKeys(reduced []task.Outcome) {
	for i, outcome := range reduced {
		if outcome.Tally.Records > 0 {
			j.status.Reducers[i].Hot = task.Summarize(j.Job, outcome.Tally).Hot
		}
	}
	if j.scan == nil {
		return
	}
	defer j.scan.stop()
	if j.status.Reducers[j.scan.reducer].Hot != nil {
		return
	}
	close(j.scan.hurry)
	select {
	case hot := <-j.scan.found:
		j.noteScanned(hot)
	case <-time.After(scanWait):
	}
}
