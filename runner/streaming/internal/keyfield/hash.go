package keyfield

import (
	"unicode/utf16"
	"unicode/utf8"
)

// Hash returns the number from which Hadoop's KeyFieldBasedPartitioner picks a key's reducer.
func (f *Fields) Hash(key []byte) (hash int32) {
	if !utf8.Valid(key) {
		var room [256]byte
		key = appendAsJavaReads(room[:0], key)
	}
	if f.Whole() { // Java's String.hashCode
		for _, r := range string(key) {
			if r > 0xffff {
				high, low := utf16.EncodeRune(r)
				hash, r = 31*hash+high, low
			}
			hash = 31*hash + r
		}
		return hash
	}
	for i := range f.specs {
		start, end, _ := f.span(key, &f.specs[i])
		for _, c := range key[start:max(start, end)] {
			hash = 31*hash + int32(int8(c))
		}
	}
	return hash
}

// appendAsJavaReads appends text with one U+FFFD for each sequence that Java's decoder finds malformed. The
// partitioner sees keys that way, so it decides where those in Latin-1 or GBK go.
func appendAsJavaReads(dst, text []byte) []byte {
	for len(text) > 0 {
		r, n := utf8.DecodeRune(text)
		if r == utf8.RuneError && n == 1 {
			var head [utf8.UTFMax]byte
			size := copy(head[:], text)
			if head[0] == 0xed { // an encoded surrogate is one fault, not three
				head[0] = 0xec
			}
			for n < size && !utf8.FullRune(head[:n]) && (!utf8.FullRune(head[:n+1]) || utf8.Valid(head[:n+1])) {
				n++
			}
		}
		dst, text = utf8.AppendRune(dst, r), text[n:]
	}
	return dst
}
