package record

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Slot is the Target that fills a Go variable, which must be zero before each record. Only a []byte that is in no
// slice, map or pointer is lent.
type Slot struct {
	// Field is the one that the Slot stands for, if it is in a struct.
	Field
	root *Slot
	path string

	value   reflect.Value // for a pointer, a variable that is copied once it is filled
	pointer reflect.Value // the zero Value unless the Slot is for a pointer
	class   class
	owns    bool // its bytes are copied
	preset  bool // it has a value before the record is read

	fields       []*Slot
	element, key *Slot
	length       int // of an array, so far

	failure error // of the root: the first in this record
}

// NewSlot returns the Slot of an addressable variable.
func NewSlot(v reflect.Value) (*Slot, error) {
	if err := checkType(v.Type(), map[reflect.Type]bool{}); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Type(), err)
	}
	s := new(Slot)
	s.root = s
	s.bind(v)
	return s, nil
}

func checkType(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch classOf(t) {
	case structClass:
		for _, f := range FieldsOf(t, "") {
			if err := checkType(f.Type, seen); err != nil {
				return fmt.Errorf("field %s: %w", t.FieldByIndex(f.Index).Name, err)
			}
		}
	case mapClass:
		if err := checkType(t.Key(), seen); err != nil {
			return err
		}
		return checkType(t.Elem(), seen)
	case sliceClass, arrayClass:
		return checkType(t.Elem(), seen)
	case noClass:
		if t.Kind() != reflect.Pointer || t.Elem().Kind() == reflect.Pointer {
			return fmt.Errorf("no record can fill a %s", t)
		}
		return checkType(t.Elem(), seen)
	}
	return nil
}

func (s *Slot) bind(v reflect.Value) {
	if v.Kind() == reflect.Pointer {
		s.pointer, s.owns = v, true
		v = reflect.New(v.Type().Elem()).Elem()
	}
	s.value, s.class = v, classOf(v.Type())
}

func (s *Slot) inner(path string, v reflect.Value, owns bool) *Slot {
	inner := &Slot{root: s.root, path: strings.TrimPrefix(s.path+path, "."), owns: owns}
	inner.bind(v)
	return inner
}

// Failure returns why the last record does not fit, if it does not, and forgets that.
func (s *Slot) Failure() error {
	err := s.failure
	s.failure = nil
	return err
}

// Fail notes that the record does not fit here. The format goes on to its end.
func (s *Slot) Fail(err error) {
	if s.root.failure == nil {
		s.root.failure = s.located(err)
	}
}

func (s *Slot) located(err error) error {
	if s.path == "" {
		return err
	}
	return fmt.Errorf("field %s: %w", s.path, err)
}

// IsMap reports whether the variable is a map.
func (s *Slot) IsMap() bool { return s.class == mapClass }

// Slots returns those of a struct's fields. They are made when first asked for, since a type may hold itself.
func (s *Slot) Slots() []*Slot {
	if s.fields == nil && s.class == structClass {
		for _, f := range FieldsOf(s.value.Type(), "") {
			slot := s.inner("."+f.Names[0], s.value.FieldByIndex(f.Index), s.owns)
			slot.Field = f
			s.fields = append(s.fields, slot)
		}
	}
	return s.fields
}

// Named returns the Slot of the field with a name, or nil. One with just that spelling comes first.
func (s *Slot) Named(name string) *Slot {
	fields := s.Slots()
	i := slices.IndexFunc(fields, func(f *Slot) bool { return slices.Contains(f.Names, name) })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f *Slot) bool { return f.Matches(name) })
	}
	if i < 0 {
		return nil
	}
	return fields[i]
}

// Preset is Set for a value that the caller then copies into each record, so that the file need not have the field.
func (s *Slot) Preset(v *Value) {
	s.Set(v)
	s.preset = true
}

// IsPreset reports whether Preset was called.
func (s *Slot) IsPreset() bool { return s.preset }

// Root returns the Slot of the whole record.
func (s *Slot) Root() *Slot { return s.root }

// MayBeAbsent reports whether the job has allowed for a file without the field.
func (s *Slot) MayBeAbsent() bool { return s.Optional || s.preset || s.pointer.IsValid() }

// TakesNull reports whether the variable has a value that stands for nothing.
func (s *Slot) TakesNull() bool {
	switch s.class {
	case stringClass, bytesClass, sliceClass, mapClass:
		return true
	}
	return s.MayBeAbsent()
}

// Remedy ends the error about a value that is missing.
const Remedy = "make the field a pointer, or tag it omitempty to take the zero value"

// Fields is Target's. It fails if the struct has a field that is not among the names.
func (s *Slot) Fields(names []string) ([]Target, error) {
	if s.class != structClass {
		return nil, s.located(fmt.Errorf("a record of %s does not fit %s", listed(names), s.value.Type()))
	}
	targets := make([]Target, len(names))
	for _, field := range s.Slots() {
		var exact, loose []int
		for i, name := range names {
			if slices.Contains(field.Names, name) {
				exact = append(exact, i)
			} else if field.Matches(name) && s.Named(name) == field {
				loose = append(loose, i)
			}
		}
		if exact == nil {
			exact = loose
		}
		switch {
		case len(exact) == 1:
			targets[exact[0]] = field
		case len(exact) > 1:
			return nil, field.located(fmt.Errorf("both %q and %q could be meant; give it a tag with just one name",
				names[exact[0]], names[exact[1]]))
		case !field.MayBeAbsent():
			return nil, field.located(fmt.Errorf("the file has no such column, only %s; if some files lack it, %s",
				listed(names), Remedy))
		}
	}
	return targets, nil
}

func listed(names []string) string {
	const most = 60
	if len(names) > most {
		return fmt.Sprintf("%.60q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%.60q", names)
}

// Element is Target's.
func (s *Slot) Element(of Shape) (Target, error) {
	element := s.ElementSlot(of)
	if element == nil {
		return nil, s.located(s.misfit(of))
	}
	return element, nil
}

// ElementSlot is Element that returns nil if the variable has another shape.
func (s *Slot) ElementSlot(of Shape) *Slot {
	if !s.has(of) {
		return nil
	}
	if s.element == nil {
		s.element = s.inner("[]", reflect.New(s.value.Type().Elem()).Elem(), true)
	}
	return s.element
}

// Key is Target's.
func (s *Slot) Key() Target {
	if s.key == nil {
		s.key = s.inner("[key]", reflect.New(s.value.Type().Key()).Elem(), true)
	}
	return s.key
}

func (s *Slot) has(shape Shape) bool {
	switch s.class {
	case structClass:
		return shape == Struct
	case mapClass:
		return shape == Map
	}
	return shape == List && (s.class == sliceClass || s.class == arrayClass)
}

func (s *Slot) misfit(shape Shape) error {
	return fmt.Errorf("%s does not fit %s", [...]string{Struct: "an object", List: "a list", Map: "a map"}[shape],
		s.value.Type())
}

// Begin is Target's.
func (s *Slot) Begin(shape Shape) {
	switch {
	case !s.has(shape):
		s.Fail(s.misfit(shape))
	case s.class == sliceClass:
		s.value.Set(reflect.MakeSlice(s.value.Type(), 0, 0))
	case s.class == mapClass:
		s.value.Set(reflect.MakeMap(s.value.Type()))
	case s.class == arrayClass:
		s.length = 0
	}
}

// Add is Target's.
func (s *Slot) Add() {
	element := s.element.variable()
	switch s.class {
	case sliceClass:
		n := s.value.Len()
		s.value.Grow(1)
		s.value.SetLen(n + 1)
		s.value.Index(n).Set(element)
	case mapClass:
		s.value.SetMapIndex(s.key.variable(), element)
		s.key.variable().SetZero()
	case arrayClass:
		if s.length < s.value.Len() {
			s.value.Index(s.length).Set(element)
		}
		s.length++
	}
	element.SetZero()
}

func (s *Slot) variable() reflect.Value {
	if s.pointer.IsValid() {
		return s.pointer
	}
	return s.value
}

// End is Target's.
func (s *Slot) End(Shape) {
	if s.class == arrayClass && s.length != s.value.Len() {
		s.Fail(fmt.Errorf("a list of %d does not fit %s", s.length, s.value.Type()))
	}
	s.point()
}

// point gives a pointer a copy of what has been filled in for it.
func (s *Slot) point() {
	if s.pointer.IsValid() {
		filled := reflect.New(s.value.Type())
		filled.Elem().Set(s.value)
		s.pointer.Set(filled)
		s.value.SetZero()
	}
}
