package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"gomr/runner/fs"
)

// The functions in this file use an ability of a path's file system. Without it they fail with
// errors.ErrUnsupported, unless they say otherwise.

func lacking(op string, p fs.Path) error {
	return pathError(op, p.String(), fmt.Errorf("%w on this file system", errors.ErrUnsupported))
}

// pathError names the operation and the path in err, unless err is nil.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: name, Err: err}
}

// Exchange swaps two names of one file system in one atomic step.
func Exchange(ctx context.Context, p, other fs.Path) error {
	exchanger, name, ok := fs.As[Exchanger](p)
	theirs, otherName, _ := fs.As[Exchanger](other)
	if !ok || theirs != exchanger {
		return lacking("exchange", p)
	}
	return exchanger.Exchange(ctx, name, otherName)
}

// Append writes at the end of an existing file.
func Append(ctx context.Context, p fs.Path) (fs.Writer, error) {
	if editor, name, ok := fs.As[Editor](p); ok {
		return editor.Append(ctx, name)
	}
	return nil, lacking("append", p)
}

// Truncate cuts a file short, and reports whether that is done already.
func Truncate(ctx context.Context, p fs.Path, size int64) (done bool, err error) {
	if editor, name, ok := fs.As[Editor](p); ok {
		return editor.Truncate(ctx, name, size)
	}
	return false, lacking("truncate", p)
}

// SpaceOf describes the volume that holds p.
func SpaceOf(ctx context.Context, p fs.Path) (space Space, err error) {
	if volume, name, ok := fs.As[Volume](p); ok {
		space.Size, space.Used, space.Free, err = volume.Space(ctx, name)
		return space, err
	}
	return space, lacking("df", p)
}

// Allows reports whether the user has a right. Without attributes, all is allowed that has not been tried.
func Allows(ctx context.Context, p fs.Path, right os.FileMode) (bool, error) {
	attributes, name, ok := fs.As[Attributes](p)
	if !ok {
		return true, nil
	}
	err := attributes.CheckAccess(ctx, name, right)
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return false, nil
	}
	return err == nil, err
}

// EditACL changes a file's access control lists.
func EditACL(ctx context.Context, p fs.Path, change ACLChange, entries string) error {
	if editor, name, ok := fs.As[ACLEditor](p); ok {
		return editor.EditACL(ctx, name, change, entries)
	}
	return lacking("setfacl", p)
}

// TakeClaim takes the hold that is kept under p. It fails with ErrHeld while a live process has that.
func TakeClaim(ctx context.Context, p fs.Path) (Claim, error) {
	if claimer, name, ok := fs.As[Claimer](p); ok {
		return claimer.Claim(ctx, name)
	}
	if inner := p.Unwrapped(); inner.IsLocal() {
		return lockFile(inner.Name)
	}
	return nil, lacking("claim", p)
}

// setAttribute does nothing on an object store, as in Hadoop.
func setAttribute(p fs.Path, op string, set func(Attributes, string) error) error {
	if attributes, name, ok := fs.As[Attributes](p); ok {
		return set(attributes, name)
	}
	if p.IsObjectStore() {
		return nil
	}
	return lacking(op, p)
}

// Chmod sets the permission bits, os.ModeSticky and os.ModeSetgid.
func Chmod(ctx context.Context, p fs.Path, mode os.FileMode) error {
	return setAttribute(p, "chmod", func(a Attributes, name string) error { return a.Chmod(ctx, name, mode) })
}

// Chown sets the owner and the group. An empty one stays as it is.
func Chown(ctx context.Context, p fs.Path, owner, group string) error {
	return setAttribute(p, "chown", func(a Attributes, name string) error { return a.Chown(ctx, name, owner, group) })
}

// Chtimes sets the times of last access and last change. A zero one stays as it is.
func Chtimes(ctx context.Context, p fs.Path, accessed, modified time.Time) error {
	set := func(a Attributes, name string) error { return a.Chtimes(ctx, name, accessed, modified) }
	return setAttribute(p, "chtimes", set)
}

// CheckBlocks fails if a block below the folder is lost. Without replicas there are no blocks to lose.
func CheckBlocks(ctx context.Context, dir fs.Path) error {
	if replicas, name, ok := fs.As[Replicas](dir); ok {
		return replicas.CheckBlocks(ctx, name)
	}
	return nil
}
