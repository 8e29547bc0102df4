package mr

import (
	"runtime"

	"gomr/runner/format"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/gotype"
)

// A reduce function runs on one core, and printing and writing can be half of its time. So where a core is spare, the
// function only encodes what it emits, and another goroutine does the rest behind it.

// writesBehind reports whether that pays for a job, and cannot be told from the usual way. Tables have their own.
func writesBehind[K, V any](job *raw.Job) bool {
	_, isEncoded := job.Output.Format.(format.Encoded)
	hasSpareCore := job.Reducers < runtime.GOMAXPROCS(0)
	key, value := gotype.For[K](), gotype.For[V]()
	onlyCopies := isPrinted(key) && isPrinted(value)
	return hasSpareCore && !isEncoded && !job.Output.Partitioned && !onlyCopies && enc.IsPlain(key) && enc.IsPlain(value)
}

// isPrinted reports whether a value is its own text.
func isPrinted(t *gotype.Type) bool { return t.IsText() || t.Size == 0 }

// reduceAhead runs a reduce function, and returns once all that it has emitted has been passed to emit.
func reduceAhead[K, V any](reduce reducer[K, V], out *raw.Output) raw.Reduce {
	return func(t *raw.Task, in *raw.Groups, emit raw.Emit) error {
		r := newRelay(t, func() raw.Emit { return fromEncodings[K, V](out, emit) })
		defer r.stop()
		err := reduce(t, in, encoding(t, r.emit, enc.NewValue[K]().Encode, enc.NewValue[V]().Encode, true))
		if err == nil {
			r.send()
		}
		return err
	}
}

// fromEncodings returns the function that takes encoded records to emit, in the form that out takes.
//
//go:noinline
func fromEncodings[K, V any](out *raw.Output, emit raw.Emit) raw.Emit {
	decodeKey, decodeValue := enc.NewLentValue[K]().Decode, enc.NewLentValue[V]().Decode
	key, value := forOutput[K](out), forOutput[V](out)
	return func(k, v []byte) { emit(key(decodeKey(k)), value(decodeValue(v))) }
}

// A relay passes records to a goroutine of its own, a block at a time. The blocks lie on the heap and no channel is
// closed, since a reduce function that fails may leave a goroutine behind that still emits.
type relay struct {
	task        *raw.Task
	block       []byte
	full, empty chan []byte
	stopped     chan struct{}
}

// relayBlocks may be on their way at once. They bridge a pause of the disk.
const relayBlocks = 16

// newRelay calls newEmit on the goroutine, so that what that writes shares no cache line with what the caller does.
func newRelay(t *raw.Task, newEmit func() raw.Emit) *relay {
	r := &relay{task: t, full: make(chan []byte, relayBlocks+1), empty: make(chan []byte, relayBlocks)}
	r.stopped = make(chan struct{})
	for range relayBlocks - 1 {
		r.empty <- nil
	}
	go func() {
		defer close(r.stopped)
		if err := raw.Protect(func() error { return r.receive(newEmit) }); err != nil {
			t.Fail(err)
		}
	}()
	return r
}

func (r *relay) receive(newEmit func() raw.Emit) error {
	var emit raw.Emit
	for block := <-r.full; block != nil; block = <-r.full {
		if emit == nil {
			emit = newEmit()
		}
		for at := 0; at < len(block); {
			key, value, end := raw.Bounds(block, at)
			emit(block[key:value], block[value:end])
			at = end
		}
		r.empty <- block[:0]
	}
	return nil
}

// emit is a raw.Emit.
func (r *relay) emit(key, value []byte) {
	if !r.task.Alive() {
		return
	}
	r.block = raw.AppendRecord(r.block, key, value)
	if len(r.block) >= mem.PageSize {
		r.send()
	}
}

// send passes the block on, and waits for another. After a long record it waits for all, so that those do not pile up.
func (r *relay) send() {
	// Once the task has ended no block is taken back, so further ones would fill the channels.
	if len(r.block) == 0 || r.task.Err() != nil {
		r.block = r.block[:0]
		return
	}
	wanted := 1
	if len(r.block) > relayBlocks*mem.PageSize {
		wanted = relayBlocks
	}
	r.full <- r.block
	for range wanted {
		select {
		case r.block = <-r.empty:
		case <-r.task.Context().Done():
			r.block = nil
			return
		}
	}
	for range wanted - 1 {
		r.empty <- nil
	}
}

// stop waits until the blocks that have been sent are done with.
func (r *relay) stop() {
	r.full <- nil
	<-r.stopped
}
