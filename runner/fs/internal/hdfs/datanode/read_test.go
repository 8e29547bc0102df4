package datanode

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"testing"

	"gomr/runner/internal/hadoop/hdfspb"
)

// FuzzPackets reads a range of a block from any bytes. It must get all of the range or an error, and never more.
func FuzzPackets(f *testing.F) {
	const chunkSize = 4
	for _, kind := range []hdfspb.ChecksumType{hdfspb.ChecksumNull, hdfspb.ChecksumCRC32, hdfspb.ChecksumCRC32C} {
		var stream []byte
		for i, data := range []string{"abcdefgh", "ijk"} {
			p := newPacket(nil, int64(i), int64(8*i), []byte(data), Checksum{kind, chunkSize}, false)
			stream = append(stream, p.bytes...)
		}
		f.Add(stream, uint8(kind), uint8(2), uint8(8))
		f.Add(stream, uint8(kind), uint8(58), uint8(8)) // past the end
	}
	f.Add(newPacket(nil, 0, math.MinInt64, []byte("a"), Checksum{}, false).bytes, uint8(0), uint8(0), uint8(1))
	f.Fuzz(func(t *testing.T, stream []byte, kind, offset, length uint8) {
		got, err := io.ReadAll(&Reader{
			conn:     &conn{in: bufio.NewReader(bytes.NewReader(stream))},
			checksum: Checksum{hdfspb.ChecksumType(kind % 3), chunkSize},
			offset:   int64(offset), end: int64(offset) + int64(length),
		})
		if len(got) > int(length) || (err == nil) != (len(got) == int(length)) {
			t.Errorf("got %d of %d bytes, and the error %v", len(got), length, err)
		}
	})
}
