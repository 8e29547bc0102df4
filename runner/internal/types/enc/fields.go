package enc

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"gomr/runner/format/writable"
	"gomr/runner/internal/types/record"
)

// A field encodes one variable, to which it is bound. Binding once with reflection leaves none for each record.
type field struct {
	encode func(dst []byte) []byte
	decode func(src []byte) (size int)
	size   func(src []byte) int
	print  func(dst []byte) []byte
}

// custom is a type that supplies its own encoding. It is mr.CustomKey.
type custom interface {
	AppendKey(dst []byte) []byte
	DecodeKey(encoded []byte)
}

var customType = reflect.TypeFor[custom]()

// place is where a variable stands in its key or value.
type place struct {
	flip byte // 0xff if it sorts downwards
	open bool // nothing follows it, so that it need not show where it ends

	isValue bool           // it needs no order
	owned   bool           // it is in a slice, a map or a pointer, where nothing is lent
	within  []reflect.Type // the types of those
	depth   int            // their number
	zones   *[]field       // of a key: takes those of its times
}

// addressOf returns a pointer to v, for the sake of its methods. An embedded struct of an unexported type shows none.
func addressOf(v reflect.Value) any {
	if !v.CanInterface() {
		return nil
	}
	return v.Addr().Interface()
}

// bind returns the field for the variable v.
func bind(v reflect.Value, at place) (f field, err error) {
	f, err = bindKind(v, at)
	return withPrinter(f, v), err
}

func bindKind(v reflect.Value, at place) (field, error) {
	if c, ok := addressOf(v).(custom); ok {
		return customField(c, v, at), checkOwnMethods(v.Type())
	}
	switch v.Kind() {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return field{
			encode: inverted(at, func(dst []byte) []byte { return appendInt(dst, v.Int()) }),
			decode: func(src []byte) int { n, size := readInt(src, at.flip); v.SetInt(int64(n)); return size },
			size:   func(src []byte) int { _, size := readInt(src, at.flip); return size },
			print:  func(dst []byte) []byte { return strconv.AppendInt(dst, v.Int(), 10) },
		}, nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return field{
			encode: inverted(at, func(dst []byte) []byte { return appendUint(dst, v.Uint()) }),
			decode: func(src []byte) int { n, size := readInt(src, at.flip); v.SetUint(n); return size },
			size:   func(src []byte) int { _, size := readInt(src, at.flip); return size },
			print:  func(dst []byte) []byte { return strconv.AppendUint(dst, v.Uint(), 10) },
		}, nil
	case reflect.Float32, reflect.Float64:
		return field{
			encode: inverted(at, func(dst []byte) []byte { return appendFloat(dst, v.Float()) }),
			decode: func(src []byte) int { f, size := readFloat(src, at.flip); v.SetFloat(f); return size },
			size:   func(src []byte) int { _, size := readFloat(src, at.flip); return size },
			print:  func(dst []byte) []byte { return writable.AppendFloat(dst, v.Float(), v.Type().Bits()) },
		}, nil
	case reflect.Bool:
		return boolField(record.Pointer[bool](v), at), nil
	case reflect.String:
		return textField(record.Pointer[string](v), at), nil
	case reflect.Array:
		return bindArray(v, at)
	case reflect.Struct:
		return bindNestedStruct(v, at)
	}
	switch kind := v.Kind(); {
	case record.IsBytes(v.Type()):
		return textField(record.Pointer[[]byte](v), at), nil
	case !at.isValue:
		return field{}, fmt.Errorf("type %s has no order; use numbers, bool, string, []byte, time.Time, or arrays or "+
			"structs of them, or implement mr.CustomKey", v.Type())
	case kind == reflect.Slice:
		return sliceField(v, at)
	case kind == reflect.Map:
		return mapField(v, at)
	case kind == reflect.Pointer:
		return pointerField(v, at)
	}
	return field{}, fmt.Errorf("a value of type %s cannot be stored", v.Type())
}

func bindArray(v reflect.Value, at place) (field, error) {
	if v.Type().Elem() == reflect.TypeFor[byte]() {
		return arrayField(v.Bytes(), at), nil
	}
	at.open = false
	elements := make([]field, v.Len())
	for i := range elements {
		var err error
		elements[i], err = bind(v.Index(i), at)
		if err != nil {
			return field{}, err
		}
	}
	f := join(elements)
	f.print = asJSON(v)
	return f, nil
}

func bindNestedStruct(v reflect.Value, at place) (field, error) {
	switch t := v.Type(); {
	case record.IsTime(t):
		return timeField(record.Pointer[time.Time](v), at), nil
	case at.isValue && record.IsTextual(t) && hidesFields(t):
		return textualField(v, at), nil
	}
	fields, grouped, err := bindStruct(v, at)
	if err == nil && grouped > 0 {
		err = errors.New(`only the key's own fields can be tagged "group"`)
	}
	return join(fields), err
}

// bindStruct returns a struct's fields, and how many of the first ones are tagged "group".
func bindStruct(v reflect.Value, at place) (fields []field, grouped int, err error) {
	for i := range v.NumField() {
		info := v.Type().Field(i)
		inner := at
		inner.open = at.open && i == v.NumField()-1
		for tag := range strings.SplitSeq(info.Tag.Get("mr"), ",") {
			tag = strings.TrimSpace(tag)
			switch {
			case at.isValue && (tag == "desc" || tag == "group"):
			case tag == "desc":
				inner.flip ^= 0xff
			case tag == "group" && grouped == i:
				grouped, inner.open = i+1, false
			case tag == "group":
				return nil, 0, fmt.Errorf(`field %s: the fields tagged "group" must come first`, info.Name)
			case tag != "":
				return nil, 0, fmt.Errorf(`field %s: unknown tag %q; there are "group" and "desc"`, info.Name, tag)
			}
		}
		if !info.IsExported() && (!info.Anonymous || !record.IsStruct(info.Type)) {
			return nil, 0, fmt.Errorf("field %s is not exported", info.Name)
		}
		f, err := bind(v.Field(i), inner)
		if err != nil {
			return nil, 0, fmt.Errorf("field %s: %w", info.Name, err)
		}
		fields = append(fields, f)
	}
	return fields, grouped, nil
}

// join makes one field of several, which print with tabs between them.
func join(fields []field) field {
	return field{
		encode: func(dst []byte) []byte {
			for i := range fields {
				dst = fields[i].encode(dst)
			}
			return dst
		},
		decode: func(src []byte) (size int) {
			for i := range fields {
				size += fields[i].decode(src[size:])
			}
			return size
		},
		size: func(src []byte) (size int) {
			for i := range fields {
				size += fields[i].size(src[size:])
			}
			return size
		},
		print: func(dst []byte) []byte {
			for i := range fields {
				if i > 0 {
					dst = append(dst, '\t')
				}
				dst = fields[i].print(dst)
			}
			return dst
		},
	}
}

func inverted(at place, encode func([]byte) []byte) func([]byte) []byte {
	if at.flip == 0 {
		return encode
	}
	return func(dst []byte) []byte {
		start := len(dst)
		dst = encode(dst)
		for i := start; i < len(dst); i++ {
			dst[i] ^= 0xff
		}
		return dst
	}
}

func boolField(p *bool, at place) field {
	return field{
		encode: func(dst []byte) []byte {
			if *p {
				return append(dst, 1^at.flip)
			}
			return append(dst, at.flip)
		},
		decode: func(src []byte) int { *p = src[0] != at.flip; return 1 },
		size:   func([]byte) int { return 1 },
		print:  func(dst []byte) []byte { return strconv.AppendBool(dst, *p) },
	}
}

func textField[T string | []byte](p *T, at place) field {
	plain := func(dst []byte) []byte { return append(dst, *p...) }
	if at.open && at.flip == 0 {
		return field{
			encode: plain,
			decode: func(src []byte) int { *p = T(src); return len(src) },
			size:   func(src []byte) int { return len(src) },
			print:  plain,
		}
	}
	var buf []byte
	return field{
		encode: inverted(at, func(dst []byte) []byte { return appendText(dst, *p) }),
		decode: func(src []byte) int {
			text, size := readText(src, at.flip, &buf)
			if at.owned {
				text = bytes.Clone(text)
			}
			*p = T(text)
			return size
		},
		size:  func(src []byte) int { return textSize(src, at.flip) },
		print: plain,
	}
}

func arrayField(array []byte, at place) field {
	plain := func(dst []byte) []byte { return append(dst, array...) }
	return field{
		encode: inverted(at, plain),
		decode: func(src []byte) int {
			for i := range array {
				array[i] = src[i] ^ at.flip
			}
			return len(array)
		},
		size:  func([]byte) int { return len(array) },
		print: plain,
	}
}

// checkOwnMethods refuses a struct that may have inherited its encoding, which would leave its other fields out.
func checkOwnMethods(t reflect.Type) error {
	if t.Kind() != reflect.Struct || t.NumField() < 2 {
		return nil
	}
	for f := range t.Fields() {
		if f.Anonymous && (f.Type.Implements(customType) || reflect.PointerTo(f.Type).Implements(customType)) {
			return fmt.Errorf("field %s is embedded, so its encoding would stand for the whole struct; give it a name", f.Name)
		}
	}
	return nil
}

// customField carries a type's own encoding as text.
func customField(c custom, v reflect.Value, at place) field {
	var encoded, buf []byte
	text := textField(&encoded, at)
	return field{
		encode: func(dst []byte) []byte {
			buf = c.AppendKey(buf[:0])
			encoded = buf
			return text.encode(dst)
		},
		decode: func(src []byte) int {
			size := text.decode(src)
			v.SetZero() // so that it shares nothing with the last value
			c.DecodeKey(encoded)
			return size
		},
		size:  text.size,
		print: func(dst []byte) []byte { return fmt.Append(dst, v.Interface()) },
	}
}
