package historyserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"gomr/driver/internal/history"
	"gomr/runner/counters"
	"gomr/runner/status"
)

// runsPage shows the runs of one job name, and how they change over time.
type runsPage struct {
	Frame   frame
	Tiles   []tile
	Plots   []plot
	Listing listing[history.Summary]
	Runs    []run // the listing's jobs, newest first
	Err     error // names the records that cannot be read
}

// A run is a job with the sizes that its page plots.
type run struct {
	history.Summary
	Input, Output int64 // in bytes, or unknown
}

// unknown is the input of a job that was never planned, and the output of one that has not succeeded.
const unknown = -1

func runsURL(name string) string { return "/runs?" + url.Values{"name": {name}}.Encode() }

func (s *site) runs(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	jobs, err := s.store.List()
	jobs = slices.DeleteFunc(jobs, func(job history.Summary) bool { return job.Name != name })
	if len(jobs) == 0 {
		s.fail(w, http.StatusNotFound, fmt.Sprintf("No job named %q is on record.", name))
		return
	}
	p := runsPage{
		Frame: frame{
			Title: "Runs of " + name, Live: slices.ContainsFunc(jobs, func(job history.Summary) bool { return job.Active() }),
		},
		Tiles: runTiles(jobs), Listing: newListing(r, jobs, jobFilters[:1]), Err: err,
	}
	for _, job := range p.Listing.Items {
		one, err := s.loadRun(job)
		p.Runs = append(p.Runs, one)
		p.Err = errors.Join(p.Err, err)
	}
	p.Plots = newPlots(p.Runs)
	render(s, w, http.StatusOK, "runs", p)
}

// loadRun leaves the sizes unknown after an error.
func (s *site) loadRun(job history.Summary) (run, error) {
	r := run{Summary: job, Input: unknown, Output: unknown}
	details, err := s.store.Details(job.ID)
	if err != nil {
		return r, err
	}
	if job.Maps > 0 || job.State == status.Succeeded {
		r.Input = details.InputBytes
	}
	if job.State == status.Succeeded {
		r.Output = details.Counters.Get(counters.BytesWritten)
	}
	return r, nil
}

// runTiles sums up a name's jobs, which come newest first.
func runTiles(jobs []history.Summary) []tile {
	var successes []history.Summary
	failed := 0
	for _, job := range jobs {
		if job.State == status.Succeeded {
			successes = append(successes, job)
		} else if hasFailed(job) {
			failed++
		}
	}
	all := []tile{
		{"Runs", number(len(jobs)), number(failed) + " did not succeed"},
		{"Last run", stateName(jobs[0].State), dayAndTime(jobs[0].Start)},
	}
	if len(successes) == 0 {
		return append(all, tile{"Last success", "none", "on record"})
	}
	last := successes[0]
	all = append(all, tile{"Last success", history.Brief(last.Took()), dayAndTime(last.Start)})
	if len(successes) == 1 {
		return all
	}
	var earlier []time.Duration
	for _, job := range successes[1:] {
		earlier = append(earlier, job.Took())
	}
	usual := max(median(earlier), time.Microsecond)
	ratio := fmt.Sprintf("%.1f×", float64(last.Took())/float64(usual))
	return append(all, tile{"Against earlier ones", ratio, "their median is " + history.Brief(usual)})
}

// median sorts the times, of which there is at least one.
func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
