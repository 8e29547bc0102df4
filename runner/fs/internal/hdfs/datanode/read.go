package datanode

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/pb"
)

// ErrDamaged says that a replica does not match its checksums.
var ErrDamaged = errors.New("a checksum is wrong")

// A Reader reads a range of a block from one node, and checks it.
type Reader struct {
	conn     *conn
	node     Node
	checksum Checksum

	offset, end int64 // of what is wanted next, in the block
	packet      []byte
	sums        []byte
	data        []byte // checked and not yet read
}

// Read starts to read a block from offset to end.
func (c *Client) Read(ctx context.Context, node Node, b *Block, offset, end int64) (*Reader, error) {
	op := hdfspb.OpReadBlock{Header: c.header(b), Offset: offset, Len: end - offset}
	conn, reply, err := c.begin(ctx, c.Dialer, node, b, operation(hdfspb.ReadBlockCode, op))
	if err != nil {
		return nil, err
	}
	stored := reply.ReadOpChecksumInfo.Checksum
	checksum := Checksum{Type: stored.Type, ChunkSize: max(int(stored.BytesPerChecksum), 1)}
	return &Reader{conn: conn, node: node, checksum: checksum, offset: offset, end: end}, nil
}

// Read gives io.EOF only at the end of the range.
func (r *Reader) Read(p []byte) (int, error) {
	if r.offset == r.end {
		return 0, io.EOF
	}
	for len(r.data) == 0 {
		err := r.readPacket()
		if errors.Is(err, io.EOF) {
			return 0, r.malformed()
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, r.data)
	r.data, r.offset = r.data[n:], r.offset+int64(n)
	return n, nil
}

// maxPacket is the most that Hadoop sends at a time.
const maxPacket = 16 << 20

// readPacket reads two sizes, a header, the checksums and the data.
func (r *Reader) readPacket() error {
	var sizes [6]byte
	if _, err := io.ReadFull(r.conn.in, sizes[:]); err != nil {
		return err
	}
	headerSize, payloadSize := int(binary.BigEndian.Uint16(sizes[4:])), int(binary.BigEndian.Uint32(sizes[:]))-4
	if payloadSize < 0 || payloadSize > maxPacket {
		return r.malformed()
	}
	r.packet = slices.Grow(r.packet[:0], headerSize+payloadSize)[:headerSize+payloadSize]
	if _, err := io.ReadFull(r.conn.in, r.packet); err != nil {
		return err
	}
	header, err := pb.Decode[hdfspb.PacketHeader](r.packet[:headerSize])
	if err != nil {
		return r.malformed()
	}
	start, size, payload := header.OffsetInBlock, int(header.DataLen), r.packet[headerSize:]
	isWhole := size > 0 && r.checksum.size(size)+size == len(payload)
	if !isWhole || start < 0 || start > r.offset {
		return r.malformed()
	}
	data := payload[len(payload)-size:]
	r.sums = r.checksum.append(r.sums[:0], data)
	if !bytes.HasPrefix(payload, r.sums) {
		return fmt.Errorf("%w on %s %s", ErrDamaged, Daemon, r.node)
	}
	r.data = data[min(r.offset-start, int64(size)):min(r.end-start, int64(size))] // the node sends whole chunks
	return nil
}

func (r *Reader) malformed() error {
	return fmt.Errorf("%s %s sent less of the block than it should have", Daemon, r.node)
}

// Close ends the connection.
func (r *Reader) Close() {
	if r.offset == r.end { // or the node logs an error
		_, _ = r.conn.out.Write(pb.AppendDelimited(nil, hdfspb.ClientReadStatus{Status: hdfspb.StatusChecksumOK}))
	}
	r.conn.close()
}
