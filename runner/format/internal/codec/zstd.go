package codec

import (
	"bytes"
	"cmp"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	zstdWindow = 1 << 20
	// zstdMaxWindow is the zstd library's own default limit, and so Hadoop's.
	zstdMaxWindow = 128 << 20
)

var zstdEncoders = sync.Pool{New: func() any {
	return must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow),
		zstd.WithZeroFrames(true)))
}}

func compressZstd(dst, src []byte) []byte {
	e := zstdEncoders.Get().(*zstd.Encoder)
	defer zstdEncoders.Put(e)
	return e.EncodeAll(src, dst)
}

// A zstdWriter writes one frame on several cores. A file of many frames would look whole when cut between two, and
// older Hadoops fail on it.
type zstdWriter struct {
	encoder *zstd.Encoder
	packed  *lockedBuffer // the encoder's goroutines write here, so that only the caller's touches dst
	dst     io.Writer
	err     error // the first
}

func newZstdWriter(dst io.Writer, workers int) io.WriteCloser {
	w := &zstdWriter{packed: new(lockedBuffer), dst: dst}
	// With a single worker the library would cut the stream differently, and the bytes would vary with the cores.
	w.encoder = must(zstd.NewWriter(w.packed, zstd.WithConcurrentBlocks(true),
		zstd.WithEncoderConcurrency(max(workers, 2)),
		zstd.WithWindowSize(zstdWindow), zstd.WithZeroFrames(true)))
	runtime.AddCleanup(w, func(e *zstd.Encoder) { _ = e.Close() }, w.encoder) // ends the goroutines of a dropped writer
	return w
}

func (w *zstdWriter) Write(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.encoder.Write(p)
	w.err = cmp.Or(err, w.packed.drain(w.dst))
	return n, w.err
}

func (w *zstdWriter) Close() error {
	err := w.encoder.Close()
	if w.err == nil {
		w.err = cmp.Or(err, w.packed.drain(w.dst))
	}
	return w.err
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) drain(dst io.Writer) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err := b.buffer.WriteTo(dst)
	return err
}

type zstdDecoder struct{ *zstd.Decoder }

// newZstdDecoder returns a decoder that starts no goroutine, and so needs no Close.
func newZstdDecoder() decoder {
	return zstdDecoder{must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdMaxWindow)))}
}

func (d zstdDecoder) reset(src source) error { return d.Reset(src) }
