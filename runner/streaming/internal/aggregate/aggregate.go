// Package aggregate is Streaming's `-reducer aggregate`. A key such as LongValueSum:total names the function that
// folds its values.
//
// Two functions count distinct values. For them the value, called the member here, travels in the shuffle's key, so
// that the sort brings equal ones together and no key needs memory for all of its values.
package aggregate

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gomr/runner/format/writable"
)

// A Function folds the values of one key.
type Function int

const (
	longSum Function = iota
	longMax
	longMin
	doubleSum
	stringMax
	stringMin
	uniqueCount
	histogram
)

var names = [...]string{
	"LongValueSum", "LongValueMax", "LongValueMin", "DoubleValueSum", "StringValueMax", "StringValueMin", "UniqValueCount",
	"ValueHistogram",
}

// Cut returns the function that a key names, and the rest of the key.
func Cut(key []byte) (Function, []byte, error) {
	for f, known := range &names {
		if n := len(known); len(key) > n && key[n] == ':' {
			if name := key[:n]; string(name) == known || bytes.EqualFold(name, []byte(known)) {
				return Function(f), key[n+1:], nil
			}
		}
	}
	return 0, nil, fmt.Errorf("a key for -reducer aggregate must start with a function and a colon; there are %s",
		strings.Join(names[:], ", "))
}

var one = []byte("1")

// Split divides a mapper's value into the member and what is left to fold.
func (f Function) Split(value []byte) (member, rest []byte) {
	switch f {
	case uniqueCount:
		return value, one
	case histogram:
		if i := bytes.LastIndexByte(value, '\t'); i >= 0 {
			return value[:i], value[i+1:]
		}
		return value, one
	}
	return nil, value
}

// Combines reports whether the values may be folded in stages. A sum of doubles would then vary with the splits.
func (f Function) Combines() bool { return f != doubleSum }

// A Fold is a Function at work on one key after another.
type Fold struct {
	function   Function
	started    bool // on the current member
	long       int64
	carry      int64 // times 2^64, what long lacks; later values may undo it, so only the whole sum is judged
	overflowed bool
	double     float64
	text       []byte

	member  []byte
	members int64
	counts  map[int64]int64 // how many members have each count
}

// Reset starts on a key.
func (a *Fold) Reset(f Function) {
	*a = Fold{function: f, text: a.text[:0], member: a.member[:0], counts: a.counts}
	clear(a.counts)
}

// Add folds in a value. Equal members must come one after another.
func (a *Fold) Add(member, value []byte) error {
	if !a.started || !bytes.Equal(member, a.member) {
		a.endMember()
		a.member = append(a.member[:0], member...)
	}
	first := !a.started
	a.started = true
	switch a.function {
	case doubleSum:
		n, err := parseDouble(value)
		sum := a.double + n
		a.overflowed = a.overflowed || math.IsInf(sum, 0) && !math.IsInf(a.double, 0) && !math.IsInf(n, 0)
		a.double = sum
		return err
	case stringMax, stringMin:
		if order := compareAsJava(value, a.text); first || order != 0 && order > 0 == (a.function == stringMax) {
			a.text = append(a.text[:0], value...)
		}
		return nil
	}
	n, carry, err := parseLong(value)
	switch {
	case err != nil:
		return fmt.Errorf("%.100q is not a whole number of 64 bits", value)
	case first:
		a.long, a.carry = n, carry
	case a.function == longMax:
		a.long = max(a.long, n)
	case a.function == longMin:
		a.long = min(a.long, n)
	default:
		a.addLong(n, carry)
	}
	return nil
}

// carryMark stands between a partial sum and its carry. No mapper's value has one.
const carryMark = "\n"

func parseLong(value []byte) (n, carry int64, err error) {
	if len(value) == 1 && '0' <= value[0] && value[0] <= '9' { // most values count something once
		return int64(value[0] - '0'), 0, nil
	}
	digits, carried, hasCarry := bytes.Cut(value, []byte(carryMark))
	n, err = strconv.ParseInt(string(digits), 10, 64)
	if err == nil && hasCarry {
		carry, err = strconv.ParseInt(string(carried), 10, 64)
	}
	return n, carry, err
}

func (a *Fold) addLong(n, carry int64) {
	sum := a.long + n
	switch {
	case n > 0 && sum < a.long:
		carry++
	case n < 0 && sum > a.long:
		carry--
	}
	a.long = sum
	a.carry += carry
}

// Overflowed reports whether the last report is wrong, because a sum did not fit.
func (a *Fold) Overflowed() bool { return a.overflowed }

func (a *Fold) endMember() {
	if !a.started {
		return
	}
	a.started = false
	a.overflowed = a.overflowed || a.carry != 0
	a.members++
	if a.function == histogram {
		if a.counts == nil {
			a.counts = map[int64]int64{}
		}
		a.counts[a.long]++
	}
}

// AppendPartial appends a value that can stand in for those of the current member.
func (a *Fold) AppendPartial(dst []byte) []byte {
	switch a.function {
	case doubleSum:
		return writable.AppendFloat(dst, a.double, 64)
	case stringMax, stringMin:
		return append(dst, a.text...)
	}
	dst = strconv.AppendInt(dst, a.long, 10)
	if a.carry != 0 {
		dst = strconv.AppendInt(append(dst, carryMark...), a.carry, 10)
	}
	return dst
}

// AppendReport appends the key's result.
func (a *Fold) AppendReport(dst []byte) []byte {
	a.endMember()
	switch a.function {
	case uniqueCount:
		return strconv.AppendInt(dst, a.members, 10)
	case histogram:
		return a.appendHistogram(dst)
	}
	return a.AppendPartial(dst)
}

// parseDouble takes what Java's Double.parseDouble does.
func parseDouble(value []byte) (float64, error) {
	text := bytes.TrimFunc(value, func(r rune) bool { return r <= ' ' })
	switch string(text) {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	if n := len(text) - 1; n > 0 && strings.IndexByte("dDfF", text[n]) >= 0 {
		text = text[:n]
	}
	n, err := strconv.ParseFloat(string(text), 64)
	// Go also takes underscores, and other spellings of those words.
	isNumber := errors.Is(err, strconv.ErrRange) || err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	if !isNumber || bytes.IndexByte(text, '_') >= 0 {
		return 0, fmt.Errorf("%.100q is not a number", value)
	}
	return n, nil
}

// compareAsJava orders UTF-8 as Java orders UTF-16, in which U+E000 to U+FFFF follow all other characters.
func compareAsJava(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return rank(a[i]) - rank(b[i])
		}
	}
	return len(a) - len(b)
}

func rank(c byte) int {
	if c == 0xee || c == 0xef {
		return int(c) + 0x100
	}
	return int(c)
}
