package fold

import (
	"encoding/binary"
	"runtime"
	"slices"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// A Packer collects each key's encoded values, in the order in which they come, and passes them on in packs. So the
// sort and the merge see a record for each key and not for each value.
//
// Values go to the end of a log, where the table marks each with its key's number. A flush then moves them to their
// keys' places in one pass, as a counting sort does.
type Packer struct {
	table *Table[logged, gathered]
	add   func(key []byte, value logged)
	emit  raw.Emit

	log    []byte // each entry is a key's number, and a value as a pack has it
	free   func()
	values int // in the log
	keys   uint32

	flushed bool // by Flush, so the map function is done

	// During a flush:
	places []uint32 // where each key's next value goes, by its number
	packs  []byte   // in the log's spare room; those that are still to be passed on

	single []byte
	// How many more the mapper has emitted than the sort has been given.
	records, bytes int64
}

// logged is where an entry of the log is, and how much of a pack its value takes.
type logged struct{ at, size uint32 }

// gathered is a key's number, and how much of a pack its values take.
type gathered struct{ number, size uint32 }

const (
	numberSize = 4
	// A short value is copied as one word, for which each key's place has room to spare.
	wordSize = 8
	// longValue is the average size from which two more copies of a value cost more than sorting it does.
	longValue = 128
)

// NewPacker returns a Packer that takes up to two thirds of t.Buffer. The caller frees it.
func NewPacker(t *raw.Task, emit raw.Emit) *Packer {
	p := &Packer{emit: emit}
	p.log, p.free = mem.Array[byte](t.Buffer / 3)
	p.log = p.log[:0]
	p.table = newTable(t, p.first, p.further, p.emitPacks)
	p.table.insert = p.insert
	p.table.buffer = t.Buffer / 2
	p.table.needsFlush = func(keys int) bool { return p.values > max(leastRepeats, repeatsPerKey*keys) }
	p.table.beforeFlush, p.table.afterFlush = p.arrange, p.restart
	p.add = Adder[[]byte](p.table)
	return p
}

// Emit is a raw.Emit.
func (p *Packer) Emit(key, value []byte) {
	if !p.table.task.Alive() {
		return
	}
	p.records++
	p.bytes += int64(len(key) + len(value))
	if !p.takes(key, value) && p.passBy(key, value) {
		return
	}
	at := len(p.log)
	if len(value) < wordSize && mem.CanOverread(value, wordSize) {
		word := mem.Overread8(value)<<8 | uint64(len(value))
		p.log = binary.LittleEndian.AppendUint64(p.log[:at+numberSize], word)[:at+numberSize+1+len(value)]
	} else {
		p.log = raw.AppendPacked(p.log[:at+numberSize], value)
	}
	p.values++
	p.add(key, logged{uint32(at), uint32(len(p.log) - at - numberSize)})
}

func (p *Packer) takes(key, value []byte) bool {
	// The log must have room for the value, and then for the packs of all. Each key that is not yet numbered may be new.
	const spare = 4 * batchSize * wordSize
	size := len(p.log) + len(value)
	need := 2*size - numberSize*p.values + wordSize*int(p.keys) + spare
	return need <= cap(p.log) && p.table.bypass <= 0 && len(key) <= maxLong
}

// passBy passes on a record as a pack of its own, unless a flush makes room for it.
func (p *Packer) passBy(key, value []byte) bool {
	if len(key) <= maxLong && p.values > 0 {
		p.table.flushEarly()
		if p.takes(key, value) {
			return false
		}
	}
	p.table.bypass--
	p.single = raw.AppendPacked(p.single[:0], value)
	p.pass(key, p.single)
	return true
}

func (p *Packer) first(value logged) gathered {
	p.keys++
	return p.further(gathered{number: p.keys}, value)
}

func (p *Packer) further(key gathered, value logged) gathered {
	binary.LittleEndian.PutUint32(p.log[value.at:], key.number)
	return gathered{key.number, key.size + value.size}
}

// insert is insertFolding with no calls.
func (p *Packer) insert(b *batch[logged]) {
	slots, log := p.table.slots, p.log
	for i := range min(b.n, batchSize) {
		s, isNew := claim(slots, b.homes[i], b.keys[i])
		if isNew {
			p.keys++
			s.state.number = p.keys
			p.table.used++
		}
		binary.LittleEndian.PutUint32(log[b.values[i].at:], s.state.number)
		s.state.size += b.values[i].size
	}
}

// arrange lays the values out by key, in the order of the table's slots.
func (p *Packer) arrange() {
	places := slices.Grow(p.places[:0], int(p.keys)+1)[:p.keys+1]
	var size uint32
	for i := range p.table.slots {
		key := p.table.slots[i].state // an empty slot has the number 0, which no key has
		places[key.number] = size
		size += key.size + wordSize*min(key.number, 1)
	}
	p.places, p.packs = places, p.log[len(p.log):][:size]
	for rest := p.log; len(rest) > 0; {
		rest = p.moveBatch(rest)
	}
	p.table.holdBeside(len(p.log) + len(p.packs) + numberSize*cap(places))
}

// moveBatch copies the first values of log to their places, and returns the rest. It takes a pass for each fetch from
// memory, so that a batch waits for each only once.
func (p *Packer) moveBatch(log []byte) []byte {
	var (
		entries [batchSize]struct{ number, start, end, to uint32 }
		ahead   [batchSize]mem.Address
		n, at   int
	)
	places, packs := p.places, p.packs
	for ; n < batchSize && at < len(log); n++ {
		e := &entries[n]
		e.number, e.start = binary.LittleEndian.Uint32(log[at:]), uint32(at+numberSize)
		_, at = raw.PackedBounds(log, at+numberSize)
		e.end, ahead[n] = uint32(at), mem.AddressOf(&places[e.number])
	}
	mem.Prefetch(ahead[:n])
	for i := range entries[:n] {
		e := &entries[i]
		e.to = places[e.number]
		places[e.number] += e.end - e.start
		ahead[i] = mem.AddressOf(&packs[e.to])
	}
	mem.Prefetch(ahead[:n])
	for i := range entries[:n] {
		e := &entries[i]
		if e.end-e.start <= wordSize {
			binary.LittleEndian.PutUint64(packs[e.to:], binary.LittleEndian.Uint64(log[e.start:e.start+wordSize]))
		} else {
			copy(packs[e.to:], log[e.start:e.end])
		}
	}
	return log[at:]
}

func (p *Packer) emitPacks(key []byte, all gathered) {
	values := p.packs[:all.size]
	p.packs = p.packs[all.size+wordSize:]
	for len(values) > packSize {
		end := 0
		for end < packSize {
			_, end = raw.PackedBounds(values, end)
		}
		p.pass(key, values[:end])
		values = values[end:]
	}
	if len(values) > 0 {
		p.pass(key, values)
	}
}

func (p *Packer) pass(key, pack []byte) {
	p.records--
	p.bytes -= int64(len(key) + len(pack))
	p.emit(key, pack)
}

func (p *Packer) restart() {
	if len(p.log) > longValue*p.values {
		p.table.bypass = bypassFactor * p.values
	}
	p.log, p.values, p.keys = p.log[:0], 0, 0
}

// Flush passes on all that is held, and has the counters show values in place of packs.
func (p *Packer) Flush() {
	p.table.flush()
	p.flushed = true
	p.table.task.Counters.Add(counters.MapOutputRecords, p.records)
	p.table.task.Counters.Add(counters.MapOutputBytes, p.bytes)
}

// Free drops what is held.
func (p *Packer) Free() {
	p.table.Free()
	p.table.task.Held = 0
	if !p.flushed { // a goroutine that a failed map function has left behind may be writing to the log
		runtime.AddCleanup(p, func(free func()) { free() }, p.free)
		return
	}
	p.log, p.packs = nil, nil
	p.free()
}
