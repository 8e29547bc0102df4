package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gomr/runner/format/column"
	"gomr/runner/internal/types/gotype"
	"gomr/runner/internal/types/jsonscan"
)

// JSON has no schema, so it is taken apart one level at a time, as far as the Go type asks: a column of objects or
// arrays becomes a nested column whose children are JSON again. That serves JSON Lines, and a list in a cell alike.

// splitJSON returns the column that has the parts of each value. One that has another shape counts as empty.
func (f *Filler) splitJSON(n *node, values [][]byte, places []place, s *scratch) *column.Column {
	split, opening := &s.split, byte('{')
	split.Reset()
	split.Len, s.bytes = len(places), s.bytes[:0]
	var keys *objectKeys
	switch n.to.Kind {
	case gotype.Struct:
		keys = f.keysOf(n)
		keys.start(split, len(places))
	case gotype.Slice, gotype.Array:
		opening = '['
	}
	for i, p := range places {
		value := jsonscan.Trim(values[i])
		items, count := jsonscan.Open(value), int64(0)
		switch {
		case len(value) == 0 || value[0] != opening:
			f.wrongShape(n, value, p)
		case keys != nil:
			f.splitObject(keys, &items, split.Children, i, p)
		case opening == '[':
			count = splitArray(&items, split.Child(0, 1))
		default:
			count = f.splitMap(&items, split, p, s)
		}
		if items.At < 0 {
			f.failSyntax(p)
		}
		split.Ints = append(split.Ints, count)
	}
	if keys != nil {
		keys.note(split)
	}
	return split
}

func (f *Filler) failSyntax(p place) {
	if len(f.path) == 0 {
		f.fail(p, errors.New("the line is not JSON"))
	} else {
		f.fail(p, errors.New("it is not JSON"))
	}
}

func (f *Filler) wrongShape(n *node, value []byte, p place) {
	switch {
	case !json.Valid(value) && n.from.Kind == column.JSON:
		f.failSyntax(p)
	case len(value) > 0 && (value[0] == '{' || value[0] == '['):
		f.fail(p, fmt.Errorf("%s does not fit %s", describeJSON(value), n.to))
	default:
		f.misfit(n, p, value, nil)
	}
}

func describeJSON(nested []byte) string {
	if nested[0] == '[' {
		return "a list"
	}
	return "an object"
}

func add(c *column.Column, text []byte) {
	c.Texts = append(c.Texts, text)
	c.Len++
}

func splitArray(items *jsonscan.Items, elements *column.Column) (count int64) {
	for items.Next() {
		if value := items.Value(); value != nil {
			add(elements, value)
			count++
		}
	}
	return count
}

func (f *Filler) splitMap(items *jsonscan.Items, entries *column.Column, p place, s *scratch) (count int64) {
	for items.Next() {
		if key, value := items.Key(), items.Value(); value != nil {
			add(entries.Child(0, 2), f.unquote(key, p, s))
			add(entries.Child(1, 2), value)
			count++
		}
	}
	return count
}

// objectKeys remembers which field of a struct each key fills.
type objectKeys struct {
	node  *node
	last  []*objectKey // those of the last object, which the next is likely to have in the same order
	known map[string]*objectKey

	fallbacks [][]byte     // by field: the value for an object that lacks its key
	taken     []*objectKey // by field: the key that has filled it in this object
	tied      []*objectKey // and a second one that matches it as well
	seen      []bool       // by field: some object has had its key
}

type objectKey struct {
	lead        string // all from the end of the value before to the start of its own
	name        string
	field, rank int
}

// maxKeys bounds what is remembered of objects whose keys are data.
const maxKeys = 1 << 10

func (f *Filler) keysOf(n *node) *objectKeys {
	if keys := f.objects[n]; keys != nil {
		return keys
	}
	count := len(n.fields)
	keys := &objectKeys{
		node: n, known: map[string]*objectKey{}, fallbacks: make([][]byte, count),
		taken: make([]*objectKey, count), tied: make([]*objectKey, count), seen: make([]bool, count),
	}
	for i, field := range n.fields {
		if field.fallback && field.folder.Value != nil {
			keys.fallbacks[i], _ = json.Marshal(string(field.folder.Value)) // any string can be
		}
	}
	f.objects[n] = keys
	return keys
}

// start gives each field a column of n values that are missing.
func (k *objectKeys) start(split *column.Column, n int) {
	for i, fallback := range k.fallbacks {
		c := split.Child(i, len(k.fallbacks))
		c.Len, c.Texts = n, slices.Grow(c.Texts[:0], n)[:n]
		clear(c.Texts)
		for row := 0; fallback != nil && row < n; row++ {
			c.Texts[row] = fallback
		}
	}
}

func (k *objectKeys) note(split *column.Column) {
	isPresent := func(text []byte) bool { return text != nil }
	for i, seen := range k.seen {
		k.seen[i] = seen || slices.ContainsFunc(split.Children[i].Texts, isPresent)
	}
}

// splitObject puts the values of an object's members into the given row of its fields' columns.
func (f *Filler) splitObject(k *objectKeys, items *jsonscan.Items, fields []column.Column, row int, p place) {
	clear(k.taken)
	hasTies := false
	text, at := items.Text, items.At
	for position := 0; ; position++ {
		var key *objectKey
		if position < len(k.last) && hasLead(text[at:], k.last[position].lead) {
			key = k.last[position]
			at += len(key.lead)
		} else {
			items.At = at
			key = k.next(items, position)
			at = items.At
		}
		if key == nil {
			break
		}
		start := at
		at = jsonscan.End(text, start)
		if at < 0 {
			break
		}
		if key.field < 0 {
			continue
		}
		if first := k.taken[key.field]; first != nil && first.name != key.name {
			if key.rank == first.rank {
				k.tied[key.field], hasTies = key, true
			}
			if key.rank >= first.rank {
				continue
			}
		}
		k.taken[key.field] = key
		fields[key.field].Texts[row] = text[start:at]
	}
	items.At = at
	if hasTies {
		f.failTies(k, p)
	}
}

// hasLead reports whether a value follows the lead at once.
func hasLead(text []byte, lead string) bool {
	return len(text) > len(lead) && string(text[:len(lead)]) == lead && text[len(lead)] > ' '
}

// next moves to the next member's value and returns its key, or nil if there is none.
func (k *objectKeys) next(items *jsonscan.Items, position int) *objectKey {
	start := items.At
	if !items.Next() {
		return nil
	}
	quoted := items.Key()
	if quoted == nil {
		return nil
	}
	lead := items.Text[start:items.At]
	key := k.known[string(lead)]
	if key == nil {
		name, _ := jsonscan.AppendUnescaped(nil, quoted[1:len(quoted)-1]) // a bad one names no field
		key = &objectKey{lead: string(lead), name: string(name)}
		key.field, key.rank = gotype.Match(k.node.columns, key.name)
		if len(k.known) == maxKeys {
			clear(k.known)
		}
		k.known[key.lead] = key
	}
	if position < len(k.last) {
		k.last[position] = key
	} else if position < maxKeys {
		k.last = append(k.last, key)
	}
	return key
}

// failTies fails a record in which two keys match a field equally well, and none better.
func (f *Filler) failTies(k *objectKeys, p place) {
	for i, second := range k.tied {
		field := &k.node.fields[i]
		if second != nil && second.rank == k.taken[i].rank && (field.folder == nil || field.fallback) {
			f.path = append(f.path, ".", field.Names[0])
			f.fail(p, ambiguity(k.taken[i].name, second.name))
			f.path = f.path[:len(f.path)-2]
		}
	}
	clear(k.tied)
}

// NeverSeen names the fields that no record of JSON has had so far, which may be misspelt.
func (f *Filler) NeverSeen() (names []string) {
	keys := f.objects[f.plan.root]
	if keys == nil {
		return nil
	}
	for i, field := range keys.node.fields {
		if !keys.seen[i] && !field.Optional && field.folder == nil {
			names = append(names, field.Names[0])
		}
	}
	return names
}
