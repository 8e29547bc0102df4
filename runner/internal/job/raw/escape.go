package raw

import (
	"bytes"

	"gomr/runner/internal/mem"
)

// Escape comes before a byte that stands for itself or for zero.
const Escape = 1

// AppendEscaped appends a form of text that has no zero byte and sorts as the text does.
func AppendEscaped(dst, text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 && bytes.IndexByte(text, Escape) < 0 {
		return mem.Append(dst, text)
	}
	for _, c := range text {
		if c <= Escape {
			dst = append(dst, Escape)
			c += 2
		}
		dst = append(dst, c)
	}
	return dst
}

// AppendUnescaped undoes AppendEscaped.
func AppendUnescaped(dst, escaped []byte) []byte {
	for {
		i := bytes.IndexByte(escaped, Escape)
		if i < 0 {
			return append(dst, escaped...)
		}
		dst, escaped = append(append(dst, escaped[:i]...), escaped[i+1]-2), escaped[i+2:]
	}
}
