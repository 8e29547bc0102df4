package cell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"time"
)

// AppendScaled appends an integer's digits, which may follow a minus, with a point before the last scale of them.
func AppendScaled(dst, digits []byte, scale int) []byte {
	digits, negative := cutMinus(digits)
	if negative {
		dst = append(dst, '-')
	}
	whole := len(digits) - scale
	switch {
	case scale <= 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// AppendFloat appends the shortest text that reads back as the same float of that size, in bits. A whole number gets a
// point, so that a reader which guesses a column's type sees a float.
func AppendFloat(dst []byte, f float64, size int) []byte {
	abs := math.Abs(f)
	// No two numbers of up to 15 digits are the same float, so one that gives f back is its shortest text.
	if millionths := int64(abs*1e6 + 0.5); abs < 1e9 && float64(millionths)/1e6 == abs && size == 64 {
		if math.Signbit(f) {
			dst = append(dst, '-')
		}
		whole, fraction := uint64(millionths)/1e6, uint32(uint64(millionths)%1e6)
		first := pairs[byte(fraction/1e4)]
		dst = append(AppendInt(dst, int64(whole)), '.', byte(first), byte(first>>8))
		if rest := fraction % 1e4; rest != 0 {
			return trimZeros(binary.LittleEndian.AppendUint32(dst, fourDigits(rest)))
		}
		if first>>8 == '0' {
			return dst[:len(dst)-1]
		}
		return dst
	}
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs != 0 && abs < 1e-6 || abs >= 1e21:
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, size), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, size)
}

// AppendInt appends a whole number.
func AppendInt(dst []byte, n int64) []byte {
	switch u := uint64(n); {
	case u < 10:
		return append(dst, '0'+byte(u))
	case u < 1e4:
		return appendFew(dst, uint32(u))
	case u < 1e8:
		return binary.LittleEndian.AppendUint32(appendFew(dst, uint32(u)/1e4), fourDigits(uint32(u)%1e4))
	}
	return strconv.AppendInt(dst, n, 10)
}

// appendFew appends a number from 1 to 9999, with no branch that its length could mislead.
func appendFew(dst []byte, n uint32) []byte {
	digits := fourDigits(n)
	zeros := bits.TrailingZeros32(digits&0x0f0f0f0f) / 8
	return binary.LittleEndian.AppendUint32(dst, digits>>(8*zeros&31))[:len(dst)+4-zeros]
}

// pairs has the two digits of each number below 100, the first in the low byte. The others are never used.
var pairs = func() (table [256]uint16) {
	for n := range uint16(100) {
		table[n] = '0' + n/10 | ('0'+n%10)<<8
	}
	return table
}()

func fourDigits(n uint32) uint32 { return uint32(pairs[byte(n/100)]) | uint32(pairs[byte(n%100)])<<16 }

// trimZeros drops those at the end of a fraction, which has a digit that is not 0.
func trimZeros(text []byte) []byte {
	for text[len(text)-1] == '0' {
		text = text[:len(text)-1]
	}
	return text
}

// The seconds since 1970 at which the year 0 starts, and the year 10000.
const firstSecond, endSecond = -62167219200, 253402300800

// AppendDate appends the date of t in its own zone, as 2026-01-12.
func AppendDate(dst []byte, t time.Time) []byte {
	seconds := t.Unix()
	if t.Location() != time.UTC || seconds < firstSecond || seconds >= endSecond {
		return t.AppendFormat(dst, time.DateOnly)
	}
	year, month, day := dateOf(uint32(uint64(seconds-firstSecond) / secondsPerDay))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(fourDigits(year))|'-'<<32|uint64(pairs[byte(month)])<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, pairs[byte(day)])
}

// dateOf undoes daysSince1970, for days since the year 0.
func dateOf(days uint32) (year, month, day uint32) {
	days += daysIn400Years - (31 + 29)
	century := (4*days + 3) / daysIn400Years
	days -= century * daysIn400Years / 4
	year = (4*days + 3) / 1461
	days -= year * 1461 / 4
	month = (5*days + 2) / 153
	nextYear := (month + 6) / 16 // 1 for January and February, where a branch would be misled
	return 100*century + year - 400 + nextYear, month + 3 - 12*nextYear, days - (153*month+2)/5 + 1
}

// AppendClock appends the time of day of t in its own zone, as 09:04:05 or 09:04:05.25.
func AppendClock(dst []byte, t time.Time) []byte {
	if t.Location() != time.UTC || t.Unix() < firstSecond {
		return t.AppendFormat(dst, "15:04:05.999999999")
	}
	seconds := uint32(uint64(t.Unix()-firstSecond) % secondsPerDay)
	hour, minute, second := pairs[byte(seconds/3600)], pairs[seconds/60%60], pairs[seconds%60]
	dst = binary.LittleEndian.AppendUint64(dst, uint64(hour)|':'<<16|uint64(minute)<<24|':'<<40|uint64(second)<<48)
	nanoseconds := uint32(t.Nanosecond())
	if nanoseconds == 0 {
		return dst
	}
	dst = append(dst, '.', '0'+byte(nanoseconds/1e8))
	dst = binary.LittleEndian.AppendUint32(dst, fourDigits(nanoseconds/1e4%1e4))
	return trimZeros(binary.LittleEndian.AppendUint32(dst, fourDigits(nanoseconds%1e4)))
}

// AppendTime appends t as RFC 3339 has it. That has no place for the seconds of an offset, so such a time is in UTC.
func AppendTime(dst []byte, t time.Time) []byte {
	if t.Location() != time.UTC {
		if _, offset := t.Zone(); offset%60 == 0 {
			return t.AppendFormat(dst, time.RFC3339Nano)
		}
		t = t.UTC()
	}
	return append(AppendClock(append(AppendDate(dst, t), 'T'), t), 'Z')
}
