package hdfs

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"gomr/runner/fs/internal/hdfs/dfs"
	"gomr/runner/internal/hadoop/ipc"
)

// change lends call a client of the library, with retries, and names the path in its error. See ipc.Failover.Do for
// unsure.
//
// The client lasts for this call alone and costs no traffic. One that lasted would renew a lease every second, and
// would keep a failed NameNode's reasons to itself.
func (h *hdfsFS) change(ctx context.Context, op, name string, call func(c *hdfs.Client, unsure bool) error) error {
	if err := dfs.CheckName(name); err != nil {
		return h.Fail(op, name, err)
	}
	return h.Fail(op, name, h.namenode.Use(ctx, func(conn *ipc.Conn, unsure bool) error {
		return h.lend(conn, func(c *hdfs.Client) error { return call(c, unsure) })
	}))
}

// lend makes one try at a call.
func (h *hdfsFS) lend(conn *ipc.Conn, call func(c *hdfs.Client) error) error {
	lent := &lentConn{conn: conn}
	client, err := newLibraryClient(h.authority, lent)
	if err != nil {
		return err
	}
	lent.open.Store(true)
	err = call(client)
	gaveUp := lent.closed.Load()
	_ = client.Close() // which closes only lent
	return explain(err, conn, gaveUp)
}

// newLibraryClient dials nothing. The library uses the name only in its errors.
func newLibraryClient(name string, conn net.Conn) (*hdfs.Client, error) {
	return hdfs.NewClient(hdfs.ClientOptions{
		Addresses: []string{name}, User: "logged in",
		NamenodeDialFunc: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	})
}

// do is change for a call that may be repeated as it is.
func (h *hdfsFS) do(ctx context.Context, op, name string, call func(c *hdfs.Client) error) error {
	return h.change(ctx, op, name, func(c *hdfs.Client, _ bool) error { return call(c) })
}

// ask is do for a call that has an answer.
func ask[T any](
	ctx context.Context, h *hdfsFS, op, name string, call func(c *hdfs.Client) (T, error),
) (answer T, err error) {
	err = h.do(ctx, op, name, func(c *hdfs.Client) (err error) {
		answer, err = call(c)
		return err
	})
	return answer, err
}

// explain turns an error of the library into one of package ipc.
func explain(err error, conn *ipc.Conn, gaveUp bool) error {
	type libraryException interface {
		error
		hdfs.Error
	}
	switch remote, isRemote := errors.AsType[libraryException](err); {
	case isRemote:
		return ipc.NewException(remote.Exception(), remote.Message())
	case !gaveUp:
		return err
	case err != nil && strings.Contains(err.Error(), "StandbyException"): // of which it keeps only the text
		return ipc.NewException("StandbyException", "it stands by")
	}
	conn.Break()
	if err == nil {
		return nil
	}
	return conn.Failure()
}

// A lentConn is a connection that has logged in already, so it drops the greeting with which a new client starts.
// The library cannot log in as a proxy or with a token, and does not protect its requests. The tests beside this file
// pin what gomr assumes of it.
type lentConn struct {
	net.Conn     // nil; the library calls only the methods below
	conn         *ipc.Conn
	open, closed atomic.Bool
}

func (l *lentConn) Write(p []byte) (int, error) {
	switch {
	case l.closed.Load():
		return 0, net.ErrClosed
	case !l.open.Load():
		return len(p), nil
	}
	return l.conn.Write(p)
}

func (l *lentConn) Read(p []byte) (int, error) { return l.conn.Read(p) }

func (*lentConn) SetDeadline(time.Time) error { return nil }

func (l *lentConn) Close() error {
	l.closed.Store(true)
	return nil
}
