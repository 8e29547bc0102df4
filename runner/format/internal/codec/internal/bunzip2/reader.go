// Package bunzip2 decompresses bzip2 on every core, and from the middle of a file. It reads randomised blocks, which
// Hadoop writes for very repetitive data, and neither Go's library nor dsnet's reads.
package bunzip2

import (
	"cmp"
	"errors"
	"io"
	"math"
	"math/bits"
)

const (
	streamMagic = 'B'<<16 | 'Z'<<8 | 'h'
	blockMagic  = 0x314159265359
	endMagic    = 0x177245385090
	magicBits   = 48

	// maxBlock is the size of a block at the highest level.
	maxBlock = 900_000
	// afterFirstMark is the offset after the one at which a file's first block starts.
	afterFirstMark = 5
)

var errChecksum = errors.New("a checksum does not match")

// Reader reads joined bzip2 streams. Reset or ResetSplit starts it.
type Reader struct {
	// Parallel lets other cores decode ahead. The caller then closes the Reader.
	Parallel bool

	window  window
	in      bitReader
	guesses []*guess
	block   block
	blocks  int // read so far

	searching bool // for a split's first block
	started   bool // a stream has begun
	inStream  bool
	midStream bool // the stream's first blocks were not read, so its checksum cannot be known
	streamSum uint32
	maxSize   int

	end     int64 // the offset from which blocks are the next split's
	pastEnd bool
	own     int64 // the bytes that have come from the blocks before end
}

// Reset starts on src, and keeps the memory that r has.
func (r *Reader) Reset(src io.Reader) { r.ResetSplit(src, 0, math.MaxInt64) }

// ResetSplit starts on src, which is a file from the offset start on. As in Hadoop, a split has the blocks whose magic
// begins at or after start and before end, and the one at 0 has the first block in any case. Reading goes on past them.
func (r *Reader) ResetSplit(src io.Reader, start, end int64) {
	r.Close()
	data, marks := r.window.data[:0], r.window.marks[:0]
	if r.Parallel { // a guess may still read them
		data = nil
	}
	*r = Reader{
		Parallel: r.Parallel, block: block{data: r.block.data[:0], counts: r.block.counts[:0]},
		window: window{src: src, data: data, marks: marks, base: start, scanned: start}, searching: start > 0,
		end: max(end, afterFirstMark),
	}
	r.in.src = &r.window
}

// Own returns how many bytes the split's blocks hold. That is known once Read has given a later one.
func (r *Reader) Own() (size int64, known bool) { return r.own, r.pastEnd }

// Read is as in io.Reader. After an error, r must be Reset.
func (r *Reader) Read(p []byte) (int, error) {
	for {
		n := r.block.expand(p)
		if !r.pastEnd {
			r.own += int64(n)
		}
		if n > 0 || len(p) == 0 {
			return n, nil
		}
		next := r.nextBlock
		if r.searching {
			next = r.findBlock
		}
		err := next()
		err = cmp.Or(r.in.err(), err)
		if err != nil {
			return 0, err
		}
	}
}

// position is the reader's place in bits.
func (r *Reader) position() int64 { return 8*(r.window.base+int64(r.window.at)) - int64(r.in.count) }

// seek goes to a bit that the window holds.
func (r *Reader) seek(bit int64) {
	r.window.at = int(bit/8 - r.window.base)
	r.in = bitReader{src: &r.window}
	r.in.take(int(bit % 8))
}

// findBlock tries the next mark as the split's first block. If it does not decode, the reader goes on searching: the
// mark may be chance, and if it is damage, the split before, which reads on into the next block, reports it.
func (r *Reader) findBlock() error {
	w := &r.window
	mark, err := r.takeMark()
	if err != nil {
		return err
	}
	g := &guess{start: mark, done: make(chan struct{})}
	g.decode(w.from(mark))
	if g.err != nil {
		if errors.Is(w.end, io.EOF) {
			return nil
		}
		return w.end // nil unless the file could not be read
	}
	r.block, r.blocks, r.maxSize = g.block, 1, maxBlock
	r.searching, r.started, r.inStream, r.midStream = false, true, true, true
	r.seek(g.end)
	return nil
}

// takeMark returns the split's next mark, in bits, or io.EOF. The window then holds all that its block could take up.
func (r *Reader) takeMark() (int64, error) {
	w := &r.window
	w.dropMarks(8 * afterFirstMark)
	for len(w.marks) == 0 && w.scanned-magicBits/8 < r.end {
		w.at = len(w.data) // lets go of what has been searched
		if !w.grow() {
			return 0, w.end
		}
		w.scan()
		w.dropMarks(8 * afterFirstMark)
	}
	if len(w.marks) == 0 || w.marks[0]/8 >= r.end {
		return 0, io.EOF
	}
	mark := w.marks[0]
	w.marks = w.marks[1:]
	w.at = len(w.data) - len(w.from(mark))
	w.readAhead(maxStored)
	return mark, nil
}

// nextBlock reads a block or a stream's end.
func (r *Reader) nextBlock() error {
	in := &r.in
	if !r.inStream {
		if err := r.skipPadding(); err != nil {
			return err
		}
		magic, level := in.take(24), int(in.take(8))-'0'
		if magic != streamMagic || level < 1 || level > 9 {
			return r.badHeader()
		}
		r.inStream, r.midStream, r.streamSum, r.maxSize = true, false, 0, level*100_000
	}
	start := r.position()
	switch in.takeMagic() {
	case blockMagic:
		return r.readBlock(start)
	case endMagic:
		if in.take(32) != r.streamSum && !r.midStream {
			return errChecksum
		}
		r.inStream = false
		in.drop(in.count & 7)
		return nil
	}
	return errDamaged
}

func (r *Reader) badHeader() error {
	if r.blocks > 0 {
		return errors.New("it has other bytes after its end")
	}
	return errors.New("invalid header")
}

func (r *Reader) readBlock(start int64) error {
	r.pastEnd = start/8 >= r.end
	if g := r.takeGuess(start); g != nil {
		r.block = g.block
		r.seek(g.end)
	} else if err := r.block.read(&r.in); err != nil {
		return err
	}
	r.blocks++
	r.streamSum = bits.RotateLeft32(r.streamSum, 1) ^ r.block.sum
	if len(r.block.data) > r.maxSize {
		return errDamaged
	}
	return nil
}

// skipPadding returns io.EOF if nothing but zero bytes follows a stream, and nil if another may.
func (r *Reader) skipPadding() error {
	in := &r.in
	for zeros := 0; ; zeros++ {
		in.fill()
		switch {
		case in.count == 0:
			return in.end
		case in.bits>>56 == 0 && r.started:
			in.drop(8)
		case zeros > 0:
			return errors.New("it has a run of zero bytes between two streams")
		default:
			r.started = true
			return nil
		}
	}
}
