package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/column"
	"gomr/runner/internal/mem"
)

// rows is a split's format.Table, and its column.Source.
type rows struct {
	*Scanner
	table   *table
	header  *Header
	columns []int
	fields  [][]byte
	line    []byte
	view    view   // which columns counts in, except in a batch
	copies  []byte // of the partitions' values
	// knowsNames says that the job has used or asked for the header's names, so that it is not lost on it.
	knowsNames bool

	batch     column.Batch
	cells     [][column.BatchSize][]byte // of each wanted column
	offsets   []int64                    // of the batch's rows
	unescaped []byte                     // holds the cells that differ from the file's text
}

func (r *rows) choose(columns []int) { r.columns, r.fields = columns, make([][]byte, len(columns)) }

func (r *rows) Select(columns []string) error {
	if len(r.header.Names) == 0 { // an empty file has no rows that could lack one
		return nil
	}
	chosen := make([]int, len(columns))
	for i, column := range columns {
		var err error
		chosen[i], err = r.view.find(column)
		if err != nil {
			return fmt.Errorf("%w%s", err, r.table.hint)
		}
		column = strings.TrimSpace(column)
		isOwnName := chosen[i] < len(r.header.Names) && strings.EqualFold(r.header.Names[chosen[i]], column)
		r.knowsNames = r.knowsNames || isOwnName && column != strconv.Itoa(chosen[i]+1)
	}
	r.choose(chosen)
	return nil
}

func (r *rows) Columns() []string {
	r.knowsNames = true
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = r.view.Names[column]
	}
	return names
}

func (r *rows) NextRecord() ([][]byte, bool) {
	if !r.Scan() {
		if r.err == nil && r.table.mayBeData && !r.knowsNames {
			r.err = conf.Errorf("its first line may be a row of data; if so pass -D%s=0, and if it is the header, -D%[1]s=1",
				headerKey.Name)
		}
		return nil, false
	}
	if !r.header.Fits(r.Scanner) {
		r.err = &format.RecordError{Offset: r.Offset(), Err: fmt.Errorf("%w%s", r.header.Misfit(r.Scanner), r.table.hint)}
		return nil, false
	}
	if r.view.values != nil {
		r.fieldsWithPartitions()
		return slices.Clip(r.fields), true
	}
	for i, column := range r.columns {
		field := r.written(column)
		if !isPlain(field) {
			field = r.Field(column)
		}
		r.fields[i] = field
	}
	return slices.Clip(r.fields), true
}

// Next gives the row as one line, with tabs between its fields.
func (r *rows) Next() ([]byte, bool) {
	fields, ok := r.NextRecord()
	if len(fields) == 0 {
		return nil, ok
	}
	line := r.line[:0]
	for _, field := range fields {
		line = append(mem.Append(line, field), '\t')
	}
	// One search of the line costs less than one of each field.
	if needsEscapes(line, len(fields)) {
		line = line[:0]
		for _, field := range fields {
			line = append(appendEscaped(line, field), '\t')
		}
	}
	r.line = line
	return slices.Clip(line[:len(line)-1]), ok
}

// needsEscapes takes a line in which a tab follows each field.
func needsEscapes(line []byte, fields int) bool {
	has := func(c byte) bool { return bytes.IndexByte(line, c) >= 0 }
	return bytes.Count(line, []byte("\t")) > fields || has('\n') || has('\r') || has('\\')
}

var escapes = [256]byte{'\t': 't', '\n': 'n', '\r': 'r', '\\': '\\'}

func appendEscaped(dst, field []byte) []byte {
	for _, c := range field {
		if letter := escapes[c]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
