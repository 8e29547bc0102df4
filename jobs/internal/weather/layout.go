package weather

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/csv"
)

const (
	// headLines is how many lines at the top of a file decide its layout.
	headLines = 200
	// titleLines is how many of them may be a title or a header above plain lines.
	titleLines = 5
	// sampleRows is how many rows below a header help to choose its columns.
	sampleRows = 20
	// factRows is the most rows with dates that a table of station facts may have.
	factRows = 3
)

// A layout is how one file holds its readings.
type layout struct {
	table *table // nil for lines
	isd   bool
	lines lineParser
	shape shape
	probe []byte // a plain line's start in that shape

	titles int   // lines above the readings that are not blank
	start  int64 // the offset of the line below them
	// wrong, if set, says that none of the first lines fits the layout.
	wrong *format.RecordError
}

// A table is a file whose rows have columns.
type table struct {
	csv.Header
	csv.Body
	columns
	firstOfStamp, lastOfStamp int // the columns from which the shape comes
	headerText                []byte
	notice                    string
	// loose says that the columns are those of a plain line, so that a row with other fields may be read as one.
	loose bool
}

// head is the top of a file.
type head struct {
	lines []format.Line
	end   int64 // the offset of the next line
}

func (h head) offset(line int) int64 {
	if line < len(h.lines) {
		return h.lines[line].Offset
	}
	return h.end
}

func (s *settings) decide(h head) (*layout, error) {
	l := &layout{isd: slices.ContainsFunc(h.lines, func(line format.Line) bool { return isISD(line.Text) })}
	if !l.isd && s.tables {
		found, err := s.findHeader(h)
		if err != nil {
			return nil, err
		}
		if found != nil {
			return l, l.useTable(s, h, found)
		}
	}
	return l, l.useLines(h)
}

// A candidate is a line that may be a table's header, or the first row of a table that has none.
type candidate struct {
	*chooser
	dialect  csv.Dialect
	line     int // where it starts
	firstRow int // the line after it
}

// findHeader returns the first header whose names are plain, or else the last one above the rows with dates.
func (s *settings) findHeader(h head) (*candidate, error) {
	var last *candidate
	dated := 0
	for i := 0; i < len(h.lines) && dated <= factRows; i++ {
		line := h.lines[i].Text
		if !bytes.ContainsAny(line, ",;\t|") && s.dialect.Separator == 0 {
			if isRow(new(lineParser).parse(line, new(Reading), true)) {
				break
			}
			continue
		}
		dialect, ambiguous := s.dialect.Detect(h.lines[i:min(i+sampleRows, len(h.lines))])
		rows, _ := dialect.Preview(h.lines[i:], sampleRows) // the file's reader reports an error
		if len(rows) == 0 || rows[0].Line > 0 || len(rows[0].Fields) < 2 {
			continue
		}
		if isData(rows[0].Fields) {
			if last == nil && s.hasColumns() {
				last = &candidate{newChooser(csv.NewHeader(make([]string, len(rows[0].Fields)), nil), rows), dialect, i, i}
			}
			if last == nil && isRow(new(lineParser).parse(line, new(Reading), true)) {
				break
			}
			dated++
			continue
		}
		c := newCandidate(dialect, rows, i)
		if c.firstRow > i+rows[0].Next && newCandidate(dialect, rows[1:], i).isPlain(s) {
			continue // the second row is a header by itself, below a title or the names of groups
		}
		if c.isPlain(s) {
			return c, ambiguous
		}
		if ambiguous == nil && c.headsRows(rows) {
			last, dated = c, 0
		}
		i = c.firstRow - 1
	}
	return last, nil
}

// isData reports whether a row has a date, or a year, a month and a day.
func isData(fields []string) bool {
	for i, field := range fields {
		if looksLikeDate(skipSpace([]byte(field))) {
			return true
		}
		if i >= 2 {
			if _, err := parseCalendar([]byte(fields[i-2]), []byte(fields[i-1]), []byte(field)); err == nil {
				return true
			}
		}
	}
	return false
}

// newCandidate takes the first row for a header, with the next if that has more words of it, such as units.
func newCandidate(dialect csv.Dialect, rows []csv.Row, line int) *candidate {
	names, next, below := rows[0].Fields, rows[0].Next, rows[1:]
	hasNumber := func(field string) bool { return startsWithDigit([]byte(strings.TrimLeft(field, "+-"))) }
	if len(below) > 1 && len(below[0].Fields) == len(names) && isData(below[1].Fields) &&
		!slices.ContainsFunc(below[0].Fields, hasNumber) && !isData(below[0].Fields) {
		names = slices.Clone(names)
		for i, more := range below[0].Fields {
			names[i] = strings.TrimSpace(names[i] + " " + more)
		}
		next, below = below[0].Next, below[1:]
	}
	var first []string
	if len(below) > 0 {
		first = below[0].Fields
	}
	c := newChooser(csv.NewHeader(names, first), below)
	if own := csv.NewHeader(rows[0].Fields, first); next != rows[0].Next {
		c.keepOwnNames(own)
	}
	return &candidate{c, dialect, line, line + next}
}

// keepOwnNames lets a header of two rows go by the names in its first, where those are there and tell columns apart.
func (c *chooser) keepOwnNames(own csv.Header) {
	for i, text := range own.Names {
		if column, err := own.Find(text); err == nil && column == i {
			c.Names[i] = text
		}
	}
}

// headsRows reports whether the row right below the candidate fits it and has a date.
func (c *candidate) headsRows(rows []csv.Row) bool {
	i := slices.IndexFunc(rows, func(row csv.Row) bool { return c.line+row.Line >= c.firstRow })
	return i >= 0 && len(rows[i].Fields) == c.Width && (isData(rows[i].Fields) || c.calendar() != nil)
}

func (l *layout) useTable(s *settings, h head, c *candidate) error {
	chosen, err := c.choose(s)
	if err != nil {
		return err
	}
	chosen.unit = cmp.Or(chosen.unit, titleUnit(h.lines[:c.line]))
	l.lines.unit = chosen.unit
	l.start, l.titles = h.offset(c.firstRow), countTitles(h.lines[:c.firstRow])
	l.table = &table{
		Header: c.Header, Body: csv.Body{Dialect: c.dialect, Start: l.start}, columns: chosen, notice: c.describe(&chosen),
		loose: chosen.date == 0 && (chosen.degree == 1 && c.Width == 2 || chosen.time == 1 && c.Width == 3 &&
			!c.holds(1, isHour)),
	}
	if c.firstRow > c.line {
		l.table.headerText = bytes.TrimPrefix(h.lines[c.line].Text, []byte("\ufeff"))
	}
	l.wrong = l.checkRows(h.lines[c.firstRow:])
	return nil
}

func isHour(cell []byte) bool { return len(cell) > 0 && !atClock(cell) }

// checkRows returns the error of the first row, unless any of the lines is a good row.
func (l *layout) checkRows(lines []format.Line) (first *format.RecordError) {
	rows := l.table.ScanLines(lines)
	defer rows.Close()
	for rows.Scan() {
		err := l.parseRow(rows.Scanner, new(Reading))
		if isRow(err) {
			l.learnRowShape(rows.Scanner)
			return nil
		}
		if first == nil && !errors.Is(err, errBlank) && !errors.Is(err, errHeader) {
			first = rowError(rows.FileOffset(), rows.Text(), err)
		}
	}
	return first
}

func (l *layout) learnRowShape(row *csv.Scanner) {
	t := l.table
	t.firstOfStamp, t.lastOfStamp = slices.Min(t.stamp()), slices.Max(t.stamp())
	if !t.Fits(row) {
		return
	}
	from, to := row.Span(t.firstOfStamp, t.lastOfStamp)
	text := row.Text()
	l.shape = learnShape(text[from:to], func(stamp []byte, r *Reading) error {
		probe := t.ScanLines([]format.Line{{Text: slices.Concat(text[:from], stamp, text[to:])}})
		defer probe.Close()
		probe.Scan() // it differs from a good row in digits alone
		return l.parseRow(probe.Scanner, r)
	})
}

// learnLineShape takes for the stamp the longest start of a good line that is a reading without a degree, and ends in a
// gap.
func (l *layout) learnLineShape(line []byte) {
	for size := min(len(line), 32); size > 0 && l.shape.size == 0; size-- {
		if strings.IndexByte(" \t,;|", line[size-1]) >= 0 &&
			errors.Is(l.parseLine(line[:size], new(Reading), false), errNoDegree) {
			l.shape = learnShape(line[:size], func(stamp []byte, r *Reading) error { return l.parseLine(stamp, r, false) })
		}
	}
	if l.shape.size > 0 {
		l.probe = l.shape.fill(line[:l.shape.size], 0)
	}
}

var errNoReading = errors.New(`the file has text but no reading such as "1949-05-02 10:34:15 31°C", ` +
	`and no header with a date and a temperature`)

// useLines finds the title above plain lines or fixed-width records.
func (l *layout) useLines(h head) error {
	first := slices.IndexFunc(h.lines, func(line format.Line) bool {
		err := l.parseLine(line.Text, new(Reading), true)
		return !errors.Is(err, errBlank) && (!errors.Is(err, errNoDate) && !errors.Is(err, errRecord) ||
			startsWithDate().Match(line.Text))
	})
	if first < 0 {
		if i := slices.IndexFunc(h.lines, isTitle); i >= 0 {
			l.wrong = rowError(h.lines[i].Offset, h.lines[i].Text, errNoReading)
		}
		return nil
	}
	titles := h.lines[:min(first, titleLines)]
	l.start, l.titles, l.lines.unit = h.offset(len(titles)), countTitles(titles), titleUnit(titles)

	var cause error
	good := false
	for _, line := range h.lines[first:] {
		err := l.parseLine(line.Text, new(Reading), true)
		if err == nil && l.shape.size == 0 {
			l.learnLineShape(line.Text)
		}
		good, cause = good || isRow(err), cmp.Or(cause, err)
	}
	if !good {
		l.wrong = rowError(h.lines[first].Offset, h.lines[first].Text, cause)
	}
	return l.checkSpacedHeader(titles)
}

// checkSpacedHeader refuses lines below a header such as "date rain", and takes the unit from one such as "date
// temp_f".
func (l *layout) checkSpacedHeader(titles []format.Line) error {
	if len(titles) == 0 {
		return nil
	}
	words := strings.Fields(string(titles[len(titles)-1].Text))
	if len(words) < 2 || !parseName(words[0]).is(dateWords, timeWords) {
		return nil
	}
	last := parseName(words[len(words)-1])
	l.lines.unit = cmp.Or(last.unit(), l.lines.unit)
	if last.has(otherQuantities) && !last.has(timeWords) {
		return conf.Errorf("its header says that the last column is %.60q, and not a temperature", words[len(words)-1])
	}
	return nil
}

// startsWithDate matches a line that starts with a date in a form that parseDate does not take. It is no title.
var startsWithDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^\pL\pN]*(\d{1,5}[-/. ]\d{1,2}[-/. ]\d|\d{8})`)
})

func isTitle(line format.Line) bool { return len(new(gaps).skip(line.Text)) > 0 }

func countTitles(lines []format.Line) (n int) {
	for _, line := range lines {
		if isTitle(line) {
			n++
		}
	}
	return n
}

// statedUnit matches a unit in running text, where a lone C or F could be anything.
var statedUnit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[°º] ?[cf]\b|[℃℉]|\bdeg(rees?)?[ _.]*[cf]\b|celsius|fahrenheit`)
})

// titleUnit returns the one unit that the lines above the readings state, if any.
func titleUnit(lines []format.Line) unit {
	var units []string
	for _, line := range lines {
		units = append(units, statedUnit().FindAllString(asUTF8(string(line.Text)), -1)...)
	}
	return parseName(strings.Join(units, " ")).unit()
}
