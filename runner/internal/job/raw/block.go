package raw

import "encoding/binary"

// Sorted records travel in blocks. A block is whole records back to back, and a record is its key's length and
// its value's length as uvarints, then the key, then the value.

// MaxHeader is the most bytes that a record takes besides its key and value.
const MaxHeader = 2 * binary.MaxVarintLen32

// AppendRecord appends a record to a block.
func AppendRecord(block, key, value []byte) []byte {
	if len(key)|len(value) < 0x80 {
		block = append(block, byte(len(key)), byte(len(value)))
	} else {
		block = binary.AppendUvarint(binary.AppendUvarint(block, uint64(len(key))), uint64(len(value)))
	}
	block = append(block, key...)
	if len(value) == 1 { // a small count, mostly; this spares the call that copies
		return append(block, value[0])
	}
	return append(block, value...)
}

// Bounds returns the offsets of the key, the value and the end of the record that starts at block[at].
func Bounds(block []byte, at int) (key, value, end int) {
	keyLen, valueLen := int(block[at]), int(block[at+1])
	key = at + 2
	if keyLen|valueLen >= 0x80 {
		key, keyLen, valueLen = longHeader(block, at)
	}
	return key, key + keyLen, key + keyLen + valueLen
}

func longHeader(block []byte, at int) (key, keyLen, valueLen int) {
	k, n := binary.Uvarint(block[at:])
	v, m := binary.Uvarint(block[at+n:])
	return at + n + m, int(k), int(v)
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
