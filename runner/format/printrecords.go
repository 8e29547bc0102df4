package format

import (
	"cmp"
	"context"
	"io"
	"runtime"

	"gomr/conf"
	"gomr/runner/format/column"
	"gomr/runner/format/internal/inorder"
	"gomr/runner/fs"
)

// printRecords prints a file whose format has a column.Source as lines of JSON.
func printRecords(ctx context.Context, w io.Writer, file fs.Entry, name Name) error {
	in, err := NewInput(conf.New(), name)
	if err != nil {
		return err
	}
	r, err := in.Open(ctx, wholeSplit(file), nil)
	if err != nil {
		return err
	}
	defer r.Close()
	return cmp.Or(printBatches(w, r.Records.(column.Source)), r.Err())
}

const (
	// Records are worth handing to another core once there are so many, or their texts have so many bytes.
	pieceRecords, pieceBytes = 2048, 1 << 20
	// mostPrinters keep up with the one goroutine that decodes and writes.
	mostPrinters = 4
)

// A printedPiece is a copy of some records, on their way to be text.
type printedPiece struct {
	records column.Column
	texts   []byte // that the records refer to
	printer *column.Printer
	lines   []byte
}

func printBatches(w io.Writer, source column.Source) (err error) {
	schema := source.Schema()
	if schema == nil {
		return nil
	}
	source.Want(&column.Selection{ToPrint: true})
	printPiece := func(p *printedPiece) {
		if p.printer == nil {
			p.printer = column.NewPrinter(schema)
		}
		p.lines = p.printer.AppendLines(p.lines[:0], &p.records)
		p.records.Reset()
		p.texts = p.texts[:0]
	}
	writePiece := func(p *printedPiece) (err error) {
		if len(p.lines) > 0 {
			_, err = w.Write(p.lines)
		}
		return err
	}
	queue, piece := inorder.New(min(runtime.GOMAXPROCS(0), mostPrinters), printPiece, writePiece), new(printedPiece)
	for batch := source.NextBatch(); batch != nil && err == nil; batch = source.NextBatch() {
		piece.texts = piece.records.Append(&batch.Column, piece.texts)
		mayBeLarge := batch.Len < column.BatchSize // long lists make a batch short
		if piece.records.Len >= pieceRecords || len(piece.texts) >= pieceBytes || mayBeLarge {
			piece, err = queue.Add(piece)
		}
	}
	return queue.Finish(piece)
}
