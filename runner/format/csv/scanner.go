package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync"

	"gomr/runner/format"
	"gomr/runner/format/column"
	"gomr/runner/format/internal/mask"
)

// blockSize makes system calls rare, yet a block stays in the core's own cache while it is scanned.
const blockSize = 128 << 10

// A block is a Scanner's buffers.
type block struct {
	text  [blockSize]byte
	marks [blockSize/8 + 16]byte
}

var blocks = sync.Pool{New: func() any { return new(block) }}

var (
	errUnclosed   = errors.New("a quote is not closed")
	errAfterQuote = errors.New(`a quoted field has text after its closing quote; ` +
		`double the quotes inside it, as in "5"" pipe", ` +
		"or pass -D" + quotesKey.Name + "=false if quotes are plain text in this file")
	errBackslash = errors.New(`a quoted field has \" inside; if that stands for a quote, as Spark writes it, pass -D` +
		escapeKey.Name + "=backslash")
	errTooWide = fmt.Errorf("the row has more than %d fields", column.MaxColumns)
)

// A Scanner steps through rows and lends their fields. It passes over blank rows.
type Scanner struct {
	Dialect
	src   io.Reader
	end   int64       // a row that starts here or later is another split's
	atEnd func(int64) // if set, is told where the first such row starts

	block *block
	buf   []byte    // the block's text, or more while a row is longer
	marks mask.Bits // of buf's separators, quotes and line breaks
	base  int64     // the offset of buf[0]
	pos   int       // the start of the next row in buf
	eof   bool
	err   error

	// A row that starts before this place is the split's, and has more than a mask.Window of buf behind its start.
	shortBefore int

	// The current row's field i lies between bounds[i] and bounds[i+1], which are its separators' places in buf.
	bounds    []int
	escaped   bool // a quoted field may have an escape
	unescaped []byte
	holding   bool // the rows before this one must stay where they are
}

// newScanner reads from src, which is at the start of a row at the given offset.
func newScanner(d Dialect, src io.Reader, offset, end int64) *Scanner {
	s := &Scanner{Dialect: d, src: src, base: offset, end: end, block: blocks.Get().(*block), bounds: make([]int, 1, 64)}
	s.buf, s.bounds[0] = s.block.text[:0], -1
	s.marks = mask.Bits(s.block.marks[:]).Mark(nil, 0, mask.Set{})
	return s
}

// Close ends the loan of the current row.
func (s *Scanner) Close() {
	if s.block != nil {
		blocks.Put(s.block)
		s.block = nil
	}
}

// Err returns the failure that stopped Scan, if there was one.
func (s *Scanner) Err() error { return s.err }

// Scan moves to the next row and reports whether there is one.
func (s *Scanner) Scan() bool {
	// A short row with no quotes needs no call. It has fewer fields than bounds has room for.
	start, buf, bounds := s.pos, s.buf, (*[64]int)(s.bounds[:64])
	if start >= s.shortBefore || buf[start] <= ' ' || buf[start] == s.Separator {
		return s.scanAnyRow()
	}
	bounds[0] = start - 1
	for n, marks := uint(1), s.marks.At(start); marks != 0; n, marks = n+1, marks&(marks-1) {
		at := start + bits.TrailingZeros64(marks)
		bounds[n%64] = at
		c := buf[at]
		if c == s.Separator {
			continue
		}
		if c == '"' {
			break
		}
		s.bounds, s.pos, s.escaped = s.bounds[:n+1], at+1, false
		if c == '\r' && buf[at+1] == '\n' {
			s.pos++
		}
		return true
	}
	return s.scanAnyRow()
}

// scanHolding is Scan that leaves the earlier rows' fields valid, but for those with escapes. It also reports false
// if it would have to read more.
func (s *Scanner) scanHolding() bool {
	s.holding = true
	found := s.Scan()
	s.holding = false
	return found
}

func (s *Scanner) scanAnyRow() bool {
	for s.err == nil {
		if next := s.base + int64(s.pos); next >= s.end {
			if s.atEnd != nil {
				s.atEnd(next)
			}
			return false
		}
		if !s.scanRow() {
			if s.eof || s.holding {
				return false
			}
			s.fill()
			continue
		}
		if first := s.buf[s.bounds[0]+1]; first > ' ' && first != s.Separator || !s.isBlank() {
			return true
		}
	}
	return false
}

// isBlank also holds for a row of nothing but separators, as a spreadsheet saves an empty one.
func (s *Scanner) isBlank() bool {
	for _, c := range s.Text() {
		if c != s.Separator && c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}

// scanRow finds the fields of the row at pos. It reports false after an error, and if buf has no whole row.
func (s *Scanner) scanRow() bool {
	buf, separator := s.buf, s.Separator
	bounds := append(s.bounds[:0], s.pos-1)
	s.escaped = false
	for from := s.pos; from < len(buf); {
		if len(bounds) > column.MaxColumns+1 {
			return s.fail(s.pos, errTooWide)
		}
		next := from + mask.Window
		for marks := s.marks.At(from); marks != 0; marks &= marks - 1 {
			at := from + bits.TrailingZeros64(marks)
			c := buf[at]
			if c == separator {
				bounds = append(bounds, at)
				continue
			}
			if c != '"' {
				return s.endRow(append(bounds, at))
			}
			if start := bounds[len(bounds)-1] + 1; at != start && !isPadding(buf[start:at]) {
				continue // inside a field that is not quoted, a quote is text
			}
			// Mostly the next two marks are the closing quote and, right behind it, a separator.
			marks &= marks - 1
			if closing := from + bits.TrailingZeros64(marks); marks&(marks-1) != 0 && buf[closing] == '"' &&
				buf[closing+1] == separator && s.Escape != '\\' {
				continue
			}
			next = s.skipQuoted(at)
			if next < 0 {
				return false
			}
			break
		}
		from = next
	}
	if !s.eof || s.pos == len(buf) {
		return false
	}
	return s.endRow(append(bounds, len(buf)))
}

func (s *Scanner) endRow(bounds []int) bool {
	end := bounds[len(bounds)-1]
	if end-s.pos > s.MaxRow {
		return s.fail(s.pos, s.rowTooLong())
	}
	if len(bounds) > column.MaxColumns+1 {
		return s.fail(s.pos, errTooWide)
	}
	s.bounds, s.pos = bounds, min(end+1, len(s.buf))
	if end-bounds[0] > mask.Window {
		s.shortBefore = 0 // the next is hardly shorter, and fill sets this again
	}
	// The LF of a CRLF would otherwise be a blank row.
	if s.pos < len(s.buf) && s.buf[end] == '\r' && s.buf[s.pos] == '\n' {
		s.pos++
	}
	return true
}

// skipQuoted returns the place after the closing quote of the field that opens at the given place, and after any
// padding. It returns -1 after an error, and if buf ends too early to tell.
func (s *Scanner) skipQuoted(opening int) int {
	buf, broken := s.buf, false
	s.escaped = s.escaped || s.Escape == '\\'
	for from := opening + 1; from < len(buf); {
		marks := s.marks.At(from)
		if marks == 0 {
			from += mask.Window
			continue
		}
		at := from + bits.TrailingZeros64(marks)
		from = at + 1
		switch c := buf[at]; {
		case c == s.Separator:
		case c != '"':
			broken = true
		case s.Escape == '\\' && isEscaped(buf[opening:at]):
		case s.Escape != '\\' && from < len(buf) && buf[from] == '"':
			s.escaped = true
			from++
		case broken && at-opening > s.MaxQuoted:
			s.fail(opening, s.quotedTooLong())
			return -1
		default:
			return s.skipPadding(opening, from, broken)
		}
	}
	if s.eof {
		s.failQuoted(opening, len(buf), errUnclosed)
	} else if broken && len(buf)-opening > s.MaxQuoted {
		s.fail(opening, s.quotedTooLong())
	}
	return -1
}

// skipPadding goes from behind a closing quote to the field's end.
func (s *Scanner) skipPadding(opening, from int, broken bool) int {
	for at := from; at < len(s.buf); at++ {
		switch c := s.buf[at]; {
		case c == s.Separator || c == '\n' || c == '\r':
			return at
		case c == ' ' || c == '\t':
		case broken: // most likely, what passed for the closing quote opens a field of a later row
			s.failQuoted(opening, at, errUnclosed)
			return -1
		default:
			s.failQuoted(opening, at, errAfterQuote)
			return -1
		}
	}
	if s.eof {
		return len(s.buf)
	}
	return -1
}

// isEscaped reports whether the byte after text follows an odd number of backslashes.
func isEscaped(text []byte) bool { return (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1 }

// failQuoted fails a field that reaches from its opening quote to a place.
func (s *Scanner) failQuoted(opening, end int, err error) {
	if s.Escape == 0 && bytes.Contains(s.buf[opening:end], []byte(`\"`)) {
		err = errBackslash
	}
	s.fail(opening, err)
}

// isPadding looks from the end, so that a field of many quotes costs no more than its length.
func isPadding(text []byte) bool { return len(bytes.TrimRight(text, " \t")) == 0 }

func trimPadding(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

func (s *Scanner) fail(at int, err error) bool {
	s.err = &format.RecordError{Offset: s.base + int64(at), Err: err}
	return false
}

func (s *Scanner) rowTooLong() error {
	return fmt.Errorf("the row is longer than %d bytes; raise %s to read it", s.MaxRow, format.MaxLineKey)
}

func (s *Scanner) quotedTooLong() error {
	return fmt.Errorf("%w within %d bytes; if the field is that long, raise %s", errUnclosed, s.MaxQuoted, maxQuotedKey)
}

// fill moves the unfinished row to the front of buf and reads at least as much again, since that row is scanned anew.
func (s *Scanner) fill() {
	unread := s.buf[s.pos:]
	if s.err == nil && len(unread) > s.MaxRow {
		s.fail(s.pos, s.rowTooLong())
	}
	if s.err != nil {
		return
	}
	s.base += int64(s.pos)
	s.pos = 0
	if len(unread) <= blockSize/2 {
		s.buf = append(s.block.text[:0], unread...)
	} else {
		s.buf = append(make([]byte, 0, min(2*len(unread), s.MaxRow+blockSize)), unread...)
	}

	// Near the split's end, read little more than its last row is likely to need.
	held := len(s.buf)
	want := max(min(s.end-s.base, blockSize), int64(held), 4096)
	room := s.buf[held:min(int64(cap(s.buf)), int64(held)+want)]
	for len(room) > 0 && !s.eof && s.err == nil {
		n, err := s.src.Read(room)
		s.buf, room = s.buf[:len(s.buf)+n], room[n:]
		s.eof = err == io.EOF
		if !s.eof {
			s.err = err
		}
	}
	s.marks = s.marks.Mark(s.buf, 0, s.structure())
	if s.MaxRow > mask.Window {
		s.shortBefore = int(min(s.end-s.base, int64(len(s.buf)-mask.Window-1)))
	}
}

// structure is the bytes that scanRow must stop at.
func (d *Dialect) structure() mask.Set {
	if d.NoQuotes {
		return mask.Set{d.Separator, d.Separator, '\n', '\r'}
	}
	return mask.Set{d.Separator, '"', '\n', '\r'}
}

// Len is the number of the row's fields.
func (s *Scanner) Len() int { return len(s.bounds) - 1 }

// Offset is where in the file the row starts.
func (s *Scanner) Offset() int64 { return s.base + int64(s.bounds[0]) + 1 }

// Text returns the row as it is written, without its ending. It is lent until the next call of Scan.
func (s *Scanner) Text() []byte {
	end := s.bounds[len(s.bounds)-1]
	return s.buf[s.bounds[0]+1 : end : end]
}

// Span returns where in Text the fields from first to last lie, with their quotes and padding.
func (s *Scanner) Span(first, last int) (from, to int) {
	return s.bounds[first] - s.bounds[0], s.bounds[last+1] - s.bounds[0] - 1
}

// Field returns the row's field i, from 0, without its quotes and padding. It is lent until the next call of Scan.
func (s *Scanner) Field(i int) []byte {
	field := s.written(i)
	if isPlain(field) {
		return field
	}
	field = trimPadding(field)
	if len(field) == 0 || field[0] != '"' || s.NoQuotes {
		return field[:len(field):len(field)]
	}
	field = field[1 : len(field)-1 : len(field)-1]
	if s.escaped {
		return s.unescape(field, s.bounds[i]-s.bounds[0])
	}
	return field
}

// written is Field with any quotes and padding.
func (s *Scanner) written(i int) []byte {
	end := s.bounds[i+1]
	return s.buf[s.bounds[i]+1 : end : end]
}

// isPlain reports whether a field is not empty, and stands for just what is written. That spares most fields a call.
func isPlain(written []byte) bool {
	return len(written) > 0 && written[0] > '"' && written[len(written)-1] > ' '
}

// unescape writes a field's text at the same place in a copy of the row, so that all of a row's fields last.
func (s *Scanner) unescape(quoted []byte, place int) []byte {
	if size := len(s.Text()); cap(s.unescaped) < size {
		s.unescaped = make([]byte, 2*size)
	}
	text, escape := s.unescaped[place:place], cmp.Or(s.Escape, '"')
	for i := 0; i < len(quoted); i++ {
		if quoted[i] == escape && i+1 < len(quoted) && (quoted[i+1] == '"' || quoted[i+1] == escape) {
			i++
		}
		text = append(text, quoted[i])
	}
	return text[:len(text):len(text)]
}
