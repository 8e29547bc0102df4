package dfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"gomr/internal/files/storage"
	"gomr/internal/host/process"
	"gomr/runner/fs"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/wait"
)

// claim is a ticket in a queue. The claim's name is a folder, in which each contender makes an empty folder named
// after its process. The NameNode numbers these in order of creation, and the live one with the lowest number has
// the hold.
//
// A dead holder's ticket is removed by its own unique name, so contenders who both find it dead cannot remove each
// other's. No DataNode is needed.
type claim struct {
	ticket   fs.Path
	skew     time.Duration      // the NameNode's clock less ours; heartbeats are in its time
	stop     context.CancelFunc // ends the heartbeats
	released atomic.Bool
}

// Claim joins the queue in a folder, and fails with storage.ErrHeld if a live process is ahead.
func Claim(ctx context.Context, queue fs.Path) (storage.Claim, error) {
	heartbeats, stop := context.WithCancel(context.WithoutCancel(ctx))
	c := &claim{ticket: queue.Join(process.This().Ticket()), stop: stop}
	if err := c.contend(ctx); err != nil {
		ctx, release := storage.CleanUpContext(ctx)
		defer release()
		_ = c.Release(ctx)
		return nil, err
	}
	go c.sendHeartbeats(heartbeats)
	return c, nil
}

func (c *claim) contend(ctx context.Context) error {
	if err := c.enqueue(ctx); err != nil {
		return err
	}
	mine, err := c.ticket.Stat(ctx)
	if err != nil {
		return err
	}
	c.skew = time.Until(mine.ModTime)
	tickets, err := c.ticket.Dir().List(ctx)
	if err != nil {
		return err
	}
	for _, other := range tickets {
		if numberOf(other.Info) >= numberOf(mine) {
			continue
		}
		if err := process.ParseTicket(other.Name).CheckGone(mine.ModTime.Sub(other.ModTime)); err != nil {
			return c.fail(fmt.Errorf("%w (%v)", storage.ErrHeld, err))
		}
		if err := other.Path.RemoveAll(ctx); err != nil {
			return err
		}
	}
	return nil
}

func numberOf(ticket fs.Info) uint64 {
	number, _ := strconv.ParseUint(ticket.ID, 10, 64)
	return number
}

func (c *claim) enqueue(ctx context.Context) error {
	queue := c.ticket.Dir()
	for {
		parent, err := queue.Dir().Stat(ctx)
		if err != nil {
			return c.fail(Cause(err))
		}
		err = queue.Mkdir(ctx)
		if err == nil && parent.Mode&0o022 != 0 { // whoever may write beside the queue may join it
			err = storage.Chmod(ctx, queue, parent.Mode.Perm()|0o700)
		}
		if err == nil || errors.Is(err, os.ErrExist) {
			err = c.ticket.Mkdir(ctx)
		}
		if !errors.Is(err, os.ErrNotExist) { // else the last holder has just removed the queue
			return err
		}
	}
}

func (c *claim) sendHeartbeats(ctx context.Context) {
	for wait.Sleep(ctx, process.HeartbeatEvery) == nil {
		if errors.Is(c.Check(ctx), ipc.ErrClosed) { // a loss is reported by the holder's own Check
			return
		}
	}
}

// Check is also a heartbeat, so that the hold lasts through whatever comes next.
func (c *claim) Check(ctx context.Context) error {
	now := time.Now().Add(c.skew)
	err := storage.Chtimes(ctx, c.ticket, time.Time{}, now)
	if errors.Is(err, os.ErrNotExist) {
		return c.fail(storage.ErrClaimLost)
	}
	return err
}

func (c *claim) Release(ctx context.Context) error {
	if c.released.Swap(true) {
		return nil
	}
	c.stop()
	if err := c.ticket.RemoveAll(ctx); err != nil {
		return err
	}
	if info, err := c.ticket.Dir().Stat(ctx); err == nil && info.Dir {
		_ = c.ticket.Dir().Remove(ctx) // it stays if someone else is in it
	}
	return nil
}

func (c *claim) fail(err error) error {
	return &os.PathError{Op: "claim", Path: c.ticket.Dir().String(), Err: err}
}
