package enc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/gotype"
)

// A program encodes one type. Its steps are the type's fields, with structs and arrays laid out flat.
type program struct{ steps []step }

// A step encodes the variable at an offset.
type step struct {
	op     op
	flip   byte // 0xff if it sorts downwards
	offset uintptr
	t      *gotype.Type

	framing op       // of a type that encodes itself: how its bytes are stored
	owned   bool     // nothing is lent, as in a slice, a map or a pointer
	reuses  bool     // a slice may be decoded into the memory of the one before
	inner   *element // of a slice, a map or a pointer
	key     *element

	encoded, unescaped []byte
	zone               zone // the last that was decoded
}

type op uint8

const (
	opInt64 op = iota
	opInt
	opUint
	opBool
	opOrderedFloat
	opFloat
	opOrderedText // ends with a mark
	opSizedText   // follows its length
	opLastText    // reaches to the end
	opByteArray
	opInstant
	opZone
	opCustom
	opTextual
	opSlice
	opMap
	opPointer
)

// An element is what a slice, a map or a pointer holds.
type element struct {
	program
	t    *gotype.Type
	slab *mem.Slab
}

// place is where a variable stands in its key or value.
type place struct {
	offset uintptr
	flip   byte
	last   bool // nothing follows it, so that it need not show where it ends
	owned  bool
}

type compiler struct {
	isKey    bool
	steps    []step
	zones    []step // of a key's times
	elements map[*gotype.Type]*element
}

// A layout is a compiled key or value.
type layout struct {
	program
	// Of a key, these count the steps that decide its group and its order. Those after them are its times' zones.
	grouped, ordered int
}

func compileValue(t *gotype.Type) (*layout, error) { return compileValueAt(t, place{last: true}) }

func compileOwnedValue(t *gotype.Type) (*layout, error) {
	return compileValueAt(t, place{last: true, owned: true})
}

func compileValueAt(t *gotype.Type, at place) (*layout, error) {
	c := &compiler{elements: map[*gotype.Type]*element{}}
	err := c.add(t, at)
	return &layout{program{c.steps}, len(c.steps), len(c.steps)}, err
}

func compileKey(t *gotype.Type) (*layout, error) {
	c := &compiler{isKey: true}
	grouped, err := c.addKey(t, place{last: true})
	if c.zones != nil { // they follow its last field
		c = &compiler{isKey: true}
		grouped, err = c.addKey(t, place{})
	}
	return &layout{program{slices.Concat(c.steps, c.zones)}, grouped, len(c.steps)}, err
}

// addKey returns the number of steps that decide the group.
func (c *compiler) addKey(t *gotype.Type, at place) (grouped int, err error) {
	if t.Custom || t.Kind != gotype.Struct {
		err = c.add(t, at)
		return len(c.steps), err
	}
	grouped, err = c.addFields(t, at)
	if grouped < 0 {
		grouped = len(c.steps)
	}
	return grouped, err
}

func (c *compiler) add(t *gotype.Type, at place) (err error) {
	s := step{flip: at.flip, offset: at.offset, t: t, framing: c.framing(at), owned: at.owned}
	switch kind := t.Kind; {
	case t.Custom:
		s.op, err = opCustom, checkOwnMethods(t)
	case kind == gotype.Int && t.Bits() == 64:
		s.op = opInt64
	case kind == gotype.Int:
		s.op = opInt
	case kind == gotype.Uint:
		s.op = opUint
	case kind == gotype.Bool:
		s.op = opBool
	case kind == gotype.Float && c.isKey:
		s.op = opOrderedFloat
	case kind == gotype.Float:
		s.op = opFloat
	case t.IsText():
		s.op = s.framing
	case kind == gotype.ByteArray:
		s.op = opByteArray
	case kind == gotype.Time:
		c.addTime(s)
		return nil
	case kind == gotype.Array:
		return c.addArray(t, at)
	case kind == gotype.Struct && !c.isKey && t.Textual && t.HidesFields():
		s.op = opTextual
	case kind == gotype.Struct:
		grouped, err := c.addFields(t, at)
		if err == nil && grouped >= 0 {
			return errors.New(`only the key's own fields can be tagged "group"`)
		}
		return err
	case c.isKey:
		return fmt.Errorf("type %s has no order; use numbers, bool, string, []byte, time.Time, or arrays or "+
			"structs of them, or implement mr.CustomKey", t)
	case kind == gotype.Unsupported:
		return fmt.Errorf("a value of type %s cannot be stored", t)
	default:
		err = c.addElements(&s)
	}
	c.steps = append(c.steps, s)
	return err
}

func (c *compiler) framing(at place) op {
	switch {
	case at.last && at.flip == 0:
		return opLastText
	case c.isKey:
		return opOrderedText
	}
	return opSizedText
}

// addTime puts the zone of a key's time after all else, since it is no part of the key's order.
func (c *compiler) addTime(s step) {
	s.op = opInstant
	c.steps = append(c.steps, s)
	s.op, s.flip = opZone, 0
	if c.isKey {
		c.zones = append(c.zones, s)
	} else {
		c.steps = append(c.steps, s)
	}
}

func (c *compiler) addArray(t *gotype.Type, at place) error {
	at.last = false
	for range t.Len {
		if err := c.add(t.Elem, at); err != nil {
			return err
		}
		at.offset += t.Elem.Size
	}
	return nil
}

// addFields returns the number of steps up to the end of the fields that are tagged "group", or -1 if none is.
func (c *compiler) addFields(t *gotype.Type, at place) (grouped int, err error) {
	grouped, groupedFields := -1, 0
	for i, f := range t.Fields {
		inner := at
		inner.offset += f.Offset
		inner.last = at.last && i == len(t.Fields)-1
		for tag := range strings.SplitSeq(f.Tag.Get("mr"), ",") {
			switch tag = strings.TrimSpace(tag); {
			case !c.isKey && (tag == "desc" || tag == "group"):
			case tag == "desc":
				inner.flip ^= 0xff
			case tag == "group" && groupedFields == i:
				groupedFields, inner.last = i+1, false
			case tag == "group":
				return 0, fmt.Errorf(`field %s: the fields tagged "group" must come first`, f.Name)
			case tag != "":
				return 0, fmt.Errorf(`field %s: unknown tag %q; there are "group" and "desc"`, f.Name, tag)
			}
		}
		if !f.Exported && !embedsRecord(f) {
			return 0, fmt.Errorf("field %s is not exported", f.Name)
		}
		if err := c.add(f.Type, inner); err != nil {
			return 0, fmt.Errorf("field %s: %w", f.Name, err)
		}
		if groupedFields == i+1 {
			grouped = len(c.steps)
		}
	}
	return grouped, nil
}

func embedsRecord(f gotype.Field) bool {
	return f.Embedded && (f.Type.IsRecord() || f.Type.Kind == gotype.Pointer && f.Type.Elem.IsRecord())
}

// addElements completes the step of a slice, a map or a pointer.
func (c *compiler) addElements(s *step) error {
	var keyErr, err error
	switch s.t.Kind {
	case gotype.Slice:
		s.op = opSlice
	case gotype.Pointer:
		s.op = opPointer
	default:
		s.op = opMap
		s.key, keyErr = c.element(s.t.Key)
	}
	s.inner, err = c.element(s.t.Elem)
	return errors.Join(keyErr, err)
}

// element compiles each type once, since one may hold itself.
func (c *compiler) element(t *gotype.Type) (*element, error) {
	if known := c.elements[t]; known != nil {
		return known, nil
	}
	e := &element{t: t, slab: mem.NewSlab(t.Go)}
	c.elements[t] = e
	inner := &compiler{elements: c.elements}
	err := inner.add(t, place{owned: true})
	e.steps = inner.steps
	return e, err
}

// checkOwnMethods refuses a struct that may have inherited its encoding, which would leave its other fields out.
func checkOwnMethods(t *gotype.Type) error {
	for _, f := range t.Fields {
		if len(t.Fields) > 1 && f.Embedded && (f.Type.Custom || f.Type.Go.Implements(reflect.TypeFor[gotype.CustomKey]())) {
			return fmt.Errorf("field %s is embedded, so its encoding would stand for the whole struct; give it a name", f.Name)
		}
	}
	return nil
}
