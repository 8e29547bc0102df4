package keyfield

import (
	"bytes"
	"fmt"

	"gomr/runner/internal/job/raw"
)

// Encode appends a form of key whose order under bytes.Compare is KeyFieldBasedComparator's. Keys that the
// comparator finds equal, which Hadoop leaves in any order, are in the order of their bytes.
//
// The form is each chosen part and then the key. A part is free of zero bytes and ends with one; a part that the key
// lacks is only that end, and so comes first. A reversed part is inverted, end and all.
func (f *Fields) Encode(dst, key []byte) []byte {
	for i := range f.specs {
		s, from := &f.specs[i], len(dst)
		switch start, end, ok := f.span(key, s); {
		case !ok:
		case s.numeric:
			dst = appendNumber(dst, key[start:max(start, end)], key[start])
		case end <= start: // Hadoop orders these by their length, which is 0 or less
			dst = append(dst, raw.Escape, 1, byte(max(0xff+end-start, 1)))
		default:
			dst = raw.AppendEscaped(dst, key[start:end])
		}
		dst = append(dst, 0)
		if s.reverse {
			Invert(dst[from:])
		}
	}
	return append(dst, key...)
}

// Decode returns the key, which is the end of its encoding.
func (f *Fields) Decode(encoded []byte) []byte {
	for i := range f.specs {
		var end byte
		if f.specs[i].reverse {
			end = 0xff
		}
		encoded = encoded[bytes.IndexByte(encoded, end)+1:]
	}
	return encoded
}

// Invert flips every bit, which reverses the order of texts that are escaped and end with a zero byte.
func Invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// appendNumber encodes the decimal number that starts the text, of any length; there is no exponent and no plus
// sign. First is the byte at which the text starts, even if it is empty.
func appendNumber(dst, text []byte, first byte) []byte {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, rest := cutDigits(bytes.TrimLeft(text, "0"))

	// Between equal whole numbers Hadoop compares the byte after the digits, or the first one if none follows. So
	// words sort by their initials, and 05 comes before 5. It finds 5.0 equal to 5.
	var fraction []byte
	tie := first
	if len(rest) > 0 && rest[0] != '.' {
		tie = rest[0]
	} else if len(rest) > 0 {
		fraction, _ = cutDigits(rest[1:])
		fraction = bytes.TrimRight(fraction, "0")
		if !negative && len(whole) > 0 {
			tie = whole[0]
		} else if !negative {
			tie = '0'
		}
	}
	if negative && len(whole)+len(fraction) == 0 {
		negative, tie = false, '0'
	}

	const positive, manyDigits = 0x80, 120
	from := len(dst)
	dst = append(dst, positive+byte(min(len(whole), manyDigits)))
	if len(whole) >= manyDigits {
		dst = fmt.Appendf(dst, "%010d", len(whole))
	}
	dst = append(append(dst, whole...), fraction...)
	if len(fraction) == 0 {
		dst = append(dst, 0x10+tie>>4, 0x10+tie&15) // less than any digit
	}
	if negative {
		Invert(dst[from:])
		dst = append(dst, 0xfe) // of two that start alike, the longer is less
	}
	return dst
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}
