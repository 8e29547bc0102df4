package dfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"syscall"
	"unicode/utf8"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
	"gomr/runner/internal/hadoop/ipc"
)

// NameNode is what messages call one.
const NameNode = "NameNode"

// CheckName refuses a name that HDFS cannot hold.
func CheckName(name string) error {
	if strings.Contains(name, ":") || !utf8.ValidString(name) {
		return errors.New("a name on HDFS must be UTF-8 and have no colon")
	}
	return nil
}

// ErrChanged is the error of a read whose file is no longer the one that was opened.
var ErrChanged = fmt.Errorf("it was replaced or cut short %w", storage.ErrChanged)

// Fail gives an error the shape of a local one.
func (s *Settings) Fail(op, name string, err error) error {
	if err == nil {
		return nil
	}
	err = Cause(err)
	refusal, refused := errors.AsType[*ipc.Exception](err)
	says := func(text string) bool { return refused && strings.Contains(refusal.Message, text) }
	switch {
	case says("has been disabled"):
		err = fmt.Errorf("%w: %s", errors.ErrUnsupported, refusal)
	case errors.Is(err, syscall.ENOTEMPTY), says("is not empty"): // which would pass for os.ErrExist
		err = syscall.ENOTEMPTY
	case errors.Is(err, os.ErrNotExist):
		err = syscall.ENOENT
	case errors.Is(err, os.ErrExist), op == "create" && ipc.IsException(err, "AlreadyBeingCreatedException"):
		err = syscall.EEXIST
	case errors.Is(err, os.ErrPermission):
		user, _ := s.User() // who has just been refused
		err = fmt.Errorf("%w to user %s", syscall.EACCES, user.ShortName())
	}
	return &os.PathError{Op: op, Path: s.URI + name, Err: err}
}

// IsBelowFile recognises a name below a plain file, which a NameNode reports as a lack of permission.
func IsBelowFile(ctx context.Context, system fs.FS, name string, err error) bool {
	mayBe := errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
	if !mayBe || name == "/" {
		return false
	}
	parent, err := system.Stat(ctx, path.Dir(name))
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	return !parent.Dir
}

// RenameFailure is os.ErrExist for the refusal of a rename that may not replace its target. A NameNode has other
// words if one is a file and the other a folder.
func RenameFailure(ctx context.Context, to fs.Path, replace bool, err error) error {
	if _, refused := errors.AsType[*ipc.Exception](err); refused && !replace {
		if exists, _ := to.Exists(ctx); exists {
			return os.ErrExist
		}
	}
	return err
}

// Cause strips the operation and the path from an error.
func Cause(err error) error {
	if named, ok := errors.AsType[*os.PathError](err); ok {
		return named.Err
	}
	return err
}
