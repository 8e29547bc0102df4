package bunzip2

import "cmp"

// longRun equal bytes are followed by a count of further ones.
const longRun = 4

// A block is decoded but for its run-length coding, which could make it fifty times as long.
type block struct {
	data   []byte
	counts []int32 // where data has the count of a run
	sum    uint32

	at, run int // how far expand has come in data and in counts
	repeats int // that are due of the byte before the last count
}

// read decodes and checks the block whose magic has just been read.
func (b *block) read(in *bitReader) (err error) {
	d := decoders.Get().(*blockDecoder)
	defer decoders.Put(d)
	*b = block{data: b.data, counts: b.counts[:0], sum: in.take(32)}
	d.in = *in
	b.data, err = d.decode(b.data)
	*in, d.in = d.in, bitReader{}
	if err == nil && b.findRuns() != b.sum {
		err = errChecksum
	}
	err = cmp.Or(in.err(), err)
	if err != nil {
		b.data = b.data[:0]
	}
	return err
}

// findRuns fills counts, and returns the checksum of the expanded bytes.
func (b *block) findRuns() uint32 {
	var last byte
	sum, run := ^uint32(0), 0
	for i, c := range b.data {
		if run == longRun {
			b.counts, run = append(b.counts, int32(i)), 0
			for range c {
				sum = sum<<8 ^ crcTable[byte(sum>>24)^last]
			}
			continue
		}
		if c != last {
			run = 0
		}
		last, run = c, run+1
		sum = sum<<8 ^ crcTable[byte(sum>>24)^c]
	}
	return ^sum
}

// expand fills p with the block's next bytes, and returns how many there were.
func (b *block) expand(p []byte) (n int) {
	for n < len(p) && (b.repeats > 0 || b.at < len(b.data)) {
		stop := len(b.data)
		if b.run < len(b.counts) {
			stop = int(b.counts[b.run])
		}
		switch {
		case b.repeats > 0:
			p[n] = b.data[b.at-2]
			n, b.repeats = n+1, b.repeats-1
		case b.at == stop:
			b.repeats = int(b.data[b.at])
			b.at, b.run = b.at+1, b.run+1
		default:
			copied := copy(p[n:], b.data[b.at:stop])
			n, b.at = n+copied, b.at+copied
		}
	}
	return n
}

// crcTable is for CRC-32 with the highest bit first, which hash/crc32 does not offer.
var crcTable = func() (table [256]uint32) {
	for i := range table {
		sum := uint32(i) << 24
		for range 8 {
			sum = sum<<1 ^ sum>>31*0x04c11db7
		}
		table[i] = sum
	}
	return table
}()
