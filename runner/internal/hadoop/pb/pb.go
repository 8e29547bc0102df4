// Package pb encodes tagged structs as protocol buffers. The messages themselves are in the packages beside it.
//
// Code from protoc-gen-go would register its descriptors at the start of every process, though most never call a
// cluster. A struct costs nothing until it is used.
//
// # Adding a message
//
// Find it among the .proto files in Hadoop's source. Declare a struct of the same name without "Proto". Give it the
// fields that are required or that gomr needs, under their own names, and tag each with its number:
//
//	type KillApplicationRequest struct {
//		ApplicationID ApplicationID `pb:"1"`
//		Diagnostics   string        `pb:"2,omitempty"`
//	}
//
// The Go type follows from the protocol's:
//
//	int32, uint32                 int32, or uint32 for a set of bits
//	int64, uint64                 int64
//	sint32, sint64                the same, with the option "zigzag"
//	sfixed32, sfixed64            the same, with the option "fixed"
//	bool, float, string, bytes    bool, float32, string, []byte
//	an enumeration                a named int32, with a constant for each value that gomr needs
//	a message                     its struct, or a pointer to that if it matters whether it is there
//	repeated                      a slice
//
// A field is written even if it is zero, since Hadoop requires many that are. Only a nil pointer is left out, and a
// zero value under the option "omitempty". A field that does not arrive is zero, whatever default Hadoop declares.
// To tell an empty string from none, declare it as []byte, which is nil for none.
//
// A call is a [Method]. This finds the new declarations by itself, and compares them with Hadoop's jars:
//
//	scripts/integration -run MessagesMatchHadoop ./runner/internal/hadoop/pb
package pb

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Method is the name of a remote call, typed by its messages.
type Method[Request, Response any] string

// Empty stands for any message of which gomr needs no field.
type Empty struct{}

// Unknown is the type of an untagged field that keeps what its struct does not declare, and writes it out again. A
// message needs one if gomr passes it from one daemon to another.
type Unknown []byte

// ErrMalformed is the error for bytes that are not a protocol buffer.
var ErrMalformed = errors.New("the message is not a protocol buffer")

// Encode returns a message as the wire has it.
func Encode[M any](m M) []byte { return Append(nil, m) }

// Append appends an encoded message to dst.
func Append[M any](dst []byte, m M) []byte { return appendMessage(dst, reflect.ValueOf(m)) }

// AppendDelimited is Append with the message's size before it.
func AppendDelimited[M any](dst []byte, m M) []byte { return protowire.AppendBytes(dst, Encode(m)) }

// Decode reads a message, whose fields of bytes then point into b.
func Decode[M any](b []byte) (m M, err error) {
	err = decodeMessage(b, reflect.ValueOf(&m).Elem())
	return m, err
}

// CutDelimited decodes what AppendDelimited has put at the start of b, and returns what follows it too.
func CutDelimited[M any](b []byte) (m M, rest []byte, err error) {
	encoded, size := protowire.ConsumeBytes(b)
	if size < 0 {
		return m, nil, ErrMalformed
	}
	m, err = Decode[M](encoded)
	return m, b[size:], err
}

// maxDelimited keeps a peer that speaks another protocol from costing much memory.
const maxDelimited = 1 << 20

// ReadDelimited reads a small message as AppendDelimited writes it.
func ReadDelimited[M any](r *bufio.Reader) (m M, err error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return m, err
	}
	if size > maxDelimited {
		return m, fmt.Errorf("a reply of %d bytes is not of this protocol", size)
	}
	encoded := make([]byte, size)
	if _, err := io.ReadFull(r, encoded); err != nil {
		return m, err
	}
	return Decode[M](encoded)
}
