package codec

import (
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"os"
	"testing"
)

func TestHadoopsBzip2Blocks(t *testing.T) {
	var want []byte
	for i := range 30_000 {
		want = fmt.Appendf(want, "row%d col%d part%d\n", i%37, i%11, i/5000)
	}
	wantContents(t, ForFile(".bz2"), fixture(t, "blocks.txt.bz2"), want)

	// Written by Hadoop 3.4.2.
	randomised := must(os.ReadFile("testdata/randomised.bz2"))
	wantContents(t, ForFile(".bz2"), randomised, bytes.Repeat([]byte("the same line again\n"), 60_000))
}

func TestBzip2IsOneStream(t *testing.T) {
	data := text(8 * deflateWindow)
	packed := writeAll(t, smallChunks(ForFile(".bz2")), data, 2, len(data))
	if n := bytes.Count(packed, []byte(bzip2Header)); n != 1 {
		t.Errorf("%d streams", n)
	}
	if got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(packed))); err != nil || !bytes.Equal(got, data) {
		t.Errorf("Go's reader gives %d bytes, %v", len(got), err)
	}
}

// FuzzBzip2 compares gomr's decoder with Go's, where both accept the data.
func FuzzBzip2(f *testing.F) {
	c := ForFile(".bz2")
	f.Add(fixture(f, "tide.txt.bz2"))
	f.Add(c.Compress(c.Compress(nil, make([]byte, 1000)), text(400)))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := c.Decompress(nil, data, 1<<20)
		if err != nil {
			return
		}
		if want, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(data))); err == nil && !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
