//go:build !race

// The race detector makes sync.Pool drop entries at random.

package codec

import "testing"

func TestSteadyStateAllocatesNothing(t *testing.T) {
	data := text(8 << 10)
	eachCodec(t, func(t *testing.T, c *Codec) {
		var packed, raw []byte
		n := testing.AllocsPerRun(100, func() { packed = c.Compress(packed[:0], data) })
		if n > 0 && c.Name != "bzip2" { // whose library allocates for each block
			t.Errorf("Compress allocates %v times", n)
		}
		if n := testing.AllocsPerRun(100, func() { raw = must(c.Decompress(raw[:0], packed, len(data))) }); n > 0 {
			t.Errorf("Decompress allocates %v times", n)
		}
	})
}
