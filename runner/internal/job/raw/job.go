// Package raw is a job as the engines see it: functions over bytes. Package mr builds one from typed functions,
// and job authors do not need more than that.
package raw

import (
	"context"
	"fmt"
	"iter"
	"sync"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/fs"
)

// Emit passes a record on. It copies both slices before it returns. A failure ends the Task.
type Emit func(key, value []byte)

// A Reduce turns groups of sorted records into output.
type Reduce func(t *Task, in *Groups, emit Emit) error

// A Job is built anew from the configuration in every process that runs part of it. Its functions are called
// from many goroutines at once.
//
// Between Map and Reduce, keys are ordered by bytes.Compare, and equal keys by input order. What a job emits last
// is in the form that Output takes.
type Job struct {
	Inputs   []*format.Input
	Output   Output
	Reducers int

	// Map reads a task's splits, each to its end or not, in order.
	Map func(t *Task, sources iter.Seq[*Source], emit Emit) error
	// NewPartitioner returns, for one attempt, the function that picks a key's reducer.
	NewPartitioner func(t *Task) func(key []byte) int
	// Combine, if set, shortens sorted map output. It groups by whole keys and must keep their order.
	Combine Reduce
	// MaySkipCombine lets the engine leave Combine out where keys have too few values for it to pay.
	MaySkipCombine bool
	// GroupLen, if set, says how much of a key decides its group.
	GroupLen func(key []byte) int
	Reduce   Reduce
	// KeyText prints a sorted key for a message.
	KeyText func(key []byte) string

	Packing Packing
	// Stateless promises that Reduce carries nothing from one key to the next, so that it may run on several
	// ranges of a partition at once.
	Stateless bool
	// Classic follows Hadoop's mapred API, as Streaming does: its split sizes, a task for each split, and part
	// files named like part-00000.
	Classic bool
	// Spawns says that each task starts a program, whose memory gomr does not control.
	Spawns bool
	// Programs are the names of local programs and files that tasks may use, apart from inputs and side files.
	Programs []string
	// MapsByProgram and ReducesByProgram say that such a task is one program, which reads all of its input.
	MapsByProgram, ReducesByProgram bool
	// LocalRefusal says why the tasks cannot run on this machine, if they cannot.
	LocalRefusal error
}

// A Named job can be built from its name and a configuration alone, on any host.
type Named struct {
	name       string
	definition Definition
}

// A Definition is what a job's package knows of it. Only Build is required.
type Definition struct {
	// Build defines the job from a configuration, to which it may add.
	Build func(ctx context.Context, c *conf.Conf) (*Job, error)
	// Prepare looks at the job's input, and leaves what it learns in t.Conf, from which every process then builds
	// the job. The task is for running the map function on a sample, and its counters do not count.
	Prepare func(t *Task, systems *fs.Systems) error
	// Signature may change its configuration, and may return nil.
	Signature func(c *conf.Conf) *Signature
}

var registry sync.Map // name → *Named

// Register names a job. It panics if the name is taken.
func Register(name string, definition Definition) *Named {
	named := &Named{name, definition}
	if _, taken := registry.LoadOrStore(name, named); taken {
		panic(fmt.Sprintf("gomr: two jobs are registered as %q", name))
	}
	return named
}

// Lookup returns the job that was registered under name.
func Lookup(name string) (*Named, bool) {
	named, ok := registry.Load(name)
	if !ok {
		return nil, false
	}
	return named.(*Named), true
}

// Name returns the name under which the job was registered.
func (n *Named) Name() string { return n.name }

// Prepare lets the job look at its input. The process that submits the job calls it once, before Build.
func (n *Named) Prepare(t *Task, systems *fs.Systems) error {
	if n.definition.Prepare == nil {
		return nil
	}
	return Protect(func() error { return n.definition.Prepare(t, systems) })
}

// Build returns the job's definition under c, to which it adds the settings of the job's code.
func (n *Named) Build(ctx context.Context, c *conf.Conf) (job *Job, err error) {
	err = Protect(func() error {
		job, err = n.definition.Build(ctx, c)
		return err
	})
	return job, err
}

// PartitionOf is Hadoop's HashPartitioner.
func PartitionOf(hash int32, reducers int) int {
	return int(uint32(hash&0x7fffffff) % uint32(reducers))
}
