package parquet

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go"

	"gomr/runner/internal/types/record"
)

// A shredder takes Go values apart into those of Parquet's columns.
type shredder struct {
	add    func(key, value []byte)
	values [][]parquet.Value // by column
	bytes  []byte            // that they refer to
}

// levels are those of a place in the schema.
type levels struct{ defined, repeats int }

// A shred adds a variable's present value, whose first leaves have the given repetition level.
type shred func(repetition int)

// maxLevel is beyond any sensible schema. Only a type that holds itself comes to it.
const maxLevel = 30

var errHoldsItself = errors.New("Parquet has no place for a type that holds itself") //nolint:staticcheck // a name

func (s *shredder) bind(v reflect.Value, at levels) (parquet.Node, shred, error) {
	if at.defined > maxLevel {
		return nil, nil, errHoldsItself
	}
	if v.Kind() == reflect.Pointer {
		return s.optional(v, at)
	}
	if get := record.Getter(v); get != nil {
		return s.leaf(v.Type(), get, at)
	}
	switch v.Kind() {
	case reflect.Struct:
		return s.group(record.ColumnsOf(v, "parquet"), at)
	case reflect.Map:
		return s.mapOf(v, at)
	}
	return s.list(v, at)
}

// absent returns the shred that gives each leaf from first on a null.
func (s *shredder) absent(first int, at levels) shred {
	end := len(s.values)
	return func(repetition int) {
		for i := first; i < end; i++ {
			s.values[i] = append(s.values[i], parquet.NullValue().Level(repetition, at.defined, i))
		}
	}
}

func (s *shredder) optional(v reflect.Value, at levels) (parquet.Node, shred, error) {
	target, first := reflect.New(v.Type().Elem()).Elem(), len(s.values)
	if target.Kind() == reflect.Pointer {
		return nil, nil, fmt.Errorf("%s has no column type", v.Type())
	}
	node, present, err := s.bind(target, levels{at.defined + 1, at.repeats})
	if err != nil {
		return nil, nil, err
	}
	absent := s.absent(first, at)
	return parquet.Optional(node), func(repetition int) {
		if v.IsNil() {
			absent(repetition)
			return
		}
		target.Set(v.Elem())
		present(repetition)
	}, nil
}

func (s *shredder) list(v reflect.Value, at levels) (parquet.Node, shred, error) {
	element, first, inner := reflect.New(v.Type().Elem()).Elem(), len(s.values), levels{at.defined + 1, at.repeats + 1}
	node, present, err := s.bind(element, inner)
	if err != nil {
		return nil, nil, err
	}
	empty := s.absent(first, at)
	return parquet.List(node), func(repetition int) {
		if v.Len() == 0 {
			empty(repetition)
		}
		for i := range v.Len() {
			element.Set(v.Index(i))
			present(repetition)
			repetition = inner.repeats
		}
	}, nil
}

func (s *shredder) mapOf(v reflect.Value, at levels) (parquet.Node, shred, error) {
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	first, inner := len(s.values), levels{at.defined + 1, at.repeats + 1}
	if key.Kind() == reflect.Pointer || record.Getter(key) == nil {
		return nil, nil, fmt.Errorf("a map's key cannot be a %s", key.Type())
	}
	keyNode, shredKey, keyErr := s.bind(key, inner)
	valueNode, shredValue, valueErr := s.bind(value, inner)
	if err := errors.Join(keyErr, valueErr); err != nil {
		return nil, nil, err
	}
	empty, entries := s.absent(first, at), record.MapEntries(v)
	return parquet.Map(keyNode, valueNode), func(repetition int) {
		if v.Len() == 0 {
			empty(repetition)
		}
		for _, entry := range entries() {
			key.Set(entry.Key)
			value.Set(entry.Value)
			shredKey(repetition)
			shredValue(repetition)
			repetition = inner.repeats
		}
	}, nil
}

// orderedGroup keeps its fields in their order, where the library would sort them.
type orderedGroup struct {
	parquet.Group
	names []string
}

func (g orderedGroup) Fields() []parquet.Field {
	return slices.SortedFunc(slices.Values(g.Group.Fields()), func(a, b parquet.Field) int {
		return slices.Index(g.names, a.Name()) - slices.Index(g.names, b.Name())
	})
}

func (s *shredder) group(columns []record.Column, at levels) (parquet.Node, shred, error) {
	if len(columns) == 0 {
		return nil, nil, errors.New("a struct needs an exported field")
	}
	g, shreds := orderedGroup{Group: parquet.Group{}}, make([]shred, len(columns))
	for i, c := range columns {
		if g.Group[c.Name] != nil {
			return nil, nil, fmt.Errorf("two fields are named %s", c.Name)
		}
		var err error
		g.Group[c.Name], shreds[i], err = s.bind(c.Value, at)
		if errors.Is(err, errHoldsItself) {
			return nil, nil, err
		} else if err != nil {
			return nil, nil, fmt.Errorf("field %s: %w", c.Name, err)
		}
		g.names = append(g.names, c.Name)
	}
	return g, func(repetition int) {
		for _, shred := range shreds {
			shred(repetition)
		}
	}, nil
}

func (s *shredder) leaf(t reflect.Type, get func() *record.Value, at levels) (parquet.Node, shred, error) {
	column := len(s.values)
	s.values = append(s.values, nil)
	node, convert := s.leafType(t)
	return node, func(repetition int) {
		s.values[column] = append(s.values[column], convert(get()).Level(repetition, at.defined, column))
	}, nil
}

func (s *shredder) leafType(t reflect.Type) (parquet.Node, func(*record.Value) parquet.Value) {
	whole := func(v *record.Value) parquet.Value {
		if t.Bits() <= 32 {
			return parquet.Int32Value(int32(v.Int))
		}
		return parquet.Int64Value(v.Int)
	}
	switch record.KindOf(t) {
	case record.Bool:
		return parquet.Leaf(parquet.BooleanType), func(v *record.Value) parquet.Value {
			return parquet.BooleanValue(v.Int != 0)
		}
	case record.Int:
		return parquet.Int(t.Bits()), whole
	case record.Uint:
		return parquet.Uint(t.Bits()), whole
	case record.Float32:
		return parquet.Leaf(parquet.FloatType), func(v *record.Value) parquet.Value {
			return parquet.FloatValue(float32(v.Float))
		}
	case record.Float64:
		return parquet.Leaf(parquet.DoubleType), func(v *record.Value) parquet.Value { return parquet.DoubleValue(v.Float) }
	case record.Instant: // Spark and Hive read no finer unit
		return parquet.Timestamp(parquet.Microsecond), func(v *record.Value) parquet.Value {
			return parquet.Int64Value(v.Time.UnixMicro())
		}
	case record.Binary:
		return parquet.Leaf(parquet.ByteArrayType), s.keep
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary), s.keep
}

func (s *shredder) keep(v *record.Value) parquet.Value {
	start := len(s.bytes)
	s.bytes = append(s.bytes, v.Bytes...)
	return parquet.ByteArrayValue(s.bytes[start:])
}
