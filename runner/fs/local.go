package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"gomr/conf"
	"gomr/internal/files/filemode"
)

// localFS is the machine's own file tree. It has most of the abilities of package storage.
type localFS struct {
	blockSize int64
	umask     os.FileMode
	ownUmask  bool // umask replaces the process's
}

var localBlockKey = conf.SizeKey("fs.local.block.size", 32<<20,
	"The size of the blocks by which local files are split.").AtLeast(1)

func newLocalFS(c *conf.Conf) (*localFS, error) {
	r := c.Reader()
	l := &localFS{blockSize: localBlockKey.Read(r), ownUmask: !filemode.UmaskKey.IsDefault(c)}
	if l.ownUmask {
		l.umask = filemode.UmaskKey.Read(r)
	}
	return l, r.Err()
}

func (*localFS) URI() string { return localURI }

// errDangling is os.ErrNotExist for a name that is a link to nothing.
var errDangling = fmt.Errorf("%w", unix.ENOENT)

func (l *localFS) Stat(_ context.Context, name string) (Info, error) {
	info, err := l.describe(unix.AT_FDCWD, name)
	switch {
	case errors.Is(err, unix.ENOTDIR):
		err = unix.ENOENT
	case err == nil && info.Dangling():
		err = errDangling
	}
	if err != nil {
		return Info{}, pathError("stat", name, err)
	}
	return info, nil
}

// describe follows a link if it can, and else describes the link itself.
func (l *localFS) describe(dir int, name string) (Info, error) {
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return Info{}, err
	}
	link := st.Mode&unix.S_IFMT == unix.S_IFLNK
	if link {
		var target unix.Stat_t
		if uninterrupted(func() error { return unix.Fstatat(dir, name, &target, 0) }) == nil {
			st = target
		}
	}
	info := l.infoOf(name, &st)
	info.Link = link
	return info, nil
}

func (l *localFS) infoOf(name string, st *unix.Stat_t) Info {
	mode := fileMode(st)
	return Info{
		Name: path.Base(name), ID: strconv.FormatUint(st.Ino, 10), Size: st.Size, Dir: mode.IsDir(), Mode: mode,
		Device: uint64(st.Dev), //nolint:unconvert // it has other types elsewhere
		Owner:  userNames.of(st.Uid), Group: groupNames.of(st.Gid),
		ModTime: time.Unix(st.Mtim.Unix()), AccessTime: time.Unix(st.Atim.Unix()), ChangeTime: time.Unix(st.Ctim.Unix()),
		BlockSize: l.blockSize, Replication: 1,
	}
}

func fileMode(st *unix.Stat_t) os.FileMode {
	mode := os.FileMode(st.Mode) & os.ModePerm
	if st.Mode&unix.S_ISVTX != 0 {
		mode |= os.ModeSticky
	}
	if st.Mode&unix.S_ISGID != 0 {
		mode |= os.ModeSetgid
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return mode
	case unix.S_IFDIR:
		return mode | os.ModeDir
	case unix.S_IFLNK:
		return mode | os.ModeSymlink
	case unix.S_IFIFO:
		return mode | os.ModeNamedPipe
	case unix.S_IFSOCK:
		return mode | os.ModeSocket
	default:
		return mode | os.ModeDevice
	}
}

// uninterrupted repeats a system call that a signal cut short, as network volumes allow.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (l *localFS) List(_ context.Context, name string) ([]Info, error) {
	dir, err := openFile(name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)

	const batch = 1024
	fd := int(dir.Fd())
	infos := make([]Info, len(names))
	describeBatch := func(start int) error {
		for i := start; i < min(start+batch, len(names)); i++ {
			info, err := l.describe(fd, names[i])
			if err != nil && !errors.Is(err, unix.ENOENT) {
				return pathError("stat", path.Join(name, names[i]), err)
			}
			infos[i] = info
		}
		return nil
	}
	var others errgroup.Group
	others.SetLimit(runtime.GOMAXPROCS(0))
	for start := batch; start < len(names); start += batch {
		others.Go(func() error { return describeBatch(start) })
	}
	if err := cmp.Or(describeBatch(0), others.Wait()); err != nil {
		return nil, err
	}
	// An entry that was removed meanwhile has no description.
	return slices.DeleteFunc(infos, func(i Info) bool { return i.Name == "" }), nil
}

func (l *localFS) Open(_ context.Context, name string) (Reader, error) {
	f, err := openFile(name, unix.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	return localReader{f, l}, nil
}

// openFile spares the five system calls with which os.OpenFile finds out that a file cannot be polled.
func openFile(name string, flags int, perm os.FileMode) (*os.File, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Open(name, flags|unix.O_CLOEXEC, uint32(perm))
		return err
	})
	if err != nil {
		return nil, pathError("open", name, err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

type localReader struct {
	*os.File
	system *localFS
}

func (r localReader) Stat() (Info, error) {
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstat(int(r.Fd()), &st) }); err != nil {
		return Info{}, pathError("stat", r.Name(), err)
	}
	return r.system.infoOf(r.Name(), &st), nil
}

func (l *localFS) Mkdir(_ context.Context, name string) error {
	perm := os.ModePerm &^ l.umask
	if err := os.Mkdir(name, perm); err != nil || !l.ownUmask {
		return err
	}
	made, err := os.Stat(name)
	if err != nil {
		return err
	}
	return os.Chmod(name, perm|made.Mode()&os.ModeSetgid) // a shared folder hands this bit down
}

func (l *localFS) MkdirAll(ctx context.Context, name string) error {
	err := l.Mkdir(ctx, name)
	if errors.Is(err, os.ErrNotExist) && name != "/" {
		if err := l.MkdirAll(ctx, path.Dir(name)); err != nil {
			return err
		}
		err = l.Mkdir(ctx, name)
	}
	if err != nil {
		if info, statErr := l.Stat(ctx, name); statErr == nil && info.Dir {
			return nil
		}
	}
	return err
}

func (*localFS) Rename(_ context.Context, from, to string) error {
	err := uninterrupted(func() error { return renameExclusive(from, to) })
	if lacksRenameFlag(err) {
		_, err = os.Lstat(to)
		if err == nil {
			err = unix.EEXIST
		} else {
			err = syscall.Rename(from, to)
		}
	}
	return linkError("rename", from, to, err)
}

func (*localFS) Replace(_ context.Context, from, to string) error {
	return linkError("rename", from, to, uninterrupted(func() error { return syscall.Rename(from, to) }))
}

func (*localFS) Exchange(_ context.Context, a, b string) error {
	err := uninterrupted(func() error { return renameSwap(a, b) })
	if lacksRenameFlag(err) {
		err = errors.ErrUnsupported
	}
	return linkError("exchange", a, b, err)
}

// lacksRenameFlag recognises a volume, such as NFS, that has only the plain rename.
func lacksRenameFlag(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}

func linkError(op, from, to string, err error) error {
	if err == nil {
		return nil
	}
	return &os.LinkError{Op: op, Old: from, New: to, Err: err}
}

func (*localFS) Remove(_ context.Context, name string) error { return os.Remove(name) }

func (*localFS) RemoveAll(_ context.Context, name string) error {
	err := os.RemoveAll(name)
	if !errors.Is(err, os.ErrPermission) {
		return err
	}
	// os.RemoveAll opens the parent, which a drop folder of mode 1733 does not allow.
	if info, statErr := os.Lstat(name); statErr != nil || !info.IsDir() {
		return err
	}
	entries, err := os.ReadDir(name)
	for _, entry := range entries {
		err = cmp.Or(err, os.RemoveAll(path.Join(name, entry.Name())))
	}
	if err != nil {
		return err
	}
	return os.Remove(name)
}

func (*localFS) SyncDir(_ context.Context, name string) error {
	dir, err := os.Open(name)
	if errors.Is(err, os.ErrPermission) { // a drop folder takes entries, but cannot be opened
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return syncFile(dir)
}

// fsync is a variable so that a test can see it called.
var fsync = (*os.File).Sync

// syncFile is fsync, except that a file which cannot be synced at all is no error.
func syncFile(f *os.File) error {
	err := fsync(f)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
