// Package record carries typed records between files and Go values.
//
// A format takes a record apart, and gives the pieces to a [Target]. There are two: a [Slot] fills a Go variable, and
// [JSON] prints. So every format matches fields and converts values by the same rules.
package record

import "time"

// A Kind is a kind of Value.
type Kind uint8

// The kinds, with the fields of Value that hold them.
const (
	Null    Kind = iota
	Bool         // Int is 0 or 1
	Int          // Int
	Uint         // Int has the bits
	Float32      // Float
	Float64      // Float
	Number       // Bytes has the digits of a decimal or of a number in JSON
	Text         // Bytes
	Cell         // Bytes has a field of a text table, where nothing stands for Null
	Binary       // Bytes
	Instant      // Time
	Civil        // Time is a date and a time in no zone, given as if in UTC
	Date         // Time is its midnight in UTC
)

// A Value is anything but a struct, a list or a map. Its Bytes are only lent.
type Value struct {
	Kind  Kind
	Int   int64
	Float float64
	Bytes []byte
	Time  time.Time
}

// A Shape is a kind of value that holds others.
type Shape uint8

// The shapes.
const (
	Struct Shape = iota
	List
	Map
)

// A Target is the place of one value in a record. A format asks once for the Targets inside it, and then calls for
// each record either Set, or Begin and End with the inner values between them.
type Target interface {
	// Fields returns the Target of each of a struct's fields, or nil for one that is not wanted.
	Fields(names []string) ([]Target, error)
	// Element returns the Target of a list's elements or of a map's values, and Key that of a map's keys.
	Element(of Shape) (Target, error)
	Key() Target

	Set(v *Value)
	Begin(s Shape)
	// Add follows each element of a list, and each key with its value.
	Add()
	End(s Shape)
}

// A Source is the Records of a split, in a format that can fill a Slot.
type Source interface {
	// Bind is called once, before Fill.
	Bind(root *Slot) error
	// Fill reads the next record into the Slot, in place of Next.
	Fill() bool
}
