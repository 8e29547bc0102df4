package format

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"gomr/internal/files/storage"
	"gomr/runner/format/internal/codec"
	"gomr/runner/format/internal/seqfile"
	"gomr/runner/fs"
)

// Print writes a file to w as `fs -text` shows it: decompressed, a SequenceFile as lines of a key, a tab and a value,
// and Parquet and Avro as lines of JSON. It goes by the file's first bytes, and only then by its name.
func Print(ctx context.Context, w io.Writer, file fs.Entry) error {
	stored, err := storage.OpenVersion(ctx, file.Path, storage.VersionOf(file.Info))
	if err != nil {
		return err
	}
	defer func() { _ = stored.Close() }() // only read from
	in := bufio.NewReader(stored)
	head, _ := in.Peek(sniffSize) // printContent meets any failure again
	if kind := sniff(head); kind == avroKind || kind == parquetKind {
		return printRecords(ctx, w, file, kind.format)
	}
	if err := printContent(w, in, file); err != nil {
		return err
	}
	return stored.Check()
}

func printContent(w io.Writer, in *bufio.Reader, file fs.Entry) error {
	head, err := in.Peek(seqfile.SniffLen)
	if err != nil && err != io.EOF {
		return err
	}
	c := codec.ForFile(file.Path.Name)
	switch {
	case len(head) == 0:
		return nil
	case seqfile.Sniff(head):
		return printPairs(w, in)
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		c = codec.ForFile(".gz")
	}
	var content io.Reader = in
	if c != nil {
		decompressed, err := decompress(c, in, file.Size)
		if err != nil {
			return err
		}
		defer func() { _ = decompressed.Close() }() // only read from
		content = decompressed
	}
	block := blocks.Get().(*block)
	defer blocks.Put(block)
	// The wrappers hide ReadFrom and WriteTo, with which w would keep a failure to read as its own.
	_, err = io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{content}, block.text[:])
	return err
}

func printPairs(w io.Writer, in io.Reader) error {
	r, err := seqfile.NewStreamReader(in)
	if err != nil {
		return err
	}
	var line []byte
	for r.Next() {
		line = append(r.KeyType.AppendText(line[:0], r.Key()), '\t')
		line = append(r.ValueType.AppendText(line, r.Value()), '\n')
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return r.Err()
}

// IsEmpty reports whether a file has no records. One that cannot be read may have some.
func IsEmpty(ctx context.Context, file fs.Entry) bool {
	if strings.HasSuffix(file.Name, ".csv") { // its header is no record
		return Print(ctx, new(firstLineWriter), file) == nil
	}
	return file.Size == 0 || Print(ctx, refusingWriter{}, file) == nil
}

type refusingWriter struct{}

func (refusingWriter) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

// firstLineWriter refuses whatever follows the first line.
type firstLineWriter struct{ ended bool }

func (w *firstLineWriter) Write(p []byte) (int, error) {
	_, rest, ends := bytes.Cut(p, []byte("\n"))
	if w.ended || len(rest) > 0 {
		return 0, errors.ErrUnsupported
	}
	w.ended = ends
	return len(p), nil
}
