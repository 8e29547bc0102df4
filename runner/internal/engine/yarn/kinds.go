package yarn

import (
	"context"

	"gomr/conf"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/yarn/container"
	"gomr/runner/internal/job/raw"
)

// A jobKind is one of the two ways to run a job through Hadoop Streaming: its tasks run in gomr, or in Hadoop.
type jobKind interface {
	// splitOptions say who reads the input's files.
	splitOptions() format.SplitOptions
	// passes reports whether Hadoop should see a key of the job.
	passes(c *conf.Conf, key string) bool
	// describe adds the keys and options with which Hadoop runs the job.
	describe(s *submission, c *conf.Conf) error
	// stageInput returns the paths that Hadoop is to split.
	stageInput(ctx context.Context, j *jobRun) ([]fs.Path, error)

	// check fails unless the files that Hadoop has committed, whose sizes it is given, are the job's whole result.
	check(ctx context.Context, j *jobRun, reports []*container.Report, sizes map[string]int64) error
	// counts reports whether one of Hadoop's counters tells of the job's own work.
	counts(name counters.Name) bool
	// inputOf names the input of a map attempt.
	inputOf(j *jobRun, r *container.Report) string
	// whySilent says why a failed task may have left no report, or is "".
	whySilent(j *jobRun) string
}

// kindOf prefers Hadoop's own tasks, unless gomr's can run and those could give a wrong answer or need S3's jars.
func kindOf(job *raw.Job, c *conf.Conf) jobKind {
	if job.ForHadoop == nil {
		return ownTasks{job}
	}
	if job.ForHadoop.Risk == "" && !readsObjects(job, c) {
		return hadoopTasks{job}
	}
	if _, err := findBinary(c); err != nil {
		return hadoopTasks{job}
	}
	return ownTasks{job}
}

func readsObjects(job *raw.Job, c *conf.Conf) bool {
	systems := fs.NewSystems(c)
	defer systems.Close()
	for _, in := range job.Inputs {
		for _, name := range in.Paths {
			if p, err := systems.Resolve(name); err == nil && p.IsObjectStore() { // the listing reports a bad one
				return true
			}
		}
	}
	return false
}
