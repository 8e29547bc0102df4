//go:build integration

package seqfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gomr/internal/hadooptest"
	"gomr/runner/format/internal/codec"
	"gomr/runner/format/writable"
)

// writeFiles makes a file of each kind in a new folder, and returns their records as text.
func writeFiles(t *testing.T, kinds []Options, sizes ...int) (dir string, want []string) {
	t.Helper()
	dir = t.TempDir()
	for i, o := range kinds {
		for j, records := range sizes {
			file, lines := generate(t, o, records)
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d-%d", i, j)), file, 0o600); err != nil {
				t.Fatal(err)
			}
			want = append(want, lines...)
		}
	}
	return dir, want
}

func TestHadoopReadsEachKind(t *testing.T) {
	// Hadoop needs a native library for zstd.
	all := slices.DeleteFunc(kinds(), func(o Options) bool { return o.Codec == codec.ForFile(".zst") })
	for typ := range writable.Null + 1 {
		all = append(all, Options{Key: typ, Value: typ})
	}
	for _, o := range slices.Clone(all) {
		all = append(all, Options{Value: writable.Null, Compression: o.Compression, Codec: o.Codec})
		all = append(all, Options{Value: writable.Bytes, Compression: o.Compression, Codec: o.Codec})
	}
	dir, want := writeFiles(t, all, 0, 1200)
	if got := hadooptest.Output(t, hadooptest.Local("fs", "-text", dir+"/*")); got != strings.Join(want, "\n")+"\n" {
		t.Errorf("Hadoop printed %d lines that differ from the %d written", strings.Count(got, "\n"), len(want))
	}
}

func TestHadoopSplitsEachCompression(t *testing.T) {
	dir, want := writeFiles(t, smallKinds(), 2500)
	out := filepath.Join(t.TempDir(), "out")
	hadooptest.Output(t, hadooptest.Local("streaming", "-D", "fs.local.block.size=100000",
		"-inputformat", "org.apache.hadoop.mapred.SequenceFileAsTextInputFormat",
		"-input", dir, "-output", out, "-mapper", "cat", "-numReduceTasks", "0"))
	parts, _ := filepath.Glob(out + "/part-*")
	var got []string
	for _, part := range parts {
		got = append(got, strings.FieldsFunc(string(readFile(t, part)), func(r rune) bool { return r == '\n' })...)
	}
	slices.Sort(got)
	slices.Sort(want)
	if len(parts) < 9 || !slices.Equal(got, want) {
		t.Errorf("%d splits gave %d records, want %d", len(parts), len(got), len(want))
	}
}
