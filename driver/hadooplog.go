package driver

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/runner/status"
)

// The names that log4j gives to Hadoop's classes.
const (
	jobLogger       = "mapreduce.Job"
	streamingLogger = "streaming.StreamJob"
	ownLogger       = "gomr"
)

var logLevels = []string{"INFO", "WARN", "ERROR", "FATAL", "OFF"}

// hadoopLog is the layout of Hadoop's client, whose lines wrappers such as mrjob and luigi parse.
type hadoopLog struct {
	out       io.Writer
	least     int // in logLevels
	streaming bool
	conf      *conf.Conf
	jobs      map[*status.Job]*loggedJob

	// Warnings wait until it is sure that gomr runs the command.
	held    []string
	flushed bool
}

type loggedJob struct {
	progressLines
	id     string // as it was announced
	failed map[string]bool
}

func newHadoopLog(out io.Writer, level string, program *Program, c *conf.Conf) *hadoopLog {
	return &hadoopLog{
		out: out, least: slices.Index(logLevels, strings.ToUpper(level)), streaming: program.Name == streamingName,
		conf: c, jobs: map[*status.Job]*loggedJob{},
	}
}

// logLevelOf returns the level that a launcher's arguments or the environment ask for.
func logLevelOf(args []string) string {
	level, _, _ := strings.Cut(os.Getenv("HADOOP_ROOT_LOGGER"), ",")
	return cmp.Or(launcherOption(args, "--loglevel"), level)
}

func logLine(level, logger, text string) string {
	return fmt.Sprintf("%s %s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), level, logger,
		strings.TrimRight(text, "\n"))
}

func (l *hadoopLog) log(level, logger, text string) {
	if slices.Index(logLevels, level) >= l.least {
		_, _ = io.WriteString(l.out, logLine(level, logger, text)) // there is nowhere to report a failure
	}
}

func (l *hadoopLog) flush() {
	for _, warning := range l.held {
		l.log("WARN", ownLogger, warning)
	}
	l.held, l.flushed = nil, true
}

func (l *hadoopLog) notice(text string) {
	warning, isWarning := strings.CutPrefix(text, warningPrefix)
	if isWarning {
		l.held = append(l.held, warning)
	}
	if l.flushed || !isWarning {
		l.flush()
	}
	if !isWarning {
		l.log("INFO", ownLogger, text)
	}
}

func (l *hadoopLog) started(job *status.Job) {
	l.flush()
	l.jobs[job] = &loggedJob{failed: map[string]bool{}}
	l.changed(job)
}

// announce gives a job on YARN the cluster's id, by which Hadoop's own commands know it.
func (l *hadoopLog) announce(job *status.Job) (id string) {
	switch {
	case job.Application != "":
		id = strings.Replace(job.Application, "application_", "job_", 1)
		l.log("INFO", "impl.YarnClientImpl", "Submitted application "+job.Application)
		l.log("INFO", jobLogger, "The url to track the job: "+job.TrackingURL)
	case job.Engine == confstore.YARN.String() && job.State == status.Running:
		return ""
	default:
		id = job.ID
	}
	l.log("INFO", jobLogger, "Running job: "+id)
	return id
}

func (l *hadoopLog) changed(job *status.Job) {
	logged := l.jobs[job]
	if logged.id == "" {
		logged.id = l.announce(job)
	}
	if logged.id == "" {
		return
	}
	if line := logged.next(job); line != "" {
		l.log("INFO", jobLogger, line)
	}
	for i := range job.Attempts {
		if a := &job.Attempts[i]; a.State == status.Failed && !logged.failed[a.ID] {
			logged.failed[a.ID] = true
			l.log("INFO", jobLogger, fmt.Sprintf("Task Id : %s, Status : FAILED\nError: %s", a.ID, l.hide(job, a.Err)))
		}
	}
}

func (l *hadoopLog) hide(job *status.Job, err error) string {
	return cmp.Or(job.Conf, l.conf).Store().Censor(os.Args).Hide(fmt.Sprint(err))
}

func (l *hadoopLog) ended(job *status.Job) {
	l.changed(job)
	id := l.jobs[job].id
	if job.State == status.Succeeded {
		l.log("INFO", jobLogger, fmt.Sprintf("Job %s completed successfully", id))
	} else {
		cause, _, _ := strings.Cut(l.hide(job, job.Err), "\n")
		l.log("INFO", jobLogger, fmt.Sprintf("Job %s failed with state %s due to: %s", id, job.State, cause))
	}
	l.log("INFO", jobLogger, job.Counters.String())
	if l.streaming && job.State == status.Succeeded {
		l.log("INFO", streamingLogger, "Output directory: "+job.Output)
	}
}

// hadoopFailure is the last words of a program that has failed under one of Hadoop's names.
func hadoopFailure(program *Program, text string) string {
	if program.Name != streamingName {
		return logLine("ERROR", ownLogger, text)
	}
	return logLine("ERROR", streamingLogger, text) + "Streaming Command Failed!\n"
}
