// Package tera is the format of the sort benchmark: rows of a 10-byte key and a 90-byte value. It uses the public
// API alone, so it is a model for a format of your own.
package tera

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/writable"
)

// Format is the name of the input format and of the output format.
const Format format.Name = "tera"

const (
	keySize = 10
	rowSize = 100

	bufferSize = 128 << 10
)

func init() {
	const class = "org.apache.hadoop.examples.terasort.Tera"
	format.RegisterInput(format.InputType{
		Name: Format, Class: class + "InputFormat",
		New: func(*conf.Conf) (format.InputFormat, error) { return input{}, nil },
	})
	format.RegisterOutput(format.OutputType{
		Name: Format, Class: class + "OutputFormat",
		New: func(*conf.Conf, format.Schema) (format.OutputFormat, error) { return output{}, nil },
	})
}

type input struct{}

func (input) Splits(s *format.Splitter) ([]format.Split, error) {
	if err := s.CheckCodecs(); err != nil {
		return nil, err
	}
	return s.BySize(func(f *format.File) (bool, error) { return !f.Compressed(), nil })
}

// Open gives the rows that start inside the split.
func (input) Open(f *format.File) (format.Records, error) {
	if f.Compressed() {
		content, err := f.Content()
		return &rows{src: bufio.NewReaderSize(content, bufferSize), end: f.End()}, err
	}
	first := (f.Start + rowSize - 1) / rowSize * rowSize
	_, err := f.Seek(first, io.SeekStart)
	size := min(f.Length+rowSize, bufferSize)
	return &rows{src: bufio.NewReaderSize(f, int(size)), next: first, end: f.End()}, err
}

type rows struct {
	src       *bufio.Reader
	row       []byte
	next, end int64
	err       error
}

func (r *rows) Next() ([]byte, bool) {
	if r.next >= r.end {
		return nil, false
	}
	var err error
	r.row, err = r.src.Peek(rowSize)
	switch {
	case err == nil:
		_, _ = r.src.Discard(rowSize) // cannot fail after Peek
		r.next += rowSize
		return r.row[keySize:rowSize:rowSize], true
	case !errors.Is(err, io.EOF):
		r.err = err
	case len(r.row) > 0:
		r.err = fmt.Errorf("the row at offset %d has %d bytes, not %d", r.next, len(r.row), rowSize)
	}
	return nil, false
}

func (r *rows) Key() []byte                       { return r.row[:keySize:keySize] }
func (r *rows) Types() (key, value writable.Type) { return writable.Text, writable.Text }
func (r *rows) Offset() int64                     { return r.next - rowSize }
func (r *rows) Err() error                        { return r.err }

// output is never compressed, as in Hadoop.
type output struct{}

func (output) Ext() string                   { return "" }
func (output) MaxSize(key, value []byte) int { return len(key) + len(value) }

func (output) Append(dst, key, value []byte) []byte {
	dst = append(dst, key...)
	return append(dst, value...)
}

func (o output) NewWriter(w io.Writer, cores int) (format.RecordWriter, error) {
	return format.NewAppendWriter(o.Append, w, format.Compression{}, cores), nil
}
