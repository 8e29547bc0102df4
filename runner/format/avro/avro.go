// Package avro is the input format of Avro's container files. A job reads them with mr.MapRecords, or as lines of JSON.
package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/types/record"
)

// Format is the format's name.
const Format format.Name = "avro"

func init() {
	format.RegisterInput(format.InputType{Name: Format, Content: format.BinaryRecords,
		Aliases: []string{"AvroAsTextInputFormat"}, New: func(c *conf.Conf) (format.InputFormat, error) {
			lines, err := format.NewLines(c)
			return input{maxBlock: lines.MaxLength}, err
		}})
}

type input struct{ maxBlock int }

func (input) Splits(s *format.Splitter) ([]format.Split, error) {
	return s.BySize(func(*format.File) (bool, error) { return true, nil })
}

// Open reads the blocks that follow the sync marks which start in the split.
func (in input) Open(f *format.File) (format.Records, error) {
	r := &records{file: f, maxBlock: in.maxBlock, in: &countingReader{Reader: bufio.NewReaderSize(f, 64<<10)}}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	if f.Start > r.in.offset-markSize {
		return r, r.findMark(f.Start)
	}
	return r, nil
}

const (
	magic    = "Obj\x01"
	markSize = 16
)

// records is a record.Source.
type records struct {
	file     *format.File
	in       *countingReader
	maxBlock int
	schema   *avro.SchemaNode
	codec    blockCodec
	mark     [markSize]byte

	stored       []byte
	block        decoder
	blockAt      int64
	count, index int64 // the block's records, and those that have been read
	ended        bool
	err          error

	read func()       // a record, into its target
	json *record.JSON // the target, unless Bind gave another
}

func (r *records) readHeader() error {
	if start, _ := r.in.Peek(len(magic)); string(start) != magic {
		return errors.New("it is not an Avro file")
	}
	r.in.take(len(magic), nil)
	meta := map[string]string{}
	for count := r.in.long(); count != 0 && r.in.err == nil; count = r.in.long() {
		if count < 0 { // the size in bytes follows
			count = -count
			r.in.long()
		}
		for ; count > 0 && r.in.err == nil; count-- {
			name := string(r.in.sized(r.maxBlock, nil))
			meta[name] = string(r.in.sized(r.maxBlock, nil))
		}
	}
	r.in.take(markSize, r.mark[:0])
	if r.in.err != nil {
		return r.in.err
	}
	schema, err := avro.Parse(meta["avro.schema"], avro.WithLaxNames(nil))
	if err != nil {
		return fmt.Errorf("its schema cannot be read: %w", err)
	}
	r.schema = schema.Root()
	r.codec, err = codecOf(cmp.Or(meta["avro.codec"], "null"))
	return err
}

// findMark moves to the end of the first sync mark that starts at or after offset.
func (r *records) findMark(offset int64) error {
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

func (r *records) Bind(root *record.Slot) (err error) {
	r.read, err = newCompiler(&r.block, r.schema).compile(r.schema, root)
	return err
}

func (r *records) Fill() bool {
	for r.index == r.count {
		if !r.nextBlock() {
			return false
		}
	}
	r.index++
	r.read()
	if r.block.damaged || r.index == r.count && len(r.block.rest) > 0 {
		r.err = fmt.Errorf("%s is damaged", r.Place())
		r.count = r.index
		return false
	}
	return true
}

func (r *records) nextBlock() bool {
	if r.ended || r.err != nil || r.in.offset-markSize >= r.file.End() || r.in.offset >= r.file.FileSize() {
		return false
	}
	r.blockAt = r.in.offset
	count := r.in.long()
	r.stored = r.in.sized(r.maxBlock, r.stored[:0])
	mark := r.in.take(markSize, make([]byte, 0, markSize))
	err := r.in.err
	if err == nil && (count < 0 || count > int64(r.maxBlock) || !bytes.Equal(mark, r.mark[:])) {
		err = errors.New("it does not end with the file's sync mark")
	}
	if err == nil {
		r.block.rest, err = r.codec(r.stored, r.maxBlock)
	}
	if err != nil {
		r.err = fmt.Errorf("the block at offset %d: %w", r.blockAt, err)
		return false
	}
	r.count, r.index = count, 0
	return true
}

func (r *records) Next() ([]byte, bool) {
	if r.json == nil {
		r.json = record.NewJSON()
		r.read, r.err = newCompiler(&r.block, r.schema).compile(r.schema, r.json)
	}
	ok := r.Fill()
	return r.json.Take(), ok
}

func (r *records) Offset() int64 { return r.blockAt }
func (r *records) Err() error    { return r.err }

func (r *records) Place() string {
	return fmt.Sprintf("record %d of the block at offset %d", r.index, r.blockAt)
}

// A countingReader reads a file's framing, and keeps its first error.
type countingReader struct {
	*bufio.Reader
	offset int64
	err    error
}

func (c *countingReader) fail(err error) {
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	c.err = cmp.Or(c.err, err)
}

func (c *countingReader) skip(n int) {
	n, err := c.Discard(n)
	c.offset += int64(n)
	c.fail(err)
}

func (c *countingReader) long() int64 {
	ahead, err := c.Peek(binary.MaxVarintLen64)
	n, size := binary.Varint(ahead)
	if size <= 0 {
		c.fail(cmp.Or(err, errors.New("a number is too long")))
		return 0
	}
	c.skip(size)
	return n
}

// take appends n bytes to dst, which grows only as they arrive.
func (c *countingReader) take(n int, dst []byte) []byte {
	for n > 0 && c.err == nil {
		part, err := c.Peek(min(n, c.Size()))
		dst, n = append(dst, part...), n-len(part)
		c.skip(len(part))
		c.fail(err)
	}
	return dst
}

// sized appends bytes that follow their length.
func (c *countingReader) sized(limit int, dst []byte) []byte {
	n := c.long()
	if n < 0 || n > int64(limit) {
		c.fail(fmt.Errorf("it claims %d bytes; if that is right, raise %s", n, format.MaxLineKey))
	}
	return c.take(int(n), dst)
}
