package codec

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gomr/internal/unsupported"
)

// ErrTooLarge reports that a stream holds more than the limit given to Decompress.
var ErrTooLarge = errors.New("the data expands beyond its limit")

// A source can be read byte by byte, so that a decoder stops exactly at the end of a stream.
type source interface {
	io.Reader
	io.ByteScanner
}

// A decoder reads all the joined streams of a source. It can be reset and used again.
type decoder interface {
	io.Reader
	reset(src source) error
}

// peek returns io.EOF at the end of src, and nil if a byte follows.
func peek(src source) error {
	if _, err := src.ReadByte(); err != nil {
		return err
	}
	return src.UnreadByte()
}

// noEOF is for the places where the data may not end.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// NewReader returns the contents of the streams in r, one after another. Data that is cut short
// or damaged gives an error, as far as the format can tell. Close does not close r.
func (c *Codec) NewReader(r io.Reader) (io.ReadCloser, error) {
	if err := c.Refusal(); err != nil {
		return nil, err
	}
	if c == Bzip2 {
		return NewBzip2Split(r, 0, math.MaxInt64), nil
	}
	s := &stream{codec: c, decoder: c.newDecoder(), input: watchedReader{Reader: r}}
	if err := s.start(bufio.NewReaderSize(&s.input, 64<<10)); err != nil {
		return nil, err
	}
	return io.NopCloser(s), nil
}

// Refusal is the error for a format that gomr only recognises, and nil for one that it reads.
func (c *Codec) Refusal() error {
	if c.newDecoder != nil {
		return nil
	}
	return unsupported.Errorf("gomr cannot read %s compression (%s): recompress the file with one of %s", c.Name,
		c.Ext, Names())
}

// watchedReader remembers a failure to read. Some decoders take io.ErrUnexpectedEOF between two
// streams, which is what a broken connection gives, for the end of the file.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

// stream gives every decoder the same errors, and makes the first one final.
type stream struct {
	codec   *Codec
	decoder decoder
	input   watchedReader
	err     error
}

func (s *stream) start(src source) error {
	err := peek(src)
	switch {
	case err == nil:
		err = noEOF(s.decoder.reset(src))
	case errors.Is(err, io.EOF) && s.codec.emptyIsOK:
		s.err = io.EOF
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("zero bytes are not valid %s data: %w", s.codec.Name, io.ErrUnexpectedEOF)
	}
	s.err = s.explain(err)
	return s.err
}

func (s *stream) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.decoder.Read(p)
	s.err = s.explain(err)
	return n, s.err
}

// ErrCutShort is in the error of a decoder that has said which data ends too soon.
var ErrCutShort = errors.New("cut short")

func (s *stream) explain(err error) error {
	switch {
	case err != nil && s.input.err != nil:
		return s.input.err
	case err == nil || err == io.EOF: //nolint:errorlint // only a bare io.EOF is a clean end
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data is %w: %w", s.codec.Name, ErrCutShort, err)
	}
	return fmt.Errorf("cannot decompress %s data: %w", s.codec.Name, err)
}

type memoryDecoder struct {
	stream
	src   bytes.Reader
	probe [1]byte
}

// Decompress appends the contents of the whole stream src to dst. If they are longer than limit
// bytes, the error is ErrTooLarge. Memory grows with the data found, never with a stated length.
func (c *Codec) Decompress(dst, src []byte, limit int) ([]byte, error) {
	if err := c.Refusal(); err != nil {
		return dst, err
	}
	d, ok := c.inMemory.Get().(*memoryDecoder)
	if !ok {
		d = &memoryDecoder{stream: stream{codec: c, decoder: c.newDecoder()}}
	}
	d.src.Reset(src)
	dst, err := d.appendAll(dst, limit)
	d.src.Reset(nil)
	c.inMemory.Put(d)
	return dst, err
}

func (d *memoryDecoder) appendAll(dst []byte, limit int) ([]byte, error) {
	err := d.start(&d.src)
	for err == nil {
		var n int
		if room := min(cap(dst)-len(dst), limit); room > 0 {
			n, err = d.Read(dst[len(dst) : len(dst)+room])
			dst = dst[:len(dst)+n]
			limit -= n
			continue
		}
		n, err = d.Read(d.probe[:]) // a dst that fits exactly must not grow
		if n == 0 {
			continue
		}
		if limit <= 0 {
			return dst, ErrTooLarge
		}
		dst = append(slices.Grow(dst, min(limit, max(len(dst), 512))), d.probe[0])
		limit--
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return dst, err
}
