package raw

import (
	"encoding/binary"

	"gomr/runner/internal/mem"
)

// A Packing says whether a key's values cross the shuffle in packs, each of which is one record to the sort and the
// merge. That pays where keys repeat. The partitioner is then asked once for each pack.
type Packing uint8

// The kinds of Packing.
const (
	Unpacked Packing = iota
	// PackedByEngine puts each value behind its length as a uvarint, and [Groups] takes them apart again.
	PackedByEngine
	// PackedByJob says that what Map and Combine emit are packs, which start with their number of values as a uvarint.
	// Only the job can take them apart.
	PackedByJob
)

// AppendPacked appends a value to a pack of the engine's.
func AppendPacked(pack, value []byte) []byte {
	return mem.Append(binary.AppendUvarint(pack, uint64(len(value))), value)
}

// PackedBounds returns the offsets of the start and the end of the value whose length stands at pack[at].
func PackedBounds(pack []byte, at int) (start, end int) {
	size := 0
	for shift := 0; ; shift += 7 { // binary.Uvarint is too large to be inlined
		b := pack[at]
		size |= int(b&0x7f) << (shift & 63)
		at++
		if b < 0x80 {
			return at, at + size
		}
	}
}

// Count returns the number of values in a block of so many records.
func (p Packing) Count(block []byte, records int) (values int) {
	if p == Unpacked {
		return records
	}
	for at := 0; at < len(block); {
		_, value, end := Bounds(block, at)
		values, at = values+p.Values(block[value:end]), end
	}
	return values
}

// Values returns the number of values in a record's value.
func (p Packing) Values(pack []byte) (n int) {
	switch p {
	case PackedByEngine:
		for at := 0; at < len(pack); n++ {
			_, at = PackedBounds(pack, at)
		}
		return n
	case PackedByJob:
		count, _ := binary.Uvarint(pack)
		return int(count)
	}
	return 1
}
