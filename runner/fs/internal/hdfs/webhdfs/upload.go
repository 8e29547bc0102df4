package webhdfs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"path"
	"syscall"
	"time"

	"gomr/runner/fs"
	"gomr/runner/fs/internal/hdfs/datanode"
	"gomr/runner/fs/internal/hdfs/dfs"
	"gomr/runner/internal/hadoop/ipc"
)

func (w *FS) Create(ctx context.Context, name string) (fs.Writer, error) {
	return w.CreateWith(ctx, name, w.BlockSize)
}

// CreateWith makes the file at once, and sends bytes once it has some.
func (w *FS) CreateWith(ctx context.Context, name string, blockSize int64) (fs.Writer, error) {
	if err := w.checkFolder(ctx, path.Dir(name)); err != nil {
		return nil, w.Fail("create", name, err)
	}
	c := w.creation(name, 0o666&^w.Umask, blockSize, "overwrite", "false", "unmaskedpermission", "666")
	empty, err := w.upload(ctx, c)
	if err == nil {
		err = empty.Close()
	}
	if err != nil {
		return nil, w.Fail("create", name, err)
	}
	return &dfs.LazyWriter{Settings: &w.Settings, Name: name, Begin: func() (fs.Writer, error) {
		info, err := w.Stat(ctx, name)
		if err != nil {
			return nil, err
		}
		return w.Refill(ctx, name, info)
	}}, nil
}

// Refill writes an empty file anew under the same mode. An erasure-coded one cannot be appended to.
func (w *FS) Refill(ctx context.Context, name string, empty fs.Info) (fs.Writer, error) {
	u, err := w.upload(ctx, w.creation(name, empty.Mode, empty.BlockSize, "overwrite", "true"))
	if err != nil {
		return nil, err
	}
	w.awaitReplacement(ctx, name, empty, u)
	return u, nil
}

// awaitReplacement waits until the upload has made its file. A node asks for the body before it does, and the file must
// not come back after an abort and a removal.
func (w *FS) awaitReplacement(ctx context.Context, name string, old fs.Info, u *upload) {
	deadline := time.Now().Add(w.DataTimeout)
	for len(u.result) == 0 && time.Now().Before(deadline) {
		now, err := w.Stat(ctx, name)
		if err != nil || now.ID != old.ID {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (w *FS) creation(name string, mode os.FileMode, blockSize int64, parameters ...string) call {
	parameters = append(parameters, "permission", octal(mode), "createparent", "false")
	if blockSize > 0 {
		parameters = append(parameters, "blocksize", fmt.Sprint(blockSize))
	}
	if w.Replication > 0 {
		parameters = append(parameters, "replication", fmt.Sprint(w.Replication))
	}
	return put("CREATE", name, parameters...)
}

func (w *FS) Append(ctx context.Context, name string) (fs.Writer, error) {
	if info, err := w.Stat(ctx, name); err != nil || info.Dir {
		return nil, w.Fail("append", name, cmp.Or(err, error(syscall.EISDIR)))
	}
	return &dfs.LazyWriter{Settings: &w.Settings, Name: name, KeepsOnAbort: true, Begin: func() (fs.Writer, error) {
		return w.upload(ctx, call{http.MethodPost, "APPEND", name, nil})
	}}, nil
}

// An upload is one request, whose body is written through a pipe.
type upload struct {
	*bufio.Writer
	pipe   *io.PipeWriter
	cancel context.CancelCauseFunc
	result chan error
}

// upload returns once a DataNode has asked for the body, so that no byte goes to one that is dead.
func (w *FS) upload(ctx context.Context, c call) (u *upload, err error) {
	err = w.viaDataNode(ctx, c, func(target *url.URL) (err error) {
		u, err = w.beginUpload(ctx, c.method, target)
		return err
	})
	return u, err
}

func (w *FS) beginUpload(ctx context.Context, method string, target *url.URL) (*upload, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	asked := make(chan struct{})
	body, pipe := io.Pipe()
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { close(asked) }})
	request, err := http.NewRequestWithContext(traced, method, target.String(), io.NopCloser(body))
	if err != nil {
		cancel(nil)
		return nil, errors.New("the NameNode's redirect is no URL")
	}
	request.Header.Set("Expect", "100-continue")
	request.Header.Set("Content-Type", "application/octet-stream")
	request.ContentLength, request.Close = -1, true
	u := &upload{Writer: bufio.NewWriterSize(pipe, 64<<10), pipe: pipe, cancel: cancel, result: make(chan error, 1)}
	context.AfterFunc(ctx, func() { body.CloseWithError(context.Cause(ctx)) })
	go func() {
		clients, _ := w.clients() // which have just been used
		response, err := dfs.Send(clients.datanode, datanode.Daemon, request)
		if err == nil {
			_ = response.Body.Close()
		}
		cancel(cmp.Or(err, os.ErrClosed))
		u.result <- err
	}()
	select {
	case <-asked:
		return u, nil
	case <-time.After(w.DataTimeout):
		cancel(ipc.Silent(datanode.Daemon, target.Host, w.DataTimeout))
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

func (u *upload) Close() error {
	err := u.Flush()
	_ = u.pipe.Close()
	return cmp.Or(<-u.result, err)
}

func (u *upload) Abort() { u.cancel(os.ErrClosed) }
