package fold

import (
	"math/bits"

	"gomr/runner/internal/mem"
)

// A layout is what it takes to find a key's place in a table.
type layout struct {
	start           mem.Address
	slots, slotSize uint64
	// The hash is seeded at random, so that no input can crowd the table, not even keys of one partition.
	seed0, seed1 uint64
}

// golden, the multiplier of Fibonacci hashing, spreads every bit of a hash into the top ones.
const golden = 0x61c8864680b583eb

// portableLocate is locate for every processor.
func portableLocate(l *layout, keys []packedKey, homes *[batchSize]int) {
	var ahead [2 * batchSize]mem.Address
	for i, key := range keys {
		hi, lo := bits.Mul64(key.lo^l.seed0, key.hi^l.seed1)
		home, _ := bits.Mul64((hi^lo)*golden, l.slots)
		homes[i] = int(home)
		// The slot may reach into the next cache line.
		at := l.start + mem.Address(home*l.slotSize)
		ahead[2*i], ahead[2*i+1] = at, at+mem.Address(l.slotSize-1)
	}
	mem.Prefetch(ahead[:2*len(keys)])
}
