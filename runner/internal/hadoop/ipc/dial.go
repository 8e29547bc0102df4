package ipc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"gomr/conf"
)

// A LinkError is a failure of the network, or a daemon's silence. It hides io.EOF, which a caller could take for the
// end of a file.
type LinkError struct {
	Daemon, Address string
	Silent          bool
	what            string
}

func (e *LinkError) Error() string { return fmt.Sprintf("%s %s %s", e.Daemon, e.Address, e.what) }

// Silent returns the error for a daemon that has said nothing for so long.
func Silent(daemon, address string, d time.Duration) *LinkError {
	return &LinkError{daemon, address, true, fmt.Sprintf("was silent for %v", d)}
}

// Broken returns the error for a connection that has failed in any other way.
func Broken(daemon, address string, err error) *LinkError {
	what := "dropped the connection"
	if !errors.Is(err, io.EOF) {
		what += ": " + cause(err)
	}
	return &LinkError{Daemon: daemon, Address: address, what: what}
}

// A Dialer connects to one kind of daemon.
type Dialer struct {
	Daemon string // as messages call it
	// Connect bounds the dialling, and Read and Write each call of that name. Silence thus ends, and a caller that
	// pauses is spared. A Read of 0 waits for ever.
	Connect, Read, Write time.Duration
}

// NewDialer returns a Dialer that waits for so long on a daemon that has been reached.
func NewDialer(r *conf.Reader, daemon string, idle time.Duration) Dialer {
	return Dialer{Daemon: daemon, Connect: Timeout(r, dialTimeoutKey), Read: idle, Write: idle}
}

// Dial makes a connection whose failures are LinkErrors. The context bounds the dialling alone.
func (d Dialer) Dial(ctx context.Context, address string) (*Link, error) {
	conn, err := (&net.Dialer{Timeout: d.Connect}).DialContext(ctx, "tcp", address)
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, &LinkError{Daemon: d.Daemon, Address: address, what: "cannot be reached: " + cause(err)}
	}
	return &Link{Conn: conn, dialer: d, address: address}, nil
}

// A Link is a connection to a daemon.
type Link struct {
	net.Conn
	dialer  Dialer
	address string
	failure atomic.Pointer[LinkError] // the first, which causes any later one
}

func (l *Link) Read(p []byte) (int, error) {
	if l.dialer.Read > 0 {
		_ = l.SetReadDeadline(time.Now().Add(l.dialer.Read))
	}
	n, err := l.Conn.Read(p)
	if err == io.EOF && l.dialer.Read == 0 { // HTTP knows what that means
		return n, err
	}
	return n, l.explain(err, l.dialer.Read)
}

func (l *Link) Write(p []byte) (int, error) {
	_ = l.SetWriteDeadline(time.Now().Add(l.dialer.Write))
	n, err := l.Conn.Write(p)
	return n, l.explain(err, l.dialer.Write)
}

// CloseOn closes the Link when ctx ends, until stop is called.
func (l *Link) CloseOn(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = l.Close() })
}

// Failure returns the error that broke the Link, or nil.
func (l *Link) Failure() error {
	if failure := l.failure.Load(); failure != nil {
		return failure
	}
	return nil
}

func (l *Link) explain(err error, waited time.Duration) error {
	if err == nil {
		return nil
	}
	failure := Broken(l.dialer.Daemon, l.address, err)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		failure = Silent(l.dialer.Daemon, l.address, waited)
	}
	l.failure.CompareAndSwap(nil, failure)
	return l.Failure()
}

// cause is the innermost part of a network error, without the addresses.
func cause(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.Err
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}
