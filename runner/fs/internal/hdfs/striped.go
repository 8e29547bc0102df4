package hdfs

import (
	"context"
	"fmt"

	"gomr/runner/fs"
	"gomr/runner/fs/internal/hdfs/dfs"
	"gomr/runner/fs/internal/hdfs/webhdfs"
)

// webFor returns the cluster's WebHDFS, once that has shown the same file as the NameNode: its address is partly a
// guess. The need says in an error what it is wanted for.
func (h *hdfsFS) webFor(ctx context.Context, name, need string) (*webhdfs.FS, fs.Info, error) {
	info, err := h.Stat(ctx, name)
	if err != nil {
		return nil, info, err
	}
	web, err := h.web()
	if err != nil {
		return nil, info, err
	}
	seen, err := web.Stat(ctx, name)
	isSame := err == nil && seen.ID == info.ID && seen.ModTime.Equal(info.ModTime)
	if isSame || ctx.Err() != nil {
		return web, info, context.Cause(ctx)
	}
	why := "it shows another file"
	if err != nil {
		why = dfs.Cause(err).Error()
	}
	return nil, info, fmt.Errorf("%s needs WebHDFS, but %s; %s", need, why, web.Remedy())
}

const erasureCoded = "an erasure-coded file"

// fillStriped writes an empty file in an erasure-coded folder anew. One that gets no bytes needs no WebHDFS.
func (h *hdfsFS) fillStriped(ctx context.Context, name string) fs.Writer {
	return &dfs.LazyWriter{Settings: &h.Settings, Name: name, Begin: func() (fs.Writer, error) {
		web, info, err := h.webFor(ctx, name, erasureCoded)
		if err != nil {
			return nil, err
		}
		return web.Refill(ctx, name, info)
	}}
}
