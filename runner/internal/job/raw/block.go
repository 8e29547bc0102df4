package raw

import (
	"encoding/binary"
	"math"

	"gomr/runner/internal/mem"
)

// Sorted records travel in blocks. A block is whole records back to back, and a record is its key's length and
// its value's length, then the key, then the value. The lengths take a byte each, or else four each behind longMark.

// MaxHeader is the most bytes that a record takes besides its key and value.
const MaxHeader = 1 + 4 + 4

const longMark = 0xff

// AppendRecord appends a record to a block. It may overwrite the block's spare room.
func AppendRecord(block, key, value []byte) []byte {
	if len(key) < longMark && len(value) <= longMark {
		block = append(block, byte(len(key)), byte(len(value)))
	} else {
		if uint64(len(key)|len(value)) > math.MaxUint32 {
			panic("a key or a value has over 4 GiB") // fails the attempt
		}
		block = binary.LittleEndian.AppendUint32(append(block, longMark), uint32(len(key)))
		block = binary.LittleEndian.AppendUint32(block, uint32(len(value)))
	}
	return mem.Append(mem.Append(block, key), value)
}

// Bounds returns the offsets of the key, the value and the end of the record that starts at block[at]. It is small
// enough to be inlined.
func Bounds(block []byte, at int) (key, value, end int) {
	key, value, end = at+2, int(block[at]), int(block[at+1])
	if value == longMark {
		lengths := binary.LittleEndian.Uint64(block[at+1:])
		key, value, end = at+MaxHeader, int(uint32(lengths)), int(lengths>>32)
	}
	return key, key + value, key + value + end
}

// Blocks returns the next block, which is lent until the next call, or nil at the end and after a failure.
type Blocks func() []byte

// A Cursor steps through the records of a series of blocks.
type Cursor struct {
	More Blocks

	block                  []byte
	start, key, value, end int
}

// Next moves to the next record and reports whether there is one. It ends the loan of the current record.
func (c *Cursor) Next() bool {
	for c.end == len(c.block) {
		c.block, c.end = c.More(), 0
		if c.block == nil {
			return false
		}
	}
	c.start = c.end
	c.key, c.value, c.end = Bounds(c.block, c.start)
	return true
}

// Key returns the current key.
func (c *Cursor) Key() []byte { return c.block[c.key:c.value:c.value] }

// Value returns the current value.
func (c *Cursor) Value() []byte { return c.block[c.value:c.end:c.end] }

// Record returns the current record as it stands in its block.
func (c *Cursor) Record() []byte { return c.block[c.start:c.end] }
