package enc

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"gomr/runner/internal/types/record"
)

// A Row is an output's key and value as the columns of a table.
type Row struct {
	Columns    []record.Column
	key, value field
}

// NewRow returns a Row of the given types, whose columns are named for the format with that tag.
func NewRow(key, value reflect.Type, tag string) (*Row, error) {
	if key == nil {
		return nil, errors.New("its columns come from the types of a Go job")
	}
	r, k, v := new(Row), reflect.New(key).Elem(), reflect.New(value).Elem()
	var keyErr, valueErr, err error
	r.key, keyErr = bind(k, topOfValue)
	r.value, valueErr = bind(v, topOfValue)
	r.Columns, err = record.Columns(k, v, tag)
	return r, cmp.Or(keyErr, valueErr, err)
}

// Decode sets the columns from what the Codecs of NewValue have encoded.
func (r *Row) Decode(key, value []byte) {
	r.key.decode(key)
	r.value.decode(value)
}

// Alike reports whether one type's values can be decoded as the other's and mean the same: the two have fields of
// the same names and kinds, where string is like []byte and int like int64.
func Alike(a, b reflect.Type) bool { return a == b || shapeOf(a, 0) == shapeOf(b, 0) }

func shapeOf(t reflect.Type, depth int) string {
	const deepest = 6 // below that, as in a type that holds itself, the types must be the same
	switch kind := t.Kind(); {
	case record.IsTime(t):
		return "time"
	case depth > deepest || reflect.PointerTo(t).Implements(customType) || kind == reflect.Struct && hidesFields(t):
		return fmt.Sprintf("%p", t)
	case kind == reflect.String || record.IsBytes(t) && t != reflect.TypeFor[Bytes]():
		return "text"
	case kind == reflect.Int:
		return reflect.Int64.String()
	case kind == reflect.Struct:
		var fields []string
		for f := range t.Fields() {
			fields = append(fields, f.Name+" "+shapeOf(f.Type, depth+1))
		}
		return "{" + strings.Join(fields, ",") + "}"
	case kind == reflect.Map:
		return "map[" + shapeOf(t.Key(), depth+1) + "]" + shapeOf(t.Elem(), depth+1)
	case kind == reflect.Array:
		return fmt.Sprint("[", t.Len(), "]", shapeOf(t.Elem(), depth+1))
	case kind == reflect.Slice || kind == reflect.Pointer:
		return kind.String() + " " + shapeOf(t.Elem(), depth+1)
	}
	return t.Kind().String()
}
