package csv

import (
	"slices"

	"gomr/runner/format"
	"gomr/runner/format/cell"
)

// titleRows is how far down findTitle looks for a header.
const titleRows = 20

// findTitle returns the number of lines above the header, if the first seem to be a title: they fill fewer cells than
// a row of names below them. It is sure if that cannot well be a row of data under a header with unnamed columns.
func (d Dialect) findTitle(lines []format.Line) (title int, isSure bool) {
	candidates := []byte(separators)
	if d.Separator != 0 {
		candidates = []byte{d.Separator}
	}
	widest := 0
	for _, d.Separator = range candidates {
		rows, _ := d.Preview(lines, titleRows) // the wrong separator may well give an error
		header := headerBelowTitle(rows)
		if f := fitOf(d.Separator, rows); header == 0 && f.width > 0 && f.agreeing == len(rows) {
			return 0, false // with this separator, the lines are a table from their top
		}
		if header > 0 && filled(rows[header]) > widest {
			widest = filled(rows[header])
			isPadded := len(rows[0].Fields) == len(rows[header].Fields)
			isOverValues := !hasValue(rows[header]) && slices.ContainsFunc(rows[header+1:], hasValue)
			title, isSure = rows[header].Line, isOverValues && (widest > 2 || !isPadded)
		}
	}
	return title, isSure
}

// headerBelowTitle returns the index of the header, or 0 if no title stands above it. A row with numbers or dates comes
// second, though columns may well be named for years.
func headerBelowTitle(rows []Row) (withValues int) {
	fullest := 0 // of the rows above
	for i, row := range rows {
		isAsWideAsNext := i+1 < len(rows) && len(rows[i+1].Fields) >= filled(row)
		isFull := filled(row) >= 2*fullest && filled(row) >= len(row.Fields)-1
		switch {
		case i == 0 || !isFull || !isAsWideAsNext:
		case !hasValue(row):
			return i
		case withValues == 0 && (filled(row) > 2 || len(rows[0].Fields) == 1): // two may be data, of which one has no name
			withValues = i
		}
		fullest = max(fullest, reach(row))
	}
	return withValues
}

// isBare reports whether a blank line has separators, as the header of columns without names does.
func (d Dialect) isBare(blank format.Line) bool { return slices.Contains(blank.Text, d.Separator) }

// filled counts a row's fields that are not empty.
func filled(row Row) (count int) {
	for _, field := range row.Fields {
		if field != "" {
			count++
		}
	}
	return count
}

// reach counts a row's fields up to the last that is not empty, and is at least 1.
func reach(row Row) int {
	n := len(row.Fields)
	for n > 1 && row.Fields[n-1] == "" {
		n--
	}
	return n
}

// hasValue reports whether a row has a number or a date.
func hasValue(row Row) bool { return slices.ContainsFunc(row.Fields, isValue) }

func isValue(field string) bool { return new(cell.Survey).Add([]byte(field)) }

// looksLikeData reports whether a header has numbers, dates or nulls wherever the row below it has numbers or dates.
// An unnamed first column is no sign of that, since pandas writes its index so.
func looksLikeData(header, below Row) bool {
	hasNull := false
	for i, field := range below.Fields[:min(len(below.Fields), len(header.Fields))] {
		switch name := header.Fields[i]; {
		case !isValue(field) || isValue(name) || i == 0 && name == "":
		case cell.IsNull([]byte(name)):
			hasNull = true
		default:
			return false
		}
	}
	return hasNull || hasValue(header)
}
