package record

import (
	"bytes"
	"cmp"
	"encoding"
	"reflect"
	"slices"
	"sync"
	"time"

	"gomr/runner/internal/mem"
)

// Getter returns the function that reads a variable as a Value, or nil if it holds other values. The variable may be
// a pointer. The Value is lent until the next call.
func Getter(v reflect.Value) func() *Value {
	value := new(Value)
	if v.Kind() == reflect.Pointer {
		target := reflect.New(v.Type().Elem()).Elem()
		if target.Kind() == reflect.Pointer {
			return nil
		}
		get := Getter(target)
		if get == nil {
			return nil
		}
		return func() *Value {
			if v.IsNil() {
				return value
			}
			target.Set(v.Elem())
			return get()
		}
	}
	value.Kind = KindOf(v.Type())
	var update func()
	switch classOf(v.Type()) {
	case boolClass:
		update = func() {
			value.Int = 0
			if v.Bool() {
				value.Int = 1
			}
		}
	case intClass:
		update = func() { value.Int = v.Int() }
	case uintClass:
		update = func() { value.Int = int64(v.Uint()) }
	case floatClass:
		update = func() { value.Float = v.Float() }
	case stringClass:
		update = func() { value.Bytes = mem.Bytes(v.String()) }
	case bytesClass, fixedClass:
		update = func() { value.Bytes = v.Bytes() }
	case timeClass:
		t := Pointer[time.Time](v)
		update = func() { value.Time = *t }
	case textualClass:
		update = func() { value.Bytes = MarshalText(v) }
	default:
		return nil
	}
	return func() *Value {
		update()
		return value
	}
}

// KindOf returns the Kind of what Getter gives for a type that is no pointer.
func KindOf(t reflect.Type) Kind {
	if classOf(t) == floatClass && t.Bits() == 32 {
		return Float32
	}
	return map[class]Kind{
		boolClass: Bool, intClass: Int, uintClass: Uint, floatClass: Float64, timeClass: Instant,
		stringClass: Text, bytesClass: Text, textualClass: Text, fixedClass: Binary,
	}[classOf(t)]
}

// MarshalText returns the text of an addressable value whose type IsTextual. A failure ends the attempt.
func MarshalText(v reflect.Value) []byte {
	text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
	if err != nil {
		panic(err)
	}
	return text
}

// Printer returns the function that prints a variable as JSON. The line is lent until the next call.
func Printer(v reflect.Value) func() []byte {
	out := NewJSON()
	walk := walker(v, out)
	return func() []byte {
		walk()
		return out.Take()
	}
}

// RowPrinter is Printer for an object of the columns.
func RowPrinter(columns []Column) func() []byte {
	out := NewJSON()
	walk := structWalker(columns, out)
	return func() []byte {
		walk()
		return out.Take()
	}
}

// walker returns the function that gives a variable's present value to a target that takes any.
func walker(v reflect.Value, to Target) func() {
	if get := Getter(v); get != nil {
		return func() { to.Set(get()) }
	}
	if v.Kind() == reflect.Struct {
		return structWalker(ColumnsOf(v, "json"), to)
	}
	// What lies inside is bound when it is first met, since a type may hold itself.
	inner := reflect.New(v.Type().Elem()).Elem()
	if v.Kind() == reflect.Pointer {
		walk := sync.OnceValue(func() func() { return walker(inner, to) })
		return func() {
			if v.IsNil() {
				to.Set(new(Value))
				return
			}
			inner.Set(v.Elem())
			walk()()
		}
	}
	element, _ := to.Element(List)
	walk := sync.OnceValue(func() func() { return walker(inner, element) })
	if v.Kind() == reflect.Map {
		return mapWalker(v, inner, to, walk)
	}
	return func() {
		to.Begin(List)
		for i := range v.Len() {
			inner.Set(v.Index(i))
			walk()()
		}
		to.End(List)
	}
}

func structWalker(columns []Column, to Target) func() {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	targets, _ := to.Fields(names)
	walks := make([]func(), len(columns))
	for i, c := range columns {
		walks[i] = walker(c.Value, targets[i])
	}
	return func() {
		to.Begin(Struct)
		for _, walk := range walks {
			walk()
		}
		to.End(Struct)
	}
}

func mapWalker(v, inner reflect.Value, to Target, walk func() func()) func() {
	key, entries := to.Key(), MapEntries(v)
	return func() {
		to.Begin(Map)
		for _, entry := range entries() {
			key.Set(&Value{Kind: Text, Bytes: entry.Text})
			inner.Set(entry.Value)
			walk()()
		}
		to.End(Map)
	}
}

// An Entry is one of a map's, with its key in print.
type Entry struct {
	Key, Value reflect.Value
	Text       []byte
}

// MapEntries returns the function that lists a map variable's entries in an order that they alone decide.
func MapEntries(v reflect.Value) func() []Entry {
	key := reflect.New(v.Type().Key()).Elem()
	var text func() []byte
	if get := Getter(key); get != nil {
		text = func() []byte { return get().AppendText(nil) }
	} else {
		printed := Printer(key)
		text = func() []byte { return bytes.Clone(printed()) }
	}
	return func() []Entry {
		entries := make([]Entry, 0, v.Len())
		for k, value := range v.Seq2() {
			key.Set(k)
			entries = append(entries, Entry{k, value, text()})
		}
		slices.SortFunc(entries, func(a, b Entry) int {
			if a.Key.CanInt() {
				return cmp.Compare(a.Key.Int(), b.Key.Int())
			}
			return bytes.Compare(a.Text, b.Text)
		})
		return entries
	}
}
