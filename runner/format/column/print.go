package column

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"unicode/utf8"

	"gomr/runner/format/cell"
	"gomr/runner/internal/mem"
)

// IsText reports whether the kind's values are in Texts.
func (k Kind) IsText() bool { return Text <= k && k <= Opaque }

// IsNested reports whether the kind has children.
func (k Kind) IsNested() bool { return k >= Struct }

// AppendText appends value i of a column that is not nested, as a table of text has it. Nulls are not counted in i.
func (c *Column) AppendText(dst []byte, t *Type, i int) []byte {
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(dst, c.Ints[i] != 0)
	case Int:
		return cell.AppendInt(dst, c.Ints[i])
	case Uint:
		return strconv.AppendUint(dst, uint64(c.Ints[i]), 10)
	case Decimal:
		var room [20]byte
		return cell.AppendScaled(dst, strconv.AppendInt(room[:0], c.Ints[i], 10), t.Scale)
	case Float:
		if t.Bits == 32 {
			return cell.AppendFloat(dst, c.Floats[i], 32)
		}
		return cell.AppendFloat(dst, c.Floats[i], 64)
	case Date:
		return cell.AppendDate(dst, c.Times[i])
	case LocalTime:
		return cell.AppendClock(append(cell.AppendDate(dst, c.Times[i]), 'T'), c.Times[i])
	case Instant:
		return cell.AppendTime(dst, c.Times[i])
	}
	return append(dst, c.Texts[i]...)
}

// A Printer steps through the entries of a column, and prints each as JSON on one line. What JSON has no word for is a
// string, and a binary value has a character for each byte, as in Avro.
type Printer struct {
	t            *Type
	c            *Column
	entry, value int
	label        []byte    // the name of a struct's field, with what stands around it
	children     []Printer // made when they are first needed, since the type may lead back to itself
	started      bool      // the children are at the start of this column's
}

// NewPrinter returns a Printer of columns of type t.
func NewPrinter(t *Type) *Printer { return &Printer{t: t} }

// Start moves to the first entry of a column.
func (p *Printer) Start(c *Column) { p.c, p.entry, p.value, p.started = c, 0, 0, false }

// Append appends the next entry.
func (p *Printer) Append(dst []byte) []byte {
	c, i := p.c, p.value
	p.entry++
	if c.IsNull(p.entry-1) || p.t.Kind == Null {
		return append(dst, "null"...)
	}
	p.value++
	switch p.t.Kind {
	case Int:
		return cell.AppendInt(dst, c.Ints[i])
	case Bool, Uint, Decimal, Number, JSON:
		return c.AppendText(dst, p.t, i)
	case Float:
		if !math.IsNaN(c.Floats[i]) && !math.IsInf(c.Floats[i], 0) {
			return c.AppendText(dst, p.t, i)
		}
	case Text, Cell:
		return appendString(dst, c.Texts[i])
	case Document:
		return appendDocument(dst, c.Texts[i])
	case Bytes, Binary, Opaque:
		if p.t.Kind == Bytes && utf8.Valid(c.Texts[i]) {
			return appendString(dst, c.Texts[i])
		}
		return appendBinary(dst, c.Texts[i])
	case Struct, List, Map, Union:
		return p.appendNested(dst, i)
	}
	return append(c.AppendText(append(dst, '"'), p.t, i), '"')
}

func (p *Printer) appendNested(dst []byte, i int) []byte {
	if !p.started {
		p.startChildren()
	}
	switch p.t.Kind {
	case Union:
		return p.children[p.c.Ints[i]].Append(dst)
	case List:
		return append(p.children[0].appendMany(append(dst, '['), int(p.c.Ints[i])), ']')
	case Map:
		dst = append(dst, '{')
		for n := range p.c.Ints[i] {
			dst = p.children[0].appendKey(appendComma(dst, n))
			dst = p.children[1].Append(append(dst, ':'))
		}
		return append(dst, '}')
	}
	dst = append(dst, '{')
	for n := range p.children {
		field := &p.children[n]
		dst = field.Append(mem.Append(dst, field.label))
	}
	return append(dst, '}')
}

// appendMany appends the next n entries, with commas between them.
func (p *Printer) appendMany(dst []byte, n int) []byte {
	if p.t.Kind != Int || len(p.c.Nulls) > 0 {
		for i := range n {
			dst = p.Append(appendComma(dst, int64(i)))
		}
		return dst
	}
	for i, value := range p.c.Ints[p.value:][:n] { // the commonest lists need no look at each entry
		dst = cell.AppendInt(appendComma(dst, int64(i)), value)
	}
	p.entry, p.value = p.entry+n, p.value+n
	return dst
}

// AppendLines appends all entries of a column, each on a line.
func (p *Printer) AppendLines(dst []byte, c *Column) []byte {
	p.Start(c)
	for range c.Len {
		dst = append(p.Append(dst), '\n')
	}
	return dst
}

func (p *Printer) startChildren() {
	if p.children == nil {
		p.children = make([]Printer, len(p.t.Fields))
		for i, field := range p.t.Fields {
			label := appendString(appendComma(nil, int64(i)), []byte(field.Name))
			p.children[i] = Printer{t: field.Type, label: append(label, ':')}
		}
	}
	for i := range p.children {
		p.children[i].Start(p.c.Child(i, len(p.children)))
	}
	p.started = true
}

func appendComma(dst []byte, index int64) []byte {
	if index == 0 {
		return dst
	}
	return append(dst, ',')
}

// appendKey is Append for a map's key, which must be a string.
func (p *Printer) appendKey(dst []byte) []byte {
	start := len(dst)
	dst = p.Append(dst)
	if dst[start] == '"' {
		return dst
	}
	return appendString(dst[:start], bytes.Clone(dst[start:]))
}

// needsCare is 1 for the bytes that a JSON string cannot take without a look at them.
var needsCare = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			table[c] = 1
		}
	}
	return table
}()

// appendString replaces what is not UTF-8.
func appendString(dst, text []byte) []byte {
	var care byte
	for _, c := range text {
		care |= needsCare[c]
	}
	dst = append(dst, '"')
	if care == 0 {
		return append(mem.Append(dst, text), '"')
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
	}
	for _, c := range text {
		if needsCare[c] == 0 || c >= utf8.RuneSelf {
			dst = append(dst, c)
		} else {
			dst = appendEscape(dst, c)
		}
	}
	return append(dst, '"')
}

func appendBinary(dst, value []byte) []byte {
	dst = append(dst, '"')
	for _, c := range value {
		if needsCare[c] == 0 || c >= utf8.RuneSelf {
			dst = utf8.AppendRune(dst, rune(c))
		} else {
			dst = appendEscape(dst, c)
		}
	}
	return append(dst, '"')
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return append(append(dst, `\u00`...), hex[c>>4], hex[c&15])
}

// appendDocument appends the value that the text holds, or else the text as a string.
func appendDocument(dst, text []byte) []byte {
	out := bytes.NewBuffer(dst)
	if !utf8.Valid(text) || json.Compact(out, text) != nil {
		return appendString(dst, text)
	}
	return out.Bytes()
}

// Lines prints the records of a Source one at a time, for the Next of its format.
type Lines struct {
	batch   *Batch
	printer *Printer
	line    []byte
}

// Next returns the source's next record as JSON, which is lent until the next call. The source must have no Faults.
func (l *Lines) Next(source Source) (line []byte, ok bool) {
	if l.printer == nil {
		if source.Schema() == nil {
			return nil, false
		}
		l.printer = NewPrinter(source.Schema())
		source.Want(&Selection{ToPrint: true})
	}
	if l.batch != nil && l.batch.Current+1 < l.batch.Len {
		l.batch.Current++
	} else if l.batch = source.NextBatch(); l.batch != nil {
		l.printer.Start(&l.batch.Column)
	} else {
		return nil, false
	}
	l.line = l.printer.Append(l.line[:0])
	return l.line[:len(l.line):len(l.line)], true
}
