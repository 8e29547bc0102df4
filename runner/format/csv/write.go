package csv

import (
	"bytes"
	"io"
	"slices"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/record"
)

// output writes a header, and the fields of each key and value as a row.
type output struct {
	format.Compression
	schema format.Schema
}

func newOutput(c *conf.Conf, schema format.Schema) (format.OutputFormat, error) {
	if _, err := enc.NewRow(schema.KeyType, schema.ValueType, "csv"); err != nil {
		return nil, conf.Errorf("cannot write %s: %w", Format, err)
	}
	compression, err := format.NewCompression(c)
	return output{compression, schema}, err
}

func (output) TakesEncodings() {}

func (o output) Ext() string { return ".csv" + o.Compression.Ext() }

func (o output) NewWriter(w io.Writer, cores int) (format.RecordWriter, error) {
	row, err := enc.NewRow(o.schema.KeyType, o.schema.ValueType, "csv")
	if err != nil {
		return nil, err
	}
	var names, cells []func() []byte
	for _, column := range row.Columns {
		names, cells = append(names, func() []byte { return []byte(column.Name) }), append(cells, cellOf(column))
	}
	writer := format.NewAppendWriter(func(dst, key, value []byte) []byte {
		row.Decode(key, value)
		return appendRow(dst, cells)
	}, w, o.Compression, cores)
	return writer, writer.WriteAppended(appendRow(nil, names))
}

// cellOf returns the function that prints a column's present value. A struct, a list or a map is JSON.
func cellOf(column record.Column) func() []byte {
	get := record.Getter(column.Value)
	if get == nil {
		return record.Printer(column.Value)
	}
	var text []byte
	return func() []byte {
		text = get().AppendText(text[:0])
		return text
	}
}

func appendRow(dst []byte, cells []func() []byte) []byte {
	start := len(dst)
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		// Besides what RFC 4180 asks, quotes keep a reader from trimming a field, and from taking a character in it
		// for the separator.
		text := cell()
		isPadded := len(text) > 0 && (text[0] == ' ' || text[len(text)-1] == ' ')
		if isPadded || bytes.ContainsAny(text, "\",\r\n;\t|") {
			dst = append(append(append(dst, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
		} else {
			dst = append(dst, text...)
		}
	}
	if len(dst)-start < len(cells) { // a reader would pass over it as blank
		dst = slices.Insert(dst, start, '"', '"')
	}
	return append(dst, '\n')
}
