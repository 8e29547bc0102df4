// Package shuffle carries map output to reducers. A Collector sorts a map task's records into Runs, which a Store
// keeps in memory or on disk, and a Merge joins one partition of many Runs in key order.
//
// Every step keeps records with equal keys in the order in which they came, so no setting can change an answer.
package shuffle

import (
	"encoding/binary"
	"fmt"
	"math"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// A Collector buffers one map attempt's output. When the buffer is filled to the spill share it is sorted in the
// background, and mapping goes on in the rest.
type Collector struct {
	task       *raw.Task
	job        *raw.Job
	store      *Store
	spillShare float64
	partition  func(key []byte) int // nil for one reducer

	filling  *buffer
	page     []byte // the page being filled, which joins filling.pages when it is full
	spilling *spill // nil when none is under way
	runs     []*Run

	records, bytes int64
}

// buffer holds unsorted records, each behind its partition as a uvarint.
type buffer struct {
	pages  [][]byte
	held   int   // the pages' capacity
	counts []int // of records in each partition
	total  int
}

// size is the buffer's memory at its peak, while it is sorted.
func (b *buffer) size() int { return b.held + b.total*indexBytes }

type spill struct {
	size int
	done chan struct{}
	run  *Run
	err  error
}

// NewCollector returns a Collector whose memory stays within t.Buffer.
func NewCollector(t *raw.Task, job *raw.Job, store *Store, spillShare float64) *Collector {
	c := &Collector{task: t, job: job, store: store, spillShare: spillShare}
	c.filling = &buffer{counts: make([]int, job.Reducers)}
	if job.Reducers > 1 {
		c.partition = job.NewPartitioner(t)
	}
	return c
}

// Emit is a raw.Emit. Under a raw.Packing, the value is a pack.
func (c *Collector) Emit(key, value []byte) {
	p := 0
	if c.partition != nil {
		p = c.partition(key)
		if uint(p) >= uint(c.job.Reducers) {
			c.task.Fail(raw.Permanent(fmt.Errorf("the partitioner sent the key %.100q to reducer %d, but there are %d",
				c.job.KeyText(key), p, c.job.Reducers)))
			return
		}
	}
	size := len(key) + len(value)
	need := binary.MaxVarintLen32 + raw.MaxHeader + size
	if !c.task.Alive() || need > cap(c.page)-len(c.page) && !c.turnPage(need) {
		return
	}
	c.page = raw.AppendRecord(binary.AppendUvarint(c.page, uint64(p)), key, value)
	c.filling.counts[p]++
	c.filling.total++
	c.records++
	c.bytes += int64(size)
}

// turnPage finds room for need bytes, spilling or waiting if it must.
func (c *Collector) turnPage(need int) bool {
	if need > math.MaxInt32 {
		c.task.Fail(raw.Permanent(fmt.Errorf("the mapper emitted a record of %d bytes; the limit is 2 GiB", need)))
		return false
	}
	c.closePage()
	room := c.task.Buffer - c.task.Held
	next := c.filling.size() + max(need, mem.PageSize)
	full := c.filling.total > 0 && float64(next) > c.spillShare*float64(room)
	if c.spilling != nil && (full || next+c.spilling.size > room) {
		c.await()
	}
	if full {
		c.startSpill()
		if c.spilling.size+need > room {
			c.await()
		}
	}
	if c.task.Err() != nil {
		return false
	}
	c.page = mem.Page(need)
	return true
}

func (c *Collector) closePage() {
	if c.page != nil {
		c.filling.pages = append(c.filling.pages, c.page)
		c.filling.held += cap(c.page)
		c.page = nil
	}
}

func (c *Collector) startSpill() {
	b, s := c.filling, &spill{size: c.filling.size(), done: make(chan struct{})}
	c.filling, c.spilling = &buffer{counts: make([]int, c.job.Reducers)}, s
	go func() {
		defer close(s.done)
		defer mem.Free(b.pages...)
		s.err = raw.Protect(func() (err error) {
			s.run, err = c.sortToRun(b)
			return err
		})
	}()
}

func (c *Collector) await() {
	if s := c.spilling; s != nil {
		<-s.done
		c.spilling = nil
		if s.err != nil {
			c.task.Fail(s.err)
		} else {
			c.runs = append(c.runs, s.run)
		}
	}
}

// Close sorts what is left and returns the attempt's runs, oldest first. If the task has ended, it frees
// everything and returns the cause.
func (c *Collector) Close() ([]*Run, error) {
	c.closePage()
	c.await()
	if c.filling.total > 0 && c.task.Err() == nil {
		c.startSpill()
		c.await()
	}
	mem.Free(c.filling.pages...)
	c.filling.pages = nil
	if err := c.task.Err(); err != nil {
		Release(c.runs)
		return nil, err
	}
	c.task.Counters.Add(counters.MapOutputRecords, c.records)
	c.task.Counters.Add(counters.MapOutputBytes, c.bytes)
	for _, run := range c.runs {
		c.task.Counters.Add(counters.MaterializedBytes, run.stored)
		run.countSpill(&c.task.Counters)
	}
	return c.runs, nil
}
