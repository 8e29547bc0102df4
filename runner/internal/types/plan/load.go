package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gomr/runner/format/column"
	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/gotype"
)

// A Loader appends keys and values to the columns of a table, for one goroutine.
type Loader struct {
	style      Style
	key, value *gotype.Type
	root       *source

	// bytes holds the copies that columns refer to. Size counts all bytes that have been loaded.
	bytes []byte
	size  int

	levels []*[]mem.Pointer // a list for each call of load that is under way, and those that are free
	depth  int
}

// NewLoader returns a Loader whose columns are the fields of a key and then those of its value, with their names in
// the format whose tag is given. A key or a value that is no struct is a column named "key" or "value".
func NewLoader(key, value *gotype.Type, tag string, style Style) (*Loader, error) {
	b := schemaBuilder{style, map[sourceKey]*source{}}
	root, err := b.buildRow(key, value, tag)
	return &Loader{style: style, key: key, value: value, root: root}, err
}

// Schema returns the type of the table's rows.
func (l *Loader) Schema() *column.Type { return l.root.out }

// Size is about how many bytes have been loaded since the last call of Start.
func (l *Loader) Size() int { return l.size }

// Start gives the Loader memory for copies of bytes, and returns what it had. That is in use as long as the columns
// that were loaded meanwhile.
func (l *Loader) Start(room []byte) (used []byte) {
	used, l.bytes, l.size = l.bytes, room[:0], 0
	return used
}

// Load appends n rows from an array of keys and one of values. The columns share nothing with them that can change.
func (l *Loader) Load(rows *column.Column, keys, values mem.Pointer, n int) error {
	rows.Len += n
	l.depth = 0
	keyAt, valueAt := l.push(), l.push()
	for i := range n {
		*keyAt, *valueAt = append(*keyAt, l.key.At(keys, i)), append(*valueAt, l.value.At(values, i))
	}
	for i := range l.root.fields {
		at := *keyAt
		if l.root.fields[i].inValue {
			at = *valueAt
		}
		if err := l.loadField(&l.root.fields[i], rows.Child(i, len(l.root.fields)), at, 0); err != nil {
			return err
		}
	}
	return nil
}

// Printer returns the function that appends a variable as JSON, for one goroutine. It panics if that cannot be done.
func Printer(t *gotype.Type) func(dst []byte, at mem.Pointer) []byte {
	b := schemaBuilder{ForPrint, map[sourceKey]*source{}}
	root, err := b.build(t, "json", gotype.Options{})
	if err != nil {
		return func([]byte, mem.Pointer) []byte { panic(err) }
	}
	l, printer := new(Loader), column.NewPrinter(root.schema())
	var c column.Column
	return func(dst []byte, at mem.Pointer) []byte {
		c.Reset()
		l.Start(l.bytes)
		if err := l.load(root, &c, []mem.Pointer{at}, 0); err != nil {
			panic(err) // fails the attempt
		}
		printer.Start(&c)
		return printer.Append(dst)
	}
}

// push returns an empty list of addresses, which is the caller's until it calls pop.
func (l *Loader) push() *[]mem.Pointer {
	if l.depth == len(l.levels) {
		l.levels = append(l.levels, new([]mem.Pointer))
	}
	list := l.levels[l.depth]
	*list = (*list)[:0]
	l.depth++
	return list
}

func (l *Loader) pop() { l.depth-- }

// A value that leads back to itself has no end. It is found by its depth or, if it branches, by its breadth.
const maxDeepValues = 1 << 22

var errEndless = fmt.Errorf("the value leads back to itself, or is over %d levels deep", column.MaxNesting)

// load appends the variable that lies at an offset from each address.
func (l *Loader) load(s *source, c *column.Column, at []mem.Pointer, offset uintptr) error {
	if len(at) == 0 {
		return nil
	}
	if l.depth > 2*column.MaxNesting || l.depth > 16 && len(at) > maxDeepValues {
		return errEndless
	}
	if s.from.Kind == gotype.Pointer {
		return l.loadPointers(s.elem, c, at, offset, nil, 0)
	}
	c.Len += len(at)
	l.size += 8 * len(at)
	switch s.out.Kind {
	case column.Struct:
		for i := range s.fields {
			if err := l.loadField(&s.fields[i], c.Child(i, len(s.fields)), at, offset); err != nil {
				return err
			}
		}
		return nil
	case column.List:
		return l.loadLists(s, c, at, offset)
	case column.Map:
		return l.loadMaps(s, c, at, offset)
	}
	return l.loadScalars(s, c, at, offset)
}

func (l *Loader) loadField(f *sourceField, c *column.Column, at []mem.Pointer, offset uintptr) (err error) {
	if len(f.Through) == 0 {
		err = l.load(f.source, c, at, offset+f.Offset)
	} else {
		err = l.loadPointers(f.source, c, at, offset+f.Through[0].Offset, f.Through[1:], f.Offset)
	}
	if err != nil && !errors.Is(err, errEndless) {
		return inField(f.Names[0], err)
	}
	return err
}

// loadPointers follows the pointer at an offset from each address, and any further embedded ones. It appends a null
// where one is nil, and otherwise the variable that lies at the last offset.
func (l *Loader) loadPointers(
	s *source, c *column.Column, at []mem.Pointer, offset uintptr, further []gotype.Field, last uintptr,
) error {
	targets := l.push()
	defer l.pop()
	before := c.Len
	for _, p := range at {
		p = *mem.As[mem.Pointer](p.Add(offset))
		for i := 0; i < len(further) && !p.IsNil(); i++ {
			p = *mem.As[mem.Pointer](p.Add(further[i].Offset))
		}
		if !p.IsNil() {
			p = p.Add(last)
		}
		for inner := s; inner.from.Kind == gotype.Pointer && !p.IsNil(); inner = inner.elem {
			p = *mem.As[mem.Pointer](p)
		}
		if p.IsNil() {
			c.AddNull()
		} else {
			*targets = append(*targets, p)
			c.Len++
		}
	}
	for s.from.Kind == gotype.Pointer {
		s = s.elem
	}
	err := l.load(s, c, *targets, 0)
	c.Len = before + len(at)
	return err
}

func (l *Loader) loadLists(s *source, c *column.Column, at []mem.Pointer, offset uintptr) error {
	elements, child := l.push(), c.Child(0, 1)
	defer l.pop()
	isInt64 := s.elem.out.Kind == column.Int && s.from.Elem.Kind == gotype.Int && s.from.Elem.Size == 8
	for _, p := range at {
		first, n := s.from.Elements(p.Add(offset))
		c.Ints = append(c.Ints, int64(n))
		if isInt64 { // they lie in the list just as in a column
			child.Ints, child.Len = append(child.Ints, mem.SliceAt[int64](first, n)...), child.Len+n
			l.size += 8 * n
			continue
		}
		for i := range n {
			*elements = append(*elements, s.from.Elem.At(first, i))
		}
	}
	return l.load(s.elem, child, *elements, 0)
}

func (l *Loader) loadMaps(s *source, c *column.Column, at []mem.Pointer, offset uintptr) error {
	keys := l.push()
	defer l.pop()
	values := l.push()
	defer l.pop()
	for _, p := range at {
		entries := s.entries(p.Add(offset).Value(s.from.Go))
		c.Ints = append(c.Ints, int64(len(entries)))
		for _, e := range entries {
			*keys, *values = append(*keys, e.key), append(*values, e.value)
		}
	}
	return cmp.Or(l.load(s.key, c.Child(0, 2), *keys, 0), l.load(s.elem, c.Child(1, 2), *values, 0))
}

type entry struct {
	key, value mem.Pointer
	text       []byte // of the key
}

// entries returns copies of a map's entries, in an order that their keys alone decide.
func (s *source) entries(m reflect.Value) []entry {
	t := s.from
	if s.keys == nil {
		s.keys, s.values, s.printKey = mem.NewSlab(t.Key.Go), mem.NewSlab(t.Elem.Go), Printer(t.Key)
	}
	entries := make([]entry, 0, m.Len())
	for next := m.MapRange(); next.Next(); {
		e := entry{key: s.keys.Take(1), value: s.values.Take(1)}
		e.key.Value(t.Key.Go).SetIterKey(next)
		e.value.Value(t.Elem.Go).SetIterValue(next)
		switch t.Key.Kind {
		case gotype.Int:
		case gotype.String:
			e.text = t.Key.Bytes(e.key)
		default:
			e.text = s.printKey(nil, e.key)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if t.Key.Kind == gotype.Int {
			return cmp.Compare(t.Key.Int(a.key), t.Key.Int(b.key))
		}
		return bytes.Compare(a.text, b.text)
	})
	return entries
}
