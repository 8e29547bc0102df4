package fold

import (
	"math"
	"slices"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// A repeat is a value that has come so many times in a row under one key.
type repeat[V any] struct {
	value  V
	count  uint32
	number uint32 // the key's, or 0 while this is its only repeat
}

const (
	// leastRepeats fit in a core's own cache. repeatsPerKey are worth passing every key on for.
	leastRepeats, repeatsPerKey = 32 << 10, 16
	// packSize keeps a key's record well within a page.
	packSize = 4 << 10
	// longRepeat is the count from which a repeat is worth a pack of its own.
	longRepeat = 16
)

// A Gatherer is a Packer for values that hold no pointers. It keeps them as they are until it has all of a pack, and
// only counts one that comes again and again. Its packs are those of raw.PackedByJob, which Packs reads.
type Gatherer[V any] struct {
	// Table holds the latest repeat of each key.
	Table *Table[V, repeat[V]]

	log  []repeat[V] // the others
	free func()
	keys uint32 // that have a number

	// During a flush:
	places  []uint32    // where each key's next repeat goes, by its number
	ordered []repeat[V] // in the log's spare room
	values  []V         // of the next pack

	packs *Packs[V]
	emit  raw.Emit

	// How many more the mapper has emitted than the sort has been given.
	records, bytes int64
}

// NewGatherer returns a Gatherer, which the caller frees.
func NewGatherer[V any](t *raw.Task, packs *Packs[V], emit raw.Emit) *Gatherer[V] {
	g := &Gatherer[V]{packs: packs, emit: emit}
	most := max(t.Buffer/6/mem.SizeOf[repeat[V]](), 8*batchSize)
	g.log, g.free = mem.Array[repeat[V]](2 * most)
	g.log = g.log[:0]
	g.Table = newTable(t, func(first V) repeat[V] { return repeat[V]{value: first, count: 1} }, g.follow, g.emitPacks)
	g.Table.insert = g.insert
	g.Table.needsFlush = func(keys int) bool {
		return len(g.log) > min(max(leastRepeats, repeatsPerKey*keys), most-4*batchSize)
	}
	g.Table.beforeFlush, g.Table.afterFlush = g.arrange, func() { g.log, g.keys = g.log[:0], 0 }
	return g
}

// follow returns a key's latest repeat once a value has come after last.
func (g *Gatherer[V]) follow(last repeat[V], value V) repeat[V] {
	if mem.SameBits(&last.value, &value) && last.count < math.MaxUint32 {
		last.count++
		return last
	}
	if last.number == 0 {
		g.keys++
		last.number = g.keys
	}
	g.log = append(g.log, last)
	return repeat[V]{value: value, count: 1, number: last.number}
}

// insert is insertFolding with no call for the usual cases.
func (g *Gatherer[V]) insert(b *batch[V]) {
	slots := g.Table.slots
	for i := range min(b.n, batchSize) {
		s, isNew := claim(slots, b.homes[i], b.keys[i])
		switch last := &s.state; {
		case isNew:
			last.value, last.count = b.values[i], 1
			g.Table.used++
		case mem.SameBits(&last.value, &b.values[i]) && last.count < math.MaxUint32:
			last.count++
		case last.number == 0:
			*last = g.follow(*last, b.values[i])
		default:
			g.log = append(g.log, *last)
			last.value, last.count = b.values[i], 1
		}
	}
}

// arrange sorts the log by counting, into the order of the table's slots.
func (g *Gatherer[V]) arrange() {
	log := g.log
	if len(log) == 0 {
		return
	}
	places := append(g.places[:0], make([]uint32, g.keys+1)...)
	for i := range log {
		places[log[i].number]++
	}
	var start uint32
	for i := range g.Table.slots {
		place := &places[g.Table.slots[i].state.number]
		*place, start = start, start+*place
		places[0] = 0 // that of no key
	}
	ordered := log[len(log):][:len(log)]
	for some := range slices.Chunk(log, batchSize) {
		var to [batchSize]uint32
		var ahead [batchSize]mem.Address
		for i := range some {
			place := &places[some[i].number]
			to[i], ahead[i] = *place, mem.AddressOf(&ordered[*place])
			*place++
		}
		mem.Prefetch(ahead[:len(some)])
		for i := range some {
			ordered[to[i]] = some[i]
		}
	}
	g.places, g.ordered = places, ordered
	g.Table.holdBeside(2*len(log)*mem.SizeOf[repeat[V]]() + numberSize*cap(places))
}

func (g *Gatherer[V]) emitPacks(key []byte, last repeat[V]) {
	n := 0
	for last.number != 0 && n < len(g.ordered) && g.ordered[n].number == last.number {
		n++
	}
	g.addRepeats(key, g.ordered[:n])
	g.addRepeats(key, []repeat[V]{last})
	g.passValues(key)
	g.ordered = g.ordered[n:]
}

func (g *Gatherer[V]) addRepeats(key []byte, repeats []repeat[V]) {
	most := packSize / max(mem.SizeOf[V](), 1)
	for i := range repeats {
		r := &repeats[i]
		if r.count >= longRepeat {
			g.passValues(key)
			g.pass(key, g.packs.Repeat(r.value, int(r.count)), int(r.count))
			continue
		}
		for range r.count {
			g.values = append(g.values, r.value)
		}
		if len(g.values) >= most {
			g.passValues(key)
		}
	}
}

func (g *Gatherer[V]) passValues(key []byte) {
	if len(g.values) > 0 {
		g.pass(key, g.packs.List(g.values), len(g.values))
		g.values = g.values[:0]
	}
}

func (g *Gatherer[V]) pass(key, pack []byte, values int) {
	g.records += int64(values) - 1
	g.bytes += int64(values*(len(key)+mem.SizeOf[V]()) - len(key) - len(pack))
	g.emit(key, pack)
}

// Flush passes on all that is held, and has the counters show values in place of packs.
func (g *Gatherer[V]) Flush() {
	g.Table.flush()
	g.Table.task.Counters.Add(counters.MapOutputRecords, g.records)
	g.Table.task.Counters.Add(counters.MapOutputBytes, g.bytes)
}

// Free drops what is held.
func (g *Gatherer[V]) Free() {
	g.Table.Free()
	g.Table.task.Held = 0
	g.log, g.ordered = nil, nil
	g.free()
}
