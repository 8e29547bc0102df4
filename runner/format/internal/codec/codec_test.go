package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"
)

const tide = "the tide comes in\nthe tide goes out\nthe café stays open\n"

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../../../testdata/conformance/files/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func text(size int) []byte {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	var data []byte
	for len(data) < size {
		data = fmt.Appendf(data, "row%d col%d\n", random.IntN(5000), random.IntN(11))
	}
	return data[:size]
}

func readAll(c *Codec, src io.Reader) ([]byte, error) {
	r, err := c.NewReader(src)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

func writeAll(t testing.TB, c *Codec, data []byte, workers, step int) []byte {
	t.Helper()
	var out bytes.Buffer
	w := c.NewWriter(&out, workers)
	for piece := range slices.Chunk(data, step) {
		if n, err := w.Write(piece); n != len(piece) || err != nil {
			t.Fatalf("Write = %d, %v", n, err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func wantContents(t *testing.T, c *Codec, packed, want []byte) {
	t.Helper()
	if got, err := readAll(c, bytes.NewReader(packed)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: NewReader gave %d bytes, %v; want %d", c.Name, len(got), err, len(want))
	}
	got, err := c.Decompress([]byte("x"), packed, len(want))
	if err != nil || got[0] != 'x' || !bytes.Equal(got[1:], want) {
		t.Errorf("%s: Decompress gave %d bytes, %v; want %d", c.Name, len(got)-1, err, len(want))
	}
}

func eachCodec(t *testing.T, test func(t *testing.T, c *Codec)) {
	for _, c := range codecs {
		t.Run(c.Name, func(t *testing.T) { test(t, c) })
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"org.apache.hadoop.io.compress.GzipCodec": ".gz", " GZIP\n": ".gz", "bzip2codec": ".bz2", "default": ".deflate",
		"org.apache.hadoop.io.compress.DeflateCodec": ".deflate", "ZStandard": ".zst", "Lz4": ".lz4",
	} {
		if c, err := ByName(name); err != nil || c.Ext != want {
			t.Errorf("ByName(%q) = %v, %v", name, c, err)
		}
	}
	if _, err := ByName("lzo"); err == nil || !strings.Contains(err.Error(), "snappy") {
		t.Errorf("ByName(lzo): %v", err)
	}
	if c := ForFile("in/A.TXT.GZ"); c == nil || c.Name != "gzip" {
		t.Errorf("ForFile(.GZ) = %v", c)
	}
	for _, plain := range []string{"gz", "a.gz/part", "a.tgz", ""} {
		if c := ForFile(plain); c != nil {
			t.Errorf("ForFile(%q) = %s", plain, c.Name)
		}
	}
	for _, ext := range []string{".xz"} {
		if _, err := ForFile("a" + ext).NewReader(strings.NewReader("x")); err == nil || !strings.Contains(err.Error(), ext) {
			t.Errorf("%s: %v", ext, err)
		}
	}
}

func TestReadsHadoopsFiles(t *testing.T) {
	var rows []byte
	for i := range 1000 {
		rows = fmt.Appendf(rows, "row%d col%d\n", i%37, i%11)
	}
	for want, names := range map[string]string{
		tide:         "tide.txt.gz tide.txt.bz2 tide.txt.deflate tide.txt.snappy tide.txt.lz4",
		string(rows): "rows.txt.gz blocks.txt.snappy blocks.txt.lz4 chunks.txt.snappy chunks.txt.lz4",
	} {
		for name := range strings.FieldsSeq(names) {
			wantContents(t, ForFile(name), fixture(t, name), []byte(want))
			wantContents(t, ForFile(name), bytes.Repeat(fixture(t, name), 3), bytes.Repeat([]byte(want), 3))
		}
	}
}

func TestRoundTrip(t *testing.T) {
	noise := make([]byte, 300_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	eachCodec(t, func(t *testing.T, c *Codec) {
		for _, data := range [][]byte{nil, {0}, text(1000), noise, make([]byte, 300_000)} {
			wantContents(t, c, c.Compress([]byte("x"), data)[1:], data)
			wantContents(t, c, writeAll(t, c, data, 2, 999), data)
		}
	})
}

// smallChunks returns c with chunks that make tests of many of them quick.
func smallChunks(c *Codec) *Codec {
	return &Codec{
		Name: c.Name, compress: c.compress, chunkSize: deflateWindow, newJoiner: c.newJoiner, newWriter: c.newWriter,
	}
}

func TestBytesDependOnDataAlone(t *testing.T) {
	eachCodec(t, func(t *testing.T, c *Codec) {
		small := smallChunks(c)
		for _, size := range []int{small.chunkSize, small.chunkSize + 1, 2 * small.chunkSize, 9*small.chunkSize + 77} {
			data := text(size)
			want := writeAll(t, small, data, 1, size)
			wantContents(t, c, want, data)
			for workers, step := range []int{7, 4096, small.chunkSize, 100_000} {
				if !bytes.Equal(writeAll(t, small, data, workers+1, step), want) {
					t.Errorf("%d bytes: %d workers and writes of %d change the file", size, workers+1, step)
				}
			}
		}
	})
}

func TestFullChunks(t *testing.T) {
	eachCodec(t, func(t *testing.T, c *Codec) {
		// Runs of four are bzip2's worst case: its first stage adds a byte to each.
		data := make([]byte, c.chunkSize+1000)
		for i, b := range text(len(data) / 4) {
			copy(data[4*i:], bytes.Repeat([]byte{b ^ byte(i%2)<<7}, 4))
		}
		wantContents(t, c, writeAll(t, c, data, 2, 1<<20), data)
	})
}

func TestEveryTruncationFails(t *testing.T) {
	eachCodec(t, func(t *testing.T, c *Codec) {
		one := c.Compress(nil, text(300))
		second := one
		if c.Name == "gzip" { // a header with a file name
			second = slices.Concat([]byte("\x1f\x8b\x08\x08\x00\x00\x00\x00\x00\x00name\x00"), one[len(gzipHeader):])
		}
		joined := slices.Concat(one, second)
		for cut := range len(joined) {
			_, readErr := readAll(c, bytes.NewReader(joined[:cut]))
			_, err := c.Decompress(nil, joined[:cut], 1000)
			if valid := cut == len(one) || cut == 0 && c.emptyIsOK; (readErr == nil) != valid || (err == nil) != valid {
				t.Errorf("cut at %d of %d: %v and %v", cut, len(joined), readErr, err)
			}
			if errors.Is(readErr, io.EOF) {
				t.Errorf("cut at %d looks like the end: %v", cut, readErr)
			}
		}
		wantContents(t, c, joined, bytes.Repeat(text(300), 2))
	})
}

func TestDamageIsFound(t *testing.T) {
	data := text(300)
	eachCodec(t, func(t *testing.T, c *Codec) {
		packed := c.Compress(nil, data)
		if _, err := c.Decompress(nil, append(slices.Clone(packed), "some trailing text"...), 1000); err == nil {
			t.Error("trailing text is accepted")
		}
		if c.Name == "snappy" || c.Name == "lz4" {
			packed = packed[:8:len(packed)] // only their lengths can be checked
		}
		for i := range packed {
			packed[i] ^= 0x10
			whole := c.Compress(nil, data)
			copy(whole, packed)
			if got, err := c.Decompress(nil, whole, 1000); err == nil && !bytes.Equal(got, data) {
				t.Errorf("damage at byte %d is not found", i)
			}
			packed[i] ^= 0x10
		}
	})
}

func TestSourceErrorIsKept(t *testing.T) {
	eachCodec(t, func(t *testing.T, c *Codec) {
		packed := c.Compress(nil, text(300))
		for _, cause := range []error{errors.New("disk on fire"), io.ErrUnexpectedEOF} {
			for _, cut := range []int{0, 1, len(packed) / 2, len(packed)} {
				_, err := readAll(c, io.MultiReader(bytes.NewReader(packed[:cut]), iotest.ErrReader(cause)))
				if !errors.Is(err, cause) {
					t.Errorf("%v after %d bytes gives %v", cause, cut, err)
				}
			}
		}
	})
}

func TestForeignFramingIsNamed(t *testing.T) {
	for name, data := range map[string]string{
		"a.lz4": "\x04\x22\x4d\x18\x64\x40\xa7\x00", "a.snappy": "\xff\x06\x00\x00sNaPpY",
	} {
		if _, err := readAll(ForFile(name), strings.NewReader(data)); err == nil ||
			!strings.Contains(err.Error(), "framing") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLimit(t *testing.T) {
	eachCodec(t, func(t *testing.T, c *Codec) {
		packed := c.Compress(nil, text(5000))
		for _, dst := range [][]byte{nil, make([]byte, 0, 9000)} {
			if got, err := c.Decompress(dst, packed, 4999); !errors.Is(err, ErrTooLarge) || len(got) > 4999 {
				t.Errorf("got %d bytes, %v", len(got), err)
			}
		}
	})
}

func TestDamagedLengthsAllocateLittle(t *testing.T) {
	for _, data := range []string{
		"\x7f\xff\xff\xff\x7f\xff\xff\xffabc",
		"\x7f\xff\xff\xff\x03\xff\xff\xffabc",
		"\x7f\xff\xff\xff\x00\x00\x00\x06\xff\xff\xff\x1f\x00a",
	} {
		for _, name := range []string{"a.snappy", "a.lz4"} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readAll(ForFile(name), strings.NewReader(data))
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 1<<20 {
				t.Errorf("%s %q: %d bytes allocated, %v", name, data, used, err)
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	eachCodec(t, func(t *testing.T, c *Codec) {
		var group sync.WaitGroup
		for i := range 4 {
			group.Go(func() {
				for size := range 10 {
					data := text(1000*i + size)
					wantContents(t, c, c.Compress(nil, data), data)
				}
			})
		}
		group.Wait()
	})
}

type failingWriter struct{ after int }

var errFull = errors.New("disk full")

func (w *failingWriter) Write(p []byte) (int, error) {
	w.after--
	if w.after == -1 {
		return 0, errFull
	}
	return len(p), nil
}

func TestFailedAndAbandonedWriters(t *testing.T) {
	before := runtime.NumGoroutine()
	data := text(5*deflateWindow + 1)
	for _, c := range codecs {
		for _, after := range []int{0, 3, 5} {
			if after > 0 && c.newWriter != nil { // it makes a single write of so little
				continue
			}
			w := smallChunks(c).NewWriter(&failingWriter{after}, 3)
			if _, err := w.Write(data); err != nil && !errors.Is(err, errFull) {
				t.Errorf("%s: Write: %v", c.Name, err)
			}
			if err := w.Close(); !errors.Is(err, errFull) {
				t.Errorf("%s: Close after write %d failed: %v", c.Name, after, err)
			}
		}
		must(smallChunks(c).NewWriter(io.Discard, 3).Write(data))
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		runtime.GC()
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-before)
		}
	}
}

func FuzzDecompress(f *testing.F) {
	for i, c := range codecs {
		f.Add(uint8(i), c.Compress(c.Compress(nil, []byte(tide)), text(200)))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		c := codecs[int(which)%len(codecs)]
		wantContents(t, c, c.Compress(nil, data), data)
		got, err := c.Decompress(nil, data, 1<<20)
		if errors.Is(err, ErrTooLarge) {
			return
		}
		streamed, streamErr := readAll(c, iotest.OneByteReader(bytes.NewReader(data)))
		if (err == nil) != (streamErr == nil) || err == nil && !bytes.Equal(got, streamed) {
			t.Errorf("%s: Decompress gives %q, %v but NewReader %q, %v", c.Name, got, err, streamed, streamErr)
		}
	})
}
