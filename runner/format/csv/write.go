package csv

import (
	"bytes"
	"slices"

	"gomr/runner/format/cell"
	"gomr/runner/format/column"
	"gomr/runner/format/internal/textrows"
	"gomr/runner/internal/mem"
)

// layout writes a header, and the fields of each key and value as a row.
var layout = textrows.Layout{Name: Format, Tag: "csv", Ext: ".csv", Header: header, NewPrinter: newPrinter}

func header(schema *column.Type) (line []byte) {
	for _, field := range schema.Fields {
		line = append(appendText(line, []byte(field.Name)), ',')
	}
	line[len(line)-1] = '\n'
	return line
}

// A cursor steps through one column of a batch.
type cursor struct {
	*column.Column
	field  column.Field
	value  int             // the next, not counting nulls
	nested *column.Printer // of a struct, a list or a map, which is written as JSON
	json   []byte
}

func newPrinter(schema *column.Type) textrows.Printer {
	cursors := make([]cursor, len(schema.Fields))
	for i, field := range schema.Fields {
		cursors[i].field = field
		if field.Type.Kind.IsNested() {
			cursors[i].nested = column.NewPrinter(field.Type)
		}
	}
	return func(dst []byte, batch *column.Column) []byte {
		for i := range cursors {
			c := &cursors[i]
			c.Column, c.value = batch.Child(i, len(cursors)), 0
			if c.nested != nil {
				c.nested.Start(c.Column)
			}
		}
		for row := range batch.Len {
			dst = appendRow(dst, cursors, row)
		}
		return dst
	}
}

// appendRow writes nothing for a null, and "" for empty text.
//
// A reader passes over a row of bare separators, so one of nothing but nulls starts with "". Where that would truly
// stand for empty text, a space follows it.
func appendRow(dst []byte, cursors []cursor, row int) []byte {
	start := len(dst)
	for i := range cursors {
		c := &cursors[i]
		switch t := c.field.Type; {
		case c.nested != nil:
			c.json = c.nested.Append(c.json[:0])
			if !c.IsNull(row) {
				dst = appendText(dst, c.json)
			}
		case c.IsNull(row):
		case t.Kind == column.Text:
			dst = appendText(dst, c.Texts[c.value])
			c.value++
		case t.Kind == column.Int:
			dst = cell.AppendInt(dst, c.Ints[c.value])
			c.value++
		default:
			dst = c.AppendText(dst, t, c.value)
			c.value++
		}
		dst = append(dst, ',')
	}
	switch size := len(dst) - start - len(cursors); {
	case size == 0:
		dst = slices.Insert(dst, start, '"', '"')
	case size == 2 && dst[start] == '"' && cursors[0].field.Nullable:
		dst = slices.Insert(dst, start+2, ' ')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

// needsQuotes is 1 for what RFC 4180 asks, and for what a reader might take for the separator.
var needsQuotes = [256]byte{'"': 1, ',': 1, '\r': 1, '\n': 1, ';': 1, '\t': 1, '|': 1}

// appendText also quotes a text that a reader would trim.
func appendText(dst, text []byte) []byte {
	var quotes byte
	for _, c := range text {
		quotes |= needsQuotes[c]
	}
	if quotes == 0 && len(text) > 0 && text[0] != ' ' && text[len(text)-1] != ' ' {
		return mem.Append(dst, text)
	}
	dst = append(dst, '"')
	for {
		before, after, found := bytes.Cut(text, []byte(`"`))
		dst, text = append(append(dst, before...), '"'), after
		if !found {
			return dst
		}
		dst = append(dst, '"')
	}
}
