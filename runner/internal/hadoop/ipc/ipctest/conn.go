package ipctest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/pb"
)

// errProtocol marks what a client must never send. It fails the test.
var errProtocol = errors.New("the client broke the protocol")

type conn struct {
	in     io.Reader
	out    io.Writer
	digest *Digest // set once the traffic is signed or encrypted
	user   commonpb.UserInformation
	plain  bytes.Buffer // unwrapped and not yet read
}

// ReadSized reads bytes behind their size as four bytes.
func ReadSized(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > 64<<20 {
		return nil, fmt.Errorf("%w: a packet has %d bytes", errProtocol, size)
	}
	packet := make([]byte, size)
	_, err := io.ReadFull(r, packet)
	return packet, err
}

// Sized is the opposite of ReadSized.
func Sized(packet []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(packet))), packet...)
}

func readPacket(r io.Reader) (header commonpb.RPCRequestHeader, rest []byte, err error) {
	packet, err := ReadSized(r)
	if err != nil {
		return header, nil, err
	}
	header, rest, err = pb.CutDelimited[commonpb.RPCRequestHeader](packet)
	if err != nil || header.RPCKind != commonpb.RPCProtocolBuffer || len(header.ClientID) != 16 {
		return header, nil, fmt.Errorf("%w: a packet starts with %+v", errProtocol, header)
	}
	return header, rest, nil
}

func (c *conn) readSASL() (message commonpb.RPCSASL, err error) {
	header, rest, err := readPacket(c.in)
	if err != nil {
		return message, err
	}
	message, _, err = pb.CutDelimited[commonpb.RPCSASL](rest)
	if err != nil || header.CallID != commonpb.SASLCallID {
		return message, fmt.Errorf("%w: packet %d is not of SASL", errProtocol, header.CallID)
	}
	return message, nil
}

// Read gives the client's bytes as they were before it wrapped them.
func (c *conn) Read(p []byte) (int, error) {
	if c.digest == nil {
		return c.in.Read(p)
	}
	for c.plain.Len() == 0 {
		message, err := c.readSASL()
		if err != nil {
			return 0, err
		}
		text, err := c.digest.Unwrap(message.Token)
		if err != nil {
			return 0, err
		}
		c.plain.Write(text)
	}
	return c.plain.Read(p)
}

func (c *conn) receive() (header commonpb.RPCRequestHeader, rest []byte, err error) {
	return readPacket(c)
}

func replyPacket(id int32, body []byte) []byte {
	return Sized(protowire.AppendBytes(pb.AppendDelimited(nil, commonpb.RPCResponseHeader{CallID: id}), body))
}

func (c *conn) send(packet []byte) error {
	if c.digest != nil {
		wrapped := commonpb.RPCSASL{State: commonpb.SASLWrap, Token: c.digest.Wrap(packet)}
		packet = replyPacket(commonpb.SASLCallID, pb.Encode(wrapped))
	}
	_, err := c.out.Write(packet)
	return err
}

func (c *conn) reply(id int32, body []byte) error { return c.send(replyPacket(id, body)) }

// refuse returns an error if the connection is to end.
func (c *conn) refuse(id int32, reason error) error {
	refusal, ok := errors.AsType[*Refusal](reason)
	if !ok {
		refusal = &Refusal{Class: "java.io.IOException", Message: reason.Error()}
	}
	header := commonpb.RPCResponseHeader{
		CallID: id, Status: commonpb.RPCError,
		ExceptionClassName: refusal.Class, ErrorMsg: refusal.Message + "\n\tat org.apache.Some.where(Some.java:1)",
	}
	if refusal.Fatal {
		header.Status = commonpb.RPCFatal
	}
	err := c.send(Sized(pb.AppendDelimited(nil, header)))
	if refusal.Fatal {
		_, _ = io.Copy(io.Discard, c.in) // closing with bytes unread could lose the refusal
		return refusal
	}
	return err
}
