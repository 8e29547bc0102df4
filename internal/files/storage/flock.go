package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"gomr/internal/host/process"
)

// localClaim is an flock, which the kernel drops when the process dies.
// Only the holder of the lock may unlink the file.
type localClaim struct {
	name string
	file *os.File // nil once released; close-on-exec, so that no child keeps the lock
}

func lockFile(name string) (Claim, error) {
	for {
		c, err := tryLocalClaim(name)
		if err != nil {
			return nil, err
		}
		if c != nil {
			return c, nil
		}
	}
}

// tryLocalClaim returns neither a claim nor an error if it must be called again.
func tryLocalClaim(name string) (*localClaim, error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o666)
	foreign := false
	if errors.Is(err, os.ErrPermission) {
		// Another user's file can still be locked, and then replaced.
		if theirs, readErr := os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW, 0); readErr == nil {
			f, err, foreign = theirs, nil, true
		}
	}
	if err != nil {
		return nil, err
	}
	c := &localClaim{name, f}
	err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = fmt.Errorf("%w (%s)", ErrHeld, readHolder(f))
	}
	if errors.Is(err, unix.EINTR) { // as network volumes allow
		return nil, f.Close()
	}
	if err != nil {
		_ = f.Close()
		return nil, pathError("claim", name, err)
	}
	if err := c.check(); err != nil {
		_ = f.Close()
		if errors.Is(err, ErrClaimLost) { // its holder unlinked it between our open and our lock
			return nil, nil
		}
		return nil, err
	}
	if foreign {
		return nil, c.release()
	}
	// The text only serves messages, so a full disk need not stop a run that would free it.
	_ = f.Truncate(0)
	_, _ = fmt.Fprintln(f, process.This())
	return c, nil
}

// readHolder allows a holder that has just locked the file a moment to sign it.
func readHolder(f *os.File) string {
	for range 20 {
		text, _ := io.ReadAll(io.NewSectionReader(f, 0, 512))
		if len(text) > 0 {
			return string(text[:len(text)-1])
		}
		time.Sleep(5 * time.Millisecond)
	}
	return "unknown process"
}

func (c *localClaim) Check(context.Context) error { return c.check() }

func (c *localClaim) check() error {
	held, err := c.file.Stat()
	if err != nil {
		return pathError("claim", c.name, err)
	}
	named, err := os.Lstat(c.name)
	if errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(held, named) {
		return pathError("claim", c.name, ErrClaimLost)
	}
	return err
}

func (c *localClaim) Release(context.Context) error { return c.release() }

func (c *localClaim) release() error {
	if c.file == nil {
		return nil
	}
	err := c.check()
	if err == nil {
		err = os.Remove(c.name)
	} else if errors.Is(err, ErrClaimLost) {
		err = nil
	}
	_ = c.file.Close()
	c.file = nil
	return err
}
