package needle

import (
	"math"
	"math/bits"
	"slices"
)

// The needles are dealt into buckets, one for each bit of a byte. A place passes if all probes pass it for one bucket.
const (
	buckets = 8
	probes  = 3
)

// A Finder searches for a list of needles. It serves any goroutine.
type Finder struct {
	probes [probes]probe
	size   int  // of the shortest needle
	exact  bool // each probe passes only one byte

	// Rate estimates the share of all places that Index returns.
	Rate float64
}

// A probe tests the byte at an offset from a place. It looks up each half of the byte by itself, since a table of 16
// bytes fits in a vector register.
type probe struct {
	low, high [16]byte
	offset    int
	only      byte // that it passes, if there is just one
}

// pass returns the buckets that allow b.
func (p *probe) pass(b byte) byte { return p.low[b&15] & p.high[b>>4] }

// rates holds the share of places that pass, for each bucket.
type rates [buckets]float64

// NewFinder returns a Finder that probes where the needles are rarest in the sample. No needle may be empty.
// Neighbours share a bucket, so those that are alike should stand together.
func NewFinder(needles []Needle, sample *Sample) *Finder {
	f := &Finder{size: Shortest(needles)}
	candidates, alone := make([]probe, f.size), make([]rates, f.size)
	for offset := range candidates {
		candidates[offset] = newProbe(needles, offset)
		alone[offset] = candidates[offset].rates(sample)
	}

	var chosen []int
	passing := rates{1, 1, 1, 1, 1, 1, 1, 1}
	for i := range f.probes {
		best, bestRates := 0, rates{math.Inf(1)}
		for offset := range candidates {
			both := passing.and(alone[offset], dependence(offset, chosen))
			if both.sum() < bestRates.sum() {
				best, bestRates = offset, both
			}
		}
		f.probes[i], chosen, passing = candidates[best], append(chosen, best), bestRates
	}
	f.Rate = passing.sum()
	f.exact = f.probes[0].findOnly() && f.probes[1].findOnly() && f.probes[2].findOnly()
	return f
}

func newProbe(needles []Needle, offset int) probe {
	p := probe{offset: offset}
	for i, n := range needles {
		bucket := byte(1) << (i * buckets / len(needles))
		for b := range n[offset].all() {
			p.low[b&15] |= bucket
			p.high[b>>4] |= bucket
		}
	}
	return p
}

// findOnly reports whether the probe passes just one byte, and notes that.
func (p *probe) findOnly() bool {
	passed := 0
	for b := range 256 {
		if p.pass(byte(b)) != 0 {
			p.only, passed = byte(b), passed+1
		}
	}
	return passed == 1
}

func (p *probe) rates(sample *Sample) (r rates) {
	for b := range 256 {
		for passed := p.pass(byte(b)); passed != 0; passed &= passed - 1 {
			r[bits.TrailingZeros8(passed)] += sample.share(byte(b))
		}
	}
	return r
}

// dependence guesses how much of what a probe at offset tells is known from the chosen ones. In real text, a byte
// says a good deal about the next.
func dependence(offset int, chosen []int) float64 {
	switch {
	case slices.Contains(chosen, offset):
		return 1
	case slices.Contains(chosen, offset-1), slices.Contains(chosen, offset+1):
		return 0.5
	}
	return 0
}

func (r rates) and(other rates, dependence float64) rates {
	for i := range r {
		r[i] *= math.Pow(other[i], 1-dependence)
	}
	return r
}

func (r rates) sum() (total float64) {
	for _, rate := range r {
		total += rate
	}
	return total
}

// Index returns the first place in text, from the offset from on, at which a needle may start, or -1.
func (f *Finder) Index(text []byte, from int) int {
	places := len(text) - f.size + 1
	if from >= places {
		return -1
	}
	if hasVectors {
		if at := indexVectors(&f.probes, &text[0], from, places, f.exact); at != declined {
			return at
		}
	}
	return f.indexPortably(text, from, places)
}

// declined is what indexVectors returns for a short text at the start of a page.
const declined = -2

func (f *Finder) indexPortably(text []byte, from, places int) int {
	a, b, c := &f.probes[0], &f.probes[1], &f.probes[2]
	for i, rarest := range text[from+a.offset : places+a.offset] {
		passed, at := a.pass(rarest), from+i
		if passed != 0 && passed&b.pass(text[at+b.offset])&c.pass(text[at+c.offset]) != 0 {
			return at
		}
	}
	return -1
}
