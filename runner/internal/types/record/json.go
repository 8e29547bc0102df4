package record

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// JSON is the Target that prints a record on one line.
type JSON struct {
	out    *jx.Writer
	prefix string // a field's name and colon
	isKey  bool
}

// NewJSON returns the Target of a whole record.
func NewJSON() *JSON { return &JSON{out: new(jx.Writer)} }

// Take returns what has been printed, which is lent until the next record starts.
func (j *JSON) Take() []byte {
	line := j.out.Buf
	j.out.Reset()
	return line[:len(line):len(line)]
}

// Fields is Target's.
func (j *JSON) Fields(names []string) ([]Target, error) {
	targets := make([]Target, len(names))
	for i, name := range names {
		var quoted jx.Writer
		quoted.ByteStr(validText([]byte(name)))
		targets[i] = &JSON{out: j.out, prefix: string(quoted.Buf) + ":"}
	}
	return targets, nil
}

// Element is Target's.
func (j *JSON) Element(Shape) (Target, error) { return &JSON{out: j.out}, nil }

// Key is Target's.
func (j *JSON) Key() Target { return &JSON{out: j.out, isKey: true} }

func (j *JSON) start() {
	if printed := j.out.Buf; len(printed) > 0 && !bytes.ContainsRune([]byte("{[:"), rune(printed[len(printed)-1])) {
		j.out.Comma()
	}
	j.out.RawStr(j.prefix)
}

// Set is Target's. What JSON has no word for is a string, and a binary value has a character for each byte, as in Avro.
func (j *JSON) Set(v *Value) {
	j.start()
	isFloat := v.Kind == Float32 || v.Kind == Float64
	switch {
	case v.Kind == Binary:
		var text []byte
		for _, b := range v.Bytes {
			text = utf8.AppendRune(text, rune(b))
		}
		j.out.ByteStr(text)
	case j.isKey || v.Kind > Number || isFloat && (math.IsNaN(v.Float) || math.IsInf(v.Float, 0)):
		j.out.ByteStr(validText(v.text()))
	case v.Kind == Null:
		j.out.Null()
	default:
		j.out.Buf = v.AppendText(j.out.Buf)
	}
	if j.isKey {
		j.out.RawStr(":")
	}
}

func validText(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
}

// Begin is Target's.
func (j *JSON) Begin(s Shape) {
	j.start()
	j.out.Buf = append(j.out.Buf, "{[{"[s])
}

// Add is Target's.
func (j *JSON) Add() {}

// End is Target's.
func (j *JSON) End(s Shape) { j.out.Buf = append(j.out.Buf, "}]}"[s]) }
