package shuffle

import "golang.org/x/sys/unix"

// discard gives the disk space of a stretch back early, where the file system can.
func (f *scratch) discard(from, to int64) {
	if to > from && f.File != nil {
		_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, from, to-from)
	}
}
