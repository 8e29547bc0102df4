package streaming

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"

	"gomr/runner/internal/job/raw"
)

// combineByCommand sorts what the program writes, since many a combiner prints a hash table when its input ends.
func (j *job) combineByCommand(t *raw.Task, in *raw.Groups, emit raw.Emit) error {
	var (
		coder  = j.keys.newCoder()
		output recordList
		given  []uint64 // the hashes of the keys that it was given
		seed   = maphash.MakeSeed()
	)
	collect := func(key, value []byte) {
		if output.size() > t.Buffer { // more than it read; the engine checks the order from here
			output.drain(emit)
		}
		output.add(coder.encode(key), value)
	}
	if j.lines != nil {
		collect = j.lines.fromCombiner(collect)
	}
	err := j.filterGroups(j.combiner.newFilter(t, collect), in, func(key []byte) {
		given = append(given, maphash.Bytes(seed, key))
	})
	if err != nil {
		return err
	}
	slices.Sort(given)
	for i := 0; i < len(output.starts) && !j.warnedOfKeys.Load(); i++ {
		key := output.keyAt(output.starts[i])
		if _, found := slices.BinarySearch(given, maphash.Bytes(seed, key)); !found && !j.warnedOfKeys.Swap(true) {
			t.Notice(fmt.Sprintf("warning: the combiner `%s` wrote the key %.100q, which it was not given; "+
				"Hadoop would neither sort nor partition that anew, and so would break the reducer's groups", j.combiner.text,
				coder.decode(key)))
		}
	}
	output.drain(emit)
	return nil
}

// A recordList holds records until they can be sorted.
type recordList struct {
	block  []byte
	starts []int
}

func (l *recordList) size() int { return len(l.block) + 8*len(l.starts) }

func (l *recordList) add(key, value []byte) {
	l.starts = append(l.starts, len(l.block))
	l.block = raw.AppendRecord(l.block, key, value)
}

func (l *recordList) keyAt(start int) []byte {
	key, value, _ := raw.Bounds(l.block, start)
	return l.block[key:value]
}

// drain emits the records in key order, and empties the list.
func (l *recordList) drain(emit raw.Emit) {
	byKey := func(a, b int) int { return bytes.Compare(l.keyAt(a), l.keyAt(b)) }
	if !slices.IsSortedFunc(l.starts, byKey) {
		slices.SortStableFunc(l.starts, byKey)
	}
	for _, start := range l.starts {
		key, value, end := raw.Bounds(l.block, start)
		emit(l.block[key:value], l.block[value:end])
	}
	l.block, l.starts = l.block[:0], l.starts[:0]
}

// wholeLines serves a job whose combiner's lines Hadoop cuts into another number of key fields than the mapper's.
// Hadoop's answer is then right only if it never merges. So that it does not depend on the splits, each value in the
// shuffle is the whole line that Hadoop would give the reducer, and its key is the line's map key.
type wholeLines struct {
	combiner  *command
	keyFields int // of a map key, counted with the combiner's separator
}

// newWholeLines returns nil if the combiner's keys are cut as the map's are. The mapper may be nil.
func newWholeLines(mapper, combiner *command) *wholeLines {
	fields := 1
	if mapper != nil && bytes.Equal(mapper.outSeparator, combiner.outSeparator) {
		fields = max(mapper.keyFields, 1)
	}
	if fields == max(combiner.keyFields, 1) {
		return nil
	}
	return &wholeLines{combiner, fields}
}

func (w *wholeLines) join(line, key, value []byte) []byte {
	return append(append(append(line[:0], key...), w.combiner.inSeparator...), value...)
}

// fromPairs takes a mapper's keys and values.
func (w *wholeLines) fromPairs(emit raw.Emit) raw.Emit {
	var line []byte
	return func(key, value []byte) {
		line = w.join(line, key, value)
		emit(key, line)
	}
}

// fromCombiner takes the keys and values that Hadoop would cut from a combiner's lines.
func (w *wholeLines) fromCombiner(emit raw.Emit) raw.Emit {
	var line []byte
	return func(key, value []byte) {
		line = w.join(line, key, value)
		mapKey, _ := cutFields(line, w.combiner.inSeparator, w.keyFields)
		if len(mapKey) == len(line) { // a key with too few fields
			mapKey = bytes.TrimSuffix(mapKey, w.combiner.inSeparator)
		}
		emit(mapKey, line)
	}
}

// toPairs gives an identity reducer the keys and values that Hadoop would.
func (w *wholeLines) toPairs(emit raw.Emit) raw.Emit {
	return func(_, line []byte) {
		key, value := cutFields(line, w.combiner.inSeparator, w.combiner.keyFields)
		if len(key) == len(line) {
			key = bytes.TrimSuffix(key, w.combiner.inSeparator)
		}
		emit(key, value)
	}
}
