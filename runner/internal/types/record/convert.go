package record

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"gomr/runner/internal/mem"
)

// A class is the types that take values by one rule.
type class uint8

const (
	noClass class = iota
	boolClass
	intClass
	uintClass
	floatClass
	stringClass
	bytesClass
	fixedClass // [n]byte
	timeClass
	textualClass
	structClass
	sliceClass
	arrayClass
	mapClass
)

func classOf(t reflect.Type) class {
	switch kind := t.Kind(); {
	case IsTime(t):
		return timeClass
	case IsTextual(t):
		return textualClass
	case IsBytes(t):
		return bytesClass
	case kind == reflect.Array && t.Elem() == reflect.TypeFor[byte]():
		return fixedClass
	case reflect.Int <= kind && kind <= reflect.Int64:
		return intClass
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		return uintClass
	}
	return map[reflect.Kind]class{
		reflect.Bool: boolClass, reflect.Float32: floatClass, reflect.Float64: floatClass, reflect.String: stringClass,
		reflect.Struct: structClass, reflect.Slice: sliceClass, reflect.Array: arrayClass, reflect.Map: mapClass,
	}[t.Kind()]
}

// Set is Target's. A value fits if nothing but a float's last digits is lost.
func (s *Slot) Set(v *Value) {
	if v.Kind == Null || v.Kind == Cell && s.isBlank(v.Bytes) {
		if !s.TakesNull() {
			s.Fail(errors.New("it has no value; " + Remedy))
		}
		return
	}
	if !s.convert(v) {
		s.Fail(fmt.Errorf("%.100q does not fit %s", v.AppendText(nil), s.value.Type()))
	}
	s.point()
}

// isBlank also knows what databases and spreadsheets write for a missing number or time.
func (s *Slot) isBlank(cell []byte) bool {
	if len(cell) == 0 || s.class == stringClass || s.class == bytesClass {
		return len(cell) == 0
	}
	switch string(cell) {
	case `\N`, "NULL", "null", "NA", "N/A":
		return true
	}
	return false
}

func (s *Slot) convert(v *Value) bool {
	to := s.value
	switch s.class {
	case intClass:
		n, ok := v.asInt()
		to.SetInt(n)
		return ok && to.Int() == n
	case uintClass:
		n, ok := v.asUint()
		to.SetUint(n)
		return ok && to.Uint() == n
	case floatClass:
		f, ok := v.asFloat()
		to.SetFloat(f)
		return ok && !to.OverflowFloat(f)
	case stringClass:
		to.SetString(string(v.text()))
	case bytesClass:
		text := v.text()
		if s.owns {
			text = bytes.Clone(text)
		}
		to.SetBytes(text[:len(text):len(text)])
	case fixedClass:
		return v.hasBytes() && copy(to.Bytes(), v.Bytes) == to.Len() && len(v.Bytes) == to.Len()
	case boolClass:
		b, ok := v.asBool()
		to.SetBool(b)
		return ok
	case timeClass:
		t, ok := v.asTime()
		*Pointer[time.Time](to) = t
		return ok
	case textualClass:
		return to.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(v.text()) == nil
	default:
		return false
	}
	return true
}

// Pointer returns v's address as a *T, where T has the underlying type of v's.
func Pointer[T any](v reflect.Value) *T {
	if p, ok := v.Addr().Interface().(*T); ok {
		return p
	}
	return v.Addr().Convert(reflect.TypeFor[*T]()).Interface().(*T)
}

func (v *Value) hasBytes() bool { return Number <= v.Kind && v.Kind <= Binary }

func (v *Value) text() []byte {
	if v.hasBytes() {
		return v.Bytes
	}
	return v.AppendText(nil)
}

// AppendText appends the value as a text table has it. Null is nothing.
func (v *Value) AppendText(dst []byte) []byte {
	switch v.Kind {
	case Null:
		return dst
	case Bool:
		return strconv.AppendBool(dst, v.Int != 0)
	case Int:
		return strconv.AppendInt(dst, v.Int, 10)
	case Uint:
		return strconv.AppendUint(dst, uint64(v.Int), 10)
	case Float32:
		return appendFloat(dst, v.Float, 32)
	case Float64:
		return appendFloat(dst, v.Float, 64)
	case Instant:
		return v.Time.AppendFormat(dst, time.RFC3339Nano)
	case Civil:
		return v.Time.AppendFormat(dst, "2006-01-02T15:04:05.999999999")
	case Date:
		return v.Time.AppendFormat(dst, time.DateOnly)
	}
	return append(dst, v.Bytes...)
}

// appendFloat gives a whole number a point, so that a reader which guesses a column's type sees a float.
func appendFloat(dst []byte, f float64, bits int) []byte {
	abs := math.Abs(f)
	switch {
	case math.IsInf(f, 0):
		return append(dst, map[bool]string{true: "Infinity", false: "-Infinity"}[f > 0]...)
	case abs != 0 && abs < 1e-6 || abs >= 1e21:
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// digits returns the value's text for a parser that keeps none of it.
func (v *Value) digits() string { return mem.String(v.Bytes) }

func (v *Value) asInt() (int64, bool) {
	switch v.Kind {
	case Int:
		return v.Int, true
	case Number, Text, Cell:
		if n, err := strconv.ParseInt(v.digits(), 10, 64); err == nil {
			return n, true
		}
	}
	n, ok := v.asWhole()
	return n.Int64(), ok && n.IsInt64()
}

func (v *Value) asUint() (uint64, bool) {
	switch v.Kind {
	case Int, Uint:
		return uint64(v.Int), v.Int >= 0 || v.Kind == Uint
	case Number, Text, Cell:
		if n, err := strconv.ParseUint(v.digits(), 10, 64); err == nil {
			return n, true
		}
	}
	n, ok := v.asWhole()
	return n.Uint64(), ok && n.IsUint64()
}

// asWhole takes such as 12.00 and 1e3.
func (v *Value) asWhole() (*big.Int, bool) {
	const longest = 400 // a float's range, and a bound on the work
	f, isNumber := v.asFloat()
	text := v.text()
	if isNumber && len(text) < longest && (f == 0 && !bytes.ContainsAny(text, "eE") || 1 <= math.Abs(f) &&
		math.Abs(f) < 1e20) {
		if exact, ok := new(big.Rat).SetString(string(text)); ok && exact.IsInt() {
			return exact.Num(), true
		}
	}
	return new(big.Int), false
}

func (v *Value) asFloat() (float64, bool) {
	switch v.Kind {
	case Float32, Float64:
		return v.Float, true
	case Int:
		return float64(v.Int), true
	case Uint:
		return float64(uint64(v.Int)), true
	case Number:
		f, err := strconv.ParseFloat(v.digits(), 64)
		return f, err == nil
	case Text, Cell:
		f, err := strconv.ParseFloat(v.digits(), 64)
		return f, err == nil && !bytes.ContainsAny(v.Bytes, "xX_") // which only Go would take for a number
	}
	return 0, false
}

func (v *Value) asBool() (value, ok bool) {
	switch v.Kind {
	case Bool, Int:
		return v.Int == 1, v.Int == 0 || v.Int == 1
	case Number, Text, Cell:
		b, err := strconv.ParseBool(v.digits())
		return b, err == nil
	}
	return false, false
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", time.DateOnly, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04",
	"2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 UTC",
}

// asTime takes ISO 8601 and SQL's spellings of it. A time without a zone is in UTC. A bare number has no known unit.
func (v *Value) asTime() (time.Time, bool) {
	if v.Kind != Text && v.Kind != Cell {
		return v.Time, v.Kind >= Instant
	}
	text := v.digits()
	if len(text) > len(time.DateOnly) && text[len(time.DateOnly)] == ' ' {
		text = strings.Replace(text, " ", "T", 1)
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
