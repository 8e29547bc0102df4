package seqfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"gomr/runner/format/writable"
)

// input reads a file's fields. It keeps its first error, after which every field is empty or zero.
type input struct {
	buf   *bufio.Reader
	pos   int64
	large []byte // holds a field that buf cannot
	err   error
}

// fail records err. The end of the file is an error wherever a field is due.
func (in *input) fail(err error) {
	if in.err != nil {
		return
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	in.err = err
}

// peek returns the next n bytes, or fewer at the end of the file, until the next call.
func (in *input) peek(n int) []byte {
	if in.err != nil {
		return nil
	}
	p, err := in.buf.Peek(n)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		in.fail(err)
	}
	return p
}

func (in *input) skip(n int) {
	skipped, err := in.buf.Discard(n)
	in.pos += int64(skipped)
	if err != nil {
		in.fail(err)
	}
}

// take consumes n bytes and lends them until the next call.
func (in *input) take(n int) []byte {
	if n <= in.buf.Size() {
		p := in.peek(n)
		if len(p) < n {
			in.fail(io.EOF)
			return nil
		}
		in.skip(n)
		return p
	}
	p := in.large[:0]
	for len(p) < n && in.err == nil { // grow only as the bytes arrive
		step := min(n-len(p), max(len(p), in.buf.Size()))
		p = slices.Grow(p, step)[:len(p)+step]
		if _, err := io.ReadFull(in.buf, p[len(p)-step:]); err != nil {
			in.fail(err)
		}
	}
	in.large = p
	in.pos += int64(len(p))
	return p
}

func (in *input) uint32() uint32 {
	if p := in.take(4); in.err == nil {
		return binary.BigEndian.Uint32(p)
	}
	return 0
}

func (in *input) vint() int64 {
	size := 1
	if p := in.peek(1); len(p) == 1 {
		size = writable.VIntSize(p[0])
	}
	v, _ := writable.VInt(in.take(size))
	return v
}

// checked returns a length that was read from the file, or fails if it is out of range.
func (in *input) checked(length int64, limit int) int {
	if length < 0 || length > int64(limit) {
		in.fail(fmt.Errorf("a length of %d bytes is damaged or over the limit of %d", length, limit))
		return 0
	}
	return int(length)
}

// skipTo moves to the next copy of mark, and reports whether one starts before end.
func (in *input) skipTo(mark []byte, end int64) bool {
	for in.pos < end {
		window := in.peek(in.buf.Size())
		if i := bytes.Index(window, mark); i >= 0 {
			in.skip(i)
			return in.pos < end
		}
		if len(window) < in.buf.Size() {
			break
		}
		in.skip(len(window) - len(mark) + 1)
	}
	return false
}
