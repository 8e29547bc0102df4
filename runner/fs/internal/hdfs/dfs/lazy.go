package dfs

import (
	"os"

	"gomr/runner/fs"
)

// A LazyWriter begins its upload with the first byte, so that a file which gets none costs no request.
type LazyWriter struct {
	Settings *Settings
	Name     string
	Begin    func() (fs.Writer, error)
	// KeepsOnAbort is for an append: as on a local disk, what was written stays.
	KeepsOnAbort bool

	upload fs.Writer
	err    error
}

func (w *LazyWriter) Write(p []byte) (n int, err error) {
	if w.upload == nil && w.err == nil && len(p) > 0 {
		upload, err := w.Begin()
		if err != nil {
			w.err = err
		} else {
			w.upload = upload
		}
	}
	if w.upload != nil && w.err == nil {
		n, w.err = w.upload.Write(p)
	}
	return n, w.Settings.Fail("write", w.Name, w.err)
}

func (w *LazyWriter) Close() error {
	err := w.err
	if w.upload != nil && err == nil {
		err = w.upload.Close()
	}
	w.end()
	return w.Settings.Fail("write", w.Name, err)
}

func (w *LazyWriter) Abort() {
	if w.KeepsOnAbort {
		_ = w.Close()
	}
	w.end()
}

func (w *LazyWriter) end() {
	if w.upload != nil {
		w.upload.Abort()
	}
	w.upload, w.err = nil, os.ErrClosed
}
