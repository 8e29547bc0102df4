package fsshell

import (
	"context"
	"io"
	"os"
	"path"
	"strconv"
	"syscall"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// isStream reports whether the item can only be written to, and never replaced: a pipe, a device,
// or a descriptor. /dev/stdout may lead to a plain file, such as a log that the shell appends to.
func (it *item) isStream() bool {
	_, named := descriptor(it.path)
	return it.exists && !it.Dir && (named || !it.Regular())
}

// descriptor returns the open file of this process that p names, if it names one.
func descriptor(p fs.Path) (fd int, named bool) {
	switch dir, name := path.Split(p.Name); {
	case !p.IsLocal():
	case p.Name == "/dev/stdout":
		return syscall.Stdout, true
	case p.Name == "/dev/stderr":
		return syscall.Stderr, true
	case dir == "/dev/fd/" || dir == "/proc/self/fd/":
		fd, err := strconv.Atoi(name)
		return fd, err == nil
	}
	return 0, false
}

// openEnd opens p for appending. A descriptor is shared, since opening it anew would not move the
// offset at which the user's shell writes next.
func openEnd(ctx context.Context, p fs.Path) (io.WriteCloser, error) {
	fd, named := descriptor(p)
	if !named {
		return storage.Append(ctx, p)
	}
	shared, err := syscall.Dup(fd)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(shared), p.Name), nil
}
