package hdfs

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"gomr/internal/files/storage"
	"gomr/runner/fs/internal/hdfs/hdfstest"
	"gomr/runner/internal/fstest"
	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/ipc/ipctest"
	"gomr/runner/internal/hadoop/pb"
)

// gomr lends the library a connection that it has opened itself, and so depends on more than the library promises.
// If these tests fail after an upgrade, look at lentConn and explain.

// A spyConn notes how the library uses a connection. Like a lentConn, it panics at any method that it lacks.
type spyConn struct {
	net.Conn
	used    []string
	written []byte
}

func (c *spyConn) Write(p []byte) (int, error) {
	c.used, c.written = slices.Compact(append(c.used, "Write")), append(c.written, p...)
	return len(p), nil
}

func (c *spyConn) Read([]byte) (int, error) {
	c.used = append(c.used, "Read")
	return 0, io.EOF
}

func (c *spyConn) Close() error {
	c.used = append(c.used, "Close")
	return nil
}

func TestTheLibraryGreetsAtOnceAndThenOnlyCalls(t *testing.T) {
	spy := new(spyConn)
	client, err := newLibraryClient("namenode", spy)
	fstest.Check(t, err)
	greeting, hasPreamble := bytes.CutPrefix(spy.written, []byte("hrpc\x09\x00\x00"))
	header, _ := onlyPacket(t, greeting)
	if !hasPreamble || header.CallID != commonpb.ContextCallID || !slices.Equal(spy.used, []string{"Write"}) {
		t.Fatalf("a new client uses %q, and writes %q", spy.used, spy.written)
	}

	spy.written = nil
	_, err = client.Stat("/")
	_, rest := onlyPacket(t, spy.written)
	call, _, _ := pb.CutDelimited[commonpb.RequestHeader](rest)
	if call.MethodName != "getFileInfo" || call.DeclaringClassProtocolName != hdfspb.NameNodeProtocol {
		t.Errorf("the first call is %+v", call)
	}
	if err == nil || !slices.Equal(spy.used, []string{"Write", "Read", "Close"}) {
		t.Errorf("on a broken connection a call uses %q, and gives %v", spy.used, err)
	}
	fstest.Check(t, client.Close())
}

func onlyPacket(t *testing.T, written []byte) (commonpb.RPCRequestHeader, []byte) {
	t.Helper()
	r := bytes.NewReader(written)
	packet, _ := ipc.ReadSized(r)
	header, rest, err := pb.CutDelimited[commonpb.RPCRequestHeader](packet)
	if err != nil || r.Len() > 0 {
		t.Fatalf("%q is not one packet", written)
	}
	return header, rest
}

func TestTheLibraryLeavesTheConnectionAsItFoundIt(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	root := cluster.Root(t)
	for _, name := range []string{"a", "b"} { // the library's calls take turns with gomr's own
		fstest.Check(t, root.Join(name).Mkdir(t.Context()))
		fstest.Check(t, storage.Chmod(t.Context(), root.Join(name), 0o700))
		fstest.WantErr(t, storage.Chmod(t.Context(), root.Join("none"), 0o700), os.ErrNotExist)
	}
	call := cluster.NameNode.Calls("setPermission")[0]
	if n := cluster.NameNode.Connections(); n != 1 || call.User.EffectiveUser != hdfstest.User {
		t.Errorf("%d connections were made, and the NameNode heard from %+v", n, call.User)
	}
}

func TestTheLibraryLeavesRetriesToGomr(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	h := cluster.Root(t).FS.(*hdfsFS)
	isLink := func(err error) bool { return errors.As(err, new(*ipc.LinkError)) }
	isException := func(class string) func(error) bool {
		return func(err error) bool { return ipc.IsException(err, class) }
	}
	for failure, isRight := range map[error]func(error) bool{
		ipctest.ErrStandby: isException("StandbyException"),
		ipctest.ErrHangUp:  isLink,
		ipctest.Refusef("org.apache.hadoop.ipc.RetriableException", "busy"): isException("RetriableException"),
	} {
		before := len(cluster.NameNode.Calls("getFileInfo"))
		cluster.NameNode.FailNext("getFileInfo", failure)
		var got error
		_ = h.namenode.Use(t.Context(), func(conn *ipc.Conn, _ bool) error {
			got = h.lend(conn, func(c *hdfs.Client) error { return fstest.ErrOf(c.Stat("/")) })
			conn.Break()
			return nil
		})
		if calls := len(cluster.NameNode.Calls("getFileInfo")) - before; calls != 1 || !isRight(got) {
			t.Errorf("%q becomes %#v, after %d calls", failure, got, calls)
		}
	}
}
