package wire

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// A Receiver merges the blocks that Hadoop gives one reducer. Equal keys come in the order of their map tasks, and
// within a task in the order in which they were sent.
type Receiver struct {
	// Attempts says which attempt of each map task the records are from.
	Attempts map[int]int

	in    *bufio.Reader
	route [RouteLen]byte
	maps  int // the least
	err   error

	key     []byte
	page    []byte
	open    blockHeap
	waiting *block // the one that came last, until its first record is due; nil at the end
	spare   []*block

	promised, arrived totals
}

type totals struct{ blocks, bytes uint64 }

// A block stands at its current record.
type block struct {
	records    []byte
	key        []byte
	start, end int
	task       uint32
}

func (b *block) advance() bool {
	b.start = b.end
	if b.start == len(b.records) {
		return false
	}
	key, value, end := raw.Bounds(b.records, b.start)
	b.key, b.end = b.records[key:value], end
	return true
}

func (b *block) before(other *block) bool {
	order := bytes.Compare(b.key, other.key)
	return order < 0 || order == 0 && b.task < other.task
}

type blockHeap []*block

func (h blockHeap) Len() int           { return len(h) }
func (h blockHeap) Less(i, j int) bool { return h[i].before(h[j]) }
func (h blockHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *blockHeap) Push(b any)        { *h = append(*h, b.(*block)) }

func (h *blockHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// NewReceiver starts to read the frames that at least the given number of map tasks sent to a partition.
func NewReceiver(r io.Reader, partition, reducers, maps int) *Receiver {
	in := &Receiver{
		Attempts: map[int]int{}, in: bufio.NewReaderSize(r, bufferSize), route: route(partition, reducers), maps: maps,
	}
	in.readBlock()
	return in
}

// Next is a raw.Blocks. Err tells a failure from the end.
func (r *Receiver) Next() []byte {
	r.page = r.page[:0]
	for len(r.page) < mem.PageSize && r.err == nil {
		if r.waiting != nil && (len(r.open) == 0 || r.waiting.before(r.open[0])) {
			heap.Push(&r.open, r.waiting)
			r.readBlock()
			continue
		}
		if len(r.open) == 0 {
			break
		}
		least := r.open[0]
		r.page = append(r.page, least.records[least.start:least.end]...)
		if least.advance() {
			heap.Fix(&r.open, 0)
			continue
		}
		heap.Pop(&r.open)
		if cap(least.records) <= 2*mem.PageSize {
			r.spare = append(r.spare, least)
		}
	}
	if len(r.page) == 0 || r.err != nil {
		return nil
	}
	return r.page
}

// readBlock sets r.waiting.
func (r *Receiver) readBlock() {
	b := new(block)
	if last := len(r.spare) - 1; last >= 0 {
		b, r.spare = r.spare[last], r.spare[:last]
	}
	for r.waiting = nil; r.waiting == nil && r.err == nil; {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) {
			if len(r.Attempts) < r.maps || r.arrived != r.promised {
				r.err = fmt.Errorf("the shuffle brought %d of %d bytes from %d of %d map tasks",
					r.arrived.bytes, r.promised.bytes, len(r.Attempts), r.maps)
			}
			return
		}
		r.key, b.records = r.readField(r.key), r.readField(b.records)
		rest, ours := bytes.CutPrefix(r.key, r.route[:])
		isBlock := len(rest) > tieBreakerLen && rest[0] == kindBlock
		isTotals := len(rest) == 1+4 && rest[0] == kindTotals && len(b.records) == totalsLen
		switch {
		case r.err != nil:
		case ours && isBlock:
			b.task, b.end = binary.BigEndian.Uint32(rest[len(rest)-tieBreakerLen:]), 0
			b.advance()
			r.waiting = b
			r.arrived.blocks++
			r.arrived.bytes += uint64(len(b.records))
		case ours && isTotals: // these come first, by task
			r.Attempts[int(binary.BigEndian.Uint32(rest[1:]))] = int(binary.BigEndian.Uint64(b.records[16:]))
			r.promised.blocks += binary.BigEndian.Uint64(b.records)
			r.promised.bytes += binary.BigEndian.Uint64(b.records[8:])
		default:
			r.err = errors.New("the shuffle brought a record that is not for this reducer")
		}
	}
}

func (r *Receiver) readField(buffer []byte) []byte {
	if r.err != nil {
		return buffer
	}
	buffer = slices.Grow(buffer[:0], 4)[:4]
	_, err := io.ReadFull(r.in, buffer)
	if err == nil {
		size := int(binary.BigEndian.Uint32(buffer))
		buffer = slices.Grow(buffer[:0], size)[:size]
		_, err = io.ReadFull(r.in, buffer)
	}
	if err != nil {
		r.err = fmt.Errorf("read the shuffle: %w", err)
	}
	return buffer
}

// Size is the length of the partition's records together.
func (r *Receiver) Size() int64 { return int64(r.promised.bytes) }

// Err returns the failure that cut the records short, if there was one.
func (r *Receiver) Err() error { return r.err }

// Close reads what is left, since Hadoop fails a task that does not, and returns Err.
func (r *Receiver) Close() error {
	for r.waiting != nil {
		r.spare = append(r.spare, r.waiting)
		r.readBlock()
	}
	return r.err
}
