package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// A dictionary numbers a chunk's distinct values, in the order in which they first come.
type dictionary struct {
	plain []byte  // the values, as the dictionary's page has them
	ends  []int32 // of each in plain
	slots []dictionarySlot

	seed   maphash.Seed
	factor uint64
}

// A dictionarySlot has a value of up to 8 bytes itself, and of a longer one its hash.
type dictionarySlot struct {
	key  uint64
	code int32 // plus one, so that an empty slot has 0
}

func (d *dictionary) reset() {
	d.plain, d.ends = d.plain[:0], d.ends[:0]
	clear(d.slots)
}

// nextPlain cuts the first of some plain values off, with the length before it if width is 0.
func nextPlain(plain []byte, width int) (value, rest []byte) {
	if width == 0 {
		width = 4 + int(binary.LittleEndian.Uint32(plain))
	}
	return plain[:width], plain[width:]
}

// appendCodes appends the code of each plain value.
func (d *dictionary) appendCodes(codes []int32, plain []byte, width int) []int32 {
	if d.slots == nil {
		d.slots, d.seed, d.factor = make([]dictionarySlot, 256), maphash.MakeSeed(), rand.Uint64()|1
	}
	for len(plain) > 0 {
		var value []byte
		var key uint64
		value, plain = nextPlain(plain, width)
		switch width {
		case 8:
			key = binary.LittleEndian.Uint64(value)
		case 4:
			key = uint64(binary.LittleEndian.Uint32(value))
		default:
			key = maphash.Bytes(d.seed, value)
		}
		at, isExact := d.home(key), width == 4 || width == 8
		for d.slots[at].code != 0 && (d.slots[at].key != key || !isExact && !d.holds(d.slots[at].code-1, value)) {
			at = (at + 1) & (len(d.slots) - 1)
		}
		code := d.slots[at].code
		if code == 0 {
			code = d.add(at, key, value)
		}
		codes = append(codes, code-1)
	}
	return codes
}

func (d *dictionary) home(key uint64) int {
	high, low := bits.Mul64(key, d.factor)
	at, _ := bits.Mul64((high^low)*0x9e3779b97f4a7c15, uint64(len(d.slots)))
	return int(at)
}

func (d *dictionary) holds(code int32, value []byte) bool {
	var start int32
	if code > 0 {
		start = d.ends[code-1]
	}
	return bytes.Equal(d.plain[start:d.ends[code]], value)
}

// add puts a value into an empty slot, and returns what that then has for its code.
func (d *dictionary) add(at int, key uint64, value []byte) int32 {
	d.plain = append(d.plain, value...)
	d.ends = append(d.ends, int32(len(d.plain)))
	d.slots[at] = dictionarySlot{key, int32(len(d.ends))}
	if len(d.ends) > len(d.slots)/2 {
		d.grow()
	}
	return int32(len(d.ends))
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots = make([]dictionarySlot, 4*len(old))
	for _, slot := range old {
		if slot.code == 0 {
			continue
		}
		at := d.home(slot.key)
		for d.slots[at].code != 0 {
			at = (at + 1) & (len(d.slots) - 1)
		}
		d.slots[at] = slot
	}
}
