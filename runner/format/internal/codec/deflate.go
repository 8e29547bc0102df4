package codec

import (
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

const (
	deflateWindow = 32 << 10
	gzipHeader    = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00" // no name and no time
	zlibHeader    = "\x78\x9c"
)

type deflater struct {
	*flate.Writer
	out appender
}

var deflaters = sync.Pool{New: func() any {
	return &deflater{Writer: must(flate.NewWriter(nil, flate.DefaultCompression))}
}}

// appendDeflate appends deflate blocks that end on a byte boundary, so that the blocks of the
// next chunk can follow them in the same stream.
func appendDeflate(dst, history, src []byte, last bool) []byte {
	d := deflaters.Get().(*deflater)
	defer deflaters.Put(d)
	d.out.buf = dst
	d.ResetDict(&d.out, history)
	must(d.Write(src))
	if last {
		check(d.Close())
	} else {
		check(d.Flush())
	}
	return d.out.take()
}

func compressGzip(dst, src []byte) []byte {
	dst = appendDeflate(append(dst, gzipHeader...), nil, src, true)
	return gzipTrailer(dst, crc32.ChecksumIEEE(src), uint32(len(src)))
}

func compressZlib(dst, src []byte) []byte {
	dst = appendDeflate(append(dst, zlibHeader...), nil, src, true)
	return zlibTrailer(dst, adler32.Checksum(src), 0)
}

func gzipTrailer(dst []byte, sum, size uint32) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, sum), size)
}

func zlibTrailer(dst []byte, sum, _ uint32) []byte { return binary.BigEndian.AppendUint32(dst, sum) }

// deflateJoiner writes one gzip member or one zlib stream.
type deflateJoiner struct {
	header  string
	trailer func(dst []byte, sum, size uint32) []byte
	sum     hash.Hash32
	size    uint32
}

func newGzipJoiner(*Codec) joiner {
	return &deflateJoiner{header: gzipHeader, trailer: gzipTrailer, sum: crc32.NewIEEE()}
}

func newZlibJoiner(*Codec) joiner {
	return &deflateJoiner{header: zlibHeader, trailer: zlibTrailer, sum: adler32.New()}
}

func (j *deflateJoiner) pack(c *chunk) {
	c.packed = c.packed[:0]
	if len(c.history) == 0 {
		c.packed = append(c.packed, j.header...)
	}
	c.packed = appendDeflate(c.packed, c.history, c.raw, c.last)
}

func (j *deflateJoiner) join(c *chunk) []byte {
	must(j.sum.Write(c.raw))
	j.size += uint32(len(c.raw))
	if c.last {
		return j.trailer(c.packed, j.sum.Sum32(), j.size)
	}
	return c.packed
}

// readJoined reads from d, a decoder of one stream, and restarts it for as long as src has more.
func readJoined(d decoder, one io.Reader, src source, p []byte) (int, error) {
	for {
		n, err := one.Read(p)
		if err == io.EOF {
			err = skipPadding(src)
			if err == nil {
				err = noEOF(d.reset(src))
			}
		}
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
}

// skipPadding is peek that passes over zero bytes at the end of src, which tapes and some tools add. No stream starts
// with one. Zeros that more data follows are a hole in the file.
func skipPadding(src source) error {
	for zeros := 0; ; zeros++ {
		b, err := src.ReadByte()
		switch {
		case err != nil:
			return err
		case b != 0 && zeros > 0:
			return errors.New("it has a run of zero bytes between two streams")
		case b != 0:
			return src.UnreadByte()
		}
	}
}

// gzipDecoder joins members itself: the library takes a member that is cut off inside its header
// for a clean end.
type gzipDecoder struct {
	member gzip.Reader
	src    source
}

func (d *gzipDecoder) reset(src source) error {
	d.src = src
	err := d.member.Reset(src)
	d.member.Multistream(false)
	return err
}

func (d *gzipDecoder) Read(p []byte) (int, error) { return readJoined(d, &d.member, d.src, p) }

type zlibDecoder struct {
	stream io.Reader
	src    source
}

func (d *zlibDecoder) reset(src source) (err error) {
	d.src = src
	if d.stream == nil {
		d.stream, err = zlib.NewReader(src)
		return err
	}
	return d.stream.(zlib.Resetter).Reset(src, nil)
}

func (d *zlibDecoder) Read(p []byte) (int, error) { return readJoined(d, d.stream, d.src, p) }
