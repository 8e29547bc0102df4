package bunzip2

import (
	"errors"
	"io"
)

// bitReader reads bits, the highest of each byte first. Past the end of its source it gives zeros.
type bitReader struct {
	src   io.ByteReader
	bits  uint64 // from the top down
	count int    // negative once more bits were taken than the source had
	end   error  // what ended the source
}

// fill tops bits up if fewer than 32 are left.
func (b *bitReader) fill() {
	if b.count < 32 {
		b.load()
	}
}

func (b *bitReader) load() {
	for b.count <= 56 && b.end == nil {
		var c byte
		c, b.end = b.src.ReadByte()
		if b.end == nil {
			b.bits |= uint64(c) << (56 - b.count)
			b.count += 8
		}
	}
}

func (b *bitReader) drop(n int) {
	b.bits <<= n & 63
	b.count -= n
}

// take returns the next n bits, at most 32.
func (b *bitReader) take(n int) uint32 {
	b.fill()
	v := uint32(b.bits >> (64 - n))
	b.drop(n)
	return v
}

func (b *bitReader) takeMagic() uint64 {
	high := b.take(magicBits / 2)
	return uint64(high)<<(magicBits/2) | uint64(b.take(magicBits/2))
}

// err says why bits that were taken were not there.
func (b *bitReader) err() error {
	switch {
	case b.count >= 0:
		return nil
	case errors.Is(b.end, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return b.end
}

const (
	maxSymbols = 258
	maxCodeLen = 20
	quickBits  = 10
)

// huffman decodes one canonical prefix code.
type huffman struct {
	quick   [1 << quickBits]uint16 // symbol<<5 | length for the short codes, else 0
	limit   [maxCodeLen + 1]int    // by length, the code after the last one
	offset  [maxCodeLen + 1]int    // by length, what turns a code into an index of symbols
	symbols [maxSymbols]uint16
}

// init reports false if lengths, one for each symbol, ask for more codes than there are.
func (h *huffman) init(lengths []uint8) bool {
	clear(h.quick[:])
	code, index := 0, 0
	for length := 1; length <= maxCodeLen; length++ {
		code *= 2
		h.offset[length] = index - code
		for symbol, l := range lengths {
			if int(l) != length {
				continue
			}
			if code >= 1<<length {
				return false
			}
			if spare := quickBits - length; spare >= 0 {
				for i := range 1 << spare {
					h.quick[code<<spare+i] = uint16(symbol<<5 | length)
				}
			}
			h.symbols[index] = uint16(symbol)
			code, index = code+1, index+1
		}
		h.limit[length] = code
	}
	return true
}

// decode returns the next symbol, or -1 if no code matches.
func (h *huffman) decode(b *bitReader) int {
	b.fill()
	if entry := h.quick[b.bits>>(64-quickBits)]; entry != 0 {
		b.drop(int(entry & 31))
		return int(entry >> 5)
	}
	for length := quickBits + 1; length <= maxCodeLen; length++ {
		if code := int(b.bits >> (64 - length)); code < h.limit[length] {
			b.drop(length)
			return int(h.symbols[code+h.offset[length]])
		}
	}
	b.drop(maxCodeLen)
	return -1
}
