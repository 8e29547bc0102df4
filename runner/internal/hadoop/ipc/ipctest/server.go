// Package ipctest is a daemon for quick tests of Hadoop's RPC. A test gives it a handler for each method, and can have
// it fail as real daemons do.
//
// A client may run under testing/synctest, so that its pauses take no time. Start the Server outside the bubble.
package ipctest

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/pb"
)

// A Server speaks one protocol. Its handlers run side by side.
type Server struct {
	*Listener
	t        testing.TB
	protocol string

	mu       sync.Mutex
	security Security
	handlers map[string]func(request []byte) ([]byte, error)
	failNext map[string][]error
	failAll  error
	calls    []Call
	replies  map[callKey][]byte // as a NameNode keeps them for calls that are repeated
}

// A Call is one that the Server has received.
type Call struct {
	Method  string
	ID      int32
	Retries int32
	User    commonpb.UserInformation // empty after a login by token
}

type callKey struct {
	client string
	id     int32
}

// A Refusal is a Java exception, for a handler to return.
type Refusal struct {
	Class, Message string
	Fatal          bool // the connection is closed after it
}

func (r *Refusal) Error() string { return r.Class + ": " + r.Message }

// Refusef returns a Refusal.
func Refusef(class, format string, args ...any) error {
	return &Refusal{Class: class, Message: fmt.Sprintf(format, args...)}
}

// These can take the place of a Refusal.
var (
	ErrStandby   = Refusef("org.apache.hadoop.ipc.StandbyException", "Operation is not supported in state standby")
	ErrHangUp    = errors.New("close the connection")
	ErrLostReply = errors.New("carry the call out, and close the connection")
	ErrSilence   = errors.New("say nothing until the client gives up")
)

// Start returns a Server that lets anybody in, and has no methods yet.
func Start(t testing.TB, protocol string) *Server {
	t.Helper()
	s := &Server{
		t: t, protocol: protocol, handlers: map[string]func([]byte) ([]byte, error){},
		failNext: map[string][]error{}, replies: map[callKey][]byte{},
	}
	s.Listener = Listen(t, s.serve)
	return s
}

// Handle sets or replaces the handler of a method.
func Handle[Request, Response any](
	s *Server, method pb.Method[Request, Response], handler func(Request) (Response, error),
) {
	s.HandleEncoded(string(method), func(encoded []byte) ([]byte, error) {
		request, err := pb.Decode[Request](encoded)
		if err != nil {
			return nil, err
		}
		response, err := handler(request)
		return pb.Encode(response), err
	})
}

// Answer has a method always give one response.
func Answer[Request, Response any](s *Server, method pb.Method[Request, Response], response Response) {
	Handle(s, method, func(Request) (Response, error) { return response, nil })
}

// HandleEncoded is Handle for bytes, such as a reply that was recorded from a real daemon.
func (s *Server) HandleEncoded(method string, handler func(request []byte) ([]byte, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[method] = handler
}

// FailNext has the next calls of a method fail, one with each error. A nil lets a call pass.
func (s *Server) FailNext(method string, errs ...error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failNext[method] = append(s.failNext[method], errs...)
}

// FailAll has every call fail, until it is called with nil.
func (s *Server) FailAll(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failAll = err
}

// Calls returns those of a method so far, whatever became of them.
func (s *Server) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
}

func (s *Server) serve(socket net.Conn) {
	c := &conn{in: bufio.NewReader(socket), out: socket}
	err := s.logIn(c)
	for err == nil {
		err = s.serveCall(c)
	}
	if errors.Is(err, errProtocol) {
		s.t.Errorf("the daemon at %s: %v", socket.LocalAddr(), err)
	}
}

func (s *Server) serveCall(c *conn) error {
	header, rest, err := c.receive()
	if err != nil {
		return err
	}
	target, rest, _ := pb.CutDelimited[commonpb.RequestHeader](rest)
	request, size := protowire.ConsumeBytes(rest)
	if size != len(rest) || target.DeclaringClassProtocolName != s.protocol {
		return fmt.Errorf("%w: call %d is %+v, with %q", errProtocol, header.CallID, target, rest)
	}
	failure := s.note(Call{Method: target.MethodName, ID: header.CallID, Retries: header.RetryCount, User: c.user})
	var reply []byte
	if failure == nil || failure == ErrLostReply {
		reply, err = s.carryOut(callKey{string(header.ClientID), header.CallID}, target.MethodName, request)
	}
	switch err = cmp.Or(failure, err); err {
	case nil:
		return c.reply(header.CallID, reply)
	case ErrSilence:
		_, _ = io.Copy(io.Discard, c.in)
		return err
	case ErrHangUp, ErrLostReply:
		return err
	}
	return c.refuse(header.CallID, err)
}

// note records a call, and returns how it is to fail.
func (s *Server) note(call Call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	next := s.failNext[call.Method]
	if len(next) == 0 {
		return s.failAll
	}
	s.failNext[call.Method] = next[1:]
	return next[0]
}

func (s *Server) carryOut(key callKey, method string, request []byte) ([]byte, error) {
	s.mu.Lock()
	handler := s.handlers[method]
	reply, isRepeated := s.replies[key]
	s.mu.Unlock()
	if isRepeated {
		return reply, nil
	}
	if handler == nil {
		return nil, Refusef("org.apache.hadoop.ipc.RpcNoSuchMethodException", "Unknown method %s", method)
	}
	reply, err := handler(request)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.replies[key] = reply
	}
	return reply, err
}
