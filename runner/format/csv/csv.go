// Package csv is the format of tables in text: CSV as in RFC 4180, and the same with semicolons, tabs or bars.
//
// A job reads one with mr.MapRows or mr.MapRecords. The rest of this package is for formats that build on it, by
// finding a file's header in their own way: [Dialect] cuts the first lines into fields, and a [Body] gives each split
// its [Scanner].
package csv

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/cell"
	"gomr/runner/format/column"
)

// Format is the format's name.
const Format format.Name = "csv"

var (
	headerKey = conf.IntKey("gomr.csv.header.line", 1,
		"The line of a table's header, below any title; 0 for a file with none.").
		Between(0, 10_000)
	columnsKey = conf.ListKey("gomr.csv.columns", "The columns of CSV to read, unless the job's code names its own.").
			WhenUnset("all")
)

// headLines is how many lines from the header on serve to find it and its separator.
const headLines = 50

func init() {
	format.RegisterInput(format.InputType{Name: Format, Content: format.TextRows, New: newInput})
	format.RegisterOutput(format.OutputType{Name: Format, Content: format.TextRows, New: layout.NewOutput})
}

type input struct {
	format.Lines
	dialect      Dialect
	headerLine   int  // from 1; 0 for none
	mayHaveTitle bool // no key gives that line
	columns      []string
	style        cell.Style // as far as keys give it
}

func newInput(c *conf.Conf) (format.InputFormat, error) {
	r := c.Reader()
	in := &input{headerLine: headerKey.Read(r), columns: columnsKey.Read(r)}
	in.style = cell.Style{Decimal: decimalKey.Read(r), Order: dateOrderKey.Read(r)}
	_, isStated := c.Store().Source(headerKey.Name)
	in.mayHaveTitle = !isStated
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
				names = newView(t.Header, f.Split).Names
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
	hint      string // ends an error, if the header may be a title
	hasTitle  bool   // that has been passed over unasked
	mayBeData bool   // the header looks like the row below it, and no key says what it is
	schema    func() *column.Type
}

func (in *input) readHeader(f *format.File) (*table, error) {
	skip := max(in.headerLine-1, 0)
	all, end, err := format.Head(f, in.Lines, skip+headLines)
	if err != nil {
		return nil, err
	}
	lines := all[min(skip, len(all)):]
	t := &table{Body: Body{Dialect: in.dialect, Start: math.MaxInt64}}
	if separator, ok := statedSeparator(lines); ok {
		t.Separator, lines = cmp.Or(t.Separator, separator), lines[1:]
	}
	if in.mayHaveTitle {
		title, isSure := t.findTitle(lines)
		if title > 0 && !isSure {
			line := len(all) - len(lines) + title + 1
			return nil, conf.Errorf("its first line may be a title; say which line is the header, as with -D%s=%d, or 1",
				headerKey.Name, line)
		}
		t.hasTitle, lines = title > 0, lines[title:]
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
	below := lines
	t.schema = sync.OnceValue(func() *column.Type { return t.schemaFrom(below, in.style) })
	if in.headerLine == 0 {
		t.Header, t.Start = NewHeader(make([]string, len(rows[0].Fields)), nil), lines[0].Offset
		return t, nil
	}
	if line := rows[0].Line; in.mayHaveTitle && line > 0 && t.isBare(lines[line-1]) && hasValue(rows[0]) {
		return nil, conf.Errorf("its header may be a row of bare separators; if so pass -D%s=0, and if not -D%[1]s=%d",
			headerKey.Name, len(all)-len(lines)+line+1)
	}
	rows = append(rows, Row{})
	t.Header, t.Start = NewHeader(rows[0].Fields, rows[1].Fields), end
	t.mayBeData = in.mayHaveTitle && !t.hasTitle && looksLikeData(rows[0], rows[1])
	if rows[1].Fields != nil && len(rows[1].Fields) != t.Width || slices.Contains(t.Names, "") {
		t.hint = "; if a title stands above the header, give the header's line with -D" + headerKey.Name
	}
	if below = lines[min(rows[0].Next, len(lines)):]; len(below) > 0 {
		t.Start = below[0].Offset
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
	if t.hasTitle {
		f.Notice("warning: a table has a title above its header, which is passed over")
	}
	r := &rows{table: t, header: &t.Header, view: newView(t.Header, f.Split)}
	var usual []string
	if f.Detail != "" {
		usual = strings.Split(f.Detail, "\x00")
	}
	r.choose(r.view.order(usual))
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
