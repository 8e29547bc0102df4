package hdfstest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
	"gomr/runner/internal/hadoop/pb"
)

// A DataNode takes its Listener's Stop for a kill. A pipeline does not pass its packets on: the first node stores them
// for all.
type DataNode struct {
	*ipctest.Listener // on the transfer port
	RPC               *ipctest.Server
	Web               *WebServer

	// Damaged has it change a bit in each packet that it sends.
	Damaged atomic.Bool
	// HangUps is how many more reads it drops after their first packet.
	HangUps atomic.Int32
	// DiesAtBlockEnd has it stop when a block's last packet comes.
	DiesAtBlockEnd atomic.Bool

	cluster  *Cluster
	id       hdfspb.DatanodeID
	replicas map[int64]*replica
	login    atomic.Pointer[dataLogin]
}

type replica struct {
	stamp int64
	data  []byte
}

func (c *Cluster) startDataNode() *DataNode {
	d := &DataNode{cluster: c, replicas: map[int64]*replica{}}
	d.Listener, d.RPC = ipctest.Listen(c.t, d.serve), ipctest.Start(c.t, hdfspb.DataNodeProtocol)
	d.Web = c.startWeb(c.answerAsDataNode)
	d.id = hdfspb.DatanodeID{
		IPAddr: "127.0.0.1", HostName: "127.0.0.1",
		XferPort: portOf(d.Address), InfoPort: portOf(d.Web.Address), IPCPort: portOf(d.RPC.Address),
	}
	handle(c, d.RPC, hdfspb.GetReplicaVisibleLength,
		func(r hdfspb.GetReplicaVisibleLengthRequest) (reply hdfspb.GetReplicaVisibleLengthResponse, err error) {
			stored := d.replicas[r.Block.BlockID]
			if stored == nil {
				return reply, ipctest.Refusef("ReplicaNotFoundException", "Replica not found")
			}
			reply.Length = int64(len(stored.data))
			return reply, nil
		})
	return d
}

func (d *DataNode) is(id hdfspb.DatanodeID) bool { return id.XferPort == d.id.XferPort }

func (c *Cluster) nodeOf(id hdfspb.DatanodeID) *DataNode {
	return c.DataNodes[slices.IndexFunc(c.DataNodes, func(d *DataNode) bool { return d.is(id) })]
}

// A transfer is a connection to the transfer port.
type transfer struct {
	in  *bufio.Reader
	out io.Writer
}

// send leaves a failure for the next read to find.
func send[M any](t *transfer, message M) { _, _ = t.out.Write(pb.AppendDelimited(nil, message)) }

func (d *DataNode) serve(socket net.Conn) {
	t := &transfer{in: bufio.NewReader(socket), out: socket}
	if login := d.login.Load(); login != nil && !login.admit(t) {
		return
	}
	var start [3]byte
	if _, err := io.ReadFull(t.in, start[:]); err != nil {
		return
	}
	switch start {
	case [3]byte{0, hdfspb.TransferVersion, hdfspb.ReadBlockCode}:
		if op, err := pb.ReadDelimited[hdfspb.OpReadBlock](t.in); err == nil {
			d.readBlock(t, op)
		}
	case [3]byte{0, hdfspb.TransferVersion, hdfspb.WriteBlockCode}:
		if op, err := pb.ReadDelimited[hdfspb.OpWriteBlock](t.in); err == nil {
			d.writeBlock(t, op)
		}
	default:
		d.cluster.t.Errorf("a DataNode got the operation %v", start)
	}
}

func checksums(kind hdfspb.Checksum, data []byte) (sums []byte) {
	table := crc32.IEEETable
	switch kind.Type {
	case hdfspb.ChecksumNull:
		return nil
	case hdfspb.ChecksumCRC32C:
		table = crc32.MakeTable(crc32.Castagnoli)
	}
	for chunk := range slices.Chunk(data, int(kind.BytesPerChecksum)) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.Checksum(chunk, table))
	}
	return sums
}

// stored returns a copy of a replica, unless it is missing or stale.
func (d *DataNode) stored(id hdfspb.ExtendedBlock) []byte {
	d.cluster.mu.Lock()
	defer d.cluster.mu.Unlock()
	if r := d.replicas[id.BlockID]; r != nil && r.stamp >= id.GenerationStamp {
		return slices.Clone(r.data)
	}
	return nil
}

func (d *DataNode) readBlock(t *transfer, op hdfspb.OpReadBlock) {
	const chunkSize, packetSize = 512, 32 << 10
	data := d.stored(op.Header.BaseHeader.Block)
	if op.Offset+op.Len > int64(len(data)) {
		send(t, hdfspb.BlockOpResponse{Status: hdfspb.StatusError, Message: "Replica not found\n\tat Some.java"})
		return
	}
	kind := hdfspb.Checksum{Type: hdfspb.ChecksumCRC32C, BytesPerChecksum: chunkSize}
	offset := op.Offset / chunkSize * chunkSize
	end := min((op.Offset+op.Len+chunkSize-1)/chunkSize*chunkSize, int64(len(data)))
	send(t, hdfspb.BlockOpResponse{ReadOpChecksumInfo: hdfspb.ReadOpChecksumInfo{Checksum: kind, ChunkOffset: offset}})
	for part := range slices.Chunk(data[offset:end], packetSize) {
		header := pb.Encode(hdfspb.PacketHeader{OffsetInBlock: offset, DataLen: int32(len(part))})
		payload := append(checksums(kind, part), part...)
		if d.Damaged.Load() {
			payload[len(payload)-1] ^= 1
		}
		sizes := binary.BigEndian.AppendUint32(nil, uint32(4+len(payload)))
		sizes = binary.BigEndian.AppendUint16(sizes, uint16(len(header)))
		_, _ = t.out.Write(slices.Concat(sizes, header, payload))
		offset += int64(len(part))
		if d.HangUps.Load() > 0 {
			d.HangUps.Add(-1)
			return
		}
	}
}

// A pipeline has the replicas that one operation writes.
type pipeline struct {
	cluster   *Cluster
	nodes     []*DataNode
	id, stamp int64
	checksum  hdfspb.Checksum
}

func (d *DataNode) writeBlock(t *transfer, op hdfspb.OpWriteBlock) {
	id := op.Header.BaseHeader.Block
	p := pipeline{
		cluster: d.cluster, nodes: []*DataNode{d}, checksum: op.RequestedChecksum,
		id: id.BlockID, stamp: max(id.GenerationStamp, op.LatestGenerationStamp),
	}
	for _, target := range op.Targets {
		p.nodes = append(p.nodes, d.cluster.nodeOf(target.ID))
	}
	response := p.open(op)
	send(t, response)
	for more := response.Status == hdfspb.StatusSuccess; more; {
		header, payload, err := readPacket(t.in)
		if err != nil {
			return
		}
		replies := p.take(header, payload)
		send(t, hdfspb.PipelineAck{Seqno: header.Seqno, Reply: replies})
		more = !header.LastPacketInBlock && replies[len(replies)-1] == hdfspb.StatusSuccess
	}
	_, _ = io.Copy(io.Discard, t.in) // closing with bytes unread could lose the last acknowledgement
}

func (p *pipeline) open(op hdfspb.OpWriteBlock) hdfspb.BlockOpResponse {
	p.cluster.mu.Lock()
	defer p.cluster.mu.Unlock()
	for _, node := range p.nodes {
		if node.Stopped() {
			return hdfspb.BlockOpResponse{Status: hdfspb.StatusError, FirstBadLink: node.Address}
		}
	}
	for _, node := range p.nodes {
		if op.Stage == hdfspb.PipelineSetupCreate {
			node.replicas[p.id] = new(replica)
		}
		r := node.replicas[p.id]
		if size := int64(len(r.data)); size < op.MinBytesRcvd || size > op.MaxBytesRcvd {
			p.cluster.t.Errorf("a replica of %d bytes is reopened with %+v", size, op)
		}
		r.stamp = p.stamp
	}
	return hdfspb.BlockOpResponse{}
}

func readPacket(r io.Reader) (header hdfspb.PacketHeader, payload []byte, err error) {
	var sizes struct {
		Payload uint32 // with its own four bytes
		Header  uint16
	}
	if err := binary.Read(r, binary.BigEndian, &sizes); err != nil {
		return header, nil, err
	}
	packet := make([]byte, int(sizes.Header)+int(sizes.Payload)-4)
	if _, err := io.ReadFull(r, packet); err != nil {
		return header, nil, err
	}
	header, err = pb.Decode[hdfspb.PacketHeader](packet[:sizes.Header])
	return header, packet[sizes.Header:], err
}

// take stores a packet on each node up to the first that fails, and returns their replies.
func (p *pipeline) take(header hdfspb.PacketHeader, payload []byte) (replies []hdfspb.Status) {
	sums, data := payload[:len(payload)-int(header.DataLen)], payload[len(payload)-int(header.DataLen):]
	chunk := int64(p.checksum.BytesPerChecksum)
	begun := header.OffsetInBlock % chunk
	crossesChunks := begun > 0 && begun+int64(len(data)) > chunk
	if crossesChunks || !bytes.Equal(sums, checksums(p.checksum, data)) {
		return []hdfspb.Status{hdfspb.StatusErrorChecksum}
	}
	p.cluster.mu.Lock()
	defer p.cluster.mu.Unlock()
	for _, node := range p.nodes {
		if header.LastPacketInBlock && node.DiesAtBlockEnd.Load() {
			node.Stop()
		}
		r := node.replicas[p.id]
		has := int64(len(r.data)) - header.OffsetInBlock // of this packet, which may be sent again
		if node.Stopped() || r.stamp != p.stamp || has < 0 {
			return append(replies, hdfspb.StatusError)
		}
		r.data = append(r.data, data[min(has, int64(len(data))):]...)
		replies = append(replies, hdfspb.StatusSuccess)
	}
	return replies
}
