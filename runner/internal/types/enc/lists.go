package enc

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/gotype"
)

// A ListCodec converts several values at once, for one goroutine. Their number is not part of the encoding.
type ListCodec[T any] struct {
	element *element
	texts   mem.Arena
}

// NewList returns a ListCodec for a type that has passed CheckValue.
func NewList[T any]() *ListCodec[T] {
	c := &compiler{elements: map[*gotype.Type]*element{}}
	e, err := c.element(gotype.For[T]())
	if err != nil {
		panic(err)
	}
	return &ListCodec[T]{element: e}
}

// Append appends one or more values.
func (c *ListCodec[T]) Append(dst []byte, values []T) []byte {
	return c.element.appendAll(dst, mem.PointerTo(&values[0]), len(values), 0)
}

// Read sets as many values as were appended.
func (c *ListCodec[T]) Read(src []byte, values []T) {
	c.element.readAll(src, mem.PointerTo(&values[0]), len(values), &c.texts)
}

// isInt64 reports whether the element is the commonest, which has loops of its own.
func (e *element) isInt64() bool {
	return len(e.steps) == 1 && e.steps[0].op == opInt64 && e.t.Size == 8
}

// isFloat reports whether the element's bytes in memory are as short as its encoding would be.
func (e *element) isFloat() bool { return e.t.Kind == gotype.Float && !e.t.Custom }

// appendAll appends the n elements of an array, which lies inside so many slices, maps and pointers.
func (e *element) appendAll(dst []byte, first mem.Pointer, n, depth int) []byte {
	switch {
	case e.isInt64() && n > 1:
		return appendInts(dst, mem.SliceAt[int64](first, n))
	case e.isFloat():
		return append(dst, first.Bytes(n*int(e.t.Size))...)
	}
	for i := range n {
		dst = e.encode(dst, e.t.At(first, i), depth)
	}
	return dst
}

// readAll sets the n elements of an array from the start of src, and returns the rest.
func (e *element) readAll(src []byte, first mem.Pointer, n int, texts *mem.Arena) []byte {
	switch {
	case e.isInt64() && n > 1:
		return readInts(src, mem.SliceAt[int64](first, n))
	case e.isFloat():
		return src[copy(first.Bytes(n*int(e.t.Size)), src):]
	}
	for i := range n {
		src = e.decode(src, e.t.At(first, i), texts)
	}
	return src
}

// appendInts gives each value as many bytes as the largest needs. Then no value's place waits for the one before.
func appendInts(dst []byte, values []int64) []byte {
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

func readInts(src []byte, values []int64) []byte {
	width, src := int(src[0]), src[1:]
	unused := uint(64-8*width) & 63
	for i := range values {
		values[i] = int64(mem.Load8(src[i*width:])<<unused) >> unused
	}
	return src[len(values)*width:]
}
