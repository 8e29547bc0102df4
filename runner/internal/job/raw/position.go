package raw

import "math"

// NoSplit is the Split of a task that is not reading one.
const NoSplit = -1

// A Position is how far a task has come through its input.
type Position struct {
	Done    float64 // from 0 to 1
	Records int64   // that a map task has read
	Split   int     // the index, among a map task's splits, of the one that it is reading
}

// A Pipe holds input that a task has read and that its program has yet to take. Any goroutine may use it.
type Pipe interface {
	// Position returns how far the program has come, given how far the task has read.
	Position(read Position) Position
}

// SetPipe makes the task's Position that of the program behind the pipe.
func (t *Task) SetPipe(pipe Pipe) { t.pipe.Store(&pipe) }

// FailReading is Fail for an input that cannot be read. The task's Position becomes the reader's, which is at fault.
func (t *Task) FailReading(cause error) {
	if t.Err() == nil {
		t.pipe.Store(nil)
	}
	t.Fail(cause)
}

// SetSplit notes which of its splits a map task is reading.
func (t *Task) SetSplit(index int) { t.split.Store(int64(index)) }

// Position returns the last position that the task reported.
func (t *Task) Position() Position {
	read := Position{Done: math.Float64frombits(t.progress.Load()), Records: t.records.Load(), Split: int(t.split.Load())}
	if pipe := t.pipe.Load(); pipe != nil {
		return (*pipe).Position(read)
	}
	return read
}
