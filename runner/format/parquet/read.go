// Package parquet is the format of Parquet files. A job reads them with mr.MapRecords, or as lines of JSON, and writes
// the fields of its keys and values as columns.
package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/types/record"
)

// Format is the format's name, for input and for output.
const Format format.Name = "parquet"

func init() {
	format.RegisterInput(format.InputType{
		Name: Format, Content: format.BinaryRecords,
		New: func(*conf.Conf) (format.InputFormat, error) { return input{}, nil },
	})
	format.RegisterOutput(format.OutputType{Name: Format, Content: format.BinaryRecords, New: newOutput})
}

type input struct{}

func (input) Splits(s *format.Splitter) ([]format.Split, error) {
	return s.BySize(func(*format.File) (bool, error) { return true, nil })
}

// readerAt serves one goroutine.
type readerAt struct{ io.ReadSeeker }

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := r.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(r, p)
	if err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	return n, err
}

// Open reads the row groups whose middles lie in the split, as parquet-java does.
func (input) Open(f *format.File) (format.Records, error) {
	// A seek is dear on a server, so each column reads further ahead there.
	buffer := 256 << 10
	if f.Path.IsLocal() {
		buffer = 32 << 10
	}
	r := new(records)
	err := protect(func() (err error) {
		r.file, err = parquet.OpenFile(readerAt{f}, f.FileSize(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
			parquet.ReadBufferSize(buffer))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("it is not a whole Parquet file: %w", err)
	}
	var firstRow int64
	for i, group := range r.file.Metadata().RowGroups {
		start, size := extent(&group)
		if middle := min(max(start+size/2, 0), f.FileSize()-1); f.Start <= middle && middle < f.End() {
			r.groups = append(r.groups, rowGroup{r.file.RowGroups()[i], start, size, firstRow})
		}
		firstRow += group.NumRows
	}
	r.schema, err = parseSchema(r.file.Metadata().Schema)
	return r, err
}

func extent(group *meta.RowGroup) (start, size int64) {
	for i := range group.Columns {
		chunk := &group.Columns[i].MetaData
		if i == 0 {
			start = min(chunk.DataPageOffset, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset))
		}
		size += chunk.TotalCompressedSize
	}
	return start, size
}

type rowGroup struct {
	parquet.RowGroup
	start, size, firstRow int64
}

// records is a record.Source.
type records struct {
	file   *parquet.File
	schema *node
	groups []rowGroup // those that are left

	group     rowGroup
	rows, row int64 // the group's, and those that have been read
	err       error

	assembler
	read func()       // a row, into its target
	json *record.JSON // the target, unless Bind gave another
}

func (r *records) Bind(root *record.Slot) (err error) {
	r.read, err = r.assembler.group(r.schema, root)
	return err
}

func (r *records) Fill() bool {
	for r.row >= r.rows {
		if !r.nextGroup() {
			return false
		}
	}
	r.row++
	r.read()
	for _, c := range r.columns {
		if c.err != nil {
			r.err, r.rows = fmt.Errorf("%s: %w", r.Place(), c.err), 0
			return false
		}
	}
	return true
}

func (r *records) nextGroup() bool {
	for _, c := range r.columns {
		if r.err == nil && r.rows > 0 && c.more() {
			r.err = errors.New("a column has more values than its row group has rows")
		}
	}
	if r.err != nil || len(r.groups) == 0 {
		return false
	}
	r.group, r.groups = r.groups[0], r.groups[1:]
	r.rows, r.row = r.group.NumRows(), 0
	r.err = protect(func() error {
		for _, c := range r.columns {
			if err := c.open(r.group); err != nil {
				return err
			}
		}
		return nil
	})
	return r.err == nil
}

func (r *records) Next() ([]byte, bool) {
	if r.json == nil {
		r.json = record.NewJSON()
		r.read, r.err = r.assembler.group(r.schema, r.json)
	}
	ok := r.Fill()
	return r.json.Take(), ok
}

// Offset takes a group's rows to be of one size.
func (r *records) Offset() int64 {
	return r.group.start + int64(float64(r.group.size)*float64(r.row)/float64(max(r.rows, 1)))
}

func (r *records) Place() string { return fmt.Sprint("row ", r.group.firstRow+r.row) }
func (r *records) Err() error    { return r.err }

func (r *records) Close() {
	for _, c := range r.columns {
		c.close()
	}
}
