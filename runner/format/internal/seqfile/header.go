// Package seqfile reads and writes Hadoop's SequenceFiles, version 6.
//
// After the header come records (length, key length, key, value) or blocks (a count, then key
// lengths, keys, value lengths and values, each compressed). A sync mark stands between some
// records and before every block, so that a reader can start in the middle of a file.
package seqfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"gomr/internal/unsupported"
	"gomr/runner/format/internal/codec"
	"gomr/runner/format/writable"
)

// Compression says what is compressed as a unit.
type Compression uint8

// The kinds of compression.
const (
	None   Compression = iota
	Record             // each value
	Block              // many keys, and many values
)

// ParseCompression reads Hadoop's NONE, RECORD or BLOCK, in any letter case.
func ParseCompression(name string) (Compression, error) {
	for i, known := range []string{None: "NONE", Record: "RECORD", Block: "BLOCK"} {
		if strings.EqualFold(known, strings.TrimSpace(name)) {
			return Compression(i), nil
		}
	}
	return 0, fmt.Errorf("unknown SequenceFile compression %q: use NONE, RECORD or BLOCK", name)
}

const (
	magic      = "SEQ"
	version    = 6
	syncEscape = "\xff\xff\xff\xff" // in the place of a record's length
	maxClass   = 1 << 10
)

// syncMark is the escape and the file's own sixteen bytes.
type syncMark [len(syncEscape) + 16]byte

// SniffLen is the number of bytes that Sniff needs.
const SniffLen = len(magic) + 1

// Sniff reports whether a file that starts with prefix is a SequenceFile. Text that merely starts
// with "SEQ" is not.
func Sniff(prefix []byte) bool {
	return len(prefix) >= SniffLen && string(prefix[:len(magic)]) == magic && prefix[len(magic)] <= version
}

func appendHeader(dst []byte, o *Options, mark *syncMark) []byte {
	dst = append(append(dst, magic...), version)
	dst = writable.Text.Append(dst, []byte(o.Key.Class()))
	dst = writable.Text.Append(dst, []byte(o.Value.Class()))
	dst = append(dst, [][]byte{None: {0, 0}, Record: {1, 0}, Block: {1, 1}}[o.Compression]...)
	if o.Compression != None {
		dst = writable.Text.Append(dst, []byte(o.Codec.Class))
	}
	dst = binary.BigEndian.AppendUint32(dst, 0) // no metadata
	return append(dst, mark[len(syncEscape):]...)
}

func (r *Reader) readHeader() error {
	in := &r.in
	if prefix := in.peek(SniffLen); in.err == nil && !Sniff(prefix) {
		if len(prefix) == 0 {
			return errors.New("not a SequenceFile: the file is empty")
		}
		return errors.New("not a SequenceFile: its header is missing")
	}
	if prefix := in.take(SniffLen); in.err == nil && prefix[len(magic)] != version {
		return unsupported.Errorf("the SequenceFile has version %d and gomr reads version %d: rewrite it with Hadoop",
			prefix[len(magic)], version)
	}
	className := func() string { return string(in.take(in.checked(in.vint(), maxClass))) }
	keyClass, valueClass, codecClass := className(), className(), ""
	switch flags := string(in.take(2)); flags {
	case "\x00\x00":
	case "\x01\x00":
		r.compression, codecClass = Record, className()
	case "\x01\x01":
		r.compression, codecClass = Block, className()
	default:
		in.fail(errors.New("the header names no kind of compression"))
	}
	for texts := 2 * int64(in.uint32()); texts > 0 && in.err == nil; texts-- { // the metadata
		in.skip(in.checked(in.vint(), DefaultLimit))
	}
	copy(r.mark[:], syncEscape)
	copy(r.mark[len(syncEscape):], in.take(len(r.mark)-len(syncEscape)))
	if in.err != nil {
		return r.Err()
	}

	var keyErr, valueErr, codecErr error
	r.KeyType, keyErr = writable.ByClass(keyClass)
	r.ValueType, valueErr = writable.ByClass(valueClass)
	if r.compression != None {
		r.codec, codecErr = codec.ForReading(codecClass)
	}
	r.UnknownClass = cmp.Or(keyErr, valueErr)
	return codecErr
}
