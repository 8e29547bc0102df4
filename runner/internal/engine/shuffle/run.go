package shuffle

import (
	"bytes"
	"errors"
	"hash/crc32"
	"runtime"
	"sort"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// A Run is records in order of partition and key.
type Run struct {
	store   *Store
	blocks  []block
	records int64
	counts  []partitionCount
	stored  int64 // the blocks' bytes, after any compression

	pages    [][]byte // of a run in memory
	reserved int

	file     *scratch // of a run on disk
	from, to int64
}

// A block holds records of one partition.
type block struct {
	partition int32
	sum       uint32
	size      int32
	stored    int32
	offset    int64
	first     []byte // the first key, cut to maxMark
	data      []byte // nil on disk
}

// maxMark bounds the keys that are kept to find one's way in a run.
const maxMark = 256

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// partition returns the run's blocks of partition p.
func (r *Run) partition(p int) []block {
	from := sort.Search(len(r.blocks), func(i int) bool { return int(r.blocks[i].partition) >= p })
	to := sort.Search(len(r.blocks), func(i int) bool { return int(r.blocks[i].partition) > p })
	return r.blocks[from:to]
}

func (r *Run) countSpill(set *counters.Set) {
	if r.file == nil {
		set.Add(counters.SpilledRecords, 0)
		return
	}
	set.Add(counters.SpilledRecords, r.records)
	set.Add(counters.WrittenTo("file:"), r.stored)
}

// Release frees the runs' memory and disk space. They must not be read afterwards.
func Release(runs []*Run) {
	for _, r := range runs {
		if r.file != nil {
			r.file.discard(r.from, r.to)
		} else if r.reserved > 0 {
			mem.Free(r.pages...)
			r.store.budget.give(r.reserved)
			r.store.memoryRuns.Add(-1)
		}
		*r = Run{}
	}
}

// Sizes returns the bytes that each of n partitions has in the runs.
func Sizes(runs []*Run, n int) []int64 {
	sizes := make([]int64, n)
	for _, r := range runs {
		for i := range r.blocks {
			sizes[r.blocks[i].partition] += int64(r.blocks[i].size)
		}
	}
	return sizes
}

// runWriter keeps its first error for close.
type runWriter struct {
	run      *Run
	inMemory bool
	// blockSize is the most bytes in the next block. A run in memory starts with small ones, since a merge can be cut
	// only where its runs' blocks start.
	blockSize, cores int
	page             []byte // the open block is page[start:]
	start            int
	partition        int
	pending          []byte // finished blocks on their way to disk
	err              error
}

// diskWrite is the least that is written at once, so that small partitions do not cost a system call each.
const diskWrite = mem.PageSize / 2

// newWriter starts a run: in memory if the budget has room for size bytes, else on disk.
func (s *Store) newWriter(size int) *runWriter {
	w := &runWriter{run: &Run{store: s}, blockSize: mem.PageSize, cores: runtime.GOMAXPROCS(0)}
	w.inMemory = size > 0 && s.memoryRuns.Load() < maxMemoryRuns && s.budget.take(size)
	if w.inMemory {
		w.run.reserved, w.blockSize = size, leastBlock
		s.memoryRuns.Add(1)
		return w
	}
	w.run.file, w.err = s.borrowFile()
	if w.err == nil {
		w.run.from, w.run.to = w.run.file.end, w.run.file.end
	}
	return w
}

const (
	leastBlock = 4 << 10
	// blocksPerCore are enough for a merge to give every core its ranges.
	blocksPerCore = leastRanges * 2
)

// room is the most bytes for the next call of add, if they are to fill a block and waste nothing of its page.
func (w *runWriter) room() int {
	if left := cap(w.page) - len(w.page); w.inMemory && left >= leastBlock/4 {
		return min(left, w.blockSize)
	}
	return w.blockSize
}

// add appends a block of n records, which may join the open one.
func (w *runWriter) add(partition int, records []byte, n int) {
	w.run.count(partition, n)
	fitsPage := len(records) <= cap(w.page)-len(w.page)
	fitsBlock := len(w.page)-w.start+len(records) <= w.blockSize
	skipsPage := !w.inMemory && len(records) >= diskWrite // it is worth a write of its own
	if partition != w.partition || !fitsPage || !fitsBlock || skipsPage {
		w.closeBlock()
		w.partition = partition
	}
	if skipsPage {
		w.appendBlock(records)
		return
	}
	// A run on disk has just emptied its page, and goes on with it.
	if len(records) > cap(w.page)-len(w.page) {
		w.keepPage()
		w.page, w.start = mem.Page(len(records)), 0
	}
	w.page = append(w.page, records...)
}

func (w *runWriter) keepPage() {
	if w.page != nil {
		w.run.pages = append(w.run.pages, w.page)
		w.page = nil
	}
}

func (w *runWriter) closeBlock() {
	if len(w.page) == w.start {
		return
	}
	w.appendBlock(w.page[w.start:])
	if !w.inMemory {
		w.page = w.page[:0]
	}
	w.start = len(w.page)
}

func (w *runWriter) appendBlock(data []byte) {
	if w.err != nil {
		return
	}
	key, value, _ := raw.Bounds(data, 0)
	b := block{partition: int32(w.partition), size: int32(len(data)), first: data[key:min(value, key+maxMark)]}
	if w.inMemory {
		b.data = data
		w.blockSize = int(min(max(w.run.stored/int64(blocksPerCore*w.cores), leastBlock), mem.PageSize))
	} else {
		at := len(w.pending)
		b.first, b.offset = bytes.Clone(b.first), w.run.to+int64(at)
		switch c := w.run.store.codec; {
		case c != nil:
			w.pending = c.Compress(w.pending, data)
			data = w.pending[at:]
		case len(data) < diskWrite:
			w.pending = append(w.pending, data...)
		default:
			w.flush()
			w.write(data)
		}
		b.sum = crc32.Checksum(data, castagnoli)
		if len(w.pending) >= diskWrite {
			w.flush()
		}
	}
	b.stored = int32(len(data))
	w.run.stored += int64(len(data))
	w.run.blocks = append(w.run.blocks, b)
}

func (w *runWriter) flush() {
	w.write(w.pending)
	w.pending = w.pending[:0]
}

func (w *runWriter) write(data []byte) {
	if w.err == nil && len(data) > 0 {
		_, w.err = w.run.file.WriteAt(data, w.run.to)
		w.run.to += int64(len(data))
	}
}

// close returns the finished run.
func (w *runWriter) close() (*Run, error) {
	w.closeBlock()
	w.flush()
	if w.err != nil {
		return nil, scratchError(w.err)
	}
	return w.detach(), nil
}

// abort drops the run, unless close has returned it.
func (w *runWriter) abort() {
	if w.run != nil {
		Release([]*Run{w.detach()})
	}
}

func (w *runWriter) detach() *Run {
	r := w.run
	if w.inMemory {
		w.keepPage()
		held := 1 // marks even an empty run as one to release
		for _, page := range r.pages {
			held += cap(page)
		}
		r.store.budget.give(r.reserved - held)
		r.reserved = held
	} else if r.file != nil {
		r.file.end = r.to
		r.store.returnFile(r.file)
	}
	mem.Free(w.page)
	w.run = nil
	return r
}

var errDamaged = errors.New("a block changed on disk")

// blockReader loads a run's blocks, each lent until the next.
type blockReader struct {
	run          *Run
	page, packed []byte
}

func (br *blockReader) read(b *block) ([]byte, error) {
	if b.data != nil {
		return b.data, nil
	}
	c := br.run.store.codec
	grow(&br.page, int(b.size))
	stored := br.page[:b.size]
	if c != nil {
		grow(&br.packed, int(b.stored))
		stored = br.packed[:b.stored]
	}
	if _, err := br.run.file.ReadAt(stored, b.offset); err != nil {
		return nil, scratchError(err)
	}
	if crc32.Checksum(stored, castagnoli) != b.sum {
		return nil, scratchError(errDamaged)
	}
	if c != nil {
		return c.Decompress(br.page[:0], stored, int(b.size))
	}
	return stored, nil
}

func (br *blockReader) close() {
	mem.Free(br.page, br.packed)
	br.page, br.packed = nil, nil
}

func grow(page *[]byte, size int) {
	if cap(*page) < size {
		mem.Free(*page)
		*page = mem.Page(size)
	}
}
