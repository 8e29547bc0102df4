// Package enc turns a job's keys and values into bytes, those of keys in the order that their types declare, into
// text, and into Writable payloads.
package enc

import (
	"fmt"
	"reflect"
	"strconv"

	"gomr/runner/format/writable"
	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/record"
)

// Bytes is Hadoop's BytesWritable.
type Bytes []byte

// AppendText prints the bytes in hexadecimal, as Hadoop does.
func (b Bytes) AppendText(dst []byte) ([]byte, error) { return writable.Bytes.AppendText(dst, b), nil }

// A Codec converts values of one type, for one goroutine. The slices that it returns, and those inside a decoded
// value, are lent until its next call. The former are only for reading.
type Codec[T any] struct {
	Encode  func(T) []byte
	Decode  func([]byte) T
	Text    func(T) []byte
	Payload func(T) []byte

	// GroupLen says how much of an encoded key decides its group. It is nil when all of it does.
	// Unlike the rest, it serves any goroutine.
	GroupLen func(encoded []byte) int

	kind writable.Type
}

// CheckKey reports why T cannot be a key, if it cannot.
func CheckKey[T any]() error {
	_, err := bindCodec[T](bindKey)
	return err
}

// CheckValue reports why T cannot be a value, if it cannot.
func CheckValue[T any]() error {
	_, err := bindCodec[T](bindValue)
	return err
}

// NewKey returns a Codec for a type that has passed CheckKey.
func NewKey[T any]() *Codec[T] { return newCodec[T](bindKey) }

// NewValue returns a Codec for a type that has passed CheckValue. Its encodings have no order.
func NewValue[T any]() *Codec[T] { return newCodec[T](bindValue) }

// A binder returns a variable's field and its GroupLen.
type binder func(v reflect.Value) (field, func([]byte) int, error)

func newCodec[T any](bindTop binder) *Codec[T] {
	c, err := bindCodec[T](bindTop)
	if err != nil {
		panic(err)
	}
	// The commonest types skip the copy into a bound variable.
	switch plain := any(c).(type) {
	case *Codec[[]byte]:
		same := func(b []byte) []byte { return b }
		plain.Encode, plain.Decode, plain.Text, plain.Payload = same, same, same, same
	case *Codec[string]:
		plain.Encode, plain.Text, plain.Payload = mem.Bytes, mem.Bytes, mem.Bytes
		plain.Decode = func(b []byte) string { return string(b) }
	case *Codec[int64]:
		shortenInt(plain)
	case *Codec[int]:
		shortenInt(plain)
	}
	return c
}

func shortenInt[T int | int64](c *Codec[T]) {
	buf := make([]byte, 0, 24)
	c.Encode = func(v T) []byte { return appendInt(buf, int64(v)) }
	c.Text = func(v T) []byte { return strconv.AppendInt(buf, int64(v), 10) }
	c.Decode = func(src []byte) T {
		v, _ := readInt(src, 0)
		return T(v)
	}
}

func bindCodec[T any](bindTop binder) (*Codec[T], error) {
	cell := new(T)
	v := reflect.ValueOf(cell).Elem()
	f, groupLen, err := bindTop(v)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.Type(), err)
	}
	var buf []byte
	through := func(appendCell func(dst []byte) []byte) func(T) []byte {
		return func(value T) []byte {
			*cell = value
			buf = appendCell(buf[:0])
			return buf
		}
	}
	decode := func(src []byte) T {
		f.decode(src)
		return *cell
	}
	return &Codec[T]{
		Encode: through(f.encode), Decode: decode, Text: through(f.print), Payload: through(payloadOf(v, f)),
		GroupLen: groupLen, kind: WritableOf(v.Type()),
	}, nil
}

var topOfValue = place{open: true, isValue: true}

func bindValue(v reflect.Value) (field, func([]byte) int, error) {
	f, err := bind(v, topOfValue)
	return f, nil, err
}

func bindKey(v reflect.Value) (field, func([]byte) int, error) {
	var zones []field
	f, groupLen, err := bindKeyAt(v, place{open: true, zones: &zones})
	if err != nil || zones == nil {
		return f, groupLen, err
	}
	zones = nil
	f, groupLen, _ = bindKeyAt(v, place{zones: &zones}) // its last field must now show where it ends
	if groupLen == nil {
		groupLen = f.size
	}
	whole := join(append([]field{f}, zones...))
	whole.print = f.print
	return whole, groupLen, nil
}

func bindKeyAt(v reflect.Value, top place) (f field, groupLen func([]byte) int, err error) {
	_, isCustom := v.Addr().Interface().(custom)
	if isCustom || v.Kind() != reflect.Struct || record.IsTime(v.Type()) {
		f, err = bind(v, top)
		if grouper, groups := reflect.New(v.Type()).Interface().(interface{ GroupLen([]byte) int }); isCustom && groups {
			groupLen = grouper.GroupLen
		}
		return f, groupLen, err
	}
	fields, grouped, err := bindStruct(v, top)
	if grouped > 0 && grouped < len(fields) {
		groupLen = join(fields[:grouped]).size
	}
	return withPrinter(join(fields), v), groupLen, err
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
	if c.GroupLen == nil {
		return encoded
	}
	return encoded[:c.GroupLen(encoded)]
}
