package pb

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// A layout is what the tags of one struct say.
type layout struct {
	fields  []field
	unknown int // the index of its field of type Unknown, or -1
}

type field struct {
	index     int // in the struct
	number    protowire.Number
	wire      protowire.Type
	repeated  bool
	zigzag    bool
	omitEmpty bool
}

var layouts sync.Map // by reflect.Type

// layoutOf panics if the struct is wrongly declared.
func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{unknown: -1}
	for i := range t.NumField() {
		declared := t.Field(i)
		if declared.Type == reflect.TypeFor[Unknown]() {
			l.unknown = i
			continue
		}
		f, err := parseField(declared)
		if err != nil {
			panic(fmt.Sprintf("pb: %s.%s: %v", t, declared.Name, err))
		}
		l.fields = append(l.fields, f)
	}
	layouts.Store(t, l)
	return l
}

func (l *layout) find(number protowire.Number) *field {
	for i := range l.fields {
		if l.fields[i].number == number {
			return &l.fields[i]
		}
	}
	return nil
}

func parseField(declared reflect.StructField) (field, error) {
	tag := strings.Split(declared.Tag.Get("pb"), ",")
	number, err := strconv.Atoi(tag[0])
	if err != nil || number < 1 {
		return field{}, fmt.Errorf("%q is no field number", tag[0])
	}
	f := field{index: declared.Index[0], number: protowire.Number(number)}
	fixed := false
	for _, option := range tag[1:] {
		switch option {
		case "fixed":
			fixed = true
		case "zigzag":
			f.zigzag = true
		case "omitempty":
			f.omitEmpty = true
		default:
			return field{}, fmt.Errorf("there is no option %q", option)
		}
	}
	t := declared.Type
	if t.Kind() == reflect.Slice && !isBytes(t) {
		f.repeated, t = true, t.Elem()
	}
	f.wire, err = wireType(t, fixed)
	return f, err
}

func isBytes(t reflect.Type) bool { return t == reflect.TypeFor[[]byte]() }

func wireType(t reflect.Type, fixed bool) (protowire.Type, error) {
	switch kind := t.Kind(); {
	case kind == reflect.Float32, kind == reflect.Int32 && fixed:
		return protowire.Fixed32Type, nil
	case kind == reflect.Int64 && fixed:
		return protowire.Fixed64Type, nil
	case kind == reflect.Bool, kind == reflect.Int32, kind == reflect.Uint32, kind == reflect.Int64:
		return protowire.VarintType, nil
	case kind == reflect.String, isBytes(t):
		return protowire.BytesType, nil
	case kind == reflect.Struct, kind == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
		return protowire.BytesType, nil
	}
	return 0, fmt.Errorf("a message cannot hold %s", t)
}
