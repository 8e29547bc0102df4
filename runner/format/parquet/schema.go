package parquet

import (
	"errors"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"gomr/runner/internal/types/record"
)

// A node is a field in a file's schema.
type node struct {
	*meta.SchemaElement
	children []*node
	column   int // the number of its first leaf

	// defined is the definition level from which it has a value, and repeats the repetition level that adds one.
	defined, repeats int
}

var errSchema = errors.New("its schema is damaged")

// parseSchema builds the tree of the elements, which a file lists depth first.
func parseSchema(elements []meta.SchemaElement) (*node, error) {
	leaves := 0
	var parse func(parent *node) *node
	parse = func(parent *node) *node {
		if len(elements) == 0 {
			return nil
		}
		n := &node{SchemaElement: &elements[0], column: leaves}
		elements = elements[1:]
		if parent != nil {
			n.defined, n.repeats = parent.defined, parent.repeats
			if !n.is(meta.Required) {
				n.defined++
			}
			if n.is(meta.Repeated) {
				n.repeats++
			}
		}
		if n.isLeaf() {
			leaves++
		}
		for range n.NumChildren.V {
			child := parse(n)
			if child == nil {
				return nil
			}
			n.children = append(n.children, child)
		}
		return n
	}
	root := parse(nil)
	if root == nil {
		return nil, errSchema
	}
	return root, nil
}

func (n *node) is(r meta.FieldRepetitionType) bool { return n.RepetitionType.V == r }
func (n *node) isLeaf() bool                       { return n.Type.Valid && n.NumChildren.V == 0 }

func (n *node) converted(types ...deprecated.ConvertedType) bool {
	for _, t := range types {
		if n.ConvertedType.Valid && n.ConvertedType.V == t {
			return true
		}
	}
	return false
}

func has[T meta.LogicalTypeValue](n *node) bool {
	_, ok := n.LogicalType.Value.(T)
	return ok
}

// items returns the repeated field of a list or a map, or nil.
func (n *node) items() *node {
	if len(n.children) == 1 && n.children[0].is(meta.Repeated) {
		return n.children[0]
	}
	return nil
}

func (n *node) isList() bool {
	return n.items() != nil && (has[*meta.ListType](n) || n.converted(deprecated.List))
}

func (n *node) isMap() bool {
	return n.items() != nil && len(n.items().children) == 2 && n.items().children[0].isLeaf() &&
		(has[*meta.MapType](n) || n.converted(deprecated.Map, deprecated.MapKeyValue))
}

// isOldList reports whether a list's repeated field is itself the element, by the rules in LogicalTypes.md.
func (n *node) isOldList() bool {
	items := n.items()
	return len(items.children) != 1 || items.children[0].is(meta.Repeated) || items.Name == "array" ||
		items.Name == n.Name+"_tuple"
}

// converter returns the function that gives a leaf's stored values their meaning.
func (n *node) converter() func(from *parquet.Value, to *record.Value) {
	var text []byte
	whole := (*parquet.Value).Int64
	if n.Type.V == meta.Int32 {
		whole = func(from *parquet.Value) int64 { return int64(from.Int32()) }
	}
	isWhole := n.Type.V == meta.Int32 || n.Type.V == meta.Int64
	if scale, ok := n.scale(); ok {
		return func(from *parquet.Value, to *record.Value) {
			if isWhole {
				text = record.AppendScaled(text[:0], whole(from), scale)
			} else {
				text = record.AppendDecimal(text[:0], from.ByteArray(), scale)
			}
			to.Kind, to.Bytes = record.Number, text
		}
	}
	if kind, unit := n.timeKind(); unit != 0 && isWhole {
		return func(from *parquet.Value, to *record.Value) {
			to.Kind, to.Time = kind, record.SinceEpoch(whole(from), unit)
			if kind == record.Text {
				text = record.AppendClock(text[:0], whole(from), unit)
				to.Bytes = text
			}
		}
	}
	switch {
	case n.Type.V == meta.Boolean:
		return func(from *parquet.Value, to *record.Value) { to.Kind, to.Int = record.Bool, int64(from.Byte()) }
	case n.Type.V == meta.Int32 && n.isUnsigned():
		return func(from *parquet.Value, to *record.Value) { to.Kind, to.Int = record.Int, int64(from.Uint32()) }
	case n.Type.V == meta.Int32:
		return func(from *parquet.Value, to *record.Value) { to.Kind, to.Int = record.Int, int64(from.Int32()) }
	case n.Type.V == meta.Int64 && n.isUnsigned():
		return func(from *parquet.Value, to *record.Value) { to.Kind, to.Int = record.Uint, from.Int64() }
	case n.Type.V == meta.Int64:
		return func(from *parquet.Value, to *record.Value) { to.Kind, to.Int = record.Int, from.Int64() }
	case n.Type.V == meta.Int96:
		return convertInt96
	case n.Type.V == meta.Float:
		return func(from *parquet.Value, to *record.Value) { to.Kind, to.Float = record.Float32, float64(from.Float()) }
	case n.Type.V == meta.Double:
		return func(from *parquet.Value, to *record.Value) { to.Kind, to.Float = record.Float64, from.Double() }
	case has[*meta.UUIDType](n):
		return func(from *parquet.Value, to *record.Value) {
			text = record.AppendUUID(text[:0], from.ByteArray())
			to.Kind, to.Bytes = record.Text, text
		}
	}
	kind := record.Binary
	if has[*meta.StringType](n) || has[*meta.EnumType](n) || has[*meta.JsonType](n) ||
		n.converted(deprecated.UTF8, deprecated.Enum, deprecated.Json) {
		kind = record.Text
	}
	return func(from *parquet.Value, to *record.Value) { to.Kind, to.Bytes = kind, from.ByteArray() }
}

// convertInt96 reads the timestamps of Hive, Impala and Spark: nanoseconds in a day, and its Julian number.
func convertInt96(from *parquet.Value, to *record.Value) {
	const julian1970 = 2_440_588
	words := from.Int96()
	day := record.SinceEpoch(int64(int32(words[2]))-julian1970, 24*time.Hour)
	to.Kind, to.Time = record.Instant, day.Add(time.Duration(words[1])<<32|time.Duration(words[0]))
}

func (n *node) scale() (scale int, isDecimal bool) {
	scale, isDecimal = int(n.Scale.V), n.converted(deprecated.Decimal)
	if decimal, ok := n.LogicalType.Value.(*meta.DecimalType); ok {
		scale, isDecimal = int(decimal.Scale), true
	}
	return scale, isDecimal && scale <= record.MaxScale
}

func (n *node) isUnsigned() bool {
	if integer, ok := n.LogicalType.Value.(*meta.IntType); ok {
		return !integer.IsSigned
	}
	return n.converted(deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64)
}

// timeKind returns a unit of 0 unless the leaf counts time. A time of day is Text.
func (n *node) timeKind() (record.Kind, time.Duration) {
	switch t := n.LogicalType.Value.(type) {
	case *meta.TimestampType:
		if t.IsAdjustedToUTC {
			return record.Instant, t.Unit.Value.Duration()
		}
		return record.Civil, t.Unit.Value.Duration()
	case *meta.TimeType:
		return record.Text, t.Unit.Value.Duration()
	}
	switch {
	case has[*meta.DateType](n) || n.converted(deprecated.Date):
		return record.Date, 24 * time.Hour
	case n.converted(deprecated.TimestampMillis):
		return record.Instant, time.Millisecond
	case n.converted(deprecated.TimestampMicros):
		return record.Instant, time.Microsecond
	case n.converted(deprecated.TimeMillis):
		return record.Text, time.Millisecond
	case n.converted(deprecated.TimeMicros):
		return record.Text, time.Microsecond
	}
	return record.Null, 0
}
