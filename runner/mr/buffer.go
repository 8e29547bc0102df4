package mr

import (
	"fmt"
	"iter"
	"os"
	"slices"

	"gomr/internal/files/storage"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/gotype"
)

// bufferMemory is how much of a Buffer stays off the disk.
const bufferMemory = 4 << 20

// A Buffer keeps copies of values that a function must read more than once, as a join does one side of a group.
// Beyond a few megabytes it moves them to a nameless file in the attempt's folder. A failure ends the attempt.
type Buffer[V any] struct {
	task  *Task
	codec *enc.Codec[V]

	tail   []byte // the newest values, each behind its length
	file   *os.File
	pieces []int // the sizes of the earlier tails, which are in the file from start to end
	start  int64
	end    int64

	// few has the first values decoded, if their copies share nothing. A join reads them over and over.
	few     []V
	decoded int // the bytes of tail that they stand for
	shares  bool

	loops int // under way
	idle  []*bufferReader[V]
}

// A bufferReader is what one loop over a Buffer lends its values from.
type bufferReader[V any] struct {
	decode func([]byte) V
	piece  []byte
	loan   loan
}

// NewBuffer returns an empty Buffer, which the caller closes. It panics if V is not a type that a job can use.
func NewBuffer[V any](t *Task) *Buffer[V] {
	return &Buffer[V]{task: t, codec: enc.NewValue[V](), shares: gotype.For[V]().Shares}
}

// Add keeps a copy of v.
func (b *Buffer[V]) Add(v V) { b.addEncoded(b.codec.Encode(v)) }

func (b *Buffer[V]) addEncoded(encoded []byte) {
	if len(b.tail) >= bufferMemory {
		b.check(b.store())
		b.tail = b.tail[:0]
		if b.loops > 0 {
			b.tail = nil // a loop still reads the old one
		}
	}
	b.tail = raw.AppendPacked(b.tail, encoded)
}

func (b *Buffer[V]) store() (err error) {
	if b.file == nil {
		b.file, err = b.create()
		if err != nil {
			return err
		}
	}
	if _, err := b.file.WriteAt(b.tail, b.end); err != nil {
		return err
	}
	b.pieces, b.end = append(b.pieces, len(b.tail)), b.end+int64(len(b.tail))
	return nil
}

func (b *Buffer[V]) create() (*os.File, error) {
	dir, err := b.task.Folder()
	if err != nil {
		return nil, err
	}
	return storage.CreateNameless(dir)
}

func (b *Buffer[V]) check(err error) {
	if err != nil {
		b.task.raw.Fail(fmt.Errorf("buffer values on the local disk: %w", err))
		raw.Unwind()
	}
}

// All yields the values in the order in which they were added, each lent until the next. Loops may nest, and
// do not see what is added after their start.
func (b *Buffer[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) { b.each(yield) }
}

// fewBytes of encodings are worth keeping decoded.
const fewBytes = 4 << 10

func (b *Buffer[V]) each(yield func(V) bool) {
	if b.shares || len(b.tail) > fewBytes || len(b.pieces) > 0 {
		b.eachEncoded(yield)
		return
	}
	for b.decoded < len(b.tail) {
		start, end := raw.PackedBounds(b.tail, b.decoded)
		b.few, b.decoded = append(b.few, b.codec.Decode(b.tail[start:end])), end
	}
	b.loops++
	for _, value := range b.few {
		if !b.task.raw.Alive() {
			raw.Unwind()
		}
		if !yield(value) {
			break
		}
	}
	b.loops--
}

func (b *Buffer[V]) eachEncoded(yield func(V) bool) {
	var r *bufferReader[V]
	if n := len(b.idle); n > 0 {
		r, b.idle = b.idle[n-1], b.idle[:n-1]
	} else {
		r = new(bufferReader[V])
		r.decode = lending(b.task.raw, &r.loan, enc.NewValue[V]().Decode)
	}
	b.loops++
	defer func() {
		r.loan.end()
		b.loops--
		b.idle = append(b.idle, r)
	}()

	at, tail := b.start, b.tail
	for _, size := range b.pieces {
		r.piece = slices.Grow(r.piece[:0], size)[:size]
		_, err := b.file.ReadAt(r.piece, at)
		b.check(err)
		if !b.eachIn(r.piece, r.decode, yield) {
			return
		}
		at += int64(size)
	}
	b.eachIn(tail, r.decode, yield)
}

func (b *Buffer[V]) eachIn(values []byte, decode func([]byte) V, yield func(V) bool) bool {
	for len(values) > 0 {
		start, end := raw.PackedBounds(values, 0)
		if !b.task.raw.Alive() {
			raw.Unwind()
		}
		if !yield(decode(values[start:end:end])) {
			return false
		}
		values = values[end:]
	}
	return true
}

// Reset empties the Buffer. A loop that is under way still gets the values that it started with.
func (b *Buffer[V]) Reset() {
	if b.loops > 0 {
		b.tail, b.few, b.pieces, b.start = nil, nil, nil, b.end
	} else {
		b.tail, b.few, b.pieces, b.start, b.end = b.tail[:0], b.few[:0], b.pieces[:0], 0, 0
	}
	b.decoded = 0
}

// Close gives up the file, if there is one.
func (b *Buffer[V]) Close() {
	if b.file != nil {
		_ = b.file.Close() // its content is no longer wanted
	}
}
