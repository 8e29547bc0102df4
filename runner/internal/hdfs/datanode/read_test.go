package datanode

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"gomr/runner/internal/protobuf"
)

// FuzzPackets reads a stretch of a block from any bytes. It must get all of the stretch or an error, and never more.
func FuzzPackets(f *testing.F) {
	const chunkSize = 4
	for _, kind := range []int64{NoChecksum, CRC32, CRC32C} {
		var stream []byte
		for i, data := range []string{"abcdefgh", "ijk"} {
			header := protobuf.Message{}.WithNumber(1, int64(8*i)).WithNumber(4, int64(len(data)))
			payload := append(Checksum{kind, chunkSize}.append(nil, []byte(data)), data...)
			stream = binary.BigEndian.AppendUint32(stream, uint32(4+len(payload)))
			stream = binary.BigEndian.AppendUint16(stream, uint16(len(header)))
			stream = slices.Concat(stream, header, payload)
		}
		f.Add(stream, uint8(kind), uint8(2), uint8(8))
	}
	f.Fuzz(func(t *testing.T, stream []byte, kind, offset, length uint8) {
		got, err := io.ReadAll(&Reader{
			conn: &conn{in: bufio.NewReader(bytes.NewReader(stream))}, checksum: Checksum{int64(kind % 3), chunkSize},
			offset: int64(offset), end: int64(offset) + int64(length),
		})
		if len(got) > int(length) || (err == nil) != (len(got) == int(length)) {
			t.Errorf("got %d of %d bytes, and the error %v", len(got), length, err)
		}
	})
}
