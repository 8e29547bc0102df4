package ipc

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"gomr/conf"
	"gomr/runner/internal/fstest"
	"gomr/runner/internal/hadoop/ipc/ipctest"
	"gomr/runner/internal/hadoop/login"
	"gomr/runner/internal/hadoop/pb"
)

type text struct {
	Text string `pb:"1"`
}

const protocol = "org.example.Echo"

const echo pb.Method[text, text] = "echo"

func startEcho(t *testing.T) *ipctest.Server {
	ipctest.UseName(t, "ann")
	server := ipctest.Start(t, protocol)
	ipctest.Handle(server, echo, func(request text) (text, error) { return request, nil })
	return server
}

// newClient takes settings as KEY=VALUE. The Client waits out an outage of a minute.
func newClient(t *testing.T, service Service, settings ...string) *Client {
	t.Helper()
	c := conf.New()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		c.Set(key, value)
	}
	service.Daemon, service.Protocol, service.Window = "NameNode", protocol, time.Minute
	service.Token = func(u *login.User, _ string) *login.Token { return u.Token(token.Kind, token.Service) }
	client, err := NewClient(c, func() (*login.User, error) { return login.Current(c) }, service)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func at(addresses ...string) Service { return Service{Addresses: addresses} }

func wantEcho(t *testing.T, c *Client, sent string) {
	t.Helper()
	if reply, err := Call(t.Context(), c, echo, text{sent}); err != nil || reply.Text != sent {
		t.Fatalf("got %d of %d bytes, and the error %v", len(reply.Text), len(sent), err)
	}
}

// wantFailure wants an error that cannot be taken for an answer about a file.
func wantFailure(t *testing.T, c *Client, words string) {
	t.Helper()
	_, err := Call(t.Context(), c, echo, text{})
	fstest.WantOutage(t, err, words)
	if errors.Is(err, os.ErrPermission) {
		t.Errorf("%q passes for a lack of rights to a file", err)
	}
}

func TestCallsShareAConnection(t *testing.T) {
	server := startEcho(t)
	c := newClient(t, at(server.Address))
	for _, size := range []int{0, 1, 127, 128, 1 << 20} {
		wantEcho(t, c, strings.Repeat("x", size))
	}
	server.FailNext("echo", ipctest.Refusef("java.io.FileNotFoundException", "no /a"))
	if _, err := Call(t.Context(), c, echo, text{}); !errors.Is(err, os.ErrNotExist) || err.Error() != "no /a" {
		t.Errorf("the refusal is %q", err)
	}
	wantEcho(t, c, "after a refusal")
	if n := server.Connections(); n != 1 {
		t.Errorf("%d connections were made", n)
	}
}

func TestASlowCallHoldsUpNoOther(t *testing.T) {
	server := startEcho(t)
	var arrived sync.WaitGroup
	arrived.Add(maxConns)
	ipctest.Handle(server, echo, func(request text) (text, error) {
		if request.Text == "slow" {
			arrived.Done()
			arrived.Wait()
		}
		return request, nil
	})
	c := newClient(t, at(server.Address))
	var callers sync.WaitGroup
	for i := range 5 * maxConns {
		sent := fmt.Sprint(i)
		if i < maxConns {
			sent = "slow"
		}
		callers.Go(func() {
			if reply, err := Call(t.Context(), c, echo, text{sent}); reply.Text != sent {
				t.Errorf("%s came back as %q, %v", sent, reply.Text, err)
			}
		})
	}
	callers.Wait()
	if n := server.Connections(); n != maxConns {
		t.Errorf("%d connections were made", n)
	}
}

func TestARepeatedCallKeepsItsID(t *testing.T) {
	server := startEcho(t)
	busy := ipctest.Refusef("org.apache.hadoop.ipc.RetriableException", "Server too busy")
	server.FailNext("echo", nil, ipctest.ErrLostReply, busy, ipctest.ErrHangUp)
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, at(server.Address))
		wantEcho(t, c, "first")
		wantEcho(t, c, "second")
	})
	var got []string
	for _, call := range server.Calls("echo") {
		got = append(got, fmt.Sprint(call.ID, ".", call.Retries))
	}
	if want := []string{"1.0", "2.0", "2.1", "2.2", "2.3"}; !slices.Equal(got, want) {
		t.Errorf("the calls and their retries are %q", got)
	}
}

func TestTheActiveDaemonIsFoundAndRemembered(t *testing.T) {
	dead, standby, active := startEcho(t), startEcho(t), startEcho(t)
	dead.Stop()
	standby.FailAll(ipctest.ErrStandby)
	synctest.Test(t, func(t *testing.T) {
		c, start := newClient(t, at(dead.Address, standby.Address, active.Address)), time.Now()
		wantEcho(t, c, "a")
		wantEcho(t, c, "b")
		if asked := len(standby.Calls("echo")); asked != 1 || time.Since(start) > 0 {
			t.Errorf("the standby was asked %d times, and %v passed", asked, time.Since(start))
		}

		active.FailAll(ipctest.ErrStandby)
		time.AfterFunc(50*time.Second, func() { standby.FailAll(nil) })
		wantEcho(t, c, "through a failover")

		standby.FailAll(ipctest.ErrStandby)
		wantFailure(t, c, "no NameNode is active")
	})
}

func TestOneOutageIsWaitedOutOnce(t *testing.T) {
	server := startEcho(t)
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, at(server.Address))
		waited := func() time.Duration {
			start := time.Now()
			wantFailure(t, c, "NameNode "+server.Address)
			return time.Since(start).Truncate(10 * time.Second)
		}
		server.Stop()
		if d := waited(); d != 0 {
			t.Errorf("a daemon that never answered was waited for for %v", d)
		}
		server.Restart()
		wantEcho(t, c, "a")
		server.Stop()
		if first, second := waited(), waited(); first != time.Minute || second != 0 {
			t.Errorf("the first call waited for %v, and the second for %v", first, second)
		}
	})
}

func TestSilenceEnds(t *testing.T) {
	server := startEcho(t)
	server.FailAll(ipctest.ErrSilence)
	wantFailure(t, newClient(t, at(server.Address), "ipc.client.rpc-timeout.ms=20"), "was silent for 20ms")

	c := newClient(t, at(server.Address))
	server.FailAll(nil)
	ipctest.Handle(server, echo, func(text) (text, error) {
		c.Close()
		return text{}, ipctest.ErrSilence
	})
	for range 2 { // a call that is under way, and one that comes later
		if _, err := Call(t.Context(), c, echo, text{}); !errors.Is(err, ErrClosed) {
			t.Errorf("after Close a call gives %v", err)
		}
	}
}

func TestRepliesOfAnotherProtocol(t *testing.T) {
	ipctest.UseName(t, "ann")
	for reply, want := range map[string]string{
		"HTTP/1.1 400 Bad Request\r\n\r\n":           "does not come from one of Hadoop's RPC ports",
		"\x00\x00\x00\x02\x05\x08":                   "does not come from one of Hadoop's RPC ports",
		"\x00\x00\x00\x05\x04\x08\x01\x10\x00":       "does not come from one of Hadoop's RPC ports",
		"\x00\x00\x00\x07\x04\x08\x01\x10\x00\x01\n": "the NameNode's reply to echo",
	} {
		other := ipctest.Listen(t, func(conn net.Conn) {
			_, _ = conn.Write([]byte(reply))
			_, _ = io.Copy(io.Discard, conn)
		})
		wantFailure(t, newClient(t, at(other.Address)), want)
	}
}

func TestTheGreetingCostsOneCall(t *testing.T) {
	server := startEcho(t)
	server.HandleEncoded("hello", func([]byte) ([]byte, error) { return []byte("defaults"), nil })
	c := newClient(t, Service{Addresses: []string{server.Address}, FirstCall: "hello"})
	for range 2 {
		if got, err := c.Greeting(t.Context()); err != nil || string(got.Reply) != "defaults" || !got.Open {
			t.Errorf("the greeting is %+v, %v", got, err)
		}
		wantEcho(t, c, "a")
	}
	if n := len(server.Calls("hello")); n != 1 {
		t.Errorf("it was asked for %d times", n)
	}
}

func TestExceptionsPassForLocalErrors(t *testing.T) {
	for class, want := range map[string]error{
		"org.apache.hadoop.fs.FileAlreadyExistsException":       os.ErrExist,
		"org.apache.hadoop.security.AccessControlException":     os.ErrPermission,
		"org.apache.hadoop.fs.PathIsNotEmptyDirectoryException": syscall.ENOTEMPTY,
		"org.apache.hadoop.fs.ParentNotDirectoryException":      syscall.ENOTDIR,
		"java.io.IOException":                                   nil,
	} {
		if got := errors.Unwrap(NewException(class, "")); got != want {
			t.Errorf("%s is %v, want %v", class, got, want)
		}
	}
}
