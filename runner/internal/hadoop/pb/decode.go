package pb

import (
	"math"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

func decodeMessage(b []byte, message reflect.Value) error {
	l := layoutOf(message.Type())
	for len(b) > 0 {
		number, wire, size := protowire.ConsumeField(b)
		if size < 0 {
			return ErrMalformed
		}
		_, _, tagSize := protowire.ConsumeTag(b)
		whole, encoded := b[:size], b[tagSize:size]
		b = b[size:]

		var err error
		switch f := l.find(number); {
		case f != nil && wire == f.wire:
			_, err = f.decode(encoded, message)
		case f != nil && wire == protowire.BytesType && f.repeated:
			err = f.decodePacked(encoded, message)
		case l.unknown >= 0:
			unknown := message.Field(l.unknown)
			unknown.SetBytes(append(unknown.Bytes(), whole...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodePacked reads repeated numbers that stand under one tag, as a sender may choose to put them.
func (f *field) decodePacked(encoded []byte, message reflect.Value) error {
	numbers, _ := protowire.ConsumeBytes(encoded) // ConsumeField has checked it
	for len(numbers) > 0 {
		size, err := f.decode(numbers, message)
		if err != nil {
			return err
		}
		numbers = numbers[size:]
	}
	return nil
}

// decode reads one value of the field from the start of b, and returns its size there.
func (f *field) decode(b []byte, message reflect.Value) (size int, err error) {
	value := message.Field(f.index)
	if f.repeated {
		last := value.Len()
		value.Grow(1)
		value.SetLen(last + 1)
		value = value.Index(last)
	}
	if f.wire == protowire.BytesType {
		content, size := protowire.ConsumeBytes(b)
		return size, setContent(value, content)
	}
	bits, size := consumeNumber(b, f.wire)
	if size < 0 {
		return 0, ErrMalformed
	}
	f.setBits(value, bits)
	return size, nil
}

func consumeNumber(b []byte, wire protowire.Type) (bits uint64, size int) {
	switch wire {
	case protowire.Fixed32Type:
		bits, size := protowire.ConsumeFixed32(b)
		return uint64(bits), size
	case protowire.Fixed64Type:
		return protowire.ConsumeFixed64(b)
	}
	return protowire.ConsumeVarint(b)
}

// setBits is the opposite of bitsOf. A field of 32 bits takes the lower ones.
func (f *field) setBits(value reflect.Value, bits uint64) {
	switch kind := value.Kind(); {
	case kind == reflect.Bool:
		value.SetBool(protowire.DecodeBool(bits))
	case kind == reflect.Float32:
		value.SetFloat(float64(math.Float32frombits(uint32(bits))))
	case kind == reflect.Uint32:
		value.SetUint(bits)
	case f.zigzag:
		value.SetInt(protowire.DecodeZigZag(bits))
	default:
		value.SetInt(int64(bits))
	}
}

func setContent(value reflect.Value, content []byte) error {
	switch value.Kind() {
	case reflect.String:
		value.SetString(string(content))
		return nil
	case reflect.Slice:
		value.SetBytes(slices.Clip(content))
		return nil
	case reflect.Pointer:
		if value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
	}
	return decodeMessage(content, reflect.Indirect(value))
}
