package enc

import (
	"encoding/binary"
	"math"
	"reflect"
	"time"

	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/gotype"
)

// decode sets the variable at base from the start of src, and returns the rest.
func (p *program) decode(src []byte, base mem.Pointer, texts *mem.Arena) []byte {
	for i := range p.steps {
		s, size := &p.steps[i], 0
		at := base.Add(s.offset)
		switch s.op {
		case opInt64:
			*mem.As[uint64](at), size = readInt(src, s.flip)
		case opInt, opUint:
			var n uint64
			n, size = readInt(src, s.flip)
			s.t.SetInt(at, int64(n))
		case opBool:
			*mem.As[bool](at), size = src[0] != s.flip, 1
		case opOrderedFloat:
			var f float64
			f, size = readFloat(src, s.flip)
			s.t.SetFloat(at, f)
		case opFloat:
			s.t.SetFloat(at, math.Float64frombits(binary.LittleEndian.Uint64(src)))
			size = 8
		case opOrderedText, opSizedText, opLastText:
			var text []byte
			text, size = s.readText(src)
			switch {
			case s.t.Kind == gotype.String && s.op == opOrderedText && *mem.As[string](at) == string(text):
				// The first field of a sorted key is mostly that of the one before.
			case s.t.Kind == gotype.String:
				*mem.As[string](at) = texts.String(text)
			case s.owned:
				*mem.As[[]byte](at) = texts.Clone(text)
			default:
				*mem.As[[]byte](at) = text
			}
		case opByteArray:
			size = s.t.Len
			for i, c := range src[:size] {
				at.Bytes(size)[i] = c ^ s.flip
			}
		case opInstant:
			seconds, first := readInt(src, s.flip)
			nanoseconds, second := readInt(src[first:], s.flip)
			*mem.As[time.Time](at), size = time.Unix(int64(seconds), int64(nanoseconds)).UTC(), first+second
		case opZone:
			size = s.readZone(src, mem.As[time.Time](at))
		case opCustom, opTextual:
			size = s.decodeByMethod(src, at, texts)
		case opSlice:
			if src[0] == zeroTag {
				*mem.As[mem.Slice](at), size = mem.Slice{}, 1
				break
			}
			fallthrough
		default:
			src = s.decodeElements(src, at, texts)
		}
		src = src[size:]
	}
	return src
}

// readText returns the text at the start of src, and its encoded length.
func (s *step) readText(src []byte) (text []byte, size int) {
	switch s.framing {
	case opOrderedText:
		return readText(src, s.flip, &s.unescaped)
	case opSizedText:
		length, start := readInt(src, 0)
		end := start + int(length)
		return src[start:end:end], end
	}
	return src, len(src)
}

func (s *step) decodeByMethod(src []byte, at mem.Pointer, texts *mem.Arena) (size int) {
	encoded, size := s.readText(src)
	if s.owned {
		encoded = texts.Clone(encoded)
	}
	at.Value(s.t.Go).SetZero() // so that it shares nothing with the last value
	if s.op == opCustom {
		key, _ := gotype.Methods[gotype.CustomKey](s.t, at)
		key.DecodeKey(encoded)
		return size
	}
	value, _ := gotype.Methods[gotype.Text](s.t, at)
	if err := value.UnmarshalText(encoded); err != nil {
		panic(err) // fails the attempt
	}
	return size
}

// decodeElements makes a slice, a map or a pointer's target anew, and returns the rest of src.
func (s *step) decodeElements(src []byte, at mem.Pointer, texts *mem.Arena) []byte {
	stored, size := readInt(src, 0)
	n, src := int(stored)-1, src[size:]
	if s.op == opMap && n >= 0 {
		return s.decodeMap(src, at, n, texts)
	}
	if last := mem.As[mem.Slice](at); s.reuses && s.op == opSlice && 0 < n && n <= last.Cap {
		last.Len = n
		return s.inner.readAll(src, last.Data, n, texts)
	}
	var first mem.Pointer
	if n >= 0 {
		first = s.inner.slab.Take(n)
	}
	if s.op == opSlice {
		*mem.As[mem.Slice](at) = mem.Slice{Data: first, Len: max(n, 0), Cap: max(n, 0)}
	} else {
		*mem.As[mem.Pointer](at) = first
	}
	return s.inner.readAll(src, first, max(n, 0), texts)
}

func (s *step) decodeMap(src []byte, at mem.Pointer, n int, texts *mem.Arena) []byte {
	m, key, value := reflect.MakeMapWithSize(s.t.Go, n), s.key.slab.Take(1), s.inner.slab.Take(1)
	keyCopy, valueCopy := key.Value(s.key.t.Go), value.Value(s.inner.t.Go)
	for range n {
		src = s.inner.decode(s.key.decode(src, key, texts), value, texts)
		m.SetMapIndex(keyCopy, valueCopy)
	}
	at.Value(s.t.Go).Set(m)
	return src
}

// lengthOf returns how much of an encoded key some of its first steps take. It serves any goroutine.
func lengthOf(steps []step, encoded []byte) (length int) {
	for i := range steps {
		s, rest := &steps[i], encoded[length:]
		var size int
		switch s.op {
		case opInt64, opInt, opUint:
			_, size = readInt(rest, s.flip)
		case opInstant:
			_, seconds := readInt(rest, s.flip)
			_, size = readInt(rest[seconds:], s.flip)
			size += seconds
		case opOrderedFloat:
			_, size = readFloat(rest, s.flip)
		case opBool, opByteArray:
			size = int(s.t.Size)
		default:
			size = len(rest)
			if s.framing == opOrderedText {
				size = textSize(rest, s.flip)
			}
		}
		length += size
	}
	return length
}
