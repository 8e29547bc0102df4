package datanode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gomr/runner/internal/hadoop/hdfspb"
)

// A Lease is the NameNode's part in giving a block a new pipeline.
type Lease interface {
	// NewStamp returns the block with a new generation stamp and token.
	NewStamp(ctx context.Context, b *Block) (Block, error)
	// Moved tells the NameNode the block's new stamp and nodes.
	Moved(ctx context.Context, old, now *Block) error
}

// A Writer writes one block. When a node fails it goes on with the others, and the NameNode later makes up the copies.
type Writer struct {
	// Block has as its Size what all its nodes have acknowledged.
	Block Block

	ctx      context.Context
	client   *Client
	lease    Lease
	checksum Checksum
	pipeline *pipeline

	sent    int64 // bytes of the block
	number  int64 // of the next packet
	waiting []packet
	spare   [][]byte
	ending  bool // the last packet has been sent
}

// Create starts a new block. If that fails with a NodeError, ask the NameNode for another.
func (c *Client) Create(ctx context.Context, b Block, sum Checksum, lease Lease) (*Writer, error) {
	b.Size = 0
	if len(b.Nodes) == 0 {
		return nil, errors.New("the NameNode named no DataNode for a block")
	}
	w := &Writer{Block: b, ctx: ctx, client: c, lease: lease, checksum: sum}
	p, err := w.openPipeline(hdfspb.PipelineSetupCreate, 0)
	if err != nil {
		return nil, err
	}
	w.pipeline = p
	return w, nil
}

// Append goes on with a file's last block.
func (c *Client) Append(ctx context.Context, b Block, sum Checksum, lease Lease) (*Writer, error) {
	w := &Writer{Block: b, ctx: ctx, client: c, lease: lease, checksum: sum, sent: b.Size}
	return w, w.reopen(hdfspb.PipelineSetupAppend, errors.New("no DataNode has the last block"))
}

// Send sends data as one packet. It must end where a chunk does, unless it ends the block; and if it starts inside a
// chunk, that one.
func (w *Writer) Send(data []byte) error {
	if err := w.await(window - 1); err != nil {
		return err
	}
	w.send(data, false)
	return nil
}

func (w *Writer) send(data []byte, last bool) {
	var buffer []byte
	if n := len(w.spare); n > 0 {
		buffer, w.spare = w.spare[n-1], w.spare[:n-1]
	}
	p := newPacket(buffer, w.number, w.sent, data, w.checksum, last)
	w.waiting, w.number, w.sent = append(w.waiting, p), w.number+1, p.end
	w.pipeline.send(p.bytes)
}

// await takes the acknowledgements that have come, and waits until at most so many packets lack one.
func (w *Writer) await(most int) error {
	for len(w.waiting) > most || w.hasAck() {
		number, ok := <-w.pipeline.acks
		if !ok {
			if err := w.recover(); err != nil {
				return err
			}
			continue
		}
		oldest := w.waiting[0]
		if number != oldest.number {
			return fmt.Errorf("%s %s acknowledged packets out of turn", Daemon, w.Block.Nodes[0])
		}
		w.Block.Size = oldest.end
		w.waiting, w.spare = w.waiting[1:], append(w.spare, oldest.bytes)
	}
	return nil
}

func (w *Writer) hasAck() bool {
	return len(w.waiting) > 0 && len(w.pipeline.acks) > 0
}

// recover goes on without the node that has failed.
func (w *Writer) recover() error {
	failure := w.client.blame(w.ctx, w.Block.Nodes, w.pipeline.failure)
	if !w.drop(failure) {
		return failure
	}
	if w.ending {
		w.waiting = nil
		return w.reopen(hdfspb.PipelineCloseRecovery, failure)
	}
	if err := w.reopen(hdfspb.PipelineSetupStreamingRecovery, failure); err != nil {
		return err
	}
	for _, p := range w.waiting {
		w.pipeline.send(p.bytes)
	}
	return nil
}

// drop leaves out the node that a failure names, and reports whether it names one.
func (w *Writer) drop(failure error) bool {
	blamed, ok := errors.AsType[*NodeError](failure)
	if ok {
		w.Block.Nodes = slices.DeleteFunc(slices.Clone(w.Block.Nodes), blamed.Node.Is)
	}
	return ok
}

// reopen gives the block a new stamp and a pipeline of the nodes that still work. A replica that keeps the old
// stamp is known to be stale.
func (w *Writer) reopen(stage hdfspb.BlockConstructionStage, failure error) error {
	for len(w.Block.Nodes) > 0 {
		fresh, err := w.lease.NewStamp(w.ctx, &w.Block)
		if err != nil {
			return err
		}
		w.Block.Token = fresh.Token
		p, err := w.openPipeline(stage, fresh.Stamp)
		if err == nil {
			old := w.Block
			w.pipeline, w.Block.Stamp = p, fresh.Stamp
			return w.lease.Moved(w.ctx, &old, &w.Block)
		}
		if !w.drop(err) {
			return err
		}
		failure = err
		if stage == hdfspb.PipelineSetupAppend {
			stage = hdfspb.PipelineSetupAppendRecovery
		}
	}
	return fmt.Errorf("no %s is left for the block: %w", Daemon, failure)
}

// Finish waits until the block is whole on all the nodes that it still has.
func (w *Writer) Finish() error {
	defer w.Abort()
	if err := w.await(0); err != nil {
		return err
	}
	w.ending = true
	w.send(nil, true)
	return w.await(0)
}

// Abort drops the connection.
func (w *Writer) Abort() {
	if w.pipeline != nil {
		w.pipeline.conn.close()
	}
}
