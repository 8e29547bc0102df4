package seqfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"gomr/runner/format/internal/codec"
	"gomr/runner/format/writable"
)

const fixtures = "../../../../testdata/conformance/files/"

func readFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func line(keyType, valueType writable.Type, key, value []byte) string {
	return string(valueType.AppendText(append(keyType.AppendText(nil, key), '\t'), value))
}

func lines(r *Reader, err error) (got []string, _ error) {
	if err != nil {
		return nil, err
	}
	for r.Next() {
		got = append(got, line(r.KeyType, r.ValueType, r.Key(), r.Value()))
	}
	return got, r.Err()
}

// readSplits reads a file in the splits that the cuts make.
func readSplits(file []byte, cuts ...int) (all []string, err error) {
	start := 0
	for _, end := range append(cuts, len(file)) {
		got, err := lines(NewReader(bytes.NewReader(file), int64(start), int64(end)))
		all = append(all, got...)
		if err != nil {
			return all, err
		}
		start = end
	}
	return all, nil
}

func payload(t writable.Type, random *rand.Rand) []byte {
	number := binary.BigEndian.AppendUint64(nil, random.Uint64())
	switch t {
	case writable.Int:
		return number[:4]
	case writable.Long:
		return number
	case writable.Null:
		return nil
	default:
		return bytes.Repeat(fmt.Appendf(nil, "%x ", number[:3]), random.IntN(30))
	}
}

// generate returns a file of random records, and the records as lines.
func generate(t testing.TB, o Options, records int) (file []byte, want []string) {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, o)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range records {
		key, value := payload(o.Key, random), payload(o.Value, random)
		if err := w.Write(key, value); err != nil {
			t.Fatal(err)
		}
		want = append(want, line(o.Key, o.Value, key, value))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), want
}

// kinds returns every compression with every codec, and every type as a key and as a value.
func kinds() []Options {
	all := []Options{{}}
	for _, ext := range []string{".deflate", ".gz", ".bz2", ".snappy", ".lz4", ".zst"} {
		for _, compression := range []Compression{Record, Block} {
			n := writable.Type(len(all))
			all = append(all, Options{
				Key: n % 5, Value: n / 2 % 5, Compression: compression, Codec: codec.ForFile(ext), BlockSize: 20_000,
			})
		}
	}
	return all
}

func smallKinds() []Options {
	deflate := codec.ForFile(".deflate")
	return []Options{{}, {Compression: Record, Codec: deflate}, {Compression: Block, Codec: deflate, BlockSize: 500}}
}

func TestReadsHadoopsFiles(t *testing.T) {
	for pattern, want := range map[string]string{
		fixtures + "text-*.seq": "pear\tgreen and sweet|apple\tred|fig\t|çilek\tküçük|long\t" + strings.Repeat("x", 200),
		fixtures + "long-*.seq": "7\tseven|-3\tminus three|0\tzero|5000000000\tfive billion|128\ttwo\tfields",
		"testdata/null-*.seq":   "0\t(null)|1\t(null)|2\t(null)", // Hadoop 3.4.2's compression of no bytes, in each codec
	} {
		names, _ := filepath.Glob(pattern)
		if len(names) == 0 {
			t.Errorf("no %s", pattern)
		}
		for _, name := range names {
			got, err := lines(NewStreamReader(iotest.OneByteReader(bytes.NewReader(readFile(t, name)))))
			if err != nil || strings.Join(got, "|") != want {
				t.Errorf("%s: %q, %v", name, got, err)
			}
		}
	}
}

func TestEveryCutReadsEachRecordOnce(t *testing.T) {
	var want []string
	for i := range 200 {
		want = append(want, fmt.Sprintf("%d\tvalue %d", i, i))
	}
	for _, name := range []string{"synced-none.seq", "synced-block.seq"} {
		file := readFile(t, fixtures+name)
		for cut := range len(file) - 7 {
			if got, err := readSplits(file, cut, cut+7); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s cut at %d: %d records, %v", name, cut, len(got), err)
			}
		}
		if got, _ := lines(NewReader(bytes.NewReader(file), 0, int64(len(file)/2))); len(got) == 0 || len(got) == len(want) {
			t.Errorf("%s: its first half has %d records", name, len(got))
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for i, o := range kinds() {
		for _, records := range []int{0, 1, 2500} {
			file, want := generate(t, o, records)
			if got, err := readSplits(file, len(file)/7, len(file)/3, len(file)/2); err != nil || !slices.Equal(got, want) {
				t.Errorf("kind %d: %d of %d records, %v", i, len(got), records, err)
			}
			o.Workers = 3
			if again, _ := generate(t, o, records); !bytes.Equal(again, file) {
				t.Errorf("kind %d: workers change the bytes", i)
			}
			o.Workers = 0
		}
	}
}

func writeValues(o Options, values ...[]byte) ([]byte, error) {
	var out bytes.Buffer
	w, err := NewWriter(&out, o)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		_ = w.Write(nil, value) // Close repeats the error
	}
	err = w.Close()
	return out.Bytes(), err
}

func TestMarkAcrossBuffersAndLongRecords(t *testing.T) {
	for _, o := range smallKinds() {
		long := strings.Repeat("x", 3*bufferSize)
		file, _ := writeValues(o, []byte(long), []byte("last"))
		mark := bytes.LastIndex(file, []byte(syncEscape))
		for before := range 25 {
			got, err := readSplits(file, max(0, mark-bufferSize+before))
			if err != nil || !slices.Equal(got, []string{"\t" + long, "\tlast"}) {
				t.Fatalf("%d records, %v", len(got), err)
			}
		}
	}
}

func TestFileStoredInAFile(t *testing.T) {
	inner, _ := generate(t, Options{}, 2000)
	outer, err := writeValues(Options{}, inner, inner)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := readSplits(outer, 1000, len(inner)/2, len(inner)+1000); err != nil || len(got) != 2 {
		t.Errorf("%d records, %v", len(got), err)
	}

	first := make([]byte, SyncInterval)
	sameStart, _ := writeValues(Options{}, first, nil)
	if _, err := writeValues(Options{}, first, sameStart); err == nil {
		t.Error("a value that holds the file's own mark is accepted")
	}
}

func TestTruncationFails(t *testing.T) {
	for i, o := range smallKinds() {
		file, want := generate(t, o, 6)
		clean := map[int]int{} // by the number of records read
		for size := range len(file) {
			got, err := readSplits(file[:size], size/2)
			if !slices.Equal(got, want[:len(got)]) || errors.Is(err, io.EOF) {
				t.Fatalf("kind %d cut at %d: %q, %v", i, size, got, err)
			}
			// Only the one cut between two records or blocks leaves a valid file.
			if err == nil {
				clean[len(got)]++
				if clean[len(got)] > 1 || len(got) == len(want) {
					t.Errorf("kind %d cut at %d is accepted", i, size)
				}
			}
		}
	}
}

func TestDamagedMarkFailsTheSplitBefore(t *testing.T) {
	for _, name := range []string{"synced-none.seq", "synced-block.seq"} {
		file := readFile(t, fixtures+name)
		mark := len(file)/2 + bytes.Index(file[len(file)/2:], []byte(syncEscape))
		for i := range len(syncMark{}) {
			damaged := slices.Clone(file)
			damaged[mark+i] ^= 0x80
			if got, err := readSplits(damaged, mark); err == nil {
				t.Errorf("%s, byte %d of a mark: %d records and no error", name, i, len(got))
			}
		}
	}
}

func TestDamagedLengthsAllocateLittle(t *testing.T) {
	for i, o := range smallKinds() {
		file, _ := generate(t, o, 2)
		for _, length := range []string{"\x0f\xff\xff\xff", "\x8c\x0f\xff\xff\xff", "\x7f\xff\xff\xff"} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for at := range len(file) {
				damaged := slices.Clone(file)
				copy(damaged[at:], length)
				_, _ = readSplits(damaged)
			}
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; used > uint64(len(file))*3*bufferSize {
				t.Errorf("kind %d, length %x: %d bytes allocated", i, length, used)
			}
		}
	}
}

func TestLimit(t *testing.T) {
	for i, o := range smallKinds() {
		file, _ := writeValues(o, make([]byte, 5000))
		r, err := NewStreamReader(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		r.Limit = 4000
		if _, err := lines(r, nil); err == nil || !strings.Contains(err.Error(), "limit of 4000") {
			t.Errorf("kind %d: %v", i, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	file := string(readFile(t, fixtures+"text-record.seq"))
	for data, want := range map[string]string{
		"":                   "empty",
		"SEQUENCE of words":  "not a SequenceFile",
		"SEQ\x04" + file[4:]: "version 4",
		strings.Replace(file, "io.Text", "io.Tent", 1):           "io.Tent",
		strings.Replace(file, "DefaultCodec", "UnknownCodec", 1): "UnknownCodec",
	} {
		if _, err := readSplits([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := writeValues(Options{Value: writable.Int}, []byte("12345")); err == nil {
		t.Error("five bytes are written as an IntWritable")
	}
	if _, err := writeValues(Options{Compression: Block}); err == nil {
		t.Error("blocks are written without a codec")
	}
}

func TestFailuresBeneathAreKept(t *testing.T) {
	cause := errors.New("disk on fire")
	for i, o := range smallKinds() {
		file, _ := generate(t, o, 3)
		for size := range len(file) + 1 {
			if _, err := lines(NewStreamReader(io.MultiReader(bytes.NewReader(file[:size]),
				iotest.ErrReader(cause)))); !errors.Is(err, cause) {
				t.Fatalf("kind %d, after %d bytes: %v", i, size, err)
			}
		}
		reader, out := io.Pipe()
		reader.CloseWithError(cause)
		if w, _ := NewWriter(out, o); !errors.Is(w.Close(), cause) {
			t.Errorf("kind %d: Close hides a failed write", i)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	for _, o := range []Options{{}, {Compression: Block, Codec: codec.ForFile(".snappy")}} {
		file, _ := generate(t, o, 3000)
		r, _ := NewStreamReader(bytes.NewReader(file))
		w, _ := NewWriter(io.Discard, o)
		if n := testing.AllocsPerRun(2000, func() {
			if !r.Next() || w.Write(r.Key(), r.Value()) != nil {
				t.Fatal("the copy stopped")
			}
		}); n > 0 {
			t.Errorf("%v allocations per record", n)
		}
	}
}

// FuzzReader checks that a file which reads cleanly in two splits has lost no record.
func FuzzReader(f *testing.F) {
	for _, o := range kinds() {
		o.BlockSize = 100
		file, _ := generate(f, o, 3)
		f.Add(file, uint16(len(file)/2))
	}
	f.Add(readFile(f, fixtures+"synced-none.seq")[:1500], uint16(700))
	f.Fuzz(func(t *testing.T, file []byte, cut uint16) {
		whole, wholeErr := lines(NewStreamReader(bytes.NewReader(file)))
		got, err := readSplits(file, min(int(cut), len(file)))
		if err == nil && (wholeErr != nil || len(got) < len(whole)) {
			t.Errorf("splits give %d records, the whole file %d and %v", len(got), len(whole), wholeErr)
		}
	})
}
