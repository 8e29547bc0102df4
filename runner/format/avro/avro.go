// Package avro is the input format of Avro's container files. A job reads them with mr.MapRecords, or as lines of JSON.
package avro

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/column"
	"gomr/runner/format/internal/logical"
)

// Format is the format's name.
const Format format.Name = "avro"

func init() {
	format.RegisterInput(format.InputType{Name: Format, Content: format.BinaryRecords,
		Aliases: []string{"AvroAsTextInputFormat"}, New: func(c *conf.Conf) (format.InputFormat, error) {
			limit, err := format.MaxLineKey.Get(c)
			return input{int(limit)}, err
		}})
}

type input struct {
	limit int // of the header, a block and a decoded record
}

func (input) Splits(s *format.Splitter) ([]format.Split, error) {
	return s.BySize(func(*format.File) (bool, error) { return true, nil })
}

// Open reads the blocks that follow the sync marks which start in the split.
func (in input) Open(f *format.File) (format.Records, error) {
	r := &records{file: f, limit: in.limit, in: &countingReader{Reader: bufio.NewReaderSize(f, 64<<10)}}
	r.partitions = format.NewJSONPartitions(f.Split)
	h, err := format.Shared(f, r.readHeader)
	if err != nil {
		return nil, err
	}
	r.header, r.decoder.calendar = *h, h.calendar
	return r, r.findMark(max(f.Start, h.size-markSize))
}

const (
	magic    = "Obj\x01"
	markSize = 16
)

// A header is what a file says of itself. Its splits share it.
type header struct {
	schema   *node
	codec    blockCodec // nil for none
	calendar *logical.Calendar
	mark     [markSize]byte
	size     int64
}

// records is a column.Source.
type records struct {
	header
	file  *format.File
	in    *countingReader
	limit int

	stored, contents []byte
	decoder          decoder
	blockAt          int64
	count, index     int64 // the block's records, and those before the batch
	ended            bool
	err              error

	wanted *column.Selection
	batch  column.Batch
	lines  column.Lines

	partitions *format.JSONPartitions
}

func (r *records) readHeader() (h *header, err error) {
	if start, _ := r.in.Peek(len(magic)); string(start) != magic {
		return nil, errors.New("it is not an Avro file")
	}
	r.in.skip(len(magic))
	meta := map[string]string{}
	for count := r.in.long(); count != 0 && r.in.err == nil; count = r.in.long() {
		if count < 0 { // the size in bytes follows
			count = -count
			r.in.long()
		}
		for ; count > 0 && r.in.err == nil; count-- {
			name := string(r.in.sized(r.limit-int(r.in.offset), nil))
			meta[name] = string(r.in.sized(r.limit-int(r.in.offset), nil))
		}
	}
	h = &header{calendar: logical.CalendarOf(meta, false)}
	r.in.take(markSize, h.mark[:0])
	if r.in.err != nil {
		return nil, r.in.err
	}
	h.size = r.in.offset
	h.schema, err = parseSchema([]byte(meta["avro.schema"]))
	if err != nil {
		return nil, err
	}
	h.codec, err = codecOf(meta["avro.codec"])
	return h, err
}

// findMark moves to the end of the first sync mark that starts at or after offset.
func (r *records) findMark(offset int64) error {
	if r.in.offset == r.size && offset == r.size-markSize { // the header has just been read
		return nil
	}
	if _, err := r.file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	r.in.Reset(r.file)
	r.in.offset = offset
	for r.in.offset < r.file.End() {
		window, err := r.in.Peek(r.in.Size())
		if at := bytes.Index(window, r.mark[:]); at >= 0 {
			r.in.skip(at + markSize)
			return nil
		}
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		r.in.skip(len(window) - markSize + 1)
	}
	r.ended = true
	return nil
}

func (r *records) Schema() *column.Type { return r.schema.t }

func (r *records) Want(s *column.Selection) { r.wanted, r.decoder.printing = s, s.ToPrint }

// batchBytes bounds what the records of a batch take, but for the last.
const batchBytes = 1 << 20

func (r *records) NextBatch() *column.Batch {
	b, d := &r.batch, &r.decoder
	r.index += int64(b.Len)
	b.Reset()
	for r.index >= r.count || r.err != nil {
		if !r.nextBlock() {
			return nil
		}
	}
	d.texts = d.texts[:0]
	for size := 0; b.Len < int(min(column.BatchSize, r.count-r.index)) && size < batchBytes; size += r.limit - d.budget {
		b.Current, d.budget = b.Len, r.limit
		d.value(r.schema, r.wanted, &b.Column)
		if r.index+int64(b.Len) == r.count && d.at < len(d.block) {
			d.fail(errDamaged)
		}
		if d.err != nil {
			r.err = r.describe(d.err)
			return nil
		}
	}
	b.Current = 0
	return b
}

func (r *records) describe(err error) error {
	if errors.Is(err, errTooLarge) {
		return fmt.Errorf("%s is damaged, or takes more than %d bytes; if that is right, raise %s", r.Place(), r.limit,
			format.MaxLineKey)
	}
	return fmt.Errorf("%s: %w", r.Place(), err)
}

func (r *records) nextBlock() bool {
	if r.ended || r.err != nil || r.in.offset-markSize >= r.file.End() || r.in.offset >= r.file.FileSize() {
		return false
	}
	r.blockAt = r.in.offset
	count := r.in.long()
	r.stored = r.in.sized(r.limit, r.stored[:0])
	mark := r.in.take(markSize, make([]byte, 0, markSize))
	err := r.in.err
	if err == nil && (count < 0 || count > int64(r.limit) || !bytes.Equal(mark, r.mark[:])) {
		err = errors.New("it does not end with the file's sync mark")
	}
	r.decoder.block, r.decoder.at = r.stored, 0
	if err == nil && r.codec != nil {
		r.contents, err = r.codec(r.contents[:0], r.stored, r.limit)
		r.decoder.block = r.contents
	}
	if err != nil {
		r.err = fmt.Errorf("the block at offset %d: %w", r.blockAt, err)
		return false
	}
	r.count, r.index = count, 0
	return true
}

func (r *records) Next() ([]byte, bool) {
	line, ok := r.lines.Next(r)
	return r.partitions.Add(line), ok
}

func (r *records) Offset() int64 { return r.blockAt }
func (r *records) Err() error    { return r.err }

func (r *records) Place() string {
	return fmt.Sprintf("record %d of the block at offset %d", r.index+int64(r.batch.Current)+1, r.blockAt)
}
