package enc

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"gomr/runner/format/writable"
	"gomr/runner/internal/types/record"
)

// WritableOf returns the Writable that stands for t: Text for all that have no other.
func WritableOf(t reflect.Type) writable.Type {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Bytes]():
		return writable.Bytes
	case t == reflect.TypeFor[struct{}]():
		return writable.Null
	case reflect.PointerTo(t).Implements(customType):
		return writable.Text
	case kind == reflect.Int || kind == reflect.Int64:
		return writable.Long
	case kind >= reflect.Int8 && kind <= reflect.Int32:
		return writable.Int
	case kind == reflect.Float32:
		return writable.Float
	case kind == reflect.Float64:
		return writable.Double
	case kind == reflect.Bool:
		return writable.Boolean
	}
	return writable.Text
}

// payloadOf returns the function that appends a variable as the payload of its Writable.
func payloadOf(v reflect.Value, f field) func(dst []byte) []byte {
	switch WritableOf(v.Type()) {
	case writable.Int:
		return func(dst []byte) []byte { return binary.BigEndian.AppendUint32(dst, uint32(v.Int())) }
	case writable.Long:
		return func(dst []byte) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v.Int())) }
	case writable.Float:
		return func(dst []byte) []byte {
			return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float())))
		}
	case writable.Double:
		return func(dst []byte) []byte { return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float())) }
	case writable.Bytes, writable.Boolean:
		return f.encode
	}
	return f.print
}

// IsText reports whether t takes any Writable, as it prints.
func IsText(t reflect.Type) bool { return t.Kind() == reflect.String || record.IsBytes(t) }

// CheckReadable reports why values of t cannot be read from payloads of a type, if they cannot.
func CheckReadable(t reflect.Type, from writable.Type) error {
	switch kind, bits := t.Kind(), from.Bits(); {
	case IsText(t), t == reflect.TypeFor[struct{}](), kind == reflect.Bool && from == writable.Boolean:
	case reflect.Int <= kind && kind <= reflect.Int64 && from.IsInteger() && bits <= t.Bits():
	case (kind == reflect.Float32 || kind == reflect.Float64) && (from == writable.Float || from == writable.Double) &&
		bits <= t.Bits():
	default:
		return fmt.Errorf("the input holds %s where the job wants %s", from, t)
	}
	return nil
}

// Reader returns the function that reads payloads of a type as values of T.
func Reader[T any](from writable.Type) (func(payload []byte) T, error) {
	cell := new(T)
	v := reflect.ValueOf(cell).Elem()
	if err := CheckReadable(v.Type(), from); err != nil {
		return nil, err
	}
	text := func(payload []byte) []byte { return payload }
	if !from.IsBytes() && v.Type() != reflect.TypeFor[Bytes]() {
		var buf []byte
		text = func(payload []byte) []byte {
			buf = from.AppendText(buf[:0], payload)
			return buf
		}
	}
	if same, ok := any(text).(func([]byte) T); ok {
		return same, nil
	}
	set := func([]byte) {}
	switch {
	case v.Kind() == reflect.String:
		set = func(payload []byte) { v.SetString(string(text(payload))) }
	case v.Kind() == reflect.Slice:
		set = func(payload []byte) { v.SetBytes(text(payload)) }
	case v.Kind() == reflect.Bool:
		set = func(payload []byte) { v.SetBool(payload[0] != 0) }
	case v.CanInt():
		set = func(payload []byte) { v.SetInt(from.Integer(payload)) }
	case v.CanFloat():
		set = func(payload []byte) { v.SetFloat(from.Real(payload)) }
	}
	return func(payload []byte) T {
		set(payload)
		return *cell
	}, nil
}
