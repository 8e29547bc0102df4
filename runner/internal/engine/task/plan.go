// Package task is the work of one attempt, which every engine shares: reading splits into a job's map function,
// feeding sorted records to its reduce function, and writing part files.
package task

import (
	"context"
	"fmt"
	"sync"

	"gomr/conf"
	"gomr/internal/files/commit"
	"gomr/internal/settings/variation"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
)

// A Plan is a job that is ready for an engine.
type Plan struct {
	Named   *raw.Named
	Job     *raw.Job
	Conf    *conf.Conf
	Systems *fs.Systems
	Settings

	// Maps has the splits of each map task. Where the order of tasks decides the order of a key's values, it is
	// the input's; in a job without reducers it numbers the part files, and is Hadoop's.
	Maps [][]format.Split
	// InInputOrder asks for the input's order in any case, since the parts will be joined.
	InInputOrder bool

	// Result takes the files of the attempts that count. Stage has a folder that all tasks can reach, which is
	// removed after the run. Both are nil in a Plan that was loaded from a Description.
	Result commit.Result
	Stage  *commit.Stage
	// Temporary says that the Result goes with the run, and so need not outlast a crash.
	Temporary bool

	shared sync.Map // see raw.Task
}

// NewPlan defines a job under c, to which that adds the settings of its code. The caller fills in the rest.
func NewPlan(ctx context.Context, named *raw.Named, c *conf.Conf, systems *fs.Systems) (*Plan, error) {
	job, err := named.Build(ctx, c)
	if err != nil {
		return nil, err
	}
	again, err := variation.TwiceKey.Get(c)
	if err != nil {
		return nil, err
	}
	if again && job.Combine != nil {
		job.Combine, job.MaySkipCombine = twice(job), false
	}
	settings, err := ReadSettings(c)
	return &Plan{Named: named, Job: job, Conf: c, Systems: systems, Settings: settings}, err
}

// A Description is a Plan in a form that can be stored, so that another process can run its tasks.
type Description struct {
	Job      string
	Conf     []byte // a snapshot, which may hold secrets
	Maps     [][]storedSplit
	Reducers int
}

type storedSplit struct {
	format.Split        // without its Path
	URI          string // empty for a range of numbers
}

// Describe returns the Description of the Plan with those splits for its map tasks.
func (p *Plan) Describe(maps [][]format.Split) (Description, error) {
	d := Description{Job: p.Named.Name(), Maps: make([][]storedSplit, len(maps)), Reducers: p.Job.Reducers}
	for i, splits := range maps {
		for _, split := range splits {
			stored := storedSplit{Split: split}
			if !split.IsRange() {
				stored.URI, stored.Path = split.Path.URI(), fs.Path{}
			}
			d.Maps[i] = append(d.Maps[i], stored)
		}
	}
	var err error
	d.Conf, err = p.Conf.Store().MarshalJSON()
	return d, err
}

// Configuration returns the job's, for the caller to adjust before Load.
func (d *Description) Configuration() (*conf.Conf, error) {
	c := conf.New()
	return c, c.Store().UnmarshalJSON(d.Conf)
}

// Load builds the job again. Of the map tasks, only that of id gets its splits.
func (d *Description) Load(ctx context.Context, c *conf.Conf, systems *fs.Systems, id raw.ID) (*Plan, error) {
	named, ok := raw.Lookup(d.Job)
	if !ok {
		return nil, raw.Permanent(fmt.Errorf("this binary has no job %q; register it in a package-level variable", d.Job))
	}
	p, err := NewPlan(ctx, named, c, systems)
	if err != nil {
		return nil, err
	}
	if p.Job.Reducers != d.Reducers {
		return nil, raw.Permanent(fmt.Errorf("the job has %d reducers here and %d where it was submitted; "+
			"its definition must follow from the configuration alone", p.Job.Reducers, d.Reducers))
	}
	p.Maps = make([][]format.Split, len(d.Maps))
	if id.Reduce {
		return p, nil
	}
	for _, stored := range d.Maps[id.Task] {
		split := stored.Split
		if stored.URI != "" {
			split.Path, err = systems.Resolve(stored.URI)
			if err != nil {
				return nil, err
			}
		}
		p.Maps[id.Task] = append(p.Maps[id.Task], split)
	}
	return p, nil
}
