package codec

import (
	"encoding/binary"
	"io"
	"math/bits"
	"sync"

	"github.com/dsnet/compress/bzip2"

	"gomr/runner/format/internal/codec/internal/bunzip2"
)

const (
	// bzip2Chunk always fits one block of 900,000 bytes, even when run-length coding adds a quarter.
	bzip2Chunk    = 700_000
	bzip2Header   = "BZh9"
	bzip2EndMagic = 0x177245385090
)

type bzip2Encoder struct {
	*bzip2.Writer
	out appender
}

var bzip2Encoders = sync.Pool{New: func() any {
	return &bzip2Encoder{Writer: must(bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: bzip2.BestCompression}))}
}}

func compressBzip2(dst, src []byte) []byte {
	e := bzip2Encoders.Get().(*bzip2Encoder)
	defer bzip2Encoders.Put(e)
	e.out.buf = dst
	check(e.Reset(&e.out))
	must(e.Write(src))
	check(e.Close())
	return e.out.take()
}

// bzip2Joiner takes the one block out of each chunk's stream and splices the blocks, which end
// at any bit, into a single stream. Hadoop before 3.1 silently stops after a file's first stream.
type bzip2Joiner struct {
	concatenator
	out     []byte
	pending uint64 // its low `count` bits are yet to be written
	count   int
	sum     uint32
}

func newBzip2Joiner(c *Codec) joiner { return &bzip2Joiner{concatenator: concatenator{c}} }

func (j *bzip2Joiner) join(c *chunk) []byte {
	j.out = j.out[:0]
	if len(c.history) == 0 {
		j.out = append(j.out, bzip2Header...)
	}
	block := c.packed[len(bzip2Header):]
	length, sum := bzip2Trailer(block)
	j.sum = bits.RotateLeft32(j.sum, 1) ^ sum
	for _, b := range block[:length/8] {
		j.put(uint64(b), 8)
	}
	j.put(uint64(block[length/8]>>(8-length%8)), length%8)
	if c.last {
		j.put(bzip2EndMagic, 48)
		j.put(uint64(j.sum), 32)
		j.put(0, (8-j.count)%8)
	}
	return j.out
}

func (j *bzip2Joiner) put(value uint64, width int) {
	j.pending = j.pending<<width | value
	for j.count += width; j.count >= 8; j.count -= 8 {
		j.out = append(j.out, byte(j.pending>>(j.count-8)))
	}
}

// bzip2Trailer returns the number of bits before a stream's end mark, and the checksum after it.
func bzip2Trailer(stream []byte) (length int, sum uint32) {
	n := len(stream)
	var before uint64
	for _, b := range stream[max(0, n-11) : n-4] {
		before = before<<8 | uint64(b)
	}
	for padding := range 8 {
		if before>>padding&(1<<48-1) == bzip2EndMagic {
			tail := before<<32 | uint64(binary.BigEndian.Uint32(stream[n-4:]))
			return 8*n - 80 - padding, uint32(tail >> padding)
		}
	}
	panic("bzip2 stream without an end mark")
}

type bzip2Decoder struct{ bunzip2.Reader }

func (d *bzip2Decoder) reset(src source) error {
	d.Reset(src)
	return nil
}

// Bzip2 is the one codec whose files can be split.
var Bzip2 = ForFile(".bz2")

// A Bzip2Split reads a bzip2 file on every core, from a split's first block to the file's end.
type Bzip2Split struct {
	stream
	blocks bzip2Decoder
}

// NewBzip2Split reads r, which is the file from the offset start on. The caller closes it, which does not close r.
func NewBzip2Split(r io.Reader, start, end int64) *Bzip2Split {
	s := &Bzip2Split{stream: stream{codec: Bzip2, input: watchedReader{Reader: r}}}
	s.decoder, s.blocks.Parallel = &s.blocks, true
	s.blocks.ResetSplit(&s.input, start, end)
	return s
}

// Own returns how many bytes the split's own blocks hold. That is known once Read has given a later one.
func (s *Bzip2Split) Own() (size int64, known bool) { return s.blocks.Own() }

// Close gives up the other cores.
func (s *Bzip2Split) Close() error {
	s.blocks.Close()
	return nil
}
