// Package jsonl is the format JSON Lines: one JSON value on each line.
package jsonl

import (
	"bytes"
	"errors"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/column"
	"gomr/runner/format/internal/textrows"
)

// Format is the format's name, for input and for output.
const Format format.Name = "jsonl"

func init() {
	format.RegisterInput(format.InputType{Name: Format, Tag: "json", Content: format.TextRecords, New: newInput})
	format.RegisterOutput(format.OutputType{Name: Format, Content: format.TextRecords, New: layout.NewOutput})
}

type input struct{ format.Lines }

func newInput(c *conf.Conf) (format.InputFormat, error) {
	lines, err := format.NewLines(c)
	return input{lines}, err
}

func (in input) Open(f *format.File) (format.Records, error) {
	lines, err := in.Lines.Open(f)
	if err != nil {
		return nil, err
	}
	return &records{Records: lines, partitions: format.NewJSONPartitions(f.Split)}, nil
}

// records gives the lines that are not blank. As a column.Source, it has them as one column of JSON.
type records struct {
	format.Records
	batch   column.Batch
	text    []byte  // holds the batch's lines
	offsets []int64 // of each

	partitions *format.JSONPartitions
}

func (r *records) Next() ([]byte, bool) {
	line, ok := r.nextLine()
	return r.partitions.Add(line), ok
}

func (r *records) nextLine() ([]byte, bool) {
	for {
		line, ok := r.Records.Next()
		if !ok || len(line) > 0 && line[0] == '{' || len(bytes.TrimSpace(line)) > 0 {
			return line, ok
		}
	}
}

var schema = &column.Type{Kind: column.JSON}

func (r *records) Schema() *column.Type   { return schema }
func (r *records) Want(*column.Selection) {}

// batchBytes keeps a batch's lines in the core's own cache.
const batchBytes = 32 << 10

var errSeveralLines = errors.New("a value must stand on one line; convert the file with jq -c, or with jq -c '.[]' " +
	"if it is one array")

func (r *records) NextBatch() *column.Batch {
	b := &r.batch
	b.Reset()
	r.text, r.offsets = r.text[:0], r.offsets[:0]
	for ; b.Len < column.BatchSize && len(r.text) < batchBytes; b.Len++ {
		line, ok := r.nextLine()
		if !ok {
			break
		}
		line = bytes.TrimSpace(line)
		if start := string(line[:min(len(line), 3)]); start == "[" || start == "{" || start == "[{" {
			b.Faults = append(b.Faults, column.Fault{Record: b.Len, Err: errSeveralLines})
		}
		r.text = append(r.text, line...)
		b.Texts, r.offsets = append(b.Texts, r.text[len(r.text)-len(line):]), append(r.offsets, r.Records.Offset())
	}
	if b.Len == 0 {
		return nil
	}
	return b
}

// Offset is that of the job's current line, which may be one in a batch.
func (r *records) Offset() int64 {
	if len(r.offsets) > 0 {
		return r.offsets[r.batch.Current]
	}
	return r.Records.Offset()
}

func (r *records) Close() { r.Records.(interface{ Close() }).Close() }

var layout = textrows.Layout{Name: Format, Tag: "json", Ext: ".jsonl", NewPrinter: newPrinter}

func newPrinter(schema *column.Type) textrows.Printer { return column.NewPrinter(schema).AppendLines }
