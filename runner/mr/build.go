package mr

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"gomr/conf"
	"gomr/internal/settings/variation"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/job/fold"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/gotype"
	"gomr/runner/internal/types/hive"
)

// This file turns typed functions into the functions over bytes that an engine runs.

// A reducing says what is known of a job's reduce function.
type reducing int

const (
	anyhow    reducing = iota
	byKey              // it emits each key that it gets, and carries nothing on to the next
	asItComes          // it emits each record that it gets
)

func newJob[K, V, OutK, OutV any](m *Mapping[K, V], reduce reducer[OutK, OutV], how reducing) *Job {
	build := func(c *conf.Conf) (*raw.Job, error) {
		job, err := m.build(c, how)
		if err != nil || job.Reducers == 0 {
			return job, err
		}
		job.Output, err = newOutput[OutK, OutV](c)
		job.Stateless = how != anyhow && job.GroupLen == nil // a range may end inside a group
		job.Output.FolderPerKey = job.Output.Partitioned && job.Stateless && hive.KeepsApart(gotype.For[K]())
		job.Reduce = func(t *raw.Task, in *raw.Groups, emit raw.Emit) error {
			return reduce(t, in, toOutput[OutK, OutV](t, emit, &job.Output, t.Part))
		}
		if how == anyhow && err == nil && writesBehind[OutK, OutV](job) {
			job.Reduce = reduceAhead(reduce, &job.Output)
		}
		if _, isEncoded := job.Output.Format.(format.Encoded); isEncoded && how == asItComes && job.Output.Partitioned {
			job.Reduce = toFolders[K]
		}
		carryZones[K](job)
		return job, err
	}
	prepare := func(t *raw.Task, systems *fs.Systems) error {
		if m.prepare == nil {
			return nil
		}
		return m.prepare(m, t, systems)
	}
	signature := func(c *conf.Conf) *raw.Signature {
		r := c.Reader() // building the job reports a bad value
		key, value := gotype.For[OutK](), gotype.For[OutV]()
		if raw.ReducersKey.Read(r) == 0 {
			key, value = gotype.For[K](), gotype.For[V]()
		}
		return &raw.Signature{Readings: m.readings(c), Writing: raw.Writing{
			Key: key, Value: value, Partitioned: partitionedKey.Read(r),
			Format: format.OutputFormatKey.Read(r), Fixed: setByCode(c, format.OutputFormatKey.Name),
		}}
	}
	err := cmp.Or(checkKey[K](), checkValue[V]("value"), checkValue[OutK]("output key"), checkValue[OutV]("output value"))
	return &Job{build: build, prepare: prepare, signature: signature, err: err}
}

func checkKey[K any]() error {
	if err := enc.CheckKey[K](); err != nil {
		return fmt.Errorf("key type %w", err)
	}
	return nil
}

func checkValue[T any](role string) error {
	if err := enc.CheckValue[T](); err != nil {
		return fmt.Errorf("%s type %w", role, err)
	}
	return nil
}

// build returns the job as far as its map side decides it.
func (m *Mapping[K, V]) build(c *conf.Conf, how reducing) (*raw.Job, error) {
	r := c.Reader()
	job, combining := &raw.Job{Reducers: raw.ReducersKey.Read(r)}, variation.CombineKey.Read(r)
	raw.PoisonKey.Read(r) // each task reads it again
	inputs, mappers, err := m.inputs(c)
	if err := cmp.Or(r.Err(), err); err != nil {
		return nil, err
	}
	job.Inputs = inputs
	run := func(t *raw.Task, sources iter.Seq[*raw.Source], emit func(K, V)) error {
		for source := range sources {
			if err := mappers[source.File.Input].run(&Task{raw: t, source: source}, source, emit); err != nil {
				return err
			}
		}
		return nil
	}
	if job.Reducers == 0 {
		job.Map = func(t *raw.Task, sources iter.Seq[*raw.Source], emit raw.Emit) error {
			return run(t, sources, toOutput[K, V](t, emit, &job.Output, t.Part))
		}
		job.Output, err = newOutput[K, V](c)
		return job, err
	}

	if err := cmp.Or(checkKey[K](), refuseClasses(c)); err != nil {
		return nil, err
	}
	job.GroupLen = enc.NewKey[K]().GroupLen
	job.KeyText = func(encoded []byte) string {
		key := enc.NewKey[K]()
		return string(key.Text(key.Decode(encoded)))
	}
	collect := plainly[K, V]
	if combining {
		collect = m.combineIn(job, how)
	}
	job.Map = func(t *raw.Task, sources iter.Seq[*raw.Source], emit raw.Emit) error {
		return collect(t, emit, func(add func(K, V)) error { return run(t, sources, add) })
	}
	job.NewPartitioner, err = m.newPartitioner(c, job.Reducers)
	return job, err
}

// A collector takes all that run emits to the sort buffer.
type collector[K, V any] = func(t *raw.Task, emit raw.Emit, run func(emit func(K, V)) error) error

func plainly[K, V any](t *raw.Task, emit raw.Emit, run func(emit func(K, V)) error) error {
	return run(toShuffle[K, V](t, emit))
}

// mostGathered is the size up to which a value that no combiner will shorten is worth a place in a table's slot.
const mostGathered = 32

// combineIn gives the job its combiner, and returns the collector that leaves least to the sort.
func (m *Mapping[K, V]) combineIn(job *raw.Job, how reducing) collector[K, V] {
	hasTimes, pointerFree := enc.NewKey[K]().OrderLen != nil, mem.PointerFree(reflect.TypeFor[V]())
	// Packs pay where keys repeat, which those of a sort or a secondary sort seldom do.
	mayPack := how != asItComes && !hasTimes
	packs := mayPack && job.GroupLen == nil && !m.salted
	switch {
	case m.fold != nil && pointerFree && hasTimes:
		return m.foldingByInstant
	case m.fold != nil && pointerFree:
		return m.folding
	case m.fold != nil:
		job.Combine, job.MaySkipCombine = combineByFolding(m.fold), true
	case m.combine != nil && pointerFree && mayPack:
		job.Combine, job.Packing = combineIntoPacks(m.combine), raw.PackedByJob
		return gathering[K, V]
	case m.combine != nil:
		job.Combine = untyped(m.combine)
	case packs && pointerFree && mem.SizeOf[V]() <= mostGathered:
		job.Packing = raw.PackedByJob
		return gathering[K, V]
	}
	if packs {
		job.Packing = raw.PackedByEngine
	}
	return plainly[K, V]
}

func untyped[K, V any](combine reducer[K, V]) raw.Reduce {
	return func(t *raw.Task, in *raw.Groups, emit raw.Emit) error {
		return combine(t, in, toShuffle[K, V](t, emit))
	}
}

// refuseClasses refuses the keys with which Hadoop would sort, group or partition in another way than the job's code.
func refuseClasses(c *conf.Conf) error {
	for _, key := range []*conf.Key[string]{raw.SortClassKey, raw.GroupClassKey, raw.PartitionClassKey} {
		class, err := c.String(key.Name, "")
		if err != nil {
			return err
		}
		class = strings.TrimSpace(class)
		if class != "" && class != "org.apache.hadoop.mapreduce.lib.partition.HashPartitioner" {
			return c.Invalid(key.Name, "a Go job's code decides its order and partitions; drop the key, or use gomr streaming")
		}
	}
	return nil
}

func (m *Mapping[K, V]) newPartitioner(c *conf.Conf, reducers int) (partitioner, error) {
	if m.partitioner != nil {
		return m.partitioner(c, reducers)
	}
	return func(*raw.Task) func([]byte) int {
		key := enc.NewKey[K]()
		return func(encoded []byte) int { return raw.PartitionOf(key.Hash(encoded), reducers) }
	}, nil
}

// folding puts one combining table between all that run emits and the sort buffer.
func (m *Mapping[K, V]) folding(t *raw.Task, emit raw.Emit, run func(emit func(K, V)) error) error {
	encode := enc.NewValue[V]().Encode
	table := fold.New(t, m.fold, func(key []byte, value V) { emit(key, encode(value)) })
	defer table.Free()
	if isSum(reflect.ValueOf(m.fold)) {
		table.Sums()
	}
	err := fill(t, table, run)
	if err != nil || t.Err() != nil {
		return err
	}
	table.Flush()
	return nil
}

// fill gives a table all that run emits. Bytes and strings are their own encodings.
//
//go:noinline
func fill[K, V, S any](t *raw.Task, table *fold.Table[V, S], run func(emit func(K, V)) error) error {
	addBytes := fold.Adder[[]byte](table)
	if add, isBytes := any(addBytes).(func(K, V)); isBytes {
		return run(add)
	}
	if add, isString := any(fold.Adder[string](table)).(func(K, V)); isString {
		return run(add)
	}
	// Other keys are encoded a batch at a time. A processor is slow to load bytes that it has only just stored.
	const batchSize = 64
	b := new(struct {
		keys    [batchSize]K
		values  [batchSize]V
		encoded [batchSize][]byte
		n, room uint
	})
	b.room = batchSize
	if gotype.For[K]().Shares { // the job may change it once emit has returned
		b.room = 1
	}
	codec, guard := enc.NewKey[K](), &emitGuard{task: t}
	empty := func() {
		codec.EncodeAll(b.encoded[:b.n], b.keys[:b.n])
		table.AddAll(b.encoded[:b.n], b.values[:b.n])
		b.n = 0
	}
	err := run(func(key K, value V) {
		if guard.enter() {
			b.keys[b.n%batchSize] = key
			mem.Assign(&b.values[b.n%batchSize], &value)
			b.n++
			if b.n >= b.room || t.IsAskedAlive() {
				t.Alive()
				empty()
			}
			guard.leave()
		}
	})
	if err == nil && t.Err() == nil {
		empty()
	}
	return err
}

func toShuffle[K, V any](t *raw.Task, emit raw.Emit) func(K, V) {
	return encoding(t, emit, enc.NewKey[K]().Encode, enc.NewValue[V]().Encode, true)
}

// encoding returns the typed form of emit. With asIs, key and value leave a []byte as it is.
//
//go:noinline
func encoding[K, V any](t *raw.Task, emit raw.Emit, key func(K) []byte, value func(V) []byte, asIs bool) func(K, V) {
	guard := &emitGuard{task: t}
	plain := func(k, v []byte) {
		if guard.enter() {
			emit(k, v)
			guard.leave()
		}
	}
	if same, ok := any(plain).(func(K, V)); ok && asIs {
		return same
	}
	return func(k K, v V) {
		if guard.enter() {
			emit(key(k), value(v))
			guard.leave()
		}
	}
}
