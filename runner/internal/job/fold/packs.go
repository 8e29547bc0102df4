package fold

import (
	"encoding/binary"
	"slices"

	"gomr/runner/internal/types/enc"
)

// Packs writes and reads the packs of a Gatherer, for one goroutine. A pack is its number of values, and then either
// all of them or one that stands for all. If there are several, a byte between says which.
type Packs[V any] struct {
	lists *enc.ListCodec[V]
	pack  []byte

	values []V
	due    int // of the pack that is being read
}

const (
	listed byte = iota
	repeated
)

// mostRepeated copies of a value are made at a time.
const mostRepeated = 256

// NewPacks returns Packs for a type that has passed enc.CheckValue.
func NewPacks[V any]() *Packs[V] { return &Packs[V]{lists: enc.NewList[V]()} }

// List returns a pack of one or more values. It is lent until the next call.
func (p *Packs[V]) List(values []V) []byte { return p.encode(values, len(values), listed) }

// Repeat is List for a value that comes so many times.
func (p *Packs[V]) Repeat(value V, count int) []byte {
	p.values = append(p.values[:0], value)
	return p.encode(p.values, count, repeated)
}

func (p *Packs[V]) encode(values []V, count int, kind byte) []byte {
	pack := binary.AppendUvarint(p.pack[:0], uint64(count))
	if count > 1 {
		pack = append(pack, kind)
	}
	p.pack = p.lists.Append(pack, values)
	return p.pack
}

// Open returns the first values of a pack, and More the others. They are lent until the next call of either.
func (p *Packs[V]) Open(pack []byte) []V {
	count, size := binary.Uvarint(pack)
	pack, p.due = pack[size:], int(count)
	stored, first := p.due, p.due
	if count > 1 {
		if pack[0] == repeated {
			stored, first = 1, min(p.due, mostRepeated)
		}
		pack = pack[1:]
	}
	p.values = slices.Grow(p.values[:0], first)[:first]
	p.lists.Read(pack, p.values[:stored])
	for i := stored; i < first; i++ {
		p.values[i] = p.values[0]
	}
	return p.More()
}

// More returns no values at the end of the pack.
func (p *Packs[V]) More() []V {
	values := p.values[:min(p.due, len(p.values))]
	p.due -= len(values)
	return values
}

// Drop passes over the rest of the pack.
func (p *Packs[V]) Drop() { p.due = 0 }
