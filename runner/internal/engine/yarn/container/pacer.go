package container

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
)

// Hadoop takes a map task's progress, by which it also finds the slow ones, from how much of its input it has fed
// to the mapper. A Go task reads its real input itself. So Hadoop is given a dummy input, with a split of empty lines
// for each task, and the task reads them at the pace of its work. The first one's offset tells it which task it is.
const (
	// DummySplitSize is the bytes, and so the lines, in a split of the dummy input.
	DummySplitSize = 64 << 10

	// frameSize is what Streaming makes of an empty line: its offset and its length, each behind a length of its own.
	frameSize = 4 + 8 + 4 + 1
	// buffered is more than Streaming's buffer and the pipe hold. That much stays unread until the task ends, since
	// Hadoop would not speculate on a task that it takes to be done.
	buffered = 256 << 10
)

var errWrongSplits = errors.New("the map tasks are not the ones that gomr planned; " +
	"a site file must not make the split sizes final")

// WriteDummyInput creates the input for the given number of map tasks.
func WriteDummyInput(ctx context.Context, p fs.Path, tasks int) error {
	w, err := p.Create(ctx)
	if err != nil {
		return err
	}
	split := bytes.Repeat([]byte{'\n'}, DummySplitSize)
	for i := 0; i < tasks && err == nil; i++ {
		_, err = w.Write(split)
	}
	return errors.Join(err, w.Close())
}

// A pacer reads one task's split of the dummy input.
type pacer struct {
	mu    sync.Mutex
	in    io.Reader
	taken int64
}

func newPacer(in io.Reader, tasks int) (p *pacer, task int, err error) {
	var first [frameSize]byte
	if _, err := io.ReadFull(in, first[:]); err != nil {
		return nil, 0, fmt.Errorf("read the task's number: %w", err)
	}
	offset := binary.BigEndian.Uint64(first[4:])
	// Every split but the first leaves its first line to the one before.
	if offset%DummySplitSize > 1 || offset/DummySplitSize >= uint64(tasks) {
		return nil, 0, raw.Permanent(errWrongSplits)
	}
	return &pacer{in: in}, int(offset / DummySplitSize), nil
}

// advance reads the split up to the given share.
func (p *pacer) advance(done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	due := int64(min(done, 1) * (DummySplitSize*frameSize - buffered))
	n, _ := io.CopyN(io.Discard, p.in, due-p.taken) // finish meets any error again
	p.taken += n
}

func (p *pacer) finish() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := io.Copy(io.Discard, p.in)
	return err
}
