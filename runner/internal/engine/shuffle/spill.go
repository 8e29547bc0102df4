package shuffle

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// sortToRun sorts a buffer and writes it as a run, through the combiner if the job has one.
func (c *Collector) sortToRun(b *buffer) (*Run, error) {
	all := c.store.borrowIndex(2 * b.total)
	defer c.store.returnIndex(all)
	index, s := all.entries[:b.total], sorter{pages: b.pages, spare: all.entries[b.total:]}
	b.fillIndex(index)

	w := c.store.newWriter(b.held)
	defer w.abort()
	for p, count := range b.counts {
		if count == 0 {
			continue
		}
		entries := index[:count]
		index = index[count:]
		s.sort(entries, 0)
		if err := c.writePartition(w, p, &sortedReader{pages: b.pages, entries: entries}); err != nil {
			return nil, err
		}
	}
	return w.close()
}

// fillIndex gives each record an entry, by partition and then in the order of emission.
func (b *buffer) fillIndex(index []entry) {
	next := make([]int, len(b.counts))
	for p := 1; p < len(next); p++ {
		next[p] = next[p-1] + b.counts[p-1]
	}
	for n, page := range b.pages {
		for at := 0; at < len(page); {
			p, width := uint64(page[at]), 1
			if p >= 0x80 {
				p, width = binary.Uvarint(page[at:])
			}
			at += width
			key, value, end := raw.Bounds(page, at)
			index[next[p]] = entry{window(page[key:value]), uint32(n)<<16 | uint32(at), uint32(end - at)}
			next[p]++
			at = end
		}
	}
}

func (c *Collector) writePartition(w *runWriter, p int, sorted *sortedReader) error {
	page := mem.Page(mem.PageSize)
	defer mem.Free(page)
	if c.job.Combine != nil && (!c.job.MaySkipCombine || c.combiningPays(sorted)) {
		return c.combine(w, p, func() []byte { return sorted.next(page) })
	}
	for len(sorted.entries) > 0 && c.task.Alive() {
		before := len(sorted.entries)
		block := sorted.next(page[:0:w.room()])
		w.add(p, block, c.job.Packing.Count(block, before-len(sorted.entries)))
	}
	return c.task.Err()
}

const (
	// leastCombined values of a key are worth decoding and encoding once more.
	leastCombined = 4
	// countedRecords show how many values a record has. Fewer than that are always combined.
	countedRecords = 4096
)

// combiningPays estimates the keys from the windows, which errs on the side of too few, and their values from a sample.
func (c *Collector) combiningPays(sorted *sortedReader) bool {
	entries := sorted.entries
	step := len(entries) / countedRecords
	if step == 0 {
		return true
	}
	keys, values := 1, 0
	for i := 1; i < len(entries); i++ {
		if entries[i].window != entries[i-1].window {
			keys++
		}
	}
	for i := 0; i < len(entries); i += step {
		values += step * c.job.Packing.Count(entries[i].record(sorted.pages), 1)
	}
	return values >= leastCombined*keys
}

func (c *Collector) combine(w *runWriter, p int, blocks raw.Blocks) error {
	var last, block, pack []byte
	var emitted, inBlock int
	flush := func() {
		if inBlock > 0 {
			w.add(p, block, inBlock)
		}
		block, emitted, inBlock = block[:0], emitted+inBlock, 0
	}
	in := c.job.GroupsByKey(c.task, blocks)
	err := c.job.Combine(c.task, in, func(key, value []byte) {
		if bytes.Compare(key, last) < 0 {
			c.task.Fail(raw.Permanent(fmt.Errorf("the combiner emitted the key %.100q after %.100q; it must keep the keys in "+
				"order",
				c.job.KeyText(key), c.job.KeyText(last))))
		}
		if c.job.Packing == raw.PackedByEngine {
			pack = raw.AppendPacked(pack[:0], value)
			value = pack
		}
		if len(block)+raw.MaxHeader+len(key)+len(value) > w.room() {
			flush()
		}
		block = raw.AppendRecord(block, key, value)
		last = append(last[:0], key...)
		inBlock++
	})
	flush()
	if err != nil {
		return fmt.Errorf("combine: %w", err)
	}
	c.task.Counters.Add(counters.CombineInputRecords, in.Records)
	c.task.Counters.Add(counters.CombineOutputRecords, int64(emitted))
	return c.task.Err()
}

// A sortedReader copies a buffer's records in the order of their entries.
type sortedReader struct {
	pages   [][]byte
	entries []entry
}

// next returns the next records as a block in page, or in place if one alone is larger. It returns nil at the end.
func (g *sortedReader) next(page []byte) []byte {
	for len(g.entries) > 0 {
		batch := g.entries[:min(fetchBatch, len(g.entries))]
		fetch(g.pages, g.entries[len(batch):])
		for i, e := range batch {
			record := e.record(g.pages)
			if len(record) > cap(page)-len(page) {
				if len(page) == 0 {
					page, i = record, i+1
				}
				g.entries = g.entries[i:]
				return page
			}
			page = mem.Append(page, record)
		}
		g.entries = g.entries[len(batch):]
	}
	if len(page) == 0 {
		return nil
	}
	return page
}
