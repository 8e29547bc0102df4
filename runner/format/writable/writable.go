// Package writable holds the Hadoop Writable types that gomr's files can carry.
//
// A value travels as its payload: Text and Bytes as their content without the length, and the others as Hadoop
// stores them.
package writable

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gomr/internal/unsupported"
)

// Type is a Writable class.
type Type uint8

// The types. Text is the zero value.
const (
	Text Type = iota
	Bytes
	Int
	Long
	Null
	Boolean
	Byte
	Short
	Float
	Double
	VarInt
	VarLong
)

const hadoopPackage = "org.apache.hadoop.io."

var (
	names = [...]string{
		Text: "Text", Bytes: "BytesWritable", Int: "IntWritable", Long: "LongWritable", Null: "NullWritable",
		Boolean: "BooleanWritable",
		Byte:    "ByteWritable", Short: "ShortWritable", Float: "FloatWritable", Double: "DoubleWritable",
		VarInt: "VIntWritable", VarLong: "VLongWritable",
	}
	widths = [len(names)]int{Int: 4, Long: 8, Boolean: 1, Byte: 1, Short: 2, Float: 4, Double: 8, VarInt: 4, VarLong: 8}
)

// ByClass returns the type with the given name, in any letter case: "org.apache.hadoop.io.IntWritable",
// "IntWritable" or "int".
func ByClass(name string) (Type, error) {
	for i, short := range names {
		for _, s := range []string{hadoopPackage + short, short, strings.TrimSuffix(short, "Writable")} {
			if strings.EqualFold(s, strings.TrimSpace(name)) {
				return Type(i), nil
			}
		}
	}
	return 0, unsupported.Errorf("unsupported Writable class %q: gomr knows %s, and the format sequenceasbinary gives "+
		"any other's bytes",
		name, strings.Join(names[:], ", "))
}

// Class returns the full name of Hadoop's class.
func (t Type) Class() string { return hadoopPackage + names[t] }

// String returns the class's name without its package.
func (t Type) String() string { return names[t] }

// IsBytes reports whether the type is Text or Bytes.
func (t Type) IsBytes() bool { return t <= Bytes }

// IsInteger reports whether the type's values are whole numbers.
func (t Type) IsInteger() bool {
	return t == Int || t == Long || t == Byte || t == Short || t.isVariable()
}

func (t Type) isVariable() bool { return t == VarInt || t == VarLong }

// Bits is the size of a number of the type.
func (t Type) Bits() int { return 8 * widths[t] }

// Integer returns the value of a valid payload of a type that IsInteger.
func (t Type) Integer(payload []byte) int64 {
	switch t {
	case Long:
		return int64(binary.BigEndian.Uint64(payload))
	case Int:
		return int64(int32(binary.BigEndian.Uint32(payload)))
	case Short:
		return int64(int16(binary.BigEndian.Uint16(payload)))
	case Byte:
		return int64(int8(payload[0]))
	}
	n, _ := VInt(payload)
	return n
}

// Real returns the value of a valid payload of Float or Double.
func (t Type) Real(payload []byte) float64 {
	if t == Float {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(payload)))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(payload))
}

// Check reports whether payload is a value of the type.
func (t Type) Check(payload []byte) error {
	if t.IsBytes() && len(payload) <= math.MaxInt32 || !t.IsBytes() && t.isWhole(payload) {
		return nil
	}
	return fmt.Errorf("%d bytes do not make a value of type %s", len(payload), t)
}

func (t Type) isWhole(payload []byte) bool {
	if !t.isVariable() {
		return len(payload) == widths[t]
	}
	n, size := VInt(payload)
	return size > 0 && size == len(payload) && (t == VarLong || int64(int32(n)) == n)
}

// AppendText appends a valid payload as Java's toString shows it. Text keeps bytes that are not UTF-8.
func (t Type) AppendText(dst, payload []byte) []byte {
	switch t {
	case Text:
		return append(dst, payload...)
	case Bytes:
		for i := range payload {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = hex.AppendEncode(dst, payload[i:i+1])
		}
		return dst
	case Null:
		return append(dst, "(null)"...)
	case Boolean:
		return strconv.AppendBool(dst, payload[0] != 0)
	case Float, Double:
		return AppendFloat(dst, t.Real(payload), t.Bits())
	}
	return strconv.AppendInt(dst, t.Integer(payload), 10)
}

// Append appends a valid payload as the class's write method does.
func (t Type) Append(dst, payload []byte) []byte {
	switch t {
	case Text:
		dst = AppendVInt(dst, int64(len(payload)))
	case Bytes:
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(payload)))
	}
	return append(dst, payload...)
}

// Payload undoes Append, and returns a part of serialized. It reports false unless serialized is
// exactly one value.
func (t Type) Payload(serialized []byte) ([]byte, bool) {
	switch t {
	case Text:
		size, n := VInt(serialized)
		return serialized[n:], n > 0 && size == int64(len(serialized)-n)
	case Bytes:
		if len(serialized) < 4 {
			return nil, false
		}
		return serialized[4:], int64(binary.BigEndian.Uint32(serialized)) == int64(len(serialized)-4)
	default:
		return serialized, t.isWhole(serialized)
	}
}

// HashBytes is the hash of Text and Bytes.
func HashBytes(b []byte) int32 {
	h := int32(1)
	for _, c := range b {
		h = 31*h + int32(int8(c))
	}
	return h
}
