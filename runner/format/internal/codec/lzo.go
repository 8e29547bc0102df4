package codec

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"

	"github.com/anchore/go-lzo"
)

// lzoBlocks is LZO in Hadoop's own framing, which is only read.
var lzoBlocks = &blockFormat{decode: func(buf, src []byte, limit int) ([]byte, error) {
	limit = min(limit, lzoMaxRatio*len(src))
	buf = slices.Grow(buf[:0], limit)[:limit]
	n, err := lzo.Decompress(src, buf)
	return buf[:n], err
}}

const lzoMaxRatio = 255

// The flags of lzop's header.
const (
	lzopAdlerOfData   = 0x001
	lzopAdlerOfStored = 0x002
	lzopExtraField    = 0x040
	lzopCRCOfData     = 0x100
	lzopCRCOfStored   = 0x200
	lzopFilter        = 0x800
)

const lzopMagic = "\x89LZO\x00\r\n\x1a\n"

// lzopDecoder reads the files of the lzop command and of Hadoop's LzopCodec.
type lzopDecoder struct {
	src         source
	flags       uint32
	err         error
	stored, raw []byte
	unread      []byte
}

func (d *lzopDecoder) take(n uint32) []byte {
	d.stored = slices.Grow(d.stored[:0], int(n))[:n]
	if d.err == nil {
		_, err := io.ReadFull(d.src, d.stored)
		d.err = noEOF(err)
	}
	if d.err != nil {
		clear(d.stored)
	}
	return d.stored
}

func (d *lzopDecoder) word() uint32 { return binary.BigEndian.Uint32(d.take(4)) }

func (d *lzopDecoder) reset(src source) error {
	d.src, d.err, d.unread = src, nil, nil
	if string(d.take(uint32(len(lzopMagic)))) != lzopMagic {
		return cmp.Or(d.err, errors.New("invalid header"))
	}
	const leastVersion, lastMethod = 0x0940, 3 // lzop 1.0, and the LZO1X family
	fixed := slices.Clone(d.take(12))          // three versions, the method, the level and the flags
	d.flags = binary.BigEndian.Uint32(fixed[8:])
	if binary.BigEndian.Uint16(fixed) < leastVersion || fixed[6] > lastMethod || d.flags&(lzopFilter|lzopExtraField) != 0 {
		return cmp.Or(d.err, errors.New("the header asks for a method or a filter that Hadoop does not read either"))
	}
	d.take(12) // the mode and the time
	nameSize := d.take(1)[0]
	d.take(uint32(nameSize) + 4) // the name and the header's checksum
	return d.err
}

func (d *lzopDecoder) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if err := d.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *lzopDecoder) nextBlock() error {
	size := d.word()
	if size == 0 && d.err == nil { // the end, which another file may follow
		if err := peek(d.src); err != nil {
			return err
		}
		return d.reset(d.src)
	}
	storedSize := d.word()
	if size > maxPiece || storedSize > size || uint64(size) > lzoMaxRatio*uint64(storedSize) {
		return cmp.Or(d.err, fmt.Errorf("a block claims %d bytes in %d", size, storedSize))
	}
	wordIf := func(present bool) uint32 {
		if present {
			return d.word()
		}
		return 0
	}
	adler, crc := wordIf(d.flags&lzopAdlerOfData != 0), wordIf(d.flags&lzopCRCOfData != 0)
	wordIf(storedSize < size && d.flags&lzopAdlerOfStored != 0) // those of the data say as much
	wordIf(storedSize < size && d.flags&lzopCRCOfStored != 0)
	data := d.take(storedSize)
	if storedSize < size && d.err == nil {
		d.raw, d.err = lzoBlocks.decode(d.raw, data, int(size))
		data = d.raw
	}
	if d.err != nil {
		return d.err
	}
	if len(data) != int(size) || d.flags&lzopAdlerOfData != 0 && adler32.Checksum(data) != adler ||
		d.flags&lzopCRCOfData != 0 && crc32.ChecksumIEEE(data) != crc {
		return errors.New("a checksum does not match")
	}
	d.unread = data
	return nil
}
