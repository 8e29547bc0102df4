package weather

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"gomr/conf"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/format/csv"
)

// Format gives a job each file's readings, as *Reading.
var Format = format.RegisterInput(format.InputType{Name: "weather", New: newSettings})

// SkipKey says to count the rows that cannot be read, and go on.
var SkipKey = conf.BoolKey("yeartemp.skip.malformed", false,
	"Whether to count the lines that cannot be read, and go on.")

// The counters of the rows that give no Reading.
var (
	Headers   = counters.Name{Group: "yeartemp", Name: "Header lines"}
	NoDegree  = counters.Name{Group: "yeartemp", Name: "Readings without a degree"}
	Malformed = counters.Name{Group: "yeartemp", Name: "Malformed lines"}
)

// settings is the format.InputFormat.
type settings struct {
	format.InputFormat // gives a file's lines

	tables       bool // those are its plain text, so that it may be a table
	dialect      csv.Dialect
	dateColumns  string
	degreeColumn string
	skip         bool
}

func newSettings(c *conf.Conf) (format.InputFormat, error) {
	name, err := format.InputFormatKey.Get(c)
	if err != nil {
		return nil, err
	}
	if name == "" || name == csv.Format || name == "weather" {
		name = format.Text
	}
	lines, err := format.NewInput(c, name)
	if err != nil {
		return nil, err
	}
	r := c.Reader()
	s := &settings{
		InputFormat:  lines.Format,
		dateColumns:  strings.TrimSpace(DateKey.Read(r)),
		degreeColumn: strings.TrimSpace(DegreeKey.Read(r)),
		skip:         SkipKey.Read(r),
	}
	_, isText := lines.Format.(format.LineFormat)
	s.tables = isText && name != format.KeyValue && format.DelimiterKey.Read(r) == ""
	s.dialect, err = csv.NewDialect(c)
	return s, cmp.Or(r.Err(), err)
}

func (s *settings) hasColumns() bool { return s.dateColumns != "" || s.degreeColumn != "" }

func (s *settings) LineAt(ctx context.Context, f *format.File, offset int64) (int, error) {
	if text, ok := s.InputFormat.(format.LineFormat); ok {
		return text.LineAt(ctx, f, offset)
	}
	return 0, errors.ErrUnsupported
}

// leastToLearn is the size of a split that repays the memory for its degrees. Tests lower it.
var leastToLearn int64 = 16 << 10

func (s *settings) Open(f *format.File) (format.Records, error) {
	l, err := format.Shared(f, func() (*layout, error) {
		lines, end, err := format.Head(f, s.InputFormat, headLines)
		if err != nil {
			return nil, err
		}
		return s.decide(head{lines, end})
	})
	if err != nil {
		return nil, err
	}
	if l.wrong != nil && !s.skip {
		return nil, l.wrong
	}
	counter := func(name counters.Name) *counters.Counter { return f.Counter(name.Group, name.Name) }
	r := &readings{
		layout: l, skip: s.skip, headers: counter(Headers), noDegree: counter(NoDegree), malformed: counter(Malformed),
	}
	if l.shape.size > 0 && f.Length > leastToLearn {
		r.degrees = new(degrees)
	}
	if f.Start == 0 {
		r.headers.Add(int64(l.titles))
	}
	if l.table == nil {
		r.lines, err = s.InputFormat.Open(f)
		return r, err
	}
	f.Notice(l.table.notice)
	r.rows, err = l.table.Scan(f)
	return r, err
}
