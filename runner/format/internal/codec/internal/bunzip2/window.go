package bunzip2

import (
	"io"
	"slices"
)

// A window is the compressed bytes from the reader's place on, as far as they have been read. It never changes a byte
// that it has held, so other goroutines may read any part of it.
type window struct {
	src  io.Reader
	end  error // what ended src
	data []byte
	base int64 // the offset of data[0]
	at   int   // the next byte for ReadByte

	scanned int64   // the offset up to which marks is complete
	recent  uint64  // the bytes before that
	marks   []int64 // in bits: where the bytes look like the start of a block
}

const (
	leastRead = 16 << 10
	// usualBlock is more than a block takes up, unless its writer has gone out of its way.
	usualBlock = 1 << 20
	// maxStored is more than any does: its longest codes, and its tables.
	maxStored = maxBlock*maxCodeLen/8 + 64<<10
)

func (w *window) ReadByte() (byte, error) {
	for w.at == len(w.data) {
		if !w.grow() {
			return 0, w.end
		}
	}
	w.at++
	return w.data[w.at-1], nil
}

// grow reads more, and reports whether there was any.
func (w *window) grow() bool {
	if w.end != nil {
		return false
	}
	if len(w.data) == cap(w.data) {
		w.scan()
		passed := max(w.at-8, 0) // a bitReader holds up to 8 bytes, to which a seek may go back
		kept := w.data[passed:]
		room := max(len(kept), min(2*len(w.data), usualBlock), leastRead)
		w.data = append(make([]byte, 0, len(kept)+room), kept...)
		w.base, w.at = w.base+int64(passed), w.at-passed
	}
	var n int
	n, w.end = w.src.Read(w.data[len(w.data):cap(w.data)])
	w.data = w.data[:len(w.data)+n]
	return n > 0 || w.end == nil
}

// from returns the bytes from the one that holds a bit.
func (w *window) from(bit int64) []byte { return w.data[bit/8-w.base:] }

// dropMarks forgets the marks before a bit.
func (w *window) dropMarks(bit int64) {
	i, _ := slices.BinarySearch(w.marks, bit)
	w.marks = w.marks[i:]
}

// findMarks reads on until it has n marks, or as much as n usual blocks take.
func (w *window) findMarks(n int) {
	w.scan()
	for len(w.marks) < n && len(w.data)-w.at < n*usualBlock && w.grow() {
		w.scan()
	}
}

// readAhead reads on until it holds n bytes from the reader's place, or all that there are, and finds their marks.
func (w *window) readAhead(n int) {
	for more := true; more && len(w.data)-w.at < n; {
		more = w.grow()
	}
	w.scan()
}

// lastButOne says of each byte whether it can come before the one in which a block's magic ends.
var lastButOne = func() (can [256]bool) {
	for spare := range 8 {
		can[byte(uint64(blockMagic)<<spare>>8)] = true
	}
	return can
}()

func (w *window) scan() {
	recent := w.recent
	for i, b := range w.data[w.scanned-w.base:] {
		recent = recent<<8 | uint64(b)
		if !lastButOne[byte(recent>>8)] {
			continue
		}
		for spare := range 8 {
			bit := 8*(w.scanned+int64(i)+1) - int64(spare) - magicBits
			if recent>>spare&(1<<magicBits-1) == blockMagic && bit >= 8*w.base {
				w.marks = append(w.marks, bit)
			}
		}
	}
	w.recent, w.scanned = recent, w.base+int64(len(w.data))
}
