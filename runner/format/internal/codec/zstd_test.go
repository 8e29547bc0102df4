package codec

import (
	"bytes"
	"testing"
)

func TestZstdIsOneFrameWhateverTheCores(t *testing.T) {
	const magic = "\x28\xb5\x2f\xfd"
	c, data := ForFile(".zst"), bytes.Repeat(text(1<<16), 200)
	packed := writeAll(t, c, data, 1, len(data))
	wantContents(t, c, packed, data)
	if frames := bytes.Count(packed, []byte(magic)); frames != 1 {
		t.Errorf("%d frames", frames)
	}
	if !bytes.Equal(writeAll(t, c, data, 5, 100_000), packed) {
		t.Error("five workers give other bytes than one")
	}
}
