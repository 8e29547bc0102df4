package fsshell

import (
	"strconv"
	"time"

	"gomr/internal/files/copier"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

func (s *shell) truncate() error {
	size, err := strconv.ParseInt(s.operands[0], 10, 64)
	if err != nil || size < 0 {
		return usageError("length must be >= 0")
	}
	var awaited []*item
	s.each(s.expandAll(s.operands[1:]), existing(func(it *item) error {
		if it.Dir {
			return errIsDir
		}
		if size > it.Size {
			err = usagef("Cannot truncate to a larger file size. Current size: %d, truncate size: %d.", it.Size, size)
			return nil
		}
		done, err := storage.Truncate(s.ctx, it.path, size)
		switch {
		case err != nil:
			return err
		case done:
			s.printf("Truncated %s to length: %d\n", it.shown, size)
		case s.flags.has("w"):
			awaited = append(awaited, it)
		default:
			s.printf("Truncating %s to length: %d. Wait for block recovery to complete before further updating this file.\n",
				it.shown, size)
		}
		return copier.DropChecksum(s.ctx, it.path)
	}))
	s.each(awaited, func(it *item) error {
		s.printf("Waiting for %s ...\n", it.shown)
		if err := s.awaitClosed(it); err != nil {
			return err
		}
		s.printf("Truncated %s to length: %d\n", it.shown, size)
		return nil
	})
	return err
}

func (s *shell) awaitClosed(it *item) error {
	server, name, ok := fs.As[storage.Server](it.path)
	for ok {
		open, err := server.IsBeingWritten(s.ctx, name)
		if err != nil || !open {
			return err
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
	return nil
}
