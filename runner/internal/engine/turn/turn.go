// Package turn makes one user's runs on a machine wait in a queue.
//
// The queue is a folder with a ticket for each run, named NUMBER-PID. A run keeps its ticket locked, so the kernel
// frees the turn of one that is killed.
package turn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gomr/internal/host/process"
)

const pollInterval = 50 * time.Millisecond

// A Turn is a place in the queue.
type Turn struct {
	dir    string
	ticket *os.File
}

// Take waits until fewer than most runs are ahead in the queue in dir. It calls waiting whenever their number has
// changed. The caller releases the Turn.
//
// A process that a running one has started does not wait, since that one may be waiting for it.
func Take(ctx context.Context, dir string, most int, waiting func(ahead int)) (*Turn, error) {
	if err := makePrivate(dir); err != nil {
		return nil, err
	}
	t, lineage := &Turn{dir: dir}, process.Lineage()
	for told := 0; ; {
		ahead, err := t.look()
		isOwn := func(pid int) bool { return slices.Contains(lineage, pid) }
		switch {
		case errors.Is(err, unix.EWOULDBLOCK): // another run is looking
		case err != nil:
			t.Release()
			return nil, err
		case len(ahead) < most || slices.ContainsFunc(ahead[:most], isOwn):
			return t, nil
		case len(ahead) != told:
			told = len(ahead)
			waiting(told)
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			t.Release()
			return nil, context.Cause(ctx)
		}
	}
}

func makePrivate(dir string) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o777), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user", dir)
	}
	return err
}

// look joins the queue if need be, and returns the processes whose tickets are ahead, in order.
func (t *Turn) look() (ahead []int, err error) {
	guard, err := lock(filepath.Join(t.dir, "guard"))
	if err != nil {
		return nil, err
	}
	defer unlock(guard)
	entries, err := os.ReadDir(t.dir)
	if err != nil {
		return nil, err
	}
	last := 0
	for _, entry := range entries {
		name := filepath.Join(t.dir, entry.Name())
		if t.ticket != nil && name >= t.ticket.Name() {
			break
		}
		var number, pid int
		if _, err := fmt.Sscanf(entry.Name(), "%d-%d", &number, &pid); err == nil && isHeld(name) {
			ahead, last = append(ahead, pid), number
		}
	}
	if t.ticket == nil {
		t.ticket, err = lock(filepath.Join(t.dir, fmt.Sprintf("%018d-%d", last+1, os.Getpid())))
	}
	return ahead, err
}

// isHeld removes a ticket that is not.
func isHeld(name string) bool {
	ticket, err := lock(name)
	if err != nil {
		return true
	}
	_ = os.Remove(name) // else the next look tries again
	unlock(ticket)
	return false
}

func lock(name string) (*os.File, error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// unlock does not rely on closing, since a child that is just being started shares the descriptor.
func unlock(f *os.File) {
	_ = unix.Flock(int(f.Fd()), unix.LOCK_UN)
	_ = f.Close()
}

// Release lets the next run start, which removes the ticket.
func (t *Turn) Release() {
	if t.ticket != nil {
		unlock(t.ticket)
	}
}
