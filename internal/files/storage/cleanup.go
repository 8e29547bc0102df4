package storage

import (
	"context"
	"errors"
	"os"
	"time"

	"gomr/runner/fs"
)

// cleanUpTime bounds the tidying after a signal, when a server may be silent.
const cleanUpTime = 5 * time.Second

// CleanUpContext returns a context for steps that must not be cut short by the end of ctx. It ends a few seconds
// after ctx does. The caller calls release.
func CleanUpContext(ctx context.Context) (_ context.Context, release func()) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(cleanUpTime, func() { cancel(context.Cause(ctx)) })
	})
	return later, func() {
		stop()
		cancel(nil)
	}
}

// RemoveTree is RemoveAll for a tree of one's own, in which local folders may have been made read-only.
func RemoveTree(ctx context.Context, p fs.Path) error {
	err := p.RemoveAll(ctx)
	if !errors.Is(err, os.ErrPermission) || !p.IsLocal() {
		return err
	}
	opener := fs.Walker{
		Visit: func(n *fs.Node) error {
			if !n.Dir || n.Link {
				return fs.SkipDir
			}
			_ = Chmod(ctx, n.Path, 0o700) // RemoveAll reports what is still in the way
			return nil
		},
		Failed: func(*fs.Node, error) error { return nil },
	}
	if root, err := p.Entry(ctx); err == nil {
		_ = opener.Walk(ctx, root)
	}
	return p.RemoveAll(ctx)
}
