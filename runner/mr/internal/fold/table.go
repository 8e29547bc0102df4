// Package fold combines a map task's records in a hash table, before they cost a place in the sort buffer.
package fold

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

const (
	maxShort = 15      // a key up to here lies in its slot
	maxLong  = 4 << 10 // a key beyond this is passed on as it comes
	longTag  = 0xff << 56

	leastSlots = 16 * batchSize
	// inputPerSlot sizes the first table by the task's input, which bounds the keys of most mappers.
	inputPerSlot = 16
	// bypassFactor is how many records skip the table for each one that it took in vain.
	bypassFactor = 32
)

// A packedKey holds a short key's bytes, with its length in the top byte of hi; or a long key's hash in lo, with
// longTag, its offset and its length in hi. The empty key counts as long.
type packedKey struct{ lo, hi uint64 }

// A slot is empty while its key's hi is zero.
type slot[S any] struct {
	packedKey
	state S
}

// A Table folds each key's values V into a state S, in the order in which they come. Neither may hold pointers.
type Table[V, S any] struct {
	task   *raw.Task
	start  func(V) S
	fold   func(S, V) S
	emit   func(key []byte, state S)
	insert func(*batch[V]) // insertFolding, or a quicker way to the same end

	// A Gatherer sets these: whether it needs a table of so many keys flushed, what it does afterwards, and its memory.
	needsFlush func(keys int) bool
	afterFlush func()
	beside     int

	layout layout
	seed   maphash.Seed // for long keys

	slots     []slot[S]
	longKeys  []byte
	freeSlots func()
	freeLong  func()
	size      int // of the next table
	used      int
	taken     int // records since the table was empty
	bypass    int // records still to pass it by

	// While there are no slots, filling.n is batchSize-1, so that Adder takes its slow path, which allocates them.
	filling, fetching batch[V]
	// These show up a second goroutine. busy is set while the slots are in use, and passing while a record goes by them,
	// which is too quick a step to pay for an atomic write.
	busy    atomic.Bool
	passing bool

	in, inBytes, out, outBytes int64
}

// New returns a Table that takes up to two thirds of t.Buffer, and passes what it has folded to emit.
func New[V any](t *raw.Task, fold func(V, V) V, emit func(key []byte, value V)) *Table[V, V] {
	return newTable(t, func(first V) V { return first }, fold, emit)
}

func newTable[V, S any](t *raw.Task, start func(V) S, fold func(S, V) S, emit func(key []byte, state S)) *Table[V, S] {
	table := &Table[V, S]{
		task: t, start: start, fold: fold, emit: emit,
		layout: layout{seed0: rand.Uint64(), seed1: rand.Uint64()}, seed: maphash.MakeSeed(),
		filling: batch[V]{n: batchSize - 1},
		size:    int(min(t.Size/inputPerSlot, 1<<30)),
	}
	table.insert = table.insertFolding
	return table
}

// Adder returns the function that gives t a record. It copies the key. A method would cost each record a second call.
// So would inlining this, after which the compiler inlines nothing into the function.
//
//go:noinline
func Adder[K string | []byte, V, S any](t *Table[V, S]) func(K, V) {
	return func(k K, value V) {
		key, b := mem.View(k), &t.filling
		n := b.n
		if n >= batchSize-1 || len(key) > maxShort || !mem.CanOverread(key, 16) {
			t.addSlowly(key, value)
			return
		}
		lo, hi := mem.Overread16(key, len(key))
		b.keys[n], b.values[n], b.n = packedKey{lo, hi | uint64(len(key))<<56}, value, n+1
		t.inBytes += int64(len(key))
	}
}

func (t *Table[V, S]) addSlowly(key []byte, value V) {
	switch {
	case t.passing || t.busy.Load():
		t.task.Fail(raw.ErrTwoGoroutines)
	case t.bypass > 0 || len(key) > maxLong:
		t.passing = true
		t.bypass--
		t.emit(key, t.start(value))
		t.passing = false
	case t.busy.Swap(true):
		t.task.Fail(raw.ErrTwoGoroutines)
	default:
		t.add(key, value)
		t.busy.Store(false)
	}
}

func (t *Table[V, S]) add(key []byte, value V) {
	if t.slots == nil {
		t.allocate()
	}
	t.inBytes += int64(len(key))
	if len(key) == 0 || len(key) > maxShort {
		t.addLong(key, value)
	} else {
		t.addShort(key, value)
	}
	t.checkRoom()
}

func (t *Table[V, S]) mostSlots() int { return t.task.Buffer / 2 / mem.SizeOf[slot[S]]() }

func (t *Table[V, S]) allocate() {
	slotSize := mem.SizeOf[slot[S]]()
	t.size = max(min(t.size, t.mostSlots()), leastSlots)
	t.slots, t.freeSlots = mem.Array[slot[S]](t.size)
	t.longKeys, t.freeLong = mem.Array[byte](min(t.size*slotSize, t.task.Buffer/6) + maxLong)
	t.longKeys = t.longKeys[:0]
	t.task.Held = t.size*slotSize + t.beside
	t.layout.start, t.layout.slots, t.layout.slotSize = mem.AddressOf(&t.slots[0]), uint64(t.size), uint64(slotSize)
	t.filling.n = 0
}

func (t *Table[V, S]) addLong(key []byte, value V) {
	t.taken++
	hash := maphash.Bytes(t.seed, key)
	home, _ := bits.Mul64(hash, uint64(len(t.slots)))
	for at := int(home); ; at++ {
		if at == len(t.slots) {
			at = 0
		}
		s := &t.slots[at]
		if s.lo == hash && s.hi >= longTag && bytes.Equal(t.longKey(s.hi), key) {
			s.state = t.fold(s.state, value)
			return
		}
		if s.hi == 0 {
			*s = slot[S]{packedKey{hash, longTag | uint64(len(t.longKeys))<<16 | uint64(len(key))}, t.start(value)}
			t.longKeys = append(t.longKeys, key...)
			t.task.Held += len(key)
			t.used++
			return
		}
	}
}

func (t *Table[V, S]) longKey(hi uint64) []byte {
	at := hi &^ longTag >> 16
	return t.longKeys[at : at+hi&0xffff]
}

// checkRoom flushes the table when it is full or is plainly not paying, and picks the size of the next one.
func (t *Table[V, S]) checkRoom() {
	t.task.Alive()
	repeats := t.taken - t.used
	full := t.used > len(t.slots)/8*5 || cap(t.longKeys)-len(t.longKeys) < maxLong
	// Even keys that are spread evenly over as many as the table can hold repeat more than this.
	noRepeats := t.used > t.mostSlots()/16 && repeats < t.used/64
	fewRepeats := full && t.size >= t.mostSlots() && repeats < t.used/4
	switch {
	case noRepeats || fewRepeats:
		// Records pass it by for a while. The next table need only be large enough to tell whether keys have begun to repeat.
		t.bypass, t.size = bypassFactor*t.taken, t.mostSlots()/8
	case full:
		t.size *= 8
	case t.needsFlush != nil && t.needsFlush(t.used):
		t.size = 4 * t.used
	default:
		return
	}
	t.flush()
}

func (t *Table[V, S]) flush() {
	if t.slots == nil {
		return
	}
	t.advance()
	t.advance()
	var short [16]byte
	for i := range t.slots {
		s := &t.slots[i]
		if s.hi == 0 {
			continue
		}
		var key []byte
		if s.hi >= longTag {
			key = t.longKey(s.hi)
		} else {
			binary.LittleEndian.PutUint64(short[:], s.lo)
			binary.LittleEndian.PutUint64(short[8:], s.hi)
			key = short[:short[15]]
		}
		t.emit(key, s.state)
		t.outBytes += int64(len(key))
	}
	t.in, t.out = t.in+int64(t.taken), t.out+int64(t.used)
	t.Free()
	if t.afterFlush != nil {
		t.afterFlush()
	}
}

// Flush passes on all that the table holds, and counts the records that it has folded away.
func (t *Table[V, S]) Flush() {
	t.flush()
	set := &t.task.Counters
	set.Add(counters.CombineInputRecords, t.in)
	set.Add(counters.CombineOutputRecords, t.out)
	set.Add(counters.MapOutputRecords, t.in-t.out)
	set.Add(counters.MapOutputBytes, t.inBytes-t.outBytes+(t.in-t.out)*int64(mem.SizeOf[V]()))
}

// Free drops what the table holds.
func (t *Table[V, S]) Free() {
	if t.slots != nil {
		t.slots, t.longKeys, t.used, t.taken, t.task.Held = nil, nil, 0, 0, 0
		t.filling.n = batchSize - 1
		t.freeSlots()
		t.freeLong()
	}
}
