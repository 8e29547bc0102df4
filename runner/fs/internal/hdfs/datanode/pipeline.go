package datanode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/pb"
)

const (
	// window is the most packets that wait for their acknowledgement.
	window = 80
	// heartbeatNumber is the number of a packet that only keeps the nodes waiting.
	heartbeatNumber = -1
	// hopTime is what each node of a pipeline adds to the wait, so that the one before a silent node gives up first.
	hopTime = 5 * time.Second
)

// A packet is a part of a block as it is sent.
type packet struct {
	bytes  []byte
	number int64
	end    int64 // in the block
}

func newPacket(buffer []byte, number, offset int64, data []byte, sum Checksum, last bool) packet {
	header := pb.Encode(hdfspb.PacketHeader{
		OffsetInBlock: offset, Seqno: number, LastPacketInBlock: last, DataLen: int32(len(data)),
	})
	buffer = binary.BigEndian.AppendUint32(buffer[:0], uint32(4+sum.size(len(data))+len(data)))
	buffer = append(binary.BigEndian.AppendUint16(buffer, uint16(len(header))), header...)
	return packet{bytes: append(sum.append(buffer, data), data...), number: number, end: offset + int64(len(data))}
}

// A NodeError is the failure of one of a pipeline's nodes.
type NodeError struct {
	Node Node
	err  error
}

func newNodeError(node Node, what string) *NodeError {
	return &NodeError{node, fmt.Errorf("%s %s %s", Daemon, node, what)}
}

func (e *NodeError) Error() string { return e.err.Error() }

// A pipeline is a connection to the first of a block's nodes, which passes packets on to the others.
type pipeline struct {
	conn    *conn
	nodes   []Node
	sending sync.Mutex
	acks    chan int64 // the numbers of packets that all nodes have; closed after a failure
	failure error      // set before that
}

// openPipeline asks the block's nodes to take it under a new stamp. They hold at least Block.Size bytes of it, and
// at most those that were sent.
func (w *Writer) openPipeline(stage hdfspb.BlockConstructionStage, stamp int64) (*pipeline, error) {
	c, b := w.client, &w.Block
	op := hdfspb.OpWriteBlock{
		Header: c.header(b), Stage: stage, PipelineSize: int32(len(b.Nodes)),
		MinBytesRcvd: b.Size, MaxBytesRcvd: w.sent, LatestGenerationStamp: stamp,
		RequestedChecksum: hdfspb.Checksum{Type: w.checksum.Type, BytesPerChecksum: int32(w.checksum.ChunkSize)},
		StorageType:       b.Nodes[0].storageType, StorageID: b.Nodes[0].StorageID,
	}
	for _, next := range b.Nodes[1:] {
		op.Targets = append(op.Targets, next.Info)
		op.TargetStorageTypes = append(op.TargetStorageTypes, next.storageType)
		op.TargetStorageIDs = append(op.TargetStorageIDs, next.StorageID)
	}
	dialer := c.Dialer
	dialer.Read += time.Duration(len(b.Nodes)) * hopTime
	dialer.Write = dialer.Read + hopTime // the reader knows more of a failure
	conn, _, err := c.begin(w.ctx, dialer, b.Nodes[0], b, operation(hdfspb.WriteBlockCode, op))
	if err != nil {
		return nil, c.blame(w.ctx, b.Nodes, err)
	}
	p := &pipeline{conn: conn, nodes: b.Nodes, acks: make(chan int64, window+1)}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		p.failure = p.readAcks()
		conn.close()
		close(p.acks)
	}()
	go p.sendHeartbeats(c.Dialer.Read/2, ended)
	return p, nil
}

// send leaves a failure for readAcks to find.
func (p *pipeline) send(bytes []byte) {
	p.sending.Lock()
	defer p.sending.Unlock()
	_, _ = p.conn.out.Write(bytes)
}

// sendHeartbeats keeps the nodes from dropping a writer that has nothing to write.
func (p *pipeline) sendHeartbeats(every time.Duration, ended <-chan struct{}) {
	heartbeat := newPacket(nil, heartbeatNumber, 0, nil, Checksum{}, false)
	for {
		select {
		case <-time.After(every):
			p.send(heartbeat.bytes)
		case <-ended:
			return
		}
	}
}

// readAcks goes on until the connection fails or is closed.
func (p *pipeline) readAcks() error {
	for {
		ack, err := pb.ReadDelimited[hdfspb.PipelineAck](p.conn.in)
		if err != nil {
			return err
		}
		// A node that cannot reach the next one reports an error for that one, and its own last.
		for i, status := range slices.Backward(ack.Reply[:min(len(ack.Reply), len(p.nodes))]) {
			switch status {
			case hdfspb.StatusSuccess:
			case hdfspb.StatusErrorChecksum:
				return newNodeError(p.nodes[i], "found a wrong checksum")
			default:
				return newNodeError(p.nodes[i], "failed in the middle of a block")
			}
		}
		if ack.Seqno >= 0 {
			p.acks <- ack.Seqno
		}
	}
}

// blame returns a NodeError for a pipeline's failure, unless no node is to blame for it.
func (c *Client) blame(ctx context.Context, nodes []Node, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	link, isLink := errors.AsType[*ipc.LinkError](err)
	if isLink && link.Daemon != Daemon {
		return err
	}
	known, isKnown := errors.AsType[*NodeError](err)
	if !isKnown {
		known = &NodeError{nodes[0], err}
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		known.Node = nodes[max(indexOf(nodes, refused.reply.FirstBadLink), 0)]
	}
	if isLink && len(nodes) > 1 {
		if i := c.firstSilent(ctx, nodes); i > 0 {
			known = newNodeError(nodes[i], "is silent or gone")
		}
	}
	c.Suspect(known.Node)
	return known
}
