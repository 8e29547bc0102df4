package ipctest

import (
	"net"
	"sync"
	"testing"
)

// A Listener serves connections on loopback until its test ends.
type Listener struct {
	Address string

	mu       sync.Mutex
	open     map[net.Conn]bool
	accepted int
	stopped  bool
}

// Listen calls serve for each connection, and closes that afterwards.
func Listen(t testing.TB, serve func(net.Conn)) *Listener {
	t.Helper()
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Listener{Address: socket.Addr().String(), open: map[net.Conn]bool{}}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer l.drop(conn)
				if l.admit(conn) {
					serve(conn)
				}
			})
		}
	})
	t.Cleanup(func() {
		_ = socket.Close()
		l.Stop()
		serving.Wait()
	})
	return l
}

func (l *Listener) admit(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[conn] = true
	l.accepted++
	return !l.stopped
}

func (l *Listener) drop(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, conn)
	_ = conn.Close()
}

// Stop hangs up on every connection, now and until Restart. It keeps the port, which another test could take.
func (l *Listener) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	for conn := range l.open {
		_ = conn.Close()
	}
}

// Restart undoes Stop.
func (l *Listener) Restart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = false
}

// Stopped reports whether Stop is in force.
func (l *Listener) Stopped() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped
}

// Connections counts all that have been made.
func (l *Listener) Connections() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.accepted
}
