// Package jsonl is the format JSON Lines: one JSON value on each line.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/record"
)

// Format is the format's name, for input and for output.
const Format format.Name = "jsonl"

func init() {
	format.RegisterInput(format.InputType{Name: Format, Content: format.TextRecords,
		New: func(c *conf.Conf) (format.InputFormat, error) {
			lines, err := format.NewLines(c)
			return input{lines}, err
		}})
	format.RegisterOutput(format.OutputType{Name: Format, Content: format.TextRecords, New: newOutput})
}

type input struct{ format.Lines }

func (in input) Open(f *format.File) (format.Records, error) {
	lines, err := in.Lines.Open(f)
	if err != nil {
		return nil, err
	}
	return &records{Records: lines, file: f}, nil
}

// records is a record.Source. Without Bind, it gives the lines that are not blank.
type records struct {
	format.Records
	file    *format.File
	decoder jx.Decoder
	root    *node
}

func (r *records) Next() ([]byte, bool) {
	for {
		line, ok := r.Records.Next()
		if !ok || len(line) > 0 && line[0] == '{' || len(bytes.TrimSpace(line)) > 0 {
			return line, ok
		}
	}
}

func (r *records) Bind(root *record.Slot) error {
	r.root = &node{slot: root}
	return nil
}

func (r *records) Fill() bool {
	line, ok := r.Next()
	if !ok {
		for _, name := range r.root.neverSeen() {
			r.file.Notice(fmt.Sprintf("warning: in a stretch of the input no record has the field %s; if that is right, tag "+
				"it omitempty", name))
		}
		return false
	}
	r.decoder.ResetBytes(line)
	err := r.root.decode(&r.decoder)
	if err == nil && r.decoder.Skip() != io.EOF {
		err = errors.New("more follows the value")
	}
	if err != nil {
		_ = r.root.slot.Failure() // which follows from this one
		r.root.slot.Fail(notJSON(line, err))
	}
	return true
}

func notJSON(line []byte, err error) error {
	if start := string(bytes.TrimSpace(line)); start == "[" || start == "{" || start == "[{" {
		return errors.New("a value must stand on one line; convert the file with jq -c, or with jq -c '.[]' if it is one " +
			"array")
	}
	for errors.Unwrap(err) != nil { // the library names each step that led there
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("the line is not JSON: %w", err)
}

func (r *records) Close() { r.Records.(interface{ Close() }).Close() }

type output struct {
	format.Compression
	schema format.Schema
}

func newOutput(c *conf.Conf, schema format.Schema) (format.OutputFormat, error) {
	if _, err := enc.NewRow(schema.KeyType, schema.ValueType, "json"); err != nil {
		return nil, conf.Errorf("cannot write %s: %w", Format, err)
	}
	compression, err := format.NewCompression(c)
	return output{compression, schema}, err
}

func (output) TakesEncodings() {}

func (o output) Ext() string { return ".jsonl" + o.Compression.Ext() }

func (o output) NewWriter(w io.Writer, cores int) (format.RecordWriter, error) {
	row, err := enc.NewRow(o.schema.KeyType, o.schema.ValueType, "json")
	if err != nil {
		return nil, err
	}
	printed := record.RowPrinter(row.Columns)
	return format.NewAppendWriter(func(dst, key, value []byte) []byte {
		row.Decode(key, value)
		return append(append(dst, printed()...), '\n')
	}, w, o.Compression, cores), nil
}
