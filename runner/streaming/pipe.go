package streaming

import (
	"slices"
	"sync"

	"gomr/runner/internal/job/raw"
	"gomr/runner/streaming/internal/child"
)

// A pipe is the raw.Pipe to a program. It can hold a whole small input, so what the task has read says little about
// how far the program has come.
type pipe struct {
	mu        sync.Mutex
	process   *child.Process
	offered   int64   // the bytes that the task has written, or is waiting to write
	starts    []int64 // the offset in those bytes at which each split begins
	succeeded bool    // the program has ended well, so no split is to blame for a later failure
}

// offer notes n more bytes for the program.
func (p *pipe) offer(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.offered += int64(n)
}

// startSplit notes that a split begins after the bytes that the task has yet to offer.
func (p *pipe) startSplit(buffered int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starts = append(p.starts, p.offered+int64(buffered))
}

func (p *pipe) succeed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.succeeded = true
}

// Position scales what the task has read by the share of it that the program has taken from the pipe.
func (p *pipe) Position(read raw.Position) raw.Position {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.succeeded {
		return read
	}
	consumed := p.process.Consumed()
	share := float64(consumed) / float64(max(p.offered, 1))
	at := raw.Position{Done: share * read.Done, Records: int64(share * float64(read.Records)), Split: raw.NoSplit}
	if len(p.starts) > 0 {
		begun, _ := slices.BinarySearch(p.starts, consumed)
		at.Split = max(begun-1, 0)
	}
	return at
}
