package driver

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"gomr/driver/internal/english"
	"gomr/runner/status"
)

// plainLog is gomr's own layout: short lines, and on a terminal a bar.
type plainLog struct {
	out      io.Writer
	terminal bool
	heading  string // the run's first line, until it is printed
	progress map[*status.Job]*progressLines
	bar      *progressbar.ProgressBar
	barJob   *status.Job
}

func newPlainLog(out io.Writer, heading string) *plainLog {
	f, isFile := out.(*os.File)
	return &plainLog{
		out: out, terminal: isFile && term.IsTerminal(int(f.Fd())), heading: heading,
		progress: map[*status.Job]*progressLines{},
	}
}

// printf writes whole lines, below the heading and in place of the bar. There is nowhere to report its failure.
func (l *plainLog) printf(format string, args ...any) {
	if l.bar != nil {
		_ = l.bar.Clear()
	}
	_, _ = fmt.Fprintf(l.out, "%s%s", l.heading, fmt.Sprintf(format, args...))
	l.heading = ""
}

func (l *plainLog) flush() { l.printf("") }

func (l *plainLog) notice(text string) { l.printf("%s\n", text) }

func (l *plainLog) started(job *status.Job) {
	l.progress[job] = new(progressLines)
	l.printf("Running job: %s (%s): %s, %s\n", job.ID, job.Name, english.Count(job.Maps, "map task"),
		english.Count(job.Reduces, "reducer"))
}

func (l *plainLog) changed(job *status.Job) {
	if l.terminal {
		l.draw(job)
		return
	}
	line := l.progress[job].next(job)
	if line != "" {
		l.printf("%s\n", line)
	}
}

// draw shows one job at a time, until it is done.
func (l *plainLog) draw(job *status.Job) {
	const steps = 1000
	done := status.Progress(job.MapProgress, job.ReduceProgress, job.Reduces)
	if l.bar == nil && done < 1 {
		l.barJob, l.bar = job, progressbar.NewOptions(steps, progressbar.OptionSetWriter(l.out),
			progressbar.OptionFullWidth(), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(false))
	}
	if l.barJob != job {
		return
	}
	l.bar.Describe(job.Name + progressText(job))
	_ = l.bar.Set(int(done * steps))
	if done == 1 {
		l.bar, l.barJob = nil, nil
	}
}

func (l *plainLog) ended(job *status.Job) {
	took := job.End.Sub(job.Start).Round(time.Millisecond)
	if job.State == status.Succeeded {
		l.printf("Job %s completed successfully in %v\n%s", job.ID, took, job.Counters)
	} else {
		l.printf("Job %s failed with state %s after %v\n", job.ID, job.State, took)
	}
	if l.barJob == job {
		l.bar, l.barJob = nil, nil
	}
}
