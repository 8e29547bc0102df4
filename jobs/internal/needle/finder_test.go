package needle

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func literal(s string) Needle {
	n := make(Needle, len(s))
	for i := range n {
		n[i].AddRange(s[i], s[i])
	}
	return n
}

func (n Needle) starts(text []byte) bool {
	for i := range n {
		if i >= len(text) || !n[i].Has(text[i]) {
			return false
		}
	}
	return true
}

func TestIndexMissesNoPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		letters := []byte("ab\x00\xffqR7 \x80é")[:2+random.IntN(10)]
		letter := func() byte { return letters[random.IntN(len(letters))] }
		needles := make([]Needle, 1+random.IntN(1+random.IntN(20)))
		choices := 1 + random.IntN(3) // with one needle and one choice, the search compares bytes
		for i := range needles {
			needles[i] = make(Needle, 1+random.IntN(16))
			for offset := range needles[i] {
				first := letter()
				needles[i][offset].AddRange(first, max(first, first+byte(random.IntN(choices))))
			}
		}
		text := make([]byte, random.IntN(250))
		for i := range text {
			text[i] = letter()
		}
		var sample Sample
		sample.Add(text)
		f := NewFinder(needles, &sample)
		for from := range len(text) + 1 {
			got := f.Index(text, from)
			if places := len(text) - f.size + 1; from < places && got != f.indexPortably(text, from, places) {
				t.Fatalf("from %d of %q: got %d, and portably %d", from, text, got, f.indexPortably(text, from, places))
			}
			if got != from && slices.ContainsFunc(needles, func(n Needle) bool { return n.starts(text[from:]) }) {
				t.Fatalf("from %d of %q: got %d, though a needle starts there", from, text, got)
			}
		}
	}
}

func TestProbesAreWhereTheTextDiffers(t *testing.T) {
	text := []byte(strings.Repeat("status=200 ", 500) + "status=500 ")
	var sample Sample
	sample.Add(text[:1000])
	f := NewFinder([]Needle{literal("status=500")}, &sample)
	if got := f.Index(text, 0); got != 5500 || f.Rate > 0.001 {
		t.Errorf("the first place is %d, at a rate of %g", got, f.Rate)
	}
}
