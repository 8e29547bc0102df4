package format

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/runner/fs"
)

// bzip2Streams compresses each text as a stream of its own, in blocks of 100,000 bytes.
func bzip2Streams(t testing.TB, texts ...string) string {
	var file bytes.Buffer
	for _, text := range texts {
		w, err := bzip2.NewWriter(&file, &bzip2.WriterConfig{Level: 1})
		if err == nil {
			_, err = w.Write([]byte(text))
		}
		if err != nil || w.Close() != nil {
			t.Fatal(err)
		}
	}
	return file.String()
}

func values(records []string) (values []string) {
	for _, record := range records {
		_, value, _ := strings.Cut(record, "=")
		values = append(values, value)
	}
	return values
}

func TestEveryLineOfBzip2IsReadOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 60 {
		// Short streams put the ends of blocks inside lines and inside their endings.
		texts := make([]string, 2+r.IntN(12))
		for i := range texts {
			for range r.IntN(5) {
				texts[i] += []string{"a", "b", "\n", "\r", "\r\n", "ccccccc"}[r.IntN(6)]
			}
		}
		delimiter, size := []string{"", "", "ab", "\n\n"}[r.IntN(4)], fmt.Sprint(1+r.IntN(90))
		got, _, err := readAll(t, "in.bz2", bzip2Streams(t, texts...), Text, common.MaxSplitKey.Name, size,
			DelimiterKey.Name, delimiter)
		if want := modelLines(strings.Join(texts, ""), delimiter); err != nil || !slices.Equal(values(got), values(want)) {
			t.Fatalf("%q, delimiter %q, split size %s: got %q, %v; want %q", texts, delimiter, size, got, err, want)
		}
	}
}

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, i+1, i*i)
	}
	return text.String()
}

func TestSplitsOfBzip2ShareTheBlocksAndFindDamage(t *testing.T) {
	text := numberedLines(40_000)
	file := bzip2Streams(t, text)
	for _, size := range []int{len(file), len(file) / 3, len(file) / 11} {
		read := func(file string) ([]string, []Split, error) {
			return readAll(t, "in.bz2", file, Text, common.MaxSplitKey.Name, fmt.Sprint(size))
		}
		got, splits, err := read(file)
		if err != nil || len(splits) != len(file)/size ||
			!slices.Equal(values(got), strings.Split(text[:len(text)-1], "\n")) {
			t.Fatalf("split size %d: %d lines from %d splits, %v", size, len(got), len(splits), err)
		}
		for _, at := range []int{len(file) / 4, len(file) / 2, len(file) - 20} {
			if _, _, err := read(file[:at] + string([]byte{^file[at]}) + file[at+1:]); err == nil {
				t.Errorf("split size %d: a changed byte at %d went unnoticed", size, at)
			}
			if _, _, err := read(file[:at]); err == nil {
				t.Errorf("split size %d: the file's end at %d went unnoticed", size, at)
			}
		}
	}
}

func TestALineInASplitOfBzip2HasItsNumber(t *testing.T) {
	name, file := filepath.Join(t.TempDir(), "in.bz2"), bzip2Streams(t, numberedLines(30_000))
	if err := os.WriteFile(name, []byte(file), 0o644); err != nil {
		t.Fatal(err)
	}
	c := conf.New()
	c.SetLiteral(InputDirKey.Name, name)
	c.SetLiteral(common.MaxSplitKey.Name, fmt.Sprint(len(file)/2))
	in, err := NewInput(c, Text)
	if err != nil {
		t.Fatal(err)
	}
	splits, err := in.Splits(t.Context(), c, fs.NewSystems(c), SplitOptions{})
	if err != nil || len(splits) != 2 {
		t.Fatal(splits, err)
	}
	r, err := in.Open(t.Context(), splits[1], nil)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	line, _ := r.Next()
	number, _, _ := strings.Cut(string(line), " ")
	if got := r.Here()(); got != name+":"+number {
		t.Errorf("the line %q is at %s", line, got)
	}
}

// No file makes a split's reader panic, and the splits of a sound one give the lines that one reader gives.
func FuzzSplitsOfBzip2(f *testing.F) {
	f.Add([]byte(bzip2Streams(f, "a\nb", "\r", "\nccccccc\n", "", "d")), uint8(9))
	f.Fuzz(func(t *testing.T, file []byte, size uint8) {
		if len(file) > 400 {
			t.Skip()
		}
		got, _, err := readAll(t, "in.bz2", string(file), Text, common.MaxSplitKey.Name, fmt.Sprint(int(size)+8))
		want, _, wholeErr := readAll(t, "in.bz2", string(file), Text)
		if wholeErr == nil && (err != nil || !slices.Equal(values(got), values(want))) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
