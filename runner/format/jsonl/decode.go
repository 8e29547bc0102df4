package jsonl

import (
	"errors"

	"github.com/go-faster/jx"

	"gomr/runner/internal/types/record"
)

// A node decodes the values at one place in the records into a Slot.
type node struct {
	slot    *record.Slot
	value   record.Value
	element *node

	fields  []*node // of a struct
	byKey   map[string]*node
	keys    []key // those of the last object, which the next is likely to have in the same order
	objects int   // counts them
	seenIn  int   // the last of its parent's objects that had this field
}

type key struct {
	text  string
	field *node // nil if the struct has none
}

// maxKeys bounds what is remembered of objects whose keys are data.
const maxKeys = 1 << 10

// decode fails only on bad syntax. The Slot keeps what does not fit.
func (n *node) decode(d *jx.Decoder) (err error) {
	v := &n.value
	switch d.Next() {
	case jx.Object:
		if n.slot.IsMap() {
			return n.decodeMap(d)
		}
		return n.decodeStruct(d)
	case jx.Array:
		return n.decodeList(d)
	case jx.String:
		v.Kind = record.Text
		v.Bytes, err = d.StrBytes()
	case jx.Number:
		v.Kind = record.Number
		v.Bytes, err = d.Num()
	case jx.Bool:
		var yes bool
		yes, err = d.Bool()
		v.Kind, v.Int = record.Bool, 0
		if yes {
			v.Int = 1
		}
	default:
		v.Kind, err = record.Null, d.Null()
	}
	if err == nil {
		n.slot.Set(v)
	}
	return err
}

func (n *node) decodeStruct(d *jx.Decoder) error {
	if n.byKey == nil {
		n.byKey = map[string]*node{}
		for _, slot := range n.slot.Slots() {
			n.fields = append(n.fields, &node{slot: slot})
		}
	}
	n.slot.Begin(record.Struct)
	n.objects++
	position := 0
	err := d.ObjBytes(func(d *jx.Decoder, text []byte) error {
		field := n.fieldAt(position, text)
		position++
		if field == nil {
			return d.Skip()
		}
		field.seenIn = n.objects
		return field.decode(d)
	})
	for _, field := range n.fields {
		if field.seenIn != n.objects && !field.slot.TakesNull() {
			field.slot.Fail(errMissing)
		}
	}
	n.slot.End(record.Struct)
	return err
}

var errMissing = errors.New("the record lacks it; " + record.Remedy)

// fieldAt returns the field for an object's key at a position, or nil.
func (n *node) fieldAt(position int, text []byte) *node {
	if position < len(n.keys) && n.keys[position].text == string(text) {
		return n.keys[position].field
	}
	field, known := n.byKey[string(text)]
	if !known {
		slot := n.slot.Named(string(text))
		for _, f := range n.fields {
			if f.slot == slot {
				field = f
			}
		}
	}
	if !known && len(n.byKey) < maxKeys {
		n.byKey[string(text)] = field
	}
	if position == len(n.keys) && position < maxKeys {
		n.keys = append(n.keys, key{string(text), field})
	}
	return field
}

// neverSeen names the struct's fields that no object has had, which may be misspelt.
func (n *node) neverSeen() (names []string) {
	for _, field := range n.fields {
		if field.seenIn == 0 && !field.slot.Optional && !field.slot.IsPreset() {
			names = append(names, field.slot.Names[0])
		}
	}
	return names
}

// begin starts a list or a map, and reports whether the Slot is one.
func (n *node) begin(shape record.Shape) bool {
	n.slot.Begin(shape)
	slot := n.slot.ElementSlot(shape)
	if slot != nil && n.element == nil {
		n.element = &node{slot: slot}
	}
	return slot != nil
}

func (n *node) decodeList(d *jx.Decoder) error {
	if !n.begin(record.List) {
		return d.Skip()
	}
	defer n.slot.End(record.List)
	return d.Arr(n.decodeElement)
}

func (n *node) decodeElement(d *jx.Decoder) error {
	defer n.slot.Add()
	return n.element.decode(d)
}

func (n *node) decodeMap(d *jx.Decoder) error {
	n.begin(record.Map)
	defer n.slot.End(record.Map)
	return d.ObjBytes(func(d *jx.Decoder, text []byte) error {
		n.value.Kind, n.value.Bytes = record.Text, text
		n.slot.Key().Set(&n.value)
		return n.decodeElement(d)
	})
}
