// Package csv is the format of tables in text: CSV as in RFC 4180, and the same with semicolons, tabs or bars.
//
// A job reads one with mr.MapRows or mr.MapRecords. The rest of this package is for formats that build on it, by
// finding a file's header in their own way: [Dialect] cuts the first lines into fields, and a [Body] gives each split
// its [Scanner].
package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/types/record"
)

// Format is the format's name.
const Format format.Name = "csv"

var (
	headerKey = conf.IntKey("gomr.csv.header.line", 1,
		"The line of a table's header, below any title; 0 for a file with none.").
		Between(0, 10_000)
	columnsKey = conf.ListKey("gomr.csv.columns", "The columns of a table to read, unless the job's code names its own.").
			WhenUnset("all")
)

// headLines is how many lines from the header on serve to find it and its separator.
const headLines = 50

func init() {
	format.RegisterInput(format.InputType{Name: Format, Content: format.TextRows, New: newInput})
	format.RegisterOutput(format.OutputType{Name: Format, Content: format.TextRows, New: newOutput})
}

type input struct {
	format.Lines
	dialect    Dialect
	headerLine int // from 1; 0 for none
	columns    []string
}

func newInput(c *conf.Conf) (format.InputFormat, error) {
	r := c.Reader()
	in := &input{headerLine: headerKey.Read(r), columns: columnsKey.Read(r)}
	var err error
	in.dialect, err = NewDialect(c)
	in.MaxLength = in.dialect.MaxRow
	return in, cmp.Or(r.Err(), err)
}

// Splits tells each split the first file's columns, whose order then holds for every file that has them all.
func (in *input) Splits(s *format.Splitter) ([]format.Split, error) {
	splits, err := s.Text()
	files, _ := s.Files() // Text has listed them
	if err != nil || len(files) < 2 {
		return splits, err
	}
	var names []string
	for i := 0; i < len(files) && len(names) == 0 && err == nil; i++ {
		err = s.Inspect(files[i], func(f *format.File) error {
			t, err := in.readHeader(f)
			if err == nil {
				names = t.Names
			} else if isSyntax(err) { // the file's task reports it, with the line
				err = nil
			}
			return err
		})
	}
	detail := strings.Join(names, "\x00")
	for i := range splits {
		splits[i].Detail = detail
	}
	return splits, err
}

// A table is a file's header and what lies below it.
type table struct {
	Header
	Body
	hint string // ends an error, if the header may be a title
}

func (in *input) readHeader(f *format.File) (*table, error) {
	skip := max(in.headerLine-1, 0)
	lines, end, err := format.Head(f, in.Lines, skip+headLines)
	if err != nil {
		return nil, err
	}
	lines = lines[min(skip, len(lines)):]
	t := &table{Body: Body{Dialect: in.dialect, Start: math.MaxInt64}}
	if separator, ok := statedSeparator(lines); ok {
		t.Separator, lines = cmp.Or(t.Separator, separator), lines[1:]
	}
	t.Dialect, err = t.Detect(lines)
	if err != nil {
		return nil, err
	}
	rows, err := t.Preview(lines, 2)
	if len(rows) == 0 {
		if err == nil && end != math.MaxInt64 {
			err = conf.Errorf("it starts with over %d blank lines; give the header's line with -D%s", headLines, headerKey)
		}
		return t, err
	}
	if in.headerLine == 0 {
		t.Header, t.Start = NewHeader(make([]string, len(rows[0].Fields)), nil), lines[0].Offset
		return t, nil
	}
	rows = append(rows, Row{})
	t.Header, t.Start = NewHeader(rows[0].Fields, rows[1].Fields), end
	if rows[1].Fields != nil && len(rows[1].Fields) != t.Width || slices.Contains(t.Names, "") {
		t.hint = "; if a title stands above the header, give the header's line with -D" + headerKey.Name
	}
	if next := rows[0].Next; next < len(lines) {
		t.Start = lines[next].Offset
	}
	return t, nil
}

// statedSeparator reads the line that Excel takes for one, such as "sep=;".
func statedSeparator(lines []format.Line) (separator byte, ok bool) {
	if len(lines) == 0 {
		return 0, false
	}
	rest, ok := bytes.CutPrefix(lines[0].Text, []byte("sep="))
	if !ok || len(rest) != 1 || rest[0] == '"' {
		return 0, false
	}
	return rest[0], true
}

func (in *input) Open(f *format.File) (format.Records, error) {
	t, err := format.Shared(f, func() (*table, error) { return in.readHeader(f) })
	if err != nil {
		return nil, err
	}
	r := &rows{header: &t.Header, hint: t.hint}
	r.choose(t.order(strings.Split(f.Detail, "\x00")))
	if len(in.columns) > 0 {
		if err := r.Select(in.columns); err != nil {
			return nil, err
		}
	}
	r.Scanner, err = t.Scan(f)
	return r, err
}

// order returns all columns: first the usual ones, if the header has each of them, and then the rest.
func (h Header) order(usual []string) []int {
	left := map[string][]int{}
	for i, name := range h.Names {
		name = strings.ToLower(name)
		left[name] = append(left[name], i)
	}
	var order []int
	taken := make([]bool, len(h.Names))
	for _, name := range usual {
		name = strings.ToLower(name)
		if len(left[name]) == 0 {
			order = nil
			clear(taken)
			break
		}
		order, taken[left[name][0]] = append(order, left[name][0]), true
		left[name] = left[name][1:]
	}
	for i := range h.Names {
		if !taken[i] {
			order = append(order, i)
		}
	}
	return order
}

// rows is a split's format.Table.
type rows struct {
	*Scanner
	header  *Header
	hint    string
	columns []int
	fields  [][]byte
	line    []byte

	root    *record.Slot // and the rest are for Fill
	targets []record.Target
	cell    record.Value
}

func (r *rows) choose(columns []int) { r.columns, r.fields = columns, make([][]byte, len(columns)) }

func (r *rows) Select(columns []string) error {
	if len(r.header.Names) == 0 { // an empty file has no rows that could lack one
		return nil
	}
	chosen := make([]int, len(columns))
	for i, column := range columns {
		var err error
		chosen[i], err = r.header.Find(column)
		if err != nil {
			return fmt.Errorf("%w%s", err, r.hint)
		}
	}
	r.choose(chosen)
	return nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = r.header.Names[column]
	}
	return names
}

func (r *rows) NextRecord() ([][]byte, bool) {
	if !r.Scan() {
		return nil, false
	}
	if !r.header.Fits(r.Scanner) {
		r.err = &format.RecordError{Offset: r.Offset(), Err: fmt.Errorf("%w%s", r.header.Misfit(r.Scanner), r.hint)}
		return nil, false
	}
	for i, column := range r.columns {
		r.fields[i] = r.Field(column)
	}
	return slices.Clip(r.fields), true
}

// Bind is record.Source's.
func (r *rows) Bind(root *record.Slot) (err error) {
	r.root, r.cell.Kind = root, record.Cell
	if len(r.header.Names) == 0 {
		return nil
	}
	names := slices.Clone(r.header.Names)
	for i, name := range names {
		names[i] = cmp.Or(name, strconv.Itoa(i+1))
	}
	r.targets, err = root.Fields(names)
	if err != nil {
		return fmt.Errorf("%w%s", err, r.hint)
	}
	return nil
}

// Fill is record.Source's.
func (r *rows) Fill() bool {
	if !r.Scan() {
		return false
	}
	if !r.header.Fits(r.Scanner) {
		r.root.Fail(fmt.Errorf("%w%s", r.header.Misfit(r.Scanner), r.hint))
		return true
	}
	r.root.Begin(record.Struct)
	for column, target := range r.targets {
		if target != nil {
			r.cell.Bytes = r.Field(column)
			target.Set(&r.cell)
		}
	}
	r.root.End(record.Struct)
	return true
}

// Next gives the row as one line, with tabs between its fields.
func (r *rows) Next() ([]byte, bool) {
	fields, ok := r.NextRecord()
	r.line = r.line[:0]
	for i, field := range fields {
		if i > 0 {
			r.line = append(r.line, '\t')
		}
		r.line = appendEscaped(r.line, field)
	}
	return slices.Clip(r.line), ok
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
