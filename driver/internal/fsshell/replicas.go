package fsshell

import (
	"slices"
	"strconv"
	"time"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

func (s *shell) setrep() error {
	replicas, err := strconv.ParseInt(s.operands[0], 10, 16)
	if err != nil || replicas < 1 {
		return usageError("replication must be >= 1")
	}
	var awaited []*item
	s.each(s.expandAll(s.operands[1:]), s.recursive(true, func(it *item) error {
		if it.Dir {
			return nil
		}
		if system, name, ok := fs.As[storage.Replicas](it.path); ok {
			if err := system.SetReplication(s.ctx, name, int(replicas)); err != nil {
				return err
			}
		}
		s.printf("Replication %d set: %s\n", replicas, it.shown)
		if s.flags.has("w") {
			awaited = append(awaited, it)
		}
		return nil
	}))
	s.each(awaited, func(it *item) error {
		s.printf("Waiting for %s ...", it.shown)
		if system, name, ok := fs.As[storage.Replicas](it.path); ok {
			if err := s.awaitReplicas(system, name, int(replicas)); err != nil {
				s.printf("\n")
				return it.fail(err)
			}
		}
		s.printf(" done\n")
		return nil
	})
	return nil
}

// awaitReplicas waits until each block has so many copies. It looks every second, and prints a dot for every ten.
func (s *shell) awaitReplicas(system storage.Replicas, name string, want int) error {
	for seconds := 0; ; seconds++ {
		counts, err := system.LiveReplicas(s.ctx, name)
		if err != nil || !slices.ContainsFunc(counts, func(n int) bool { return n != want }) {
			return err
		}
		if seconds%10 == 0 {
			s.printf(".")
		}
		select {
		case <-time.After(time.Second):
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}
