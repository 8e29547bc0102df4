package format

import (
	"io"
	"reflect"

	"gomr/runner/format/writable"
)

// An OutputFormat writes one kind of file. Its methods are called from many goroutines at once. It gets keys and
// values as they print, unless it is also [Binary] or [Encoded].
type OutputFormat interface {
	// Ext is the ending of a part file's name, with its dot, or "".
	Ext() string
	// NewWriter starts a part file. It may keep the given number of cores busy.
	NewWriter(w io.Writer, cores int) (RecordWriter, error)
}

// A RecordWriter writes one part file. After a failure it is dropped without a call of Close.
type RecordWriter interface {
	// Write adds a record, which is only lent.
	Write(key, value []byte) error
	// Close writes what is buffered. It does not close the underlying writer.
	Close() error
}

// Binary marks an OutputFormat that takes keys and values as the payloads of their Writable types.
type Binary interface{ TakesPayloads() }

// Encoded marks an OutputFormat that takes keys and values in gomr's own encoding, as its formats of tables do.
type Encoded interface{ TakesEncodings() }

// An Appender is an OutputFormat whose records do not depend on each other, so that the engine can prepare stretches
// of a file side by side. Its NewWriter returns an [AppendWriter], or another writer with that WriteAppended method.
type Appender interface {
	// MaxSize is the most bytes that Append adds for a record.
	MaxSize(key, value []byte) int
	// Append appends a record to dst.
	Append(dst, key, value []byte) []byte
}

// A Schema is the types of the keys and values in an output.
type Schema struct {
	Key, Value writable.Type
	// KeyType and ValueType are nil unless the job is in Go.
	KeyType, ValueType reflect.Type
}

// An AppendWriter is the RecordWriter of a format whose files are their records one after another.
type AppendWriter struct {
	appendRecord func(dst, key, value []byte) []byte
	dst          io.Writer
	compressor   io.WriteCloser // nil for a plain file
	buf          []byte
}

// NewAppendWriter returns a writer to w that compresses on the given number of cores.
func NewAppendWriter(
	appendRecord func(dst, key, value []byte) []byte, w io.Writer, compression Compression, cores int,
) *AppendWriter {
	if compression.codec == nil {
		return &AppendWriter{appendRecord: appendRecord, dst: w}
	}
	compressor := compression.codec.NewWriter(w, cores)
	return &AppendWriter{appendRecord: appendRecord, dst: compressor, compressor: compressor}
}

// Write adds a record to a block, and writes that once it is full.
func (w *AppendWriter) Write(key, value []byte) error {
	w.buf = w.appendRecord(w.buf, key, value)
	if len(w.buf) < blockSize {
		return nil
	}
	return w.flush()
}

// WriteAppended adds records that the format's Append has prepared.
func (w *AppendWriter) WriteAppended(records []byte) error {
	if err := w.flush(); err != nil {
		return err
	}
	_, err := w.dst.Write(records)
	return err
}

func (w *AppendWriter) flush() error {
	if len(w.buf) == 0 {
		return nil
	}
	_, err := w.dst.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

// Close writes the last block, and ends the compressed stream.
func (w *AppendWriter) Close() error {
	if err := w.flush(); err != nil || w.compressor == nil {
		return err
	}
	return w.compressor.Close()
}
