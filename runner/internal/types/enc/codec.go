// Package enc turns a job's keys and values into bytes, those of keys in the order that their types declare, into
// text, and into Writable payloads.
package enc

import (
	"fmt"

	"gomr/runner/format/cell"
	"gomr/runner/format/writable"
	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/gotype"
)

// A Codec converts values of one type, for one goroutine. The slices that it returns, and those inside a decoded
// value, are lent until its next call. The former are only for reading.
type Codec[T any] struct {
	Encode func(T) []byte
	// EncodeAll sets each of encoded to that of a value.
	EncodeAll func(encoded [][]byte, values []T)
	Decode    func([]byte) T
	Text      func(T) []byte
	Payload   func(T) []byte

	// GroupLen says how much of an encoded key decides its group. It is nil when all of it does, but for its zones.
	// Unlike the rest, it serves any goroutine.
	GroupLen func(encoded []byte) int
	// OrderLen is nil unless the key has a time. It then says how much of an encoded key decides its order. The rest is
	// the zones of its times, without which it decodes in UTC. It serves any goroutine.
	OrderLen func(encoded []byte) int

	kind writable.Type
}

// CheckKey reports why T cannot be a key, if it cannot.
func CheckKey[T any]() error { return check(gotype.For[T](), compileKey) }

// CheckValue reports why T cannot be a value, if it cannot.
func CheckValue[T any]() error { return check(gotype.For[T](), compileValue) }

func check(t *gotype.Type, compile func(*gotype.Type) (*layout, error)) error {
	if _, err := compile(t); err != nil {
		return fmt.Errorf("%s: %w", t, err)
	}
	return nil
}

// NewKey returns a Codec for a type that has passed CheckKey.
func NewKey[T any]() *Codec[T] {
	c, l := newCodec[T](compileKey)
	if l.grouped < l.ordered {
		c.GroupLen = func(encoded []byte) int { return lengthOf(l.steps[:l.grouped], encoded) }
	}
	if l.ordered < len(l.steps) {
		c.OrderLen = func(encoded []byte) int { return lengthOf(l.steps[:l.ordered], encoded) }
	}
	if grouper, groups := any(new(T)).(interface{ GroupLen([]byte) int }); groups && gotype.For[T]().Custom {
		c.GroupLen = grouper.GroupLen
	}
	return c
}

// NewValue returns a Codec for a type that has passed CheckValue. Its encodings have no order.
func NewValue[T any]() *Codec[T] {
	c, _ := newCodec[T](compileValue)
	return c
}

// NewOwnedValue is NewValue for a Codec whose decoded values share no memory, so that they can be changed and kept.
func NewOwnedValue[T any]() *Codec[T] {
	c, _ := newCodec[T](compileOwnedValue)
	if plain, isBytes := any(c).(*Codec[[]byte]); isBytes {
		plain.Decode = new(mem.Arena).Clone
	}
	return c
}

// NewLentValue is NewValue for a Codec whose every decoded value is out of use by the next call, so that the next can
// take over its slices.
func NewLentValue[T any]() *Codec[T] {
	c, l := newCodec[T](compileValue)
	for i := range l.steps {
		l.steps[i].reuses = true
	}
	return c
}

// Decoder returns the function that decodes what a Codec of NewValue has encoded into a variable, for one goroutine.
func Decoder(t *gotype.Type) func(encoded []byte, to mem.Pointer) {
	l, texts := mustCompile(t, compileValue), new(mem.Arena)
	return func(encoded []byte, to mem.Pointer) { l.decode(encoded, to, texts) }
}

func mustCompile(t *gotype.Type, compile func(*gotype.Type) (*layout, error)) *layout {
	l, err := compile(t)
	if err != nil {
		panic(fmt.Errorf("%s: %w", t, err))
	}
	return l
}

// state is what a Codec's functions share. Each value passes through its variable.
type state[T any] struct {
	variable T
	buf      []byte
	texts    mem.Arena
}

func newCodec[T any](compile func(*gotype.Type) (*layout, error)) (*Codec[T], *layout) {
	t, s := gotype.For[T](), new(state[T])
	l, at := mustCompile(t, compile), mem.PointerTo(&s.variable)
	printing := func(newPrinter func(*gotype.Type) printer) func(T) []byte {
		var appendValue printer
		return func(value T) []byte {
			if appendValue == nil {
				appendValue = newPrinter(t)
			}
			s.variable = value
			s.buf = appendValue(s.buf[:0], at)
			return s.buf
		}
	}
	c := &Codec[T]{Text: printing(printerOf), Payload: printing(payloadOf), kind: WritableOf(t)}
	c.Encode = func(value T) []byte {
		s.variable = value
		s.buf = l.encode(s.buf[:0], at, 0)
		return s.buf
	}
	c.EncodeAll = func(encoded [][]byte, values []T) {
		buf := s.buf[:0]
		for i := range values {
			start := len(buf)
			buf = l.encode(buf, mem.PointerTo(&values[i]), 0)
			encoded[i] = buf[start:]
		}
		s.buf = buf
	}
	c.Decode = func(encoded []byte) T {
		l.decode(encoded, at, &s.texts)
		return s.variable
	}

	// The commonest types skip the variable.
	switch plain := any(c).(type) {
	case *Codec[[]byte]:
		same := func(b []byte) []byte { return b }
		plain.Encode, plain.Decode, plain.Text, plain.Payload = same, same, same, same
	case *Codec[string]:
		plain.Encode, plain.Text, plain.Payload, plain.Decode = mem.Bytes, mem.Bytes, mem.Bytes, s.texts.String
	case *Codec[int64]:
		shortenInt(plain)
	case *Codec[int]:
		shortenInt(plain)
	}
	return c, l
}

//go:noinline
func shortenInt[T int | int64](c *Codec[T]) {
	buf := make([]byte, 0, 24)
	c.Encode = func(v T) []byte { return appendInt(buf, int64(v)) }
	c.Text = func(v T) []byte { return cell.AppendInt(buf, int64(v)) }
	c.Decode = func(src []byte) T {
		v, _ := readInt(src, 0)
		return T(v)
	}
}

// Hash returns the hash of an encoded key's group: Hadoop's own for text and integers.
func (c *Codec[T]) Hash(encoded []byte) int32 {
	switch c.kind {
	case writable.Int, writable.Long:
		v, _ := readInt(encoded, 0)
		return int32(v)
	case writable.Null:
		return 0
	}
	return writable.HashBytes(c.Group(encoded))
}

// Group returns the part of an encoded key that decides its group.
func (c *Codec[T]) Group(encoded []byte) []byte {
	switch {
	case c.GroupLen != nil:
		return encoded[:c.GroupLen(encoded)]
	case c.OrderLen != nil:
		return encoded[:c.OrderLen(encoded)]
	}
	return encoded
}
