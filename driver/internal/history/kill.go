package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Kill sends SIGTERM to the process that runs a job, and waits until the job has ended.
func (s *Store) Kill(ctx context.Context, id string) (*Summary, error) {
	const timeout = time.Minute
	sent := false
	for start := time.Now(); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		o, err := s.find(id)
		if err != nil {
			return nil, err
		}
		if o.Active() && !sent {
			sent, err = o.signal()
		}
		o.close()
		switch {
		case err != nil:
			return nil, err
		case !o.Active() && sent:
			return &o.Summary, nil
		case !o.Active():
			return nil, fmt.Errorf("%s is not running; its state is %s", id, o.State)
		case time.Since(start) > timeout:
			return nil, fmt.Errorf("%s was told to stop and still runs after %v; another kill ends it without clearing up",
				id, timeout)
		}
	}
	return nil, context.Cause(ctx)
}

// signal sends SIGTERM only if the record's process holds its lock. The pid alone is not enough: it may have been
// reused, or belong to another host or container.
func (o *opened) signal() (sent bool, err error) {
	elsewhere := fmt.Errorf("%s runs out of reach, as process %d on %s; kill it there", o.ID, o.PID, o.Host)
	if host, _ := os.Hostname(); host != o.Host {
		return false, elsewhere
	}
	process, err := os.FindProcess(o.PID) // on Linux a pidfd, which is safe against reuse of the pid
	if err != nil {
		return false, err
	}
	defer func() { _ = process.Release() }()
	if pid, locked := o.holder(); !locked {
		return false, nil
	} else if pid <= 0 || pid != o.PID {
		return false, elsewhere
	}
	if err := process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return false, fmt.Errorf("signal process %d: %w", o.PID, err)
	}
	_ = process.Signal(syscall.SIGCONT) // a stopped process would not hear it
	return true, nil
}
