package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/cell"
	"gomr/runner/format/column"
)

var (
	decimalKey = conf.ParsedKey("gomr.csv.decimal", "",
		"What stands before a number's fraction, in a table that fills structs.",
		oneOf(map[string]cell.Mark{"point": cell.Point, ".": cell.Point, "comma": cell.Comma, ",": cell.Comma})).
		Accepts("point or comma").WhenUnset("as the first rows show")
	dateOrderKey = conf.ParsedKey("gomr.csv.date.order", "",
		"The order in a date such as 01/02/2026, in a table that fills structs.",
		oneOf(map[string]cell.Order{"dmy": cell.DayFirst, "mdy": cell.MonthFirst})).
		Accepts("dmy or mdy").WhenUnset("as the first rows show")
)

// oneOf returns a parser of the given words, and of none at all.
func oneOf[T any](words map[string]T) func(string) (T, error) {
	return func(value string) (T, error) {
		value = strings.ToLower(strings.TrimSpace(value))
		meaning, known := words[value]
		if !known && value != "" {
			return meaning, fmt.Errorf("it must be one of %q", slices.Sorted(maps.Keys(words)))
		}
		return meaning, nil
	}
}

// schemaFrom returns the table's schema. What the keys leave open of a column's style comes from its cells in the given
// lines, or else from those of all columns.
func (t *table) schemaFrom(lines []format.Line, stated cell.Style) *column.Type {
	var all cell.Survey
	surveys := make([]cell.Survey, len(t.Names))
	rows := t.ScanLines(lines)
	defer rows.Close()
	for rows.Scan() {
		for i := range min(rows.Len(), len(surveys)) {
			text := rows.Field(i)
			surveys[i].Add(text)
			if bytes.Count(text, []byte(".")) < 2 { // 192.168.100.200 is more likely an address than a number
				all.Add(text)
			}
		}
	}
	var usual cell.Style
	if t.Separator == ';' { // which is how spreadsheets save a table where the comma is the decimal mark
		usual.Decimal = cell.PointOrComma
	}
	usual = all.Style(usual)
	if t.Separator != ';' && usual.Decimal == cell.Comma { // another column's 1,5 may be a list
		usual.Decimal = cell.PointOrComma
	}
	schema := &column.Type{Kind: column.Struct}
	for i, name := range t.Names {
		style := surveys[i].Style(usual)
		style = cell.Style{Decimal: cmp.Or(stated.Decimal, style.Decimal), Order: cmp.Or(stated.Order, style.Order)}
		cells := &column.Type{Kind: column.Cell, Style: style}
		schema.Fields = append(schema.Fields, column.Field{Name: cmp.Or(name, strconv.Itoa(i+1)), Type: cells})
	}
	return schema
}

func (r *rows) Schema() *column.Type {
	if len(r.header.Names) == 0 {
		return nil
	}
	return r.table.schema()
}

func (r *rows) Want(s *column.Selection) {
	r.columns = r.columns[:0]
	for i := range r.header.Names {
		if s.Child(i) != nil {
			r.columns = append(r.columns, i)
		}
	}
	r.batch.Children = make([]column.Column, len(r.header.Names))
	r.cells = make([][column.BatchSize][]byte, len(r.columns))
}

func (r *rows) NextBatch() *column.Batch {
	b := &r.batch
	b.Len, b.Faults, b.Current = 0, b.Faults[:0], 0
	r.offsets, r.unescaped = r.offsets[:0], r.unescaped[:0]
	for found := r.Scan(); found; found = b.Len < column.BatchSize && r.scanHolding() {
		r.offsets = append(r.offsets, r.Scanner.Offset())
		r.addRow()
		b.Len++
	}
	if b.Len == 0 {
		return nil
	}
	for n, i := range r.columns {
		b.Children[i].Len, b.Children[i].Texts = b.Len, r.cells[n][:b.Len]
	}
	return b
}

func (r *rows) addRow() {
	fits := r.header.Fits(r.Scanner)
	if !fits {
		misfit := fmt.Errorf("%w%s", r.header.Misfit(r.Scanner), r.table.hint)
		r.batch.Faults = append(r.batch.Faults, column.Fault{Record: r.batch.Len, Err: misfit})
	}
	cells, row, buf, bounds := r.cells[:len(r.columns)], r.batch.Len%column.BatchSize, r.buf, r.bounds
	if !fits || r.isAllNull() {
		for n := range cells {
			cells[n][row] = nil
		}
		return
	}
	for n, i := range r.columns {
		text := buf[bounds[i]+1 : bounds[i+1]]
		if !isPlain(text) {
			text = r.cell(i, text)
		}
		cells[n][row] = text
	}
}

// isAllNull knows the row that gomr writes for nothing but nulls: see appendRow.
func (r *rows) isAllNull() bool {
	text := r.Text()
	return len(text) == r.Len()+1 && string(text[:2]) == `""`
}

// cell is Field that returns nil for an empty field without quotes, and whose result lasts for the batch.
func (r *rows) cell(i int, written []byte) []byte {
	if isPadding(written) {
		return nil
	}
	text := r.Field(i)
	if !r.escaped || len(text) == 0 {
		return text
	}
	start := len(r.unescaped)
	r.unescaped = append(r.unescaped, text...)
	return r.unescaped[start:]
}

// Offset is that of the job's current row, which may be one in a batch.
func (r *rows) Offset() int64 {
	if len(r.offsets) > 0 {
		return r.offsets[r.batch.Current]
	}
	return r.Scanner.Offset()
}

// Advise names the key that would settle a doubt.
func (r *rows) Advise(misfit error) error {
	const text = "%w; say which with -D%s=%s or -D%[2]s=%[4]s"
	switch {
	case errors.Is(misfit, cell.ErrMark):
		return fmt.Errorf(text, misfit, decimalKey.Name, "point", "comma")
	case errors.Is(misfit, cell.ErrOrder):
		return fmt.Errorf(text, misfit, dateOrderKey.Name, "dmy", "mdy")
	case len(r.offsets) == 0: // it is about the header
		return fmt.Errorf("%w%s", misfit, r.table.hint)
	}
	return misfit
}
