package fs

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// volumes has a *volume for each device that has been synced.
var volumes sync.Map

// A volume lets one syncfs serve all who asked for it before it began.
type volume struct {
	begun atomic.Int64 // the number of syncs so far

	mu  sync.Mutex // is held during a sync
	err error      // of the last
}

func (l *localFS) SyncVolume(ctx context.Context, dir string) error {
	info, err := l.Stat(ctx, dir)
	if err != nil {
		return err
	}
	found, _ := volumes.LoadOrStore(info.Device, new(volume))
	v := found.(*volume)
	before := v.begun.Load()
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.begun.Load() == before {
		v.begun.Add(1)
		// The kernel reports a lost write once, and not necessarily to the caller whose file it was.
		v.err = errors.Join(v.err, syncfs(dir))
	}
	return v.err
}

func syncfs(dir string) error {
	f, err := openFile(dir, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if errors.Is(err, os.ErrPermission) { // a drop folder takes entries, but cannot be opened
		f, err = openFile(dir, unix.O_RDWR|unix.O_TMPFILE, 0o600)
	}
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return pathError("sync", dir, unix.Syncfs(int(f.Fd())))
}
