package enc

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"gomr/runner/internal/types/record"
)

// The types in this file have no order, so only values can have them. Decoding makes each anew: nothing in one is lent.

// An inner is the variable through which the elements of a slice, a map or a pointer pass.
type inner struct {
	value reflect.Value
	field func() field
}

const maxDepth = 10_000

// bindInner puts off a type that holds itself until a value goes that deep.
func bindInner(t reflect.Type, at place) (inner, error) {
	v, holdsItself := reflect.New(t).Elem(), slices.Contains(at.within, t)
	at = place{isValue: true, owned: true, within: at.within, depth: at.depth + 1}
	if at.depth > maxDepth {
		panic(fmt.Errorf("a value of type %s leads back to itself, or is over %d levels deep", t, maxDepth))
	}
	if holdsItself {
		return inner{v, sync.OnceValue(func() field {
			f, _ := bind(v, at) // the outer one has passed
			return f
		})}, nil
	}
	at.within = append(slices.Clip(at.within), t)
	f, err := bind(v, at)
	return inner{v, func() field { return f }}, err
}

func (in inner) encode(dst []byte, v reflect.Value) []byte {
	in.value.Set(v)
	return in.field().encode(dst)
}

// A length is stored plus one, and 0 is nil.
func appendLength(dst []byte, v reflect.Value) []byte {
	if v.IsNil() {
		return appendUint(dst, 0)
	}
	return appendUint(dst, uint64(v.Len())+1)
}

// readLength also sets v to nil.
func readLength(src []byte, v reflect.Value) (length, size int) {
	v.SetZero()
	n, size := readInt(src, 0)
	return int(n) - 1, size
}

func asJSON(v reflect.Value) func(dst []byte) []byte {
	printed := sync.OnceValue(func() func() []byte { return record.Printer(v) })
	return func(dst []byte) []byte { return append(dst, printed()()...) }
}

func sliceField(v reflect.Value, at place) (field, error) {
	element, err := bindInner(v.Type().Elem(), at)
	return field{
		encode: func(dst []byte) []byte {
			dst = appendLength(dst, v)
			for i := range v.Len() {
				dst = element.encode(dst, v.Index(i))
			}
			return dst
		},
		decode: func(src []byte) int {
			n, size := readLength(src, v)
			if n >= 0 {
				v.Set(reflect.MakeSlice(v.Type(), n, n))
			}
			for i := range n {
				size += element.field().decode(src[size:])
				v.Index(i).Set(element.value)
			}
			return size
		},
		print: asJSON(v),
	}, err
}

func mapField(v reflect.Value, at place) (field, error) {
	key, err := bindInner(v.Type().Key(), at)
	if err != nil {
		return field{}, err
	}
	value, err := bindInner(v.Type().Elem(), at)
	return field{
		encode: func(dst []byte) []byte {
			dst = appendLength(dst, v)
			for k, element := range v.Seq2() {
				dst = value.encode(key.encode(dst, k), element)
			}
			return dst
		},
		decode: func(src []byte) int {
			n, size := readLength(src, v)
			if n >= 0 {
				v.Set(reflect.MakeMapWithSize(v.Type(), n))
			}
			for range n {
				size += key.field().decode(src[size:])
				size += value.field().decode(src[size:])
				v.SetMapIndex(key.value, value.value)
			}
			return size
		},
		print: asJSON(v),
	}, err
}

func pointerField(v reflect.Value, at place) (field, error) {
	target, err := bindInner(v.Type().Elem(), at)
	return field{
		encode: func(dst []byte) []byte {
			if v.IsNil() {
				return append(dst, 0)
			}
			return target.encode(append(dst, 1), v.Elem())
		},
		decode: func(src []byte) int {
			v.SetZero()
			if src[0] == 0 {
				return 1
			}
			size := target.field().decode(src[1:])
			v.Set(reflect.New(v.Type().Elem()))
			v.Elem().Set(target.value)
			return 1 + size
		},
		print: func(dst []byte) []byte {
			if v.IsNil() {
				return append(dst, `\N`...) // as in Hive's text tables
			}
			target.value.Set(v.Elem())
			return target.field().print(dst)
		},
	}, err
}

// textualField carries a type that hides its fields, such as netip.Addr, as its own text.
func textualField(v reflect.Value, at place) field {
	var text []byte
	f := textField(&text, at)
	return field{
		encode: func(dst []byte) []byte {
			text = record.MarshalText(v)
			return f.encode(dst)
		},
		decode: func(src []byte) int {
			size := f.decode(src)
			v.SetZero() // so that it shares nothing with the last value
			if err := v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(text); err != nil {
				panic(err) // fails the attempt
			}
			return size
		},
		print: func(dst []byte) []byte { return append(dst, record.MarshalText(v)...) },
	}
}

func hidesFields(t reflect.Type) bool {
	for f := range t.Fields() {
		if !f.IsExported() {
			return true
		}
	}
	return false
}
