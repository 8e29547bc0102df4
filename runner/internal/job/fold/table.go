// Package fold combines or packs a map task's records in a hash table, before they cost a place in the sort buffer.
package fold

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

const (
	maxShort = 15      // a key up to here lies in its slot
	maxLong  = 4 << 10 // a key beyond this is passed on as it comes
	longTag  = 0xff << 56

	// leastSlots leave room, in a table that is all but full, for the batches that are on their way.
	leastSlots = 16 * batchSize
	// growth is the factor by which a table grows. A slot's place keeps its order, so growing is one pass through memory.
	growth = 4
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

// A Table folds each key's values V into a state S, in the order in which they come. It starts small, and grows with
// the keys that it sees. Neither type may hold pointers.
type Table[V, S any] struct {
	task   *raw.Task
	start  func(V) S
	fold   func(S, V) S
	emit   func(key []byte, state S)
	insert func(*batch[V]) // insertFolding, or a quicker way to the same end

	// A table whose states refer to more memory sets these: whether it needs so many keys flushed, what it does
	// before and afterwards, and the size of that memory.
	needsFlush              func(keys int) bool
	beforeFlush, afterFlush func()
	beside                  int

	buffer int // its share of the task's

	layout layout
	seed   maphash.Seed // for long keys

	slots     []slot[S]
	longKeys  []byte
	short     [16]byte // a key that is being passed on
	freeSlots func()
	freeLong  func()
	size      int // of the next table
	used      int
	taken     int // records since the table was empty
	bypass    int // records still to pass it by

	// While there are no slots, filling.n is batchSize-1, so that Adder takes its slow path, which allocates them.
	filling, fetching batch[V]
	long              longBatch[V]
	// These show up a second goroutine. busy is set while the slots are in use, and passing while a record goes by them,
	// which is too quick a step to pay for an atomic write.
	busy    atomic.Bool
	passing bool
	freed   atomic.Bool // and then busy for good

	in, inBytes, out, outBytes int64
}

// New returns a Table that takes up to two thirds of t.Buffer, and passes what it has folded to emit.
func New[V any](t *raw.Task, fold func(V, V) V, emit func(key []byte, value V)) *Table[V, V] {
	return newTable(t, func(first V) V { return first }, fold, emit)
}

func newTable[V, S any](t *raw.Task, start func(V) S, fold func(S, V) S, emit func(key []byte, state S)) *Table[V, S] {
	table := &Table[V, S]{
		task: t, start: start, fold: fold, emit: emit, buffer: t.Buffer,
		layout: layout{seed0: rand.Uint64(), seed1: rand.Uint64()}, seed: maphash.MakeSeed(),
		filling: batch[V]{n: batchSize - 1},
	}
	table.insert = table.insertFolding
	return table
}

// Adder returns the function that gives t a record. It copies the key. A method would cost each record a second call.
// So would inlining this, after which the compiler inlines nothing into the function.
//
//go:noinline
func Adder[K string | []byte, V, S any](t *Table[V, S]) func(K, V) {
	task := t.task
	return func(k K, value V) {
		key, b := mem.View(k), &t.filling
		n := b.n
		if n >= batchSize-1 || len(key) > maxShort || !mem.CanOverread(key, 16) || task.IsAskedAlive() {
			t.addSlowly(key, value)
			return
		}
		lo, hi := mem.Overread16(key, len(key))
		b.keys[n], b.values[n], b.n = packedKey{lo, hi | uint64(len(key))<<56}, value, n+1
		t.inBytes += int64(len(key))
	}
}

// AddAll gives t a record for each key.
func (t *Table[V, S]) AddAll(keys [][]byte, values []V) {
	b := &t.filling
	for i, key := range keys {
		n := b.n
		if n >= batchSize-1 || len(key) > maxShort || !mem.CanOverread(key, 16) {
			t.addSlowly(key, values[i])
			continue
		}
		b.keys[n], b.n = pack(key), n+1
		b.values[n] = values[i]
		t.inBytes += int64(len(key))
	}
}

// pack takes a short key that can be overread.
func pack(key []byte) packedKey {
	lo, hi := mem.Overread16(key, len(key))
	return packedKey{lo, hi | uint64(len(key))<<56}
}

func (t *Table[V, S]) addSlowly(key []byte, value V) {
	t.task.Alive()
	switch {
	case t.passing || t.busy.Load():
		t.refuse()
	case t.slots != nil && t.long.takes(key):
		t.inBytes += int64(len(key))
		t.long.add(key, value, t.seed)
	case t.bypass > 0 || len(key) > maxLong:
		t.passing = true
		t.bypass--
		t.emit(key, t.start(value))
		t.passing = false
	case t.busy.Swap(true):
		t.refuse()
	default:
		t.add(key, value)
	}
}

// refuse answers a call that finds the table busy. One that comes after Free is only late, and is dropped.
func (t *Table[V, S]) refuse() {
	if !t.freed.Load() {
		t.task.Fail(raw.ErrTwoGoroutines)
	}
}

// add is for a caller that has set busy, and clears it.
func (t *Table[V, S]) add(key []byte, value V) {
	defer t.busy.Store(false) // the job's function may panic
	if t.slots == nil {
		t.allocate(t.size)
		t.filling.n = 0
	}
	t.inBytes += int64(len(key))
	if len(key) == 0 || len(key) > maxShort {
		t.long.add(key, value, t.seed)
		t.insertLong()
	} else {
		t.addShort(key, value)
	}
	t.checkRoom()
}

// budget is the memory for the slots and the long keys together.
func (t *Table[V, S]) budget() int { return t.buffer / 3 * 2 }

func (t *Table[V, S]) mostSlots() int {
	return min(t.buffer/2, t.budget()-len(t.longKeys)) / mem.SizeOf[slot[S]]()
}

// held is the memory that the table takes now.
func (t *Table[V, S]) held() int { return len(t.slots)*mem.SizeOf[slot[S]]() + len(t.longKeys) }

// holdBeside notes that so much memory beside the table has been touched.
func (t *Table[V, S]) holdBeside(size int) {
	t.beside = max(t.beside, size)
	t.task.Held = t.held() + t.beside
}

func (t *Table[V, S]) allocate(size int) {
	t.slots, t.freeSlots = mem.Array[slot[S]](max(min(size, t.mostSlots()), leastSlots))
	t.layout.start, t.layout.slots = mem.AddressOf(&t.slots[0]), uint64(len(t.slots))
	t.layout.slotSize = uint64(mem.SizeOf[slot[S]]())
}

// grow moves the keys to a larger table.
func (t *Table[V, S]) grow() {
	old, free := t.slots, t.freeSlots
	defer free()
	t.allocate(growth * len(old))
	for i := range old {
		if s := &old[i]; s.hi != 0 {
			at := t.layout.home(s.packedKey)
			for t.slots[at].hi != 0 {
				at = next(at, len(t.slots))
			}
			t.slots[at] = *s
		}
	}
	locate(&t.layout, t.fetching.keys[:t.fetching.n], &t.fetching.homes)
}

func next(at, slots int) int {
	if at+1 == slots {
		return 0
	}
	return at + 1
}

// checkRoom grows the table, or flushes it when it is full or is plainly not paying and picks the size of the next one.
func (t *Table[V, S]) checkRoom() {
	t.task.Alive()
	t.task.Held = t.held() + t.beside
	repeats := t.taken - t.used
	full := t.used > len(t.slots)/8*5 || t.hasTooManyLongKeys()
	// Even keys that are spread evenly over as many as the table can hold repeat more than this.
	noRepeats := t.used > t.mostSlots()/16 && repeats < t.used/64
	switch {
	case noRepeats || full && repeats < t.used/4:
		// Records pass it by for a while. The next table need only be large enough to tell whether keys have begun to repeat.
		t.bypass, t.size = bypassFactor*t.taken, t.mostSlots()/8
	case full:
		t.size = len(t.slots)
	case t.needsFlush != nil && t.needsFlush(t.used):
		t.size = 4 * t.used
	case t.used > len(t.slots)/8*3 && t.mostSlots() > len(t.slots)/2*3:
		t.grow()
		return
	default:
		return
	}
	t.flush()
}

// hasTooManyLongKeys always allows them a share of their own. The slots and what lies beside them may leave the sort
// little room by themselves, and no flush changes that.
func (t *Table[V, S]) hasTooManyLongKeys() bool {
	crowdsSort := t.task.Held > t.task.Buffer/6*5 && len(t.longKeys) > t.task.Buffer/24
	return crowdsSort || len(t.longKeys) > 0 && t.held() > t.budget()
}

// flushEarly is for a table whose memory beside it is full.
func (t *Table[V, S]) flushEarly() {
	if t.busy.Swap(true) {
		t.refuse()
		return
	}
	defer t.busy.Store(false)
	t.size = len(t.slots)
	t.flush()
}

func (t *Table[V, S]) flush() {
	if t.slots == nil {
		return
	}
	t.advance()
	t.advance()
	t.insertLong()
	if t.beforeFlush != nil {
		t.beforeFlush()
	}
	for some := range slices.Chunk(t.slots, batchSize) {
		if len(t.longKeys) > 0 {
			t.fetchLongKeys(some)
		}
		t.emitSlots(some)
		clear(some)
	}
	t.in, t.out = t.in+int64(t.taken), t.out+int64(t.used)
	t.used, t.taken = 0, 0
	t.dropLongKeys()
	if t.afterFlush != nil {
		t.afterFlush()
	}
	// Fresh memory costs more than clearing did.
	if reusable := t.bypass <= 0 && t.size <= len(t.slots) && t.size > len(t.slots)/growth; !reusable {
		t.release()
	}
}

func (t *Table[V, S]) emitSlots(slots []slot[S]) {
	for i := range slots {
		s := &slots[i]
		if s.hi == 0 {
			continue
		}
		var key []byte
		if s.hi >= longTag {
			key = t.longKey(s.hi)
		} else {
			binary.LittleEndian.PutUint64(t.short[:], s.lo)
			binary.LittleEndian.PutUint64(t.short[8:], s.hi)
			key = t.short[:s.hi>>56]
		}
		t.emit(key, s.state)
		t.outBytes += int64(len(key))
	}
}

// Flush passes on all that the table holds, and counts the records that it has folded away.
func (t *Table[V, S]) Flush() {
	t.flush()
	t.release()
	set := &t.task.Counters
	set.Add(counters.CombineInputRecords, t.in)
	set.Add(counters.CombineOutputRecords, t.out)
	set.Add(counters.MapOutputRecords, t.in-t.out)
	set.Add(counters.MapOutputBytes, t.inBytes-t.outBytes+(t.in-t.out)*int64(mem.SizeOf[V]()))
}

// Free drops what the table holds, for good. A map function that fails may leave a goroutine behind that emits for it,
// so Free waits until the slots are out of use.
func (t *Table[V, S]) Free() {
	if t.freed.Swap(true) {
		return
	}
	for t.busy.Swap(true) {
		time.Sleep(time.Millisecond)
	}
	t.release()
}

func (t *Table[V, S]) release() {
	if t.slots != nil {
		t.slots, t.used, t.taken, t.task.Held = nil, 0, 0, t.beside
		t.filling.n = batchSize - 1
		t.freeSlots()
	}
	t.dropLongKeys()
}

func (t *Table[V, S]) dropLongKeys() {
	if t.longKeys != nil {
		t.longKeys = nil
		t.freeLong()
	}
}
