package record

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// tags are those that name a field. Any of them serves every format, so that one is enough.
var tags = []string{"json", "csv", "parquet", "avro"}

// A Field is an exported field of a struct, or of a struct that it embeds.
type Field struct {
	// Names are those in its tags, first the one for the format in hand, or else its own.
	Names    []string
	Index    []int
	Type     reflect.Type
	Optional bool // a tag says omitempty, omitzero or optional
}

// FieldsOf returns a struct's fields, with their names in the format whose tag is given.
func FieldsOf(t reflect.Type, tag string) (fields []Field) {
	for info := range t.Fields() {
		f, skipped := fieldOf(info, tag)
		switch {
		case skipped:
		case info.Anonymous && f.Names == nil && IsStruct(info.Type):
			for _, inner := range FieldsOf(info.Type, tag) {
				inner.Index = slices.Concat(info.Index, inner.Index)
				fields = append(fields, inner)
			}
		case info.IsExported():
			if f.Names == nil {
				f.Names = []string{info.Name}
			}
			fields = append(fields, f)
		}
	}
	return fields
}

func fieldOf(info reflect.StructField, first string) (f Field, skipped bool) {
	f = Field{Index: info.Index, Type: info.Type}
	for _, tag := range append([]string{first}, tags...) {
		words := strings.Split(info.Tag.Get(tag), ",")
		if words[0] == "-" && f.Names == nil {
			return f, true
		}
		if words[0] != "" && words[0] != "-" && !slices.Contains(f.Names, words[0]) {
			f.Names = append(f.Names, words[0])
		}
		f.Optional = f.Optional || slices.ContainsFunc(words[1:], func(option string) bool {
			return option == "omitempty" || option == "omitzero" || option == "optional"
		})
	}
	return f, false
}

var joiners = strings.NewReplacer("_", "", "-", "", " ", "")

// Matches reports whether name is the field's, apart from letter case and from what joins its words.
func (f *Field) Matches(name string) bool {
	name = joiners.Replace(name)
	return slices.ContainsFunc(f.Names, func(own string) bool { return strings.EqualFold(joiners.Replace(own), name) })
}

// IsTime reports whether t is time.Time, or defined as that.
func IsTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// IsBytes reports whether t is a slice of bytes.
func IsBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]()
}

type textual interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// IsTextual reports whether t converts itself to text and back, as netip.Addr and big.Rat do. A struct that embeds
// another may only have inherited the methods.
func IsTextual(t reflect.Type) bool {
	if IsTime(t) || !reflect.PointerTo(t).Implements(reflect.TypeFor[textual]()) {
		return false
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous {
				return false
			}
		}
	}
	return true
}

// IsStruct reports whether t is a struct that stands for its fields.
func IsStruct(t reflect.Type) bool { return t.Kind() == reflect.Struct && !IsTime(t) && !IsTextual(t) }

// A Column is a variable that a table's rows are written from.
type Column struct {
	Name  string
	Value reflect.Value
}

// Columns returns the fields of a key and then those of its value. One that is no struct is named "key" or "value".
func Columns(key, value reflect.Value, tag string) ([]Column, error) {
	columns := slices.Concat(columnsOf(key, "key", tag), columnsOf(value, "value", tag))
	for i, c := range columns {
		if slices.ContainsFunc(columns[:i], func(other Column) bool { return strings.EqualFold(other.Name, c.Name) }) {
			return nil, fmt.Errorf("the output would have two columns named %s; rename one with a tag", c.Name)
		}
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("the output would have no column, since neither %s nor %s has an exported field", key.Type(),
			value.Type())
	}
	return columns, nil
}

func columnsOf(v reflect.Value, name, tag string) []Column {
	if !IsStruct(v.Type()) {
		return []Column{{name, v}}
	}
	return ColumnsOf(v, tag)
}

// ColumnsOf returns the fields of a struct variable.
func ColumnsOf(v reflect.Value, tag string) (columns []Column) {
	for _, f := range FieldsOf(v.Type(), tag) {
		columns = append(columns, Column{f.Names[0], v.FieldByIndex(f.Index)})
	}
	return columns
}
