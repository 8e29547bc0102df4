package codec

import (
	"errors"
	"io"

	"gomr/runner/format/internal/inorder"
)

// A chunk is a piece of a large stream that is compressed on its own.
type chunk struct {
	history []byte // the end of the chunk before, which deflate may refer to
	raw     []byte
	last    bool
	packed  []byte
}

// A joiner makes one valid file out of chunks.
type joiner interface {
	// pack fills c.packed. It runs on many chunks at once.
	pack(c *chunk)
	// join sees the packed chunks in order, and returns the bytes to write for each.
	join(c *chunk) []byte
}

// concatenator is the joiner for formats in which whole streams simply follow each other.
type concatenator struct{ codec *Codec }

func newConcatenator(c *Codec) joiner { return concatenator{c} }

func (j concatenator) pack(c *chunk)      { c.packed = j.codec.compress(c.packed[:0], c.raw) }
func (concatenator) join(c *chunk) []byte { return c.packed }

var errClosed = errors.New("write to a closed compressor")

type writer struct {
	chunkSize int
	filling   *chunk
	queue     *inorder.Queue[chunk]
	history   []byte
	err       error
}

// NewWriter returns a writer that compresses to w on up to workers cores. The bytes written
// depend only on the bytes given. Close ends the stream and does not close w; a writer that is
// dropped without Close leaks nothing.
func (c *Codec) NewWriter(w io.Writer, workers int) io.WriteCloser {
	if c.newWriter != nil {
		return c.newWriter(w, workers)
	}
	j := c.newJoiner(c)
	deliver := func(ch *chunk) error {
		_, err := w.Write(j.join(ch))
		return err
	}
	return &writer{chunkSize: c.chunkSize, filling: new(chunk), queue: inorder.New(workers, j.pack, deliver)}
}

func (w *writer) Write(p []byte) (int, error) {
	written := 0
	for w.err == nil && written < len(p) {
		// A full chunk waits for the next byte, so that the last one is known as such.
		if len(w.filling.raw) == w.chunkSize {
			w.nextChunk()
			continue
		}
		n := min(len(p)-written, w.chunkSize-len(w.filling.raw))
		w.filling.raw = append(w.filling.raw, p[written:written+n]...)
		written += n
	}
	return written, w.err
}

func (w *writer) nextChunk() {
	w.history = append(w.history[:0], w.filling.raw[w.chunkSize-deflateWindow:]...)
	w.filling, w.err = w.queue.Add(w.filling)
	w.filling.history, w.history = w.history, w.filling.history
	if w.filling.raw == nil {
		w.filling.raw = make([]byte, w.chunkSize)
	}
	w.filling.raw = w.filling.raw[:0]
}

func (w *writer) Close() error {
	if errors.Is(w.err, errClosed) {
		return nil
	}
	w.filling.last = true
	w.err = w.queue.Finish(w.filling)
	if w.err != nil {
		return w.err
	}
	*w = writer{err: errClosed}
	return nil
}
