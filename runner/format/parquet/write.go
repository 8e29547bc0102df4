package parquet

import (
	"cmp"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/types/enc"
)

var groupSizeKey = conf.SizeKey("parquet.block.size", 32<<20,
	"The size of a Parquet row group, which its writer holds in memory.").AtLeast(1)

type output struct {
	schema    format.Schema
	codec     compress.Codec
	groupSize int64
}

func newOutput(c *conf.Conf, schema format.Schema) (format.OutputFormat, error) {
	if _, _, err := newShredder(schema); err != nil {
		return nil, conf.Errorf("cannot write %s: %w", Format, err)
	}
	r := c.Reader()
	o := &output{schema: schema, codec: &parquet.Snappy, groupSize: groupSizeKey.Read(r)}
	if format.CompressKey.Read(r) && r.Err() == nil {
		codec, err := format.CodecKey.Get(c)
		if err != nil {
			return nil, err
		}
		o.codec = map[string]compress.Codec{
			"snappy": &parquet.Snappy, "gzip": &parquet.Gzip, "deflate": &parquet.Gzip, "zstd": &parquet.Zstd,
			"lz4": &parquet.Lz4Raw,
		}[codec.Name]
	}
	if o.codec == nil {
		return nil, c.Invalid(format.CodecKey.Name, "Parquet has snappy, gzip, zstd and lz4")
	}
	return o, r.Err()
}

func (*output) TakesEncodings() {}

func (*output) Ext() string { return ".parquet" }

func (o *output) NewWriter(w io.Writer, _ int) (format.RecordWriter, error) {
	s, root, err := newShredder(o.schema)
	if err != nil {
		return nil, err
	}
	// These are the pages and encodings that every reader knows.
	file := parquet.NewGenericWriter[parquet.Row](w, parquet.NewSchema("record", root), parquet.Compression(o.codec),
		parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain), parquet.DictionaryMaxBytes(1<<20))
	return &writer{shredder: s, file: file, groupSize: o.groupSize}, nil
}

type writer struct {
	*shredder
	file               *parquet.GenericWriter[parquet.Row]
	rows               int // that the shredder holds
	groupSize, flushed int64
}

func (w *writer) Write(key, value []byte) error {
	const rowsAtOnce, bytesAtOnce = 256, 256 << 10
	w.add(key, value)
	w.rows++
	if w.rows < rowsAtOnce && len(w.bytes) < bytesAtOnce {
		return nil
	}
	if err := w.drain(); err != nil || w.file.Size()-w.flushed < w.groupSize {
		return err
	}
	err := w.file.Flush()
	w.flushed = w.file.Size()
	return err
}

func (w *writer) drain() (err error) {
	for i, column := range w.file.ColumnWriters() {
		if err == nil && w.rows > 0 {
			_, err = column.WriteRowValues(w.values[i])
		}
		w.values[i] = w.values[i][:0]
	}
	w.rows, w.bytes = 0, w.bytes[:0]
	return err
}

func (w *writer) Close() error { return cmp.Or(w.drain(), w.file.Close()) }

func newShredder(schema format.Schema) (*shredder, parquet.Node, error) {
	row, err := enc.NewRow(schema.KeyType, schema.ValueType, "parquet")
	if err != nil {
		return nil, nil, err
	}
	s := new(shredder)
	root, shred, err := s.group(row.Columns, levels{})
	s.add = func(key, value []byte) {
		row.Decode(key, value)
		shred(0)
	}
	return s, root, err
}
