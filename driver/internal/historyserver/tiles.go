package historyserver

import (
	"strings"
	"time"

	"gomr/driver/internal/history"
	"gomr/internal/share"
	"gomr/runner/counters"
	"gomr/runner/status"
)

// A tile is one of the figures at the top of a page.
type tile struct{ Label, Value, Note string }

func jobTiles(r *history.Record) []tile {
	if len(r.Attempts) == 0 {
		return nil
	}
	took := tile{"Took", history.Brief(r.Took()), "from " + r.Start.Local().Format(time.TimeOnly)}
	if r.Active() {
		took.Label = "Running for"
	}
	all := []tile{
		took,
		{"Maps", number(r.Maps), phaseNote(r, false, r.Maps, r.MapProgress)},
		{"Reducers", number(r.Reduces), phaseNote(r, true, r.Reduces, r.ReduceProgress)},
		{"Attempts", number(len(r.Attempts)), attemptsNote(r.Attempts)},
		{"Input", size(r.InputBytes), inputNote(r)},
	}
	if r.State != status.Succeeded {
		return all
	}
	written := counters.ReduceOutputRecords
	if r.Reduces == 0 {
		written = counters.MapOutputRecords
	}
	return append(all, tile{
		"Output", size(r.Counters.Get(counters.BytesWritten)), plural(r.Counters.Get(written), "record"),
	})
}

func phaseNote(r *history.Record, reduce bool, tasks int, progress float64) string {
	var times []time.Duration
	for i := range r.Attempts {
		if a := &r.Attempts[i]; a.Reduce == reduce && a.State == status.Succeeded {
			times = append(times, a.Took())
		}
	}
	switch {
	case tasks == 0:
		return "none"
	case progress == 1 && len(times) > 0:
		return "median " + history.Brief(median(times))
	}
	return share.Percent(progress) + " done"
}

// attemptsNote counts the attempts that did not simply succeed, under the names that their bars have.
func attemptsNote(attempts []history.Attempt) string {
	counts := map[string]int{}
	for _, a := range attempts {
		counts[stateName(a.State)]++
		if a.Speculative {
			counts["speculative"]++
		}
	}
	var parts []string
	for _, name := range []string{"running", "failed", "died", "killed", "speculative"} {
		if counts[name] > 0 {
			parts = append(parts, number(counts[name])+" "+name)
		}
	}
	if len(parts) == 0 {
		return "0 failed"
	}
	return strings.Join(parts, ", ")
}

// inputNote gives the records read only where the count agrees with the progress. It leaves out the attempts that
// failed or were killed, and on YARN those that still run.
func inputNote(r *history.Record) string {
	records := r.Counters.Get(counters.MapInputRecords)
	isLive := (r.Active() || r.State == history.Died) && r.Application == ""
	if r.State == status.Succeeded || records > 0 && (isLive || r.MapProgress == 1) {
		return plural(records, "record") + " read"
	}
	return "in " + plural(r.InputFiles, "file")
}
