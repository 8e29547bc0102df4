package enc

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"gomr/runner/format/column"
	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/gotype"
)

// encode appends the variable at base, which lies inside so many slices, maps and pointers.
func (p *program) encode(dst []byte, base mem.Pointer, depth int) []byte {
	for i := range p.steps {
		s, start := &p.steps[i], len(dst)
		at := base.Add(s.offset)
		switch s.op {
		case opInt64:
			if n := *mem.As[int64](at); uint64(n) < smallValues {
				dst = append(dst, byte(zeroTag+n))
			} else {
				dst = appendInt(dst, n)
			}
		case opInt:
			dst = appendInt(dst, s.t.Int(at))
		case opUint:
			dst = appendUint(dst, s.t.Uint(at))
		case opBool:
			dst = append(dst, *mem.As[byte](at))
		case opOrderedFloat:
			dst = appendFloat(dst, s.t.Float(at))
		case opFloat:
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(s.t.Float(at)))
		case opOrderedText:
			dst = appendText(dst, *mem.As[string](at))
		case opSizedText:
			dst = appendSized(dst, *mem.As[string](at))
		case opLastText, opByteArray:
			dst = appendShort(dst, s.t.Bytes(at))
		case opInstant:
			t := mem.As[time.Time](at)
			dst = appendUint(appendInt(dst, t.Unix()), uint64(t.Nanosecond()))
		case opZone:
			dst = appendZone(dst, mem.As[time.Time](at))
		case opCustom, opTextual:
			dst = s.encodeByMethod(dst, at)
		default:
			if mem.As[mem.Pointer](at).IsNil() { // a slice, a map and a pointer all start with one
				dst = append(dst, zeroTag)
			} else {
				dst = s.encodeElements(dst, at, depth+1)
			}
		}
		if s.flip != 0 {
			invert(dst[start:])
		}
	}
	return dst
}

func invert(b []byte) {
	for i := range b {
		b[i] ^= 0xff
	}
}

// appendShort spares a text of one byte, such as a flag, the call that copies.
func appendShort(dst, text []byte) []byte {
	if len(text) == 1 {
		return append(dst, text[0])
	}
	return append(dst, text...)
}

func appendSized(dst []byte, text string) []byte {
	return append(appendUint(dst, uint64(len(text))), text...)
}

func (s *step) encodeByMethod(dst []byte, at mem.Pointer) []byte {
	var encoded []byte
	if s.op == opCustom {
		key, _ := gotype.Methods[gotype.CustomKey](s.t, at)
		encoded = key.AppendKey(s.encoded[:0])
		s.encoded = encoded
	} else {
		encoded = marshalText(s.t, at)
	}
	switch s.framing {
	case opOrderedText:
		return appendText(dst, mem.String(encoded))
	case opSizedText:
		return appendSized(dst, mem.String(encoded))
	}
	return append(dst, encoded...)
}

func marshalText(t *gotype.Type, at mem.Pointer) []byte {
	value, _ := gotype.Methods[gotype.Text](t, at)
	text, err := value.MarshalText()
	if err != nil {
		panic(err) // fails the attempt
	}
	return text
}

// encodeElements appends a length plus one, since 0 stands for nil, and then the elements. A pointer has one.
func (s *step) encodeElements(dst []byte, at mem.Pointer, depth int) []byte {
	first := *mem.As[mem.Pointer](at)
	if depth > column.MaxNesting {
		panic(fmt.Errorf("a value of type %s leads back to itself, or is over %d levels deep", s.inner.t, column.MaxNesting))
	}
	switch s.op {
	case opPointer:
		return s.inner.appendAll(appendUint(dst, 1+1), first, 1, depth)
	case opSlice:
		n := mem.As[mem.Slice](at).Len
		return s.inner.appendAll(appendUint(dst, uint64(n)+1), first, n, depth)
	}
	m, key, value := at.Value(s.t.Go), s.key.slab.Take(1), s.inner.slab.Take(1)
	dst = appendUint(dst, uint64(m.Len())+1)
	keyCopy, valueCopy := key.Value(s.key.t.Go), value.Value(s.inner.t.Go)
	for entry := m.MapRange(); entry.Next(); {
		keyCopy.SetIterKey(entry)
		valueCopy.SetIterValue(entry)
		dst = s.inner.encode(s.key.encode(dst, key, depth), value, depth)
	}
	return dst
}
