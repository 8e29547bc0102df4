package fold

import (
	"bytes"
	"hash/maphash"

	"gomr/runner/internal/mem"
)

// A longBatch is records with long keys, on their way into the table. Finding one takes two fetches from memory, its
// slot and then its bytes, and a batch waits for each of those only once.
type longBatch[V any] struct {
	hashes [batchSize]uint64
	ends   [batchSize]int // of each key
	values [batchSize]V
	n      int
	keys   []byte
}

// longBatchBytes is about the most that the keys of a batch have together.
const longBatchBytes = 16 << 10

// takes reports whether a key is long, and leaves room for one more.
func (b *longBatch[V]) takes(key []byte) bool {
	return len(key) > maxShort && b.n < batchSize-1 && len(b.keys)+len(key) <= min(longBatchBytes, len(b.keys)+maxLong)
}

func (b *longBatch[V]) add(key []byte, value V, seed maphash.Seed) {
	b.keys = mem.Append(b.keys, key)
	b.hashes[b.n], b.ends[b.n], b.values[b.n] = maphash.Bytes(seed, key), len(b.keys), value
	b.n++
}

func (t *Table[V, S]) longKey(hi uint64) []byte {
	at := hi &^ longTag >> 16
	return t.longKeys[at : at+hi&0xffff]
}

// linesPerKey cache lines hold a long key of usual length. The processor itself fetches the rest of a longer one.
const linesPerKey = 3

// appendLines appends the addresses to fetch for a slot's key, if that is long.
func (t *Table[V, S]) appendLines(lines []mem.Address, hi uint64) []mem.Address {
	if hi < longTag || hi&0xffff == 0 {
		return lines
	}
	key := t.longKey(hi)
	at, last := mem.AddressOf(&key[0]), mem.Address(min(len(key)-1, 128))
	return append(lines, at, at+last/2, at+last)
}

// fetchLongKeys starts to load those of at most batchSize slots.
func (t *Table[V, S]) fetchLongKeys(slots []slot[S]) {
	var ahead [linesPerKey * batchSize]mem.Address
	lines := ahead[:0]
	for i := range slots {
		lines = t.appendLines(lines, slots[i].hi)
	}
	mem.Prefetch(lines)
}

// insertLong empties the batch into the table.
func (t *Table[V, S]) insertLong() {
	b := &t.long
	if b.n > 0 && t.longKeys == nil { // it takes memory only as it fills
		t.longKeys, t.freeLong = mem.Array[byte](t.budget() + 2*(longBatchBytes+maxLong))
		t.longKeys = t.longKeys[:0]
	}
	var homes [batchSize]int
	var ahead [linesPerKey * batchSize]mem.Address
	for i, hash := range b.hashes[:b.n] {
		homes[i] = t.layout.scale(hash)
		ahead[i] = mem.AddressOf(&t.slots[homes[i]])
	}
	mem.Prefetch(ahead[:b.n])
	lines := ahead[:0]
	for i, hash := range b.hashes[:b.n] {
		at := homes[i]
		for t.slots[at].lo != hash && t.slots[at].hi != 0 {
			at = next(at, len(t.slots))
		}
		lines = t.appendLines(lines, t.slots[at].hi)
	}
	mem.Prefetch(lines)
	start := 0
	for i, hash := range b.hashes[:b.n] {
		t.foldLong(homes[i], hash, b.keys[start:b.ends[i]], &b.values[i])
		start = b.ends[i]
	}
	t.taken += b.n
	b.n, b.keys = 0, b.keys[:0]
}

func (t *Table[V, S]) foldLong(at int, hash uint64, key []byte, value *V) {
	for ; ; at = next(at, len(t.slots)) {
		s := &t.slots[at]
		if s.lo == hash && s.hi >= longTag && bytes.Equal(t.longKey(s.hi), key) {
			s.state = t.fold(s.state, *value)
			return
		}
		if s.hi == 0 {
			*s = slot[S]{packedKey{hash, longTag | uint64(len(t.longKeys))<<16 | uint64(len(key))}, t.start(*value)}
			t.longKeys = append(t.longKeys, key...)
			t.used++
			return
		}
	}
}
