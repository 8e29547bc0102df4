package streaming

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"

	"gomr/internal/settings/variation"
	"gomr/runner/internal/job/raw"
	"gomr/runner/streaming/internal/keyfield"
)

// This file gives a reducer its values in the order of variation.OrderKey, by a secondary sort. The shuffle's key is
// then three parts: what the job's comparator looks at, the rest of the key, and the value's rank. The rest of the key
// is reversed with the values, since Hadoop leaves keys in any order that its comparator finds equal.

// reordered reports whether the shuffle's keys have that form.
func (k *keys) reordered() bool { return k.order != variation.AsRead }

// toReordered puts each value's rank behind its key.
func (k *keys) toReordered(t *raw.Task, emit raw.Emit) raw.Emit {
	var (
		coder  = k.newCoder()
		random = rand.NewPCG(uint64(t.ID.Task), 0) // a retry must rank as the first attempt did
		ranked []byte
	)
	return func(key, value []byte) {
		encoded := coder.encode(key)
		compared := len(encoded)
		if !k.sort.Whole() {
			compared -= len(key)
		}
		ranked = appendPart(ranked[:0], encoded[:compared])
		open := len(ranked)
		ranked = appendPart(ranked, encoded[compared:])
		if k.order == variation.Shuffled {
			ranked = binary.BigEndian.AppendUint64(ranked, random.Uint64())
		} else {
			ranked = appendPart(ranked, value)
		}
		if k.order == variation.Descending {
			keyfield.Invert(ranked[open:])
		}
		emit(ranked, value)
	}
}

func appendPart(dst, part []byte) []byte { return append(raw.AppendEscaped(dst, part), 0) }

// reorderedGroupLen is the length of the first two parts.
func (k *keys) reorderedGroupLen(ranked []byte) int {
	var end byte
	if k.order == variation.Descending {
		end = 0xff
	}
	open := bytes.IndexByte(ranked, 0) + 1
	return open + bytes.IndexByte(ranked[open:], end) + 1
}

// withoutRank returns the key as encode made it.
func (c *coder) withoutRank(ranked []byte) []byte {
	compared := bytes.IndexByte(ranked, 0)
	c.buf = append(c.buf[:0], ranked[compared+1:c.reorderedGroupLen(ranked)-1]...)
	if c.order == variation.Descending {
		keyfield.Invert(c.buf)
	}
	c.outer = raw.AppendUnescaped(c.outer[:0], ranked[:compared])
	c.outer = raw.AppendUnescaped(c.outer, c.buf)
	return c.outer
}
