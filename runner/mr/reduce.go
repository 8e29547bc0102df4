package mr

import (
	"cmp"
	"iter"
	"slices"

	"gomr/runner/internal/job/fold"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/enc"
)

// A Group is the records whose keys agree in the fields that group. It is valid until the next one is yielded, and
// its records can be read once: a loop that is left early may be taken up again, but a second pass fails the task.
type Group[K, V any] struct {
	// Key is the group's first key.
	Key K

	task               *raw.Task
	in                 *raw.Groups
	key                func([]byte) K
	value              func([]byte) V
	pass               pass
	keyLoan, valueLoan loan

	values []V // that have been decoded, of which those from at on are due
	at     int
	alone  [1]V
	packs  *fold.Packs[V] // nil unless each record is such a pack
	ownKey []byte         // a copy, since the values of a pack share their key and a loop may change it in place
}

// Values yields the group's values: in the order of their keys, and for equal keys in the input's.
func (g *Group[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		g.pass.begin(g.task, theValues)
		for g.at < len(g.values) && g.task.Alive() || g.next() {
			g.at++
			if !yield(g.values[g.at-1]) {
				g.pass.end(false)
				return
			}
		}
		g.finish()
	}
}

// All is Values with each record's own key, as a secondary sort needs.
func (g *Group[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		g.pass.begin(g.task, theValues)
		for g.at < len(g.values) && g.task.Alive() || g.next() {
			g.at++
			g.ownKey = mem.Append(g.ownKey[:0], g.in.Key())
			if !yield(g.key(slices.Clip(g.ownKey)), g.values[g.at-1]) {
				g.pass.end(false)
				return
			}
		}
		g.finish()
	}
}

// next decodes one or more further values, and reports whether there are any.
func (g *Group[K, V]) next() bool {
	g.values, g.at = nil, 0
	if g.packs != nil && g.task.Alive() {
		g.values = g.packs.More()
	}
	switch {
	case len(g.values) > 0:
	case !g.in.NextValue():
		return false
	case g.packs != nil:
		g.values = g.packs.Open(g.in.Value())
	default:
		g.alone[0] = g.value(g.in.Value())
		g.values = g.alone[:]
	}
	return true
}

func (g *Group[K, V]) finish() {
	if g.in.CutShort() {
		raw.Unwind()
	}
	g.pass.end(true)
	if g.task.PoisonsLent {
		g.keyLoan.end()
		g.valueLoan.end()
	}
}

func groups[K, V any](t *raw.Task, in *raw.Groups) iter.Seq[*Group[K, V]] {
	g := &Group[K, V]{task: t, in: in}
	if in.Packing == raw.PackedByJob {
		g.packs = fold.NewPacks[V]()
	}
	g.key, g.value = lending(t, &g.keyLoan, enc.NewKey[K]().Decode), lending(t, &g.valueLoan, enc.NewValue[V]().Decode)
	var (
		all       pass
		firstLoan loan
		first     = lending(t, &firstLoan, enc.NewKey[K]().Decode)
		key       []byte // a copy, since changing the first key in place would end its group early
	)
	return func(yield func(*Group[K, V]) bool) {
		all.begin(t, theGroups)
		for in.NextGroup() {
			key = mem.Append(key[:0], in.FirstKey())
			g.Key, g.pass = first(slices.Clip(key)), pass{}
			g.at = len(g.values)
			if g.packs != nil {
				g.packs.Drop()
			}
			if !yield(g) {
				all.end(false)
				return
			}
			g.finish()
		}
		if in.CutShort() {
			raw.Unwind()
		}
		firstLoan.end()
		all.end(in.Groups > 0)
	}
}

// reducer is a reduce function that still lacks the means to encode what it emits.
type reducer[K, V any] func(t *raw.Task, in *raw.Groups, emit func(K, V)) error

func typed[K, V, OutK, OutV any](f func(*Task, iter.Seq[*Group[K, V]], func(OutK, OutV)) error) reducer[OutK, OutV] {
	return func(t *raw.Task, in *raw.Groups, emit func(OutK, OutV)) error {
		return f(&Task{raw: t}, groups[K, V](t, in), emit)
	}
}

// Reduce completes a job with a function that is called once for each reducer, with its groups in key order.
func Reduce[K, V, OutK, OutV any](
	m *Mapping[K, V], f func(t *Task, groups iter.Seq[*Group[K, V]], emit func(OutK, OutV)) error,
) *Job {
	return newJob(m, typed(f), anyhow)
}

// Only completes a job that has no reducers: what each map task emits is a part file, in that order.
func (m Mapping[K, V]) Only() *Job {
	job := m.Sort().Reducers(0)
	job.err = cmp.Or(checkValue[K]("key"), checkValue[V]("value")) // nothing is sorted, so the key needs no order
	return job
}

// Sort completes a job whose output is what the mapper emits, partitioned and sorted.
func (m Mapping[K, V]) Sort() *Job {
	return newJob(&m, func(_ *raw.Task, in *raw.Groups, emit func(K, V)) error {
		key, value := enc.NewKey[K]().Decode, enc.NewValue[V]().Decode
		for in.NextGroup() {
			for in.NextValue() {
				emit(key(in.Key()), value(in.Value()))
			}
		}
		return nil
	}, asItComes)
}

// Fold completes a job whose output is each key with its values folded into one. The function is the combiner too,
// so it must be associative. It may change and keep both of its operands. This is the fastest kind of job, above all
// when V holds no pointers.
func (m Mapping[K, V]) Fold(f func(a, b V) V) *Job {
	m.combine, m.fold = nil, f
	return newJob(&m, func(_ *raw.Task, in *raw.Groups, emit func(K, V)) error {
		key, folder := enc.NewKey[K]().Decode, newFolder(f)
		for in.NextGroup() {
			in.NextValue()
			first := folder.start(in.Value())
			total := folder.total(first, in.NextValue(), in)
			emit(key(in.FirstKey()), total)
		}
		return nil
	}, byKey)
}
