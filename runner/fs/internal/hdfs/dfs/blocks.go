package dfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"gomr/runner/fs"
)

// checksAtOnce keeps a folder of many files from waiting on one DataNode after another.
const checksAtOnce = 16

// CheckFiles calls check for each file below a folder that has blocks.
func CheckFiles(ctx context.Context, root fs.Path, check func(ctx context.Context, file fs.Entry) error) error {
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(checksAtOnce)
	err := fs.Walker{Visit: func(n *fs.Node) error {
		if !n.Dir && n.Size > 0 {
			checks.Go(func() error { return check(ctx, n.Entry) })
		}
		return nil
	}}.Walk(ctx, fs.Entry{Path: root, Info: fs.Info{Dir: true}})
	return cmp.Or(checks.Wait(), err)
}

// ReadBlockEnds reads the last byte of each block from an offset on, and closes the file. The NameNode cannot tell
// whether the blocks are there: it takes ten minutes to give a DataNode up.
func ReadBlockEnds(ctx context.Context, file fs.Reader, from int64) error {
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	for start := from - from%info.BlockSize; err == nil && start < info.Size; start += info.BlockSize {
		_, err = file.Seek(min(start+info.BlockSize, info.Size)-1, io.SeekStart)
		if err == nil {
			_, err = io.ReadFull(file, make([]byte, 1))
		}
	}
	return Unreadable(ctx, err)
}

// Unreadable is the error for a file that was just written and cannot be read, or nil. One may write a file that one
// may not read.
func Unreadable(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, os.ErrPermission) {
		return nil
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("what was written cannot be read back: %w", err))
}
