package historyserver

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gomr/driver/internal/history"
	"gomr/runner/counters"
	"gomr/runner/status"
)

// summary is a job that ran between two Unix times. An end of 0 is none.
func summary(name string, state status.State, start, end int64) history.Summary {
	job := history.Summary{Name: name, State: state, Start: time.Unix(start, 0)}
	if end > 0 {
		job.End = time.Unix(end, 0)
	}
	return job
}

func TestMetrics(t *testing.T) {
	text := formatMetrics([]history.Summary{
		summary("etl", status.Running, 500, 0),
		summary("etl", status.Killed, 310, 311), // it started later, but the other ended later
		summary("etl", status.Failed, 300, 320),
		summary("etl", status.Succeeded, 200, 230),
		summary("etl", status.Succeeded, 100, 110),
		summary("a \"b\"\\\nc", status.Running, 50, 0),
	})
	var samples []string
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			samples = append(samples, line)
		}
	}
	const want = `gomr_job_last_success_timestamp_seconds{name="etl"} 230
gomr_job_last_end_timestamp_seconds{name="etl"} 320
gomr_job_last_duration_seconds{name="etl"} 20
gomr_job_last_state{name="etl",state="succeeded"} 0
gomr_job_last_state{name="etl",state="failed"} 1
gomr_job_last_state{name="etl",state="killed"} 0
gomr_job_last_state{name="etl",state="died"} 0
gomr_job_last_state{name="etl",state="skipped"} 0
gomr_job_running{name="a \"b\"\\\nc"} 1
gomr_job_running{name="etl"} 1
`
	if strings.Join(samples, "") != want || strings.Count(text, " gauge\n") != 5 {
		t.Errorf("got\n%s", text)
	}
}

func TestPlotsAndTilesOfRuns(t *testing.T) {
	runs := []run{
		{summary("etl", status.Failed, 400, 400), unknown, unknown},
		{summary("etl", status.Succeeded, 300, 340), 4096, 0},
		{summary("etl", history.Died, 200, 210), 2048, unknown},
		{summary("etl", status.Succeeded, 100, 120), 1024, 0},
	}
	var got []string
	for _, p := range newPlots(runs) {
		line := fmt.Sprintf("%s to %q:", p.Title, p.Top)
		for _, c := range p.Columns {
			line += fmt.Sprint(" ", c.Height)
			if c.Failed {
				line += "!"
			}
		}
		got = append(got, line)
	}
	want := []string{`Time to "40 s": 0.5 0.25! 1 0!`, `Input to "4.0 KiB": 0.25 0.5! 1 0!`, `Output to "": 0 0! 0 0!`}
	if !slices.Equal(got, want) {
		t.Errorf("the plots are %q", got)
	}

	tiles := runTiles([]history.Summary{runs[0].Summary, runs[1].Summary, runs[2].Summary, runs[3].Summary})
	if tiles[0].Note != "2 did not succeed" || tiles[1].Value != "failed" || tiles[2].Value != "40 s" ||
		tiles[3].Value != "2.0×" {
		t.Errorf("the tiles are %q", tiles)
	}
}

func TestRecordsReadNeverContradictTheProgress(t *testing.T) {
	for _, c := range []struct {
		state       status.State
		application string
		progress    float64
		records     int64
		want        string
	}{
		{status.Running, "", 0.5, 70, "70 records read"},
		{status.Running, "application_1_1", 0.97, 0, "in 2 files"},
		{status.Failed, "", 0.97, 0, "in 2 files"},
		{status.Killed, "", 0.97, 70, "in 2 files"},
		{status.Failed, "", 1, 70, "70 records read"},
		{status.Succeeded, "", 1, 0, "0 records read"},
	} {
		r := &history.Record{
			Summary: history.Summary{State: c.state, Application: c.application, MapProgress: c.progress},
			Details: history.Details{
				InputFiles: 2, Counters: counters.Values{{Name: counters.MapInputRecords, Value: c.records}},
			},
		}
		if got := inputNote(r); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestDayNamesAcrossNewYear(t *testing.T) {
	now := time.Date(2001, time.January, 1, 0, 5, 0, 0, time.Local)
	for days, want := range []string{"Today", "Yesterday", "Saturday 30 December 2000"} {
		if got := dayName(now.AddDate(0, 0, -days), now); got != want {
			t.Errorf("%d days before is %q, want %q", days, got, want)
		}
	}
}
