package shuffle

import (
	"context"
	"sync"

	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// A Work turns a range into pages. It passes each to send, which keeps it, and stops when send returns false.
type Work func(r *Range, send func(page []byte) bool) error

// Records is the Work that sends the merged records as they are.
func Records(r *Range, send func(page []byte) bool) error {
	for block := r.Take(); block != nil && send(block); block = r.Take() {
	}
	return nil
}

// A Pipeline works on several ranges of a Merge at once, and yields their pages in key order.
type Pipeline struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup
	queues  chan chan []byte // one for each range that has started, in order
	current chan []byte
	lent    []byte
	// Done counts the ranges that have been read to their ends.
	Done int
}

// Start runs work on every range. The caller closes the Pipeline.
func (m *Merge) Start(ctx context.Context, work Work) *Pipeline {
	p := &Pipeline{queues: make(chan chan []byte, m.rangesAhead)}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	p.workers.Go(func() {
		defer close(p.queues)
		cores := make(chan struct{}, m.cores)
		for i := range m.Ranges() {
			queue := make(chan []byte, m.queuePages)
			select {
			case p.queues <- queue:
				cores <- struct{}{} // those that hold one come before this range, so the reader will free them
				p.workers.Go(func() {
					p.run(m, i, work, queue)
					<-cores
				})
			case <-p.ctx.Done():
				return
			}
		}
	})
	return p
}

func (p *Pipeline) run(m *Merge, i int, work Work, queue chan []byte) {
	defer close(queue)
	send := func(page []byte) bool {
		// A page of a huge record takes as many places in the queue as it takes memory.
		for extra := min(len(page)/mem.PageSize, cap(queue)); ; extra-- {
			select {
			case queue <- page:
				page = nil
				if extra <= 1 {
					return true
				}
			case <-p.ctx.Done():
				mem.Free(page)
				return false
			}
		}
	}
	err := raw.Protect(func() error {
		r := m.Open(i)
		defer r.Close()
		if err := work(r, send); r.Err() == nil {
			return err
		}
		return r.Err()
	})
	if err != nil {
		p.cancel(err)
	}
}

// Next returns the next page, which is lent until the next call, or nil at the end and after a failure.
func (p *Pipeline) Next() []byte {
	mem.Free(p.lent)
	for p.lent = nil; p.lent == nil && p.ctx.Err() == nil; {
		if p.current == nil {
			p.current = <-p.queues
			if p.current == nil {
				break
			}
		}
		var open bool
		p.lent, open = <-p.current
		if !open {
			p.current = nil
			p.Done++
		}
	}
	return p.lent
}

// Err returns the failure that cut the pages short, if there was one.
func (p *Pipeline) Err() error { return context.Cause(p.ctx) }

// Close stops the workers and returns Err.
func (p *Pipeline) Close() error {
	err := p.Err()
	p.cancel(nil)
	p.workers.Wait()
	mem.Free(p.lent)
	drain := func(queue chan []byte) {
		for page := range queue {
			mem.Free(page)
		}
	}
	if p.current != nil {
		drain(p.current)
	}
	for queue := range p.queues {
		drain(queue)
	}
	return err
}
