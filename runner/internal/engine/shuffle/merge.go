package shuffle

import (
	"bytes"
	"math/bits"

	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/mem"
)

// A head is a source's current key as one 128-bit number: thirteen bytes of the key, its length counted up to
// fourteen, and the source's index. The smaller head comes first, unless both keys go on past equal starts.
type head struct{ hi, lo uint64 }

const (
	headBytes  = 13
	headLonger = headBytes + 1
	indexMask  = 0xffff

	// MaxFactor is the most runs on disk that a merge takes; with those in memory they must fit indexMask.
	MaxFactor = 4096
)

var exhausted = head{^uint64(0), ^uint64(0)}

// merger joins sorted sources with a tree of losers. Equal keys come from the earlier source first.
type merger struct {
	sources []raw.Cursor
	losers  []head // the root is at 1, and source i lies under (len(sources)+i)/2
	winner  head
	shared  int // the length of a start that all keys have, which the heads leave out
}

func newMerger(sources []raw.Cursor, shared int) *merger {
	m := &merger{sources: sources, losers: make([]head, len(sources)), winner: exhausted, shared: shared}
	if len(sources) > 0 {
		m.winner = m.build(1)
	}
	return m
}

// build plays the first matches under node and returns their winner.
func (m *merger) build(node int) head {
	if node >= len(m.sources) {
		return m.advance(node - len(m.sources))
	}
	a, b := m.build(2*node), m.build(2*node+1)
	if m.before(b, a) != 0 {
		a, b = b, a
	}
	m.losers[node] = b
	return a
}

// advance moves source i to its next record and returns its head.
func (m *merger) advance(i int) head {
	source := &m.sources[i]
	if !source.Next() {
		return exhausted
	}
	key := source.Key()[m.shared:]
	first, second := mem.Load16(key)
	return head{
		bits.ReverseBytes64(first), bits.ReverseBytes64(second)&^0xffffff | uint64(min(len(key), headLonger))<<16 | uint64(i),
	}
}

// before returns 1 if a comes before b, and else 0.
func (m *merger) before(a, b head) uint64 {
	if a.hi^b.hi|(a.lo^b.lo)>>16 == 0 && byte(a.lo>>16) == headLonger {
		if order := bytes.Compare(m.sources[a.lo&indexMask].Key(), m.sources[b.lo&indexMask].Key()); order != 0 {
			return uint64(order) >> 63
		}
	}
	_, borrow := bits.Sub64(a.lo, b.lo, 0)
	_, borrow = bits.Sub64(a.hi, b.hi, borrow)
	return borrow
}

// fill appends records to the empty page while they fit, and returns it and their number. A record that is larger
// than the page comes in a buffer of its own.
func (m *merger) fill(page []byte) (block []byte, n int) {
	winner := m.winner
	for winner != exhausted {
		i := int(winner.lo & indexMask)
		record := m.sources[i].Record()
		if len(record) > cap(page)-len(page) {
			if n > 0 {
				break
			}
			page = mem.Page(len(record))
		}
		page = mem.Append(page, record)
		n++

		next := m.advance(i)
		if next == winner && byte(next.lo>>16) != headLonger {
			continue // the same key from the same source wins again
		}
		winner = next
		for node := (len(m.losers) + i) / 2; node > 0; node /= 2 {
			rival := &m.losers[node]
			// Who wins is a coin toss, which a branch would mispredict; so swap by masks.
			_, borrow := bits.Sub64(rival.lo, winner.lo, 0)
			_, borrow = bits.Sub64(rival.hi, winner.hi, borrow)
			hi, lo := rival.hi^winner.hi, rival.lo^winner.lo
			if hi|lo>>16 == 0 && byte(winner.lo>>16) == headLonger {
				borrow = m.before(*rival, winner)
			}
			hi, lo = hi&-borrow, lo&-borrow
			rival.hi, rival.lo = rival.hi^hi, rival.lo^lo
			winner.hi, winner.lo = winner.hi^hi, winner.lo^lo
		}
	}
	m.winner = winner
	return page, n
}
