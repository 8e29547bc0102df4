package seqfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gomr/runner/format/internal/codec"
	"gomr/runner/format/writable"
)

// DefaultLimit is a new Reader's Limit.
const DefaultLimit = 256 << 20

const bufferSize = 128 << 10

// Reader reads the records of a SequenceFile, or of one split of it.
type Reader struct {
	KeyType, ValueType writable.Type
	// UnknownClass is set if gomr has no such types. Next then fails, unless KeepSerialized was called.
	UnknownClass error
	// Limit is the most bytes that a record, or the keys or values of a block, may take.
	Limit int

	in          input
	compression Compression
	codec       *codec.Codec
	mark        syncMark
	end         int64
	done        bool
	serialized  bool
	offset      int64
	key, value  []byte

	// The current block, or in values.data the current compressed record's value.
	keys, values column
	left         int64
}

// A column is the keys or the values of a block, and how far they have been read.
type column struct {
	lengths, data     []byte
	lengthsAt, dataAt int
}

// NewStreamReader returns a Reader of all the records in r.
func NewStreamReader(r io.Reader) (*Reader, error) {
	reader := &Reader{Limit: DefaultLimit, in: input{buf: bufio.NewReaderSize(r, bufferSize)}, end: math.MaxInt64}
	if err := reader.readHeader(); err != nil {
		return nil, err
	}
	return reader, nil
}

// NewReader returns a Reader of the split [start, end) of r. As in Hadoop, the records between
// two sync marks belong to the split in which the first mark starts, and the end of the header
// counts as a mark. So splits that cover a file read each record once.
func NewReader(r io.ReadSeeker, start, end int64) (*Reader, error) {
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	reader, err := NewStreamReader(r)
	if err != nil {
		return nil, err
	}
	reader.end = end
	in := &reader.in
	if start <= in.pos {
		reader.done = in.pos >= end
		return reader, nil
	}
	if _, err := r.Seek(start, io.SeekStart); err != nil {
		return nil, err
	}
	in.buf.Reset(r)
	in.pos, reader.offset = start, start
	reader.done = !in.skipTo(reader.mark[:], end)
	if in.err != nil {
		return nil, reader.Err()
	}
	return reader, nil
}

// KeepSerialized makes keys and values Bytes, which hold them as they are stored.
func (r *Reader) KeepSerialized() {
	r.KeyType, r.ValueType, r.UnknownClass, r.serialized = writable.Bytes, writable.Bytes, nil, true
}

// Next moves to the next record. After it has returned false, Err tells the end from a failure.
func (r *Reader) Next() bool {
	if r.done || r.UnknownClass != nil {
		return false
	}
	var key, value []byte
	if r.compression == Block {
		key, value = r.nextInBlock()
	} else {
		key, value = r.nextRecord()
	}
	if !r.done {
		r.key, r.value = r.payload(r.KeyType, key), r.payload(r.ValueType, value)
	}
	r.done = r.done || r.in.err != nil
	return !r.done
}

// Key returns the payload of the current key, which is lent until the next call of Next.
func (r *Reader) Key() []byte { return r.key }

// Value returns the payload of the current value, which is lent until the next call of Next.
func (r *Reader) Value() []byte { return r.value }

// Offset returns where in the file the current record, or its block, starts.
func (r *Reader) Offset() int64 { return r.offset }

// Err returns the failure that stopped Next, if there was one.
func (r *Reader) Err() error {
	switch err := r.in.err; {
	case err == nil:
		return r.UnknownClass
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the SequenceFile is %w after byte %d: %w", codec.ErrCutShort, r.offset, err)
	default:
		return fmt.Errorf("cannot read the SequenceFile at byte %d: %w", r.offset, err)
	}
}

func (r *Reader) payload(t writable.Type, serialized []byte) []byte {
	if r.serialized {
		return slices.Clip(serialized)
	}
	p, ok := t.Payload(serialized)
	if !ok {
		r.in.fail(fmt.Errorf("a record's %s is damaged", t))
	}
	return p[:len(p):len(p)]
}

// passMark consumes a sync mark if one is next, and notes the end of the file or the split.
// The mark that ends a split is checked too: if it is damaged, the next split will not find it.
func (r *Reader) passMark() bool {
	r.offset = r.in.pos
	next := r.in.peek(len(syncEscape))
	if string(next) != syncEscape {
		r.done = len(next) == 0
		return false
	}
	if !bytes.Equal(r.in.take(len(r.mark)), r.mark[:]) {
		r.in.fail(errors.New("a sync mark is damaged"))
	}
	r.done = r.offset >= r.end || r.in.err != nil
	return !r.done
}

func (r *Reader) nextRecord() (key, value []byte) {
	for r.passMark() {
	}
	if r.done {
		return nil, nil
	}
	size := r.in.checked(int64(r.in.uint32()), r.Limit)
	keySize := r.in.checked(int64(r.in.uint32()), size)
	record := r.in.take(size)
	if r.in.err != nil {
		return nil, nil
	}
	if r.compression == None {
		return record[:keySize], record[keySize:]
	}
	r.values.data = r.decompress(r.values.data, record[keySize:])
	return record[:keySize], r.values.data
}

func (r *Reader) nextInBlock() (key, value []byte) {
	for r.left == 0 && !r.done && r.in.err == nil {
		r.readBlock()
	}
	if r.done || r.in.err != nil {
		return nil, nil
	}
	r.left--
	key, keyOK := r.keys.next()
	value, valueOK := r.values.next()
	if !keyOK || !valueOK {
		r.in.fail(errors.New("a block has fewer records than it claims"))
	}
	return key, value
}

func (r *Reader) readBlock() {
	if !r.keys.spent() || !r.values.spent() {
		r.in.fail(errors.New("a block has more records than it claims"))
		return
	}
	if !r.passMark() {
		if !r.done {
			r.in.take(len(r.mark)) // a file that ends here is cut short
			r.in.fail(errors.New("a block has no sync mark"))
		}
		return
	}
	r.left = int64(r.in.checked(r.in.vint(), math.MaxInt32))
	section := func(buf []byte) []byte {
		return r.decompress(buf, r.in.take(r.in.checked(r.in.vint(), r.Limit)))
	}
	r.keys = column{lengths: section(r.keys.lengths), data: section(r.keys.data)}
	r.values = column{lengths: section(r.values.lengths), data: section(r.values.data)}
}

func (r *Reader) decompress(buf, packed []byte) []byte {
	if r.in.err != nil || len(packed) == 0 {
		return buf[:0]
	}
	buf, err := r.codec.Decompress(buf[:0], packed, r.Limit)
	if errors.Is(err, codec.ErrTooLarge) {
		err = fmt.Errorf("%w of %d bytes", err, r.Limit)
	}
	if err != nil {
		r.in.fail(err)
	}
	return buf
}

func (c *column) next() ([]byte, bool) {
	size, n := writable.VInt(c.lengths[c.lengthsAt:])
	rest := c.data[c.dataAt:]
	if n == 0 || size < 0 || size > int64(len(rest)) {
		return nil, false
	}
	c.lengthsAt += n
	c.dataAt += int(size)
	return rest[:size], true
}

func (c *column) spent() bool { return c.lengthsAt == len(c.lengths) && c.dataAt == len(c.data) }
