// Package parquet is the format of Parquet files. A job reads them with mr.MapRecords, or as lines of JSON, and writes
// the fields of its keys and values as columns.
package parquet

import (
	"fmt"
	"slices"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/column"
)

// Format is the format's name, for input and for output.
const Format format.Name = "parquet"

func init() {
	format.RegisterInput(format.InputType{Name: Format, Content: format.BinaryRecords, New: newInput})
	format.RegisterOutput(format.OutputType{Name: Format, Content: format.BinaryRecords, New: newOutput})
}

type input struct {
	limit int // of a footer, a page and a record
}

func newInput(c *conf.Conf) (format.InputFormat, error) {
	limit, err := format.MaxLineKey.Get(c)
	return input{int(limit)}, err
}

func (input) Splits(s *format.Splitter) ([]format.Split, error) {
	return s.BySize(func(*format.File) (bool, error) { return true, nil })
}

// Open reads the row groups whose middles lie in the split, as parquet-java does. A file of no bytes, such as Hive
// leaves, has no records.
func (in input) Open(f *format.File) (format.Records, error) {
	r := &records{file: f, limit: in.limit, partitions: format.NewJSONPartitions(f.Split)}
	if f.FileSize() == 0 {
		return r, nil
	}
	footer, err := format.Shared(f, func() (*footer, error) { return readFooter(f, in.limit) })
	if err != nil {
		return nil, err
	}
	r.schema = footer.root
	var firstRow int64
	for i := range footer.groups {
		g := group{rowGroup: &footer.groups[i], firstRow: firstRow}
		g.start, g.size = g.extent()
		if middle := min(max(g.start+g.size/2, 0), f.FileSize()-1); f.Start <= middle && middle < f.End() && g.NumRows > 0 {
			r.groups = append(r.groups, g)
		}
		firstRow += g.NumRows
	}
	return r, nil
}

type group struct {
	*rowGroup
	start, size, firstRow int64
}

// records is a column.Source.
type records struct {
	file   *format.File
	limit  int
	schema *node
	groups []group // those that are left

	group     group
	row, left int64 // the batch's first in the group, and those after the batch
	err       error

	root    *assembler
	leaves  []*leafReader
	fetched []byte // the group's chunks, if they come from a server
	batch   column.Batch

	lines      column.Lines
	printing   bool
	partitions *format.JSONPartitions
}

func (r *records) Schema() *column.Type {
	if r.schema == nil {
		return nil
	}
	return r.schema.t
}

func (r *records) Want(s *column.Selection) {
	r.printing = s.ToPrint
	r.root, r.err = r.assembler(r.schema, s, &r.batch.Column)
}

func (r *records) addLeaf(n *node, kind column.Kind, to *column.Column) *leafReader {
	l := &leafReader{leafType: n.leaf, maxDefined: n.defined, maxRepeats: n.repeats, kind: kind, to: to}
	l.pages = pageReader{file: r.file, limit: r.limit, buffers: spareBuffers.Get().(*buffers)}
	r.leaves = append(r.leaves, l)
	return l
}

func (r *records) Next() ([]byte, bool) {
	line, ok := r.lines.Next(r)
	return r.partitions.Add(line), ok
}

func (r *records) NextBatch() *column.Batch {
	r.row += int64(r.batch.Len)
	r.batch.Reset()
	if r.err == nil && r.left == 0 {
		r.err = r.nextGroup()
	}
	if r.err != nil || r.left == 0 {
		return nil
	}
	if err := r.readBatch(); err != nil {
		r.err = fmt.Errorf("%s: %w", r.Place(), err)
		return nil
	}
	return &r.batch
}

func (r *records) readBatch() error {
	rows, budget := int(min(r.left, column.BatchSize)), r.limit
	for _, l := range r.leaves {
		atHand, err := l.rowsAtHand()
		if err != nil {
			return l.blame(err)
		}
		rows = min(rows, atHand)
	}
	for _, l := range r.leaves {
		if err := l.read(rows, &budget); err != nil {
			return l.blame(err)
		}
	}
	r.left -= int64(rows)
	return r.root.assemble(rows)
}

func (l *leafReader) blame(err error) error { return fmt.Errorf("column %s: %w", l.name, err) }

func (r *records) nextGroup() error {
	for _, l := range r.leaves {
		if l.hasMore() {
			return l.blame(errLongColumn)
		}
	}
	if len(r.groups) == 0 {
		return nil
	}
	r.group, r.groups = r.groups[0], r.groups[1:]
	r.row, r.left = 0, r.group.NumRows
	fetched, err := r.fetchChunks()
	for i := 0; i < len(r.leaves) && err == nil; i++ {
		l := r.leaves[i]
		l.pages.readAhead = r.readAhead()
		if err := l.start(&r.group.Columns[l.index], fetched[i]); err != nil {
			return l.blame(err)
		}
	}
	return err
}

// A request to a server is dear, so the wanted chunks are fetched in few of them, within this much memory.
const remoteMemory = 32 << 20

func (r *records) readAhead() int {
	if r.file.Path.IsLocal() {
		return 16 << 10
	}
	return max(remoteMemory/len(r.leaves), 64<<10)
}

// fetchChunks returns each leaf's chunk, or nil where the leaf is to fetch its own. Neighbours share a request.
func (r *records) fetchChunks() ([][]byte, error) {
	const smallGap = 16 << 10
	chunks := make([][]byte, len(r.leaves))
	bounds := func(i int) (start, end int64) {
		m := &r.group.Columns[r.leaves[i].index].MetaData
		return m.start(), m.start() + m.Size
	}
	r.fetched = r.fetched[:0]
	var last int
	for first := 0; first < len(chunks) && !r.file.Path.IsLocal(); first = last {
		start, _ := bounds(first)
		end := start
		for last = first; last < len(chunks); last++ {
			from, to := bounds(last)
			isNear := 0 <= start && end <= from && from <= end+smallGap && from <= to && to <= r.file.FileSize()
			if !isNear || to-start > int64(remoteMemory-len(r.fetched)) {
				break
			}
			end = to
		}
		if last-first < 2 {
			last = first + 1
			continue
		}
		r.fetched = slices.Grow(r.fetched, int(end-start)+padding)
		span := column.Extend(&r.fetched, int(end-start))
		if _, err := r.file.ReadAt(span, start); err != nil {
			return nil, err
		}
		for i := first; i < last; i++ {
			from, to := bounds(i)
			chunks[i] = span[from-start : to-start]
		}
	}
	return chunks, nil
}

// Offset takes a group's rows to be of one size.
func (r *records) Offset() int64 {
	if r.group.rowGroup == nil {
		return 0
	}
	done := float64(r.row+int64(r.batch.Current)) / float64(r.group.NumRows)
	return r.group.start + int64(done*float64(r.group.size))
}

func (r *records) Place() string {
	return fmt.Sprint("row ", r.group.firstRow+r.row+int64(r.batch.Current)+1)
}

func (r *records) Err() error { return r.err }

func (r *records) Close() {
	for _, l := range r.leaves {
		spareBuffers.Put(l.pages.buffers)
	}
	r.leaves = nil
}
