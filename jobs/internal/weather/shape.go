package weather

import (
	"bytes"
	"encoding/binary"
)

// The rows of a file mostly differ only in their digits, and few degrees occur. So a layout learns where the digits
// of the date and time stand, and a split remembers what each degree's text came to. The parsers teach both, and take
// every row that departs from what was learnt.

// A shape is a date and time of fixed width, such as 2020/07/01,14:00 or "2020070114", with any text between digits.
type shape struct {
	size int // 0 if the file has no such shape

	// A text has the shape if, in each of four words that cover it, no byte of word^want exceeds its limit.
	wordAt     [4]uint8
	want, room [4]uint64

	pairAt   [7]uint8 // where the two digits of century, year, month, day, hour, minute and second start
	timeMask uint64   // keeps those of the last three that there are
}

// probes are two stamps whose parts all differ. A parser that reads both from a shape's places reads those places.
var probes = [...]string{"19991231235958", "20010203040506"}

// learnShape returns the shape of a sample, if parse reads every text of that shape as the shape does.
func learnShape(sample []byte, parse func(stamp []byte, r *Reading) error) shape {
	var pairAt []uint8
	for i := 0; i+1 < len(sample) && len(sample) <= 32 && len(pairAt) < 7; i++ {
		if isDigit(sample[i]) && isDigit(sample[i+1]) {
			pairAt = append(pairAt, uint8(i))
			i++
		}
	}
	for ; len(pairAt) >= 4; pairAt = pairAt[:len(pairAt)-1] { // the last may be a zone's
		s := newShape(sample, pairAt)
		if s.agrees(sample, 0, parse) && s.agrees(sample, 1, parse) {
			return s
		}
	}
	return shape{}
}

func newShape(sample []byte, pairAt []uint8) shape {
	s := shape{size: len(sample), timeMask: 1<<(16*(len(pairAt)-4)) - 1}
	copy(s.pairAt[:], pairAt)
	want, room := bytes.Clone(sample), bytes.Repeat([]byte{0x7f}, len(sample))
	for _, at := range pairAt {
		copy(want[at:], "00")
		copy(room[at:], []byte{0x7f - 9, 0x7f - 9})
	}
	for i := range s.wordAt {
		at := min(8*i, len(sample)-8)
		s.wordAt[i], s.want[i], s.room[i] = uint8(at), binary.LittleEndian.Uint64(want[at:]),
			binary.LittleEndian.Uint64(room[at:])
	}
	return s
}

// fill returns the sample with a probe's digits.
func (s *shape) fill(sample []byte, probe int) []byte {
	text := bytes.Clone(sample)
	for i, at := range s.pairAt {
		if i < 4 || s.timeMask>>(16*(i-4))&1 != 0 {
			copy(text[at:at+2], probes[probe][2*i:])
		}
	}
	return text
}

func (s *shape) agrees(sample []byte, probe int, parse func(stamp []byte, r *Reading) error) bool {
	var read, parsed Reading
	text := s.fill(sample, probe)
	return s.read(text, &read) && isRow(parse(text, &parsed)) && read.Year == parsed.Year && read.Time == parsed.Time
}

// read sets r's year and time, if text has the shape and is a date and time beyond doubt.
func (s *shape) read(text []byte, r *Reading) bool {
	if len(text) != s.size || len(text) < 8 {
		return false
	}
	exceeds := func(i int) uint64 {
		differs := word(text, int(s.wordAt[i])) ^ s.want[i]
		return (differs + s.room[i]) | differs
	}
	pair := func(i int) uint64 {
		at := int(s.pairAt[i])
		return uint64(uint16(text[at+1])<<8 | uint16(text[at]))
	}
	day := decodePairs(pair(0) | pair(1)<<16 | pair(2)<<32 | pair(3)<<48)
	time := decodePairs(pair(4)|pair(5)<<16|pair(6)<<32) & s.timeMask

	// Each sum sets a byte's top bit if the byte is too large.
	const topBits, timeRoom, dayRoom = 0x8080808080808080, (0x7f-59)<<32 | (0x7f-59)<<16 | (0x7f - 23), (0x7f - 12) << 32
	bad := exceeds(0) | exceeds(1) | exceeds(2) | exceeds(3) | (time + timeRoom) | (day + dayRoom)
	year, month, dayOfMonth := int(day&0xff*100+day>>16&0xff), int(day>>32&0xf), int(day>>48)
	if bad&topBits != 0 || uint(dayOfMonth-1) >= uint(monthLengths[month]) || year < firstCompactYear {
		return false
	}
	r.Year = year
	r.Time = (month*32+dayOfMonth)*SecondsPerDay + int(time&0xff*3600+time>>16&0xff*60+time>>32)
	return true
}

func word(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8 : at+8]) }

// decodePairs turns each two digits of a word into their number, in 16 bits.
func decodePairs(digits uint64) uint64 {
	digits &= 0x0f0f0f0f0f0f0f0f
	return (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
}

// degrees remembers short texts with the degrees that they stand for, or NaN for none.
type degrees [1 << degreeBits]knownDegree

const (
	degreeBits    = 11
	maxDegreeText = 8
)

type knownDegree struct {
	text   degreeText
	degree float64
}

// A degreeText is up to maxDegreeText bytes, and one more than their number. The zero value is no text.
type degreeText struct{ bytes, size uint64 }

// textAt takes row[from:to], of a row that has at least eight bytes.
func textAt(row []byte, from, to int) degreeText {
	size, end := uint(to-from), max(to, 8)
	return degreeText{word(row, end-8) << (8 * uint(end-to) % 64) >> (8 * (8 - size)), uint64(size + 1)}
}

func (d *degrees) place(text degreeText) *knownDegree {
	return &d[text.bytes*0x9e3779b97f4a7c15>>(64-degreeBits)]
}
