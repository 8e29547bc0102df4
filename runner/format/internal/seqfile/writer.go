package seqfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"gomr/runner/format/internal/codec"
	"gomr/runner/format/internal/inorder"
	"gomr/runner/format/writable"
)

const (
	// DefaultBlockSize is Hadoop's default for io.seqfile.compress.blocksize.
	DefaultBlockSize = 1_000_000
	// SyncInterval is Hadoop's distance between sync marks in a file without blocks, and its least split size.
	SyncInterval = 100 << 10
)

var errClosed = errors.New("write to a closed SequenceFile")

// Options describes the file that a Writer makes.
type Options struct {
	Key, Value  writable.Type
	Compression Compression
	Codec       *codec.Codec // needed unless Compression is None
	BlockSize   int          // the uncompressed bytes in a block; 0 means DefaultBlockSize
	Workers     int          // the cores to compress on; the file's bytes do not depend on it
}

// Writer writes a SequenceFile. The same options and records give the same bytes. A Writer that
// is dropped without Close leaks nothing.
type Writer struct {
	options   Options
	out       io.Writer
	batchSize int
	filling   *batch
	queue     *inorder.Queue[batch]
	mark      *syncMark // nil until the header is written
	err       error
}

// A batch is the records between two sync marks.
type batch struct {
	records []byte // as a file without compression has them
	size    int    // of the same in a block's columns
	count   int64

	keys, values    column
	packed, scratch []byte
}

// NewWriter returns a Writer to w.
func NewWriter(w io.Writer, o Options) (*Writer, error) {
	if o.Compression != None && o.Codec == nil {
		return nil, errors.New("a compressed SequenceFile needs a codec")
	}
	if o.BlockSize < 0 {
		return nil, fmt.Errorf("a SequenceFile's block size cannot be %d", o.BlockSize)
	}
	writer := &Writer{options: o, out: w, batchSize: SyncInterval, filling: new(batch)}
	pack := writer.packRecords
	if o.Compression == Block {
		// Half the reader's limit, so that gomr can read what it writes.
		writer.batchSize, pack = min(cmp.Or(o.BlockSize, DefaultBlockSize), DefaultLimit/2), writer.packBlock
	}
	if o.Compression == None {
		o.Workers, pack = 1, func(b *batch) { b.packed, b.records = b.records, b.packed }
	}
	writer.queue = inorder.New(o.Workers, pack, writer.deliver)
	return writer, nil
}

// Write adds a record, given as payloads, and copies them before it returns.
func (w *Writer) Write(key, value []byte) error {
	if w.err == nil {
		w.err = w.options.check(key, value)
	}
	if w.err != nil {
		return w.err
	}
	b := w.filling
	start := len(b.records)
	b.records = w.options.appendChecked(b.records, key, value)
	key, value, _ = cutRecord(b.records[start:])
	if w.count(key, value) {
		w.finishBatch()
	}
	return w.err
}

// WriteAppended adds records that Append has prepared, which other cores can do.
func (w *Writer) WriteAppended(records []byte) error {
	for rest := records; len(rest) > 0 && w.err == nil; {
		if binary.BigEndian.Uint32(rest) == refused {
			w.err = errRefused
			break
		}
		var key, value []byte
		key, value, rest = cutRecord(rest)
		full := w.count(key, value)
		if full || len(rest) == 0 {
			w.filling.records = append(w.filling.records, records[:len(records)-len(rest)]...)
			records = rest
		}
		if full {
			w.finishBatch()
		}
	}
	return w.err
}

// count notes a record of the batch that is being filled, and reports whether that is full.
func (w *Writer) count(key, value []byte) bool {
	var lengths [2 * binary.MaxVarintLen64]byte
	b := w.filling
	b.size += len(writable.AppendVInt(writable.AppendVInt(lengths[:0], int64(len(key))), int64(len(value)))) +
		len(key) + len(value)
	b.count++
	return b.size >= w.batchSize
}

func (w *Writer) finishBatch() {
	w.filling, w.err = w.queue.Add(w.filling)
	w.filling.records, w.filling.size, w.filling.count = w.filling.records[:0], 0, 0
}

// Close writes what is buffered. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.err == nil {
		w.err = cmp.Or(w.queue.Finish(w.filling), errClosed)
	}
	if errors.Is(w.err, errClosed) {
		return nil
	}
	return w.err
}

func (c *column) add(serialized []byte) {
	c.data = append(c.data, serialized...)
	c.lengths = writable.AppendVInt(c.lengths, int64(len(serialized)))
}

func (c *column) clear() { *c = column{lengths: c.lengths[:0], data: c.data[:0]} }

func (w *Writer) packRecords(b *batch) {
	out := b.packed[:0]
	for rest := b.records; len(rest) > 0; {
		var key, value []byte
		key, value, rest = cutRecord(rest)
		b.scratch = w.options.Codec.Compress(b.scratch[:0], value)
		value = b.scratch
		out = binary.BigEndian.AppendUint32(out, uint32(len(key)+len(value)))
		out = binary.BigEndian.AppendUint32(out, uint32(len(key)))
		out = append(append(out, key...), value...)
	}
	b.packed = out
}

func (w *Writer) packBlock(b *batch) {
	b.packed = b.packed[:0]
	if b.count == 0 {
		return
	}
	b.keys.clear()
	b.values.clear()
	for rest := b.records; len(rest) > 0; {
		var key, value []byte
		key, value, rest = cutRecord(rest)
		b.keys.add(key)
		b.values.add(value)
	}
	b.packed = writable.AppendVInt(b.packed, b.count)
	for _, section := range [][]byte{b.keys.lengths, b.keys.data, b.values.lengths, b.values.data} {
		b.scratch = w.options.Codec.Compress(b.scratch[:0], section)
		b.packed = append(writable.AppendVInt(b.packed, int64(len(b.scratch))), b.scratch...)
	}
}

// deliver writes a packed batch after the header or a sync mark.
//
// Hadoop's mark is random. A constant one would also stand in any SequenceFile that is stored as a
// value of this one, and mislead a split's reader, so this one is a hash of the first batch.
func (w *Writer) deliver(b *batch) error {
	lead := b.scratch[:0]
	first := w.mark == nil
	if first {
		sum := sha256.Sum256(b.packed)
		w.mark = new(syncMark)
		copy(w.mark[copy(w.mark[:], syncEscape):], sum[:])
		lead = appendHeader(lead, &w.options, w.mark)
	}
	if b.count > 0 && (!first || w.options.Compression == Block) {
		lead = append(lead, w.mark[:]...)
	}
	b.scratch = lead
	if bytes.Contains(b.packed, w.mark[len(syncEscape):]) {
		return errors.New("a record holds this SequenceFile's own sync mark: choose another compression or block size")
	}
	for _, p := range [][]byte{lead, b.packed} {
		if len(p) == 0 {
			continue
		}
		if _, err := w.out.Write(p); err != nil {
			return err
		}
	}
	return nil
}
