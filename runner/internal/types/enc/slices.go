package enc

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"gomr/runner/internal/mem"
)

// A slice whose elements are flat is encoded in one piece: as it lies in memory, or, if they are int64, cut to the
// bytes that the largest needs.

// isInt64 reports whether the element is the commonest, which is seldom as large as it could be.
func (e *element) isInt64() bool {
	return len(e.steps) == 1 && e.steps[0].op == opInt64 && e.t.Size == 8
}

func (e *element) bytesOf(s mem.Slice) []byte { return s.Data.Bytes(s.Len * int(e.t.Size)) }

func (e *element) newSlice(n int) mem.Slice { return mem.Slice{Data: e.slab.Take(n), Len: n, Cap: n} }

func (e *element) appendFlat(dst []byte, s mem.Slice) []byte {
	if !e.isInt64() {
		return append(dst, e.bytesOf(s)...)
	}
	values := mem.SliceAt[int64](s.Data, s.Len)
	var used int64
	for _, v := range values {
		used |= v ^ v>>63
	}
	width := bits.Len64(uint64(used))/8 + 1 // with a bit for the sign
	at := len(dst) + 1
	dst = slices.Grow(append(dst, byte(width)), width*len(values)+8)
	for _, v := range values {
		binary.LittleEndian.PutUint64(dst[at:at+8], uint64(v))
		at += width
	}
	return dst[:at]
}

// readFlat fills a slice from the start of src, and returns the rest.
func (e *element) readFlat(src []byte, s mem.Slice) []byte {
	if !e.isInt64() {
		return src[copy(e.bytesOf(s), src):]
	}
	width, values := int(src[0]), mem.SliceAt[int64](s.Data, s.Len)
	unused := uint(64-8*width) & 63
	src = src[1:]
	for i := range values {
		values[i] = int64(mem.Load8(src)<<unused) >> unused
		src = src[width:]
	}
	return src
}
