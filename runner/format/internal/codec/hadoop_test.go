//go:build integration

package codec

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"gomr/internal/hadooptest"
)

func TestHadoopReadsEachCodec(t *testing.T) {
	noise := make([]byte, 600_000) // grows when compressed, and must still fit Hadoop's buffers
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	contents := [][]byte{[]byte(tide), nil, slices.Concat(text(2_000_000), noise, make([]byte, 1<<20))}
	eachCodec(t, func(t *testing.T, c *Codec) {
		var names []string
		for _, data := range contents {
			name := filepath.Join(t.TempDir(), "part"+c.Ext)
			check(os.WriteFile(name, writeAll(t, c, data, 2, 1<<16), 0o600))
			names = append(names, name)
		}
		cmd := hadooptest.Local(append([]string{"fs", "-text"}, names...)...)
		if c.Name == "zstd" { // Hadoop needs a native library for it
			cmd = exec.Command("zstd", append([]string{"-dc"}, names...)...)
		}
		if got, want := hadooptest.Output(t, cmd), bytes.Join(contents, nil); got != string(want) {
			t.Errorf("%d bytes differ from the %d written", len(got), len(want))
		}
	})
}
