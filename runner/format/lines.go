package format

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/bits"
	"sync"

	"gomr/runner/format/internal/mask"
	"gomr/runner/internal/mem"
)

// blockSize makes system calls rare, yet a block stays in the core's own cache while it is mapped.
const blockSize = 128 << 10

// A block is a lineReader's buffers.
type block struct {
	text  [blockSize]byte
	marks [blockSize/8 + 16]byte
}

var blocks = sync.Pool{New: func() any { return new(block) }}

// A lineReader reads the lines of a split.
type lineReader struct {
	Lines
	src   io.Reader
	file  *File
	reach int64 // how far after the split's end a line of it may start
	last  int64 // the last offset at which a line of this split may start, or noLines

	block  *block
	buf    []byte    // the block, or more while a line is longer
	base   int64     // the offset of buf[0]
	pos    int       // the start of the next line in buf
	marks  mask.Bits // of buf's CRs and LFs
	eof    bool
	usual  bool  // lines have the usual endings, and the first has been read
	atTop  bool  // the next line is the file's first
	offset int64 // of the current line
	err    error

	starts *lineStarts // nil unless the delimiter could overlap itself
}

// noLines stands for the last line's offset in a split in which no line starts.
const noLines = -1

// open reads the lines of a split. A line belongs to the split that holds the first byte of the line ending before it,
// and a file's first line to the split at 0. Of "ab\ncd\n" cut at 3, the first split has both lines, since it holds the
// LF at 2. Splits that are cut between lines, as NLineInputFormat's are, move that rule back by a shift of 1.
func (format Lines) open(f *File, shift int64) (*lineReader, error) {
	l := &lineReader{Lines: format, src: f, file: f, atTop: f.Start == 0}
	endingSize := int64(max(len(l.Delimiter), 1))
	firstEnding := f.Start - shift // the least offset of an ending that the split holds

	var err error
	switch {
	case l.atTop:
		l.src, l.base, err = f.Text()
	case f.isBzip2():
		l.base = f.Start
		l.src, err = f.openBlocks(f.Start)
	default:
		l.base, err = l.seekToSafeStart(f, firstEnding)
	}
	if err != nil {
		return nil, err
	}
	l.reach = endingSize - 1 - shift
	l.last = min(f.End(), math.MaxInt64-endingSize) + l.reach // End is known once a compressed file is open
	l.block = blocks.Get().(*block)
	l.buf, l.marks = l.block.text[:0], l.block.marks[:16]
	clear(l.marks)
	if !l.atTop {
		l.skipTo(firstEnding + endingSize)
	}
	return l, nil
}

// skipTo drops the lines that start before offset, without holding a long one in memory.
func (l *lineReader) skipTo(offset int64) {
	var lineStart int64 // the latest
	for atStart := true; !atStart || l.base+int64(l.pos) < offset; {
		_, next := l.findEnding(l.pos)
		atStart = next >= 0
		if atStart {
			l.pos, lineStart = next, l.base+int64(next)
			continue
		}
		l.starts.add(lineStart)
		l.pos = l.resumeAt()
		if l.eof || l.base+int64(l.pos) > l.last {
			l.last = noLines
			return
		}
		l.fill()
		if l.err != nil {
			l.last = noLines
			return
		}
	}
	l.starts.add(lineStart)
}

// findEnding returns where the first line ending at or after from starts and ends, or -1 if buf has no whole one.
func (l *lineReader) findEnding(from int) (end, next int) {
	if len(l.Delimiter) > 0 {
		if i := bytes.Index(l.buf[from:], l.Delimiter); i >= 0 {
			return from + i, from + i + len(l.Delimiter)
		}
		return -1, -1
	}
	for ; from < len(l.buf); from += mask.Window {
		marks := l.marks.At(from)
		if marks == 0 {
			continue
		}
		end = from + bits.TrailingZeros64(marks)
		next = end + 1
		switch {
		case l.buf[end] == '\n':
			return end, next
		case next < len(l.buf) && l.buf[next] == '\n':
			return end, next + 1
		case next < len(l.buf) || l.eof:
			return end, next
		}
		break
	}
	return -1, -1
}

// resumeAt is where a search that failed goes on, once buf has more: an ending may lie across buf's end.
func (l *lineReader) resumeAt() int {
	return max(l.pos, len(l.buf)-max(len(l.Delimiter)-1, 1))
}

// usualLine is how far Next looks for an ending by itself.
const usualLine = 1 << 10

// Next returns the next line without its ending.
func (l *lineReader) Next() ([]byte, bool) {
	// A line of usual length that ends in LF needs no call.
	start, length := l.pos, 0
	marks := l.marks.At(start)
	for marks == 0 && start+length+mask.Window < len(l.buf) && length < usualLine {
		length += mask.Window
		marks = l.marks.At(start + length)
	}
	length += bits.TrailingZeros64(marks)
	offset := l.base + int64(start)
	if end := start + length; marks != 0 && l.buf[end] == '\n' && length <= l.MaxLength && offset <= l.last && l.usual {
		l.offset, l.pos = offset, end+1
		return l.buf[start:end:end], true
	}
	return l.nextOfAnyKind()
}

func (l *lineReader) nextOfAnyKind() ([]byte, bool) {
	if l.atTop { // the first line starts at 0 even behind a byte order mark
		l.offset, l.atTop = 0, false
	} else {
		l.offset = l.base + int64(l.pos)
		if l.offset > l.last {
			return nil, false
		}
	}
	end, next := l.findEnding(l.pos)
	if next < 0 {
		end, next = l.readToEnding()
	}
	if end-l.pos > l.MaxLength {
		l.err = fmt.Errorf("the line at offset %d is longer than %d bytes; raise %s to read it", l.offset,
			l.MaxLength, MaxLineKey)
	}
	if next < 0 || l.err != nil {
		return nil, false
	}
	line := l.buf[l.pos:end:end]
	l.pos, l.usual = next, len(l.Delimiter) == 0
	return line, true
}

// readToEnding is findEnding for a line that is not all in buf. It gives up on a line that is too long.
func (l *lineReader) readToEnding() (end, next int) {
	for !l.eof && l.err == nil {
		searched := l.resumeAt() - l.pos
		if searched > l.MaxLength {
			return len(l.buf), -1
		}
		l.fill()
		end, next = l.findEnding(searched)
		if next >= 0 {
			return end, next
		}
	}
	if l.pos == len(l.buf) || l.err != nil {
		return -1, -1
	}
	return len(l.buf), len(l.buf)
}

// fill moves the unread bytes to the front of buf and reads more.
func (l *lineReader) fill() {
	unread := l.buf[l.pos:]
	switch {
	case len(unread) == cap(l.buf):
		l.moveTo(mem.Page(min(4*len(unread), l.MaxLength+len(l.Delimiter)+blockSize)), unread)
	case len(unread) < blockSize/2:
		l.moveTo(l.block.text[:0], unread)
	case l.pos > 0:
		l.buf = append(l.buf[:0], unread...)
	}
	marked := len(l.buf)
	if l.pos > 0 {
		marked = 0
	}
	l.base, l.pos = l.base+int64(l.pos), 0

	// Near the split's end, read little more than its last line is likely to need.
	held := len(l.buf)
	want := max(min(l.last-l.base, blockSize), int64(held), 4096)
	n, err := l.src.Read(l.buf[held:min(cap(l.buf), held+int(min(want, blockSize)))])
	l.buf = l.buf[:held+n]
	if l.file.blocks != nil {
		if size, known := l.file.blocks.Own(); known {
			l.last = l.file.Start + size + l.reach
		}
	}
	l.marks = l.marks.Mark(l.buf, marked, mask.Set{'\n', '\n', '\r', '\r'})
	l.eof = err == io.EOF
	if !l.eof {
		l.err = err
	}
}

// moveTo makes buf the empty buffer with kept appended, and frees the one that a long line needed.
func (l *lineReader) moveTo(empty, kept []byte) {
	old := l.buf
	l.buf = append(empty, kept...)
	if cap(old) > blockSize {
		mem.Free(old)
	}
}

func (l *lineReader) Offset() int64 { return l.offset }
func (l *lineReader) Err() error    { return l.err }

func (l *lineReader) Close() {
	if l.block != nil {
		l.moveTo(nil, nil)
		blocks.Put(l.block)
		l.block = nil
	}
}
