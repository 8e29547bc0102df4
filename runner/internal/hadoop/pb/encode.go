package pb

import (
	"math"
	"reflect"

	"google.golang.org/protobuf/encoding/protowire"
)

func appendMessage(dst []byte, message reflect.Value) []byte {
	l := layoutOf(message.Type())
	for _, f := range l.fields {
		switch value := message.Field(f.index); {
		case f.repeated:
			for i := range value.Len() {
				dst = f.append(dst, value.Index(i))
			}
		case f.omitEmpty && value.IsZero():
		case value.Kind() == reflect.Pointer && value.IsNil():
		default:
			dst = f.append(dst, value)
		}
	}
	if l.unknown >= 0 {
		dst = append(dst, message.Field(l.unknown).Bytes()...)
	}
	return dst
}

func (f *field) append(dst []byte, value reflect.Value) []byte {
	dst = protowire.AppendTag(dst, f.number, f.wire)
	switch f.wire {
	case protowire.VarintType:
		return protowire.AppendVarint(dst, f.bitsOf(value))
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(f.bitsOf(value)))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, f.bitsOf(value))
	}
	switch value.Kind() {
	case reflect.String:
		return protowire.AppendString(dst, value.String())
	case reflect.Slice:
		return protowire.AppendBytes(dst, value.Bytes())
	}
	return protowire.AppendBytes(dst, appendMessage(nil, reflect.Indirect(value)))
}

// bitsOf returns a number or a bool as the wire has it.
func (f *field) bitsOf(value reflect.Value) uint64 {
	switch value.Kind() {
	case reflect.Bool:
		return protowire.EncodeBool(value.Bool())
	case reflect.Float32:
		return uint64(math.Float32bits(float32(value.Float())))
	case reflect.Uint32:
		return value.Uint()
	}
	if f.zigzag {
		return protowire.EncodeZigZag(value.Int())
	}
	return uint64(value.Int())
}
