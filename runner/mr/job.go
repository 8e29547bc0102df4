package mr

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
)

// A Job is a whole definition, from reading to writing. Its methods return changed copies.
//
// What they set beats -D and the site files, except for properties that are final.
type Job struct {
	build     func(c *conf.Conf) (*raw.Job, error)
	prepare   func(t *raw.Task, systems *fs.Systems) error
	signature func(c *conf.Conf) *raw.Signature
	settings  []func(c *conf.Conf)
	err       error // why its types cannot be used
}

// A Named job is one that a runner can start, here or on another host.
type Named = raw.Named

// Register names a job. Call it while the program starts, as in a package-level variable, so that the job has the
// same name wherever the binary runs. It panics if the name is taken or a type cannot be used, naming the field.
func Register(name string, job *Job) *Named {
	if job.err != nil {
		panic(fmt.Sprintf("gomr: job %s: %v", name, job.err))
	}
	return RegisterFunc(name, func(*conf.Conf) (*Job, error) { return job, nil })
}

// RegisterFunc is Register for a job whose definition depends on its configuration. The function runs before any
// work, and again in every process that takes part, so it must go by the configuration alone.
func RegisterFunc(name string, define func(c *conf.Conf) (*Job, error)) *Named {
	settle := func(c *conf.Conf) (*Job, error) {
		job, err := define(c)
		if err != nil {
			return nil, err
		}
		if job.err != nil {
			return nil, fmt.Errorf("job %s: %w", name, job.err)
		}
		for _, apply := range job.settings {
			apply(c)
		}
		return job, nil
	}
	build := func(_ context.Context, c *conf.Conf) (*raw.Job, error) {
		job, err := settle(c)
		if err != nil {
			return nil, err
		}
		return job.build(c)
	}
	prepare := func(t *raw.Task, systems *fs.Systems) error {
		job, err := settle(t.Conf)
		if err != nil {
			return err
		}
		return job.prepare(t, systems)
	}
	signature := func(c *conf.Conf) *raw.Signature {
		job, err := settle(c)
		if err != nil {
			return nil
		}
		return job.signature(c)
	}
	return raw.Register(name, raw.Definition{Build: build, Prepare: prepare, Signature: signature})
}

func (j *Job) with(setting func(c *conf.Conf)) *Job {
	changed := *j
	changed.settings = append(slices.Clip(j.settings), setting)
	return &changed
}

// Set fixes a key's value.
func (j *Job) Set(key, value string) *Job { return j.with(func(c *conf.Conf) { c.Set(key, value) }) }

// Default gives a key the value that it has unless a site file or -D sets it.
func (j *Job) Default(key, value string) *Job {
	return j.with(func(c *conf.Conf) { c.SetDefault(key, value) })
}

// Reducers fixes the number of reducers.
func (j *Job) Reducers(n int) *Job { return j.Set(raw.ReducersKey.Name, strconv.Itoa(n)) }

// WriteAs fixes the output's format.
func (j *Job) WriteAs(f Format) *Job { return j.Set(format.OutputFormatKey.Name, string(f)) }

// Compress fixes the output's codec: gzip, deflate, bzip2, snappy, lz4 or zstd.
func (j *Job) Compress(codec string) *Job {
	return j.Set(format.CompressKey.Name, "true").Set(format.CodecKey.Name, codec)
}

// NoSpeculation keeps a second attempt from running beside a slow one. A job that writes anywhere but to its output,
// such as to a database, needs this; and it must still expect a failed attempt to be repeated.
func (j *Job) NoSpeculation() *Job {
	return j.Set("mapreduce.map.speculative", "false").Set("mapreduce.reduce.speculative", "false")
}
