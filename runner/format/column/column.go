// Package column is the form in which typed records pass between files and structs: batches of columns.
//
// To give structs to mr.MapRecords, a format's Records implement [Source]. gomr binds the file's schema to the job's
// struct once, and fills the structs from each [Batch]. Names are matched, values converted and bad records reported
// just as for Parquet or CSV. A format whose records are rows of text need only implement format.Table.
package column

import (
	"fmt"
	"slices"
	"time"

	"gomr/runner/format/cell"
	"gomr/runner/internal/mem"
)

// A Kind is a kind of value.
type Kind uint8

// The kinds, with the field of Column that holds their values.
const (
	Null    Kind = iota // there are none
	Bool                // Ints: 0 or 1
	Int                 // Ints
	Uint                // Ints, with the same bits
	Decimal             // Ints, of which the last Scale digits are a fraction
	Float               // Floats

	Date      // Times: its midnight
	LocalTime // Times: a date and a time in no zone, given as if in UTC
	Instant   // Times

	Text     // Texts
	Number   // Texts: the digits of a decimal that may be too large for Ints
	Cell     // Texts: a field of a table of text. Nil is null, and so are the words of cell.IsNull unless text is wanted.
	JSON     // Texts: one JSON value, without spaces around it
	Document // Texts: text that holds JSON
	Bytes    // Texts: text if it is UTF-8, and otherwise binary
	Binary   // Texts
	Opaque   // Texts: a value of the type Name, which only a field of bytes can take

	Struct // Children has each field
	List   // Ints has the lengths, and the one child has the elements
	Map    // Ints has the lengths, and the two children have the keys and the values
	Union  // Ints has the index of the child that holds each value
)

// A Type is a file's schema, or a part of it. Several fields may share one, and it may lead back to itself.
type Type struct {
	Kind   Kind
	Fields []Field // one for each child

	Bits             int        // of an Int, a Uint or a Float; 0 means 64
	Precision, Scale int        // of a Decimal or a Number
	Nanos            bool       // an Instant that is written keeps its nanoseconds
	Style            cell.Style // of a Cell
	Name             string     // of an Opaque type
}

// Refusal is the error for a value of an Opaque type.
func (t *Type) Refusal() error { return fmt.Errorf("gomr cannot read the type %s", t.Name) }

// A Field is a child of a Type.
type Field struct {
	Name     string
	Type     *Type
	Nullable bool // it matters only in writing
}

// The limits of a schema. A reader refuses a file beyond them.
const (
	MaxDepth   = 100
	MaxColumns = 100_000
	// MaxNesting is how deep a value may be whose type leads back to itself.
	MaxNesting = 10_000
)

// A Column holds the values at one place in a schema, for some records. A null takes no room in Ints, Floats, Times,
// Texts or Children.
type Column struct {
	// Len counts the values, and the nulls.
	Len int
	// Nulls says which of them are null. It may end early, and then the rest are not.
	Nulls []bool

	Ints     []int64
	Floats   []float64
	Times    []time.Time
	Texts    [][]byte
	Children []Column

	// Lasting promises that the bytes of the Texts never change, so that strings can share them.
	Lasting bool
}

// AddNull appends a null.
func (c *Column) AddNull() {
	c.Nulls = append(append(c.Nulls, make([]bool, c.Len-len(c.Nulls))...), true)
	c.Len++
}

// IsNull reports whether entry i is null.
func (c *Column) IsNull(i int) bool { return i < len(c.Nulls) && c.Nulls[i] }

// Child returns one of the n children of the column's type, which are made when they are first needed.
func (c *Column) Child(i, n int) *Column {
	if len(c.Children) < n {
		c.Children = make([]Column, n)
	}
	return &c.Children[i]
}

// Reset empties the column and its children, and keeps their memory.
func (c *Column) Reset() {
	if c.Len == 0 {
		return
	}
	c.Len, c.Nulls = 0, c.Nulls[:0]
	c.Ints, c.Floats, c.Times, c.Texts = c.Ints[:0], c.Floats[:0], c.Times[:0], c.Texts[:0]
	for i := range c.Children {
		c.Children[i].Reset()
	}
}

// Append appends the entries of another column of the same type. It appends the bytes of their Texts to texts, and
// returns that.
func (c *Column) Append(other *Column, texts []byte) []byte {
	if other.Len == 0 {
		return texts
	}
	if len(other.Nulls) > 0 {
		c.Nulls = append(append(c.Nulls, make([]bool, c.Len-len(c.Nulls))...), other.Nulls...)
	}
	c.Len += other.Len
	c.Ints, c.Floats = append(c.Ints, other.Ints...), append(c.Floats, other.Floats...)
	c.Times = append(c.Times, other.Times...)
	for _, text := range other.Texts {
		texts = mem.Append(texts, text)
		c.Texts = append(c.Texts, texts[len(texts)-len(text):])
	}
	for i := range other.Children {
		texts = c.Child(i, len(other.Children)).Append(&other.Children[i], texts)
	}
	return texts
}

// Extend lengthens one of a column's slices by n, and returns the new part for the caller to fill.
func Extend[T any](values *[]T, n int) []T {
	before := len(*values)
	*values = slices.Grow(*values, n)[:before+n]
	return (*values)[before:]
}

// BatchSize is the most records in a Batch that is read. So many stay in a core's own cache.
const BatchSize = 256

// A Batch is some records, of which the Column has one entry each.
type Batch struct {
	Column
	// Faults lists records that are malformed in the file. Each still has its entries, whatever they hold.
	Faults []Fault
	// Current is the index of the record that the job is at. The Source's Offset and Place are that record's.
	Current int
}

// A Fault says what is wrong with a record of a Batch.
type Fault struct {
	Record int
	Err    error
}

// Reset empties the batch.
func (b *Batch) Reset() {
	b.Column.Reset()
	b.Faults, b.Current = b.Faults[:0], 0
}

// A Source is the format.Records of a split that can be read in batches, in place of Next.
type Source interface {
	// Schema returns the type of the records, or nil if the file has none. It is bound once for all of a file's splits.
	Schema() *Type
	// Want is called once, before NextBatch. The columns that are not selected may be left empty.
	Want(s *Selection)
	// NextBatch returns the next records, which are lent until the next call, or nil at the end and after a failure.
	NextBatch() *Batch
}

// An Adviser is a Source that can add a remedy to the error about a schema or a record that does not fit.
type Adviser interface {
	Advise(misfit error) error
}

// A Selection is the parts of a Type that are wanted. It may lead back to itself.
type Selection struct {
	// Children has nil for a child that is not wanted. If there are none at all, everything is.
	Children []*Selection
	// ToPrint says, at the top, that the records will be printed. A value of an Opaque type must then be refused.
	ToPrint bool
}

// Child returns the Selection of a child, or nil if that is not wanted.
func (s *Selection) Child(i int) *Selection {
	if s == nil || s.Children == nil {
		return s
	}
	return s.Children[i]
}
