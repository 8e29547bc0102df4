//go:build !linux

package shuffle

// discard does nothing here: the space comes back when the job ends.
func (*scratch) discard(_, _ int64) {}
