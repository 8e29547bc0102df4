package local

import (
	"slices"
	"time"
)

const (
	// leastLag spares short tasks, whose times are mostly noise.
	leastLag = 2 * time.Second
	// lagFactor is how many times its peers' time an attempt may take. An evenly paced job stays well under it.
	lagFactor = 3
	// peerSample bounds the work of finding the peers' speed.
	peerSample = 101
)

// timing is the time that a finished task took for its input.
type timing struct {
	size int64
	took time.Duration
}

// expect returns the time that the median peer would need for size bytes. A smaller input is not taken to be
// quicker, since a task's start may be most of its time.
func expect(peers []timing, size int64) time.Duration {
	peers = peers[max(len(peers)-peerSample, 0):]
	times := make([]float64, len(peers))
	for i, peer := range peers {
		times[i] = float64(peer.took) * max(float64(size)/float64(max(peer.size, 1)), 1)
	}
	slices.Sort(times)
	return time.Duration(min(times[len(times)/2], float64(365*24*time.Hour)))
}

// findLaggard returns the oldest attempt that a second one would likely beat, or nil.
func (p *phase) findLaggard(now time.Time) *attempt {
	if !p.speculative || len(p.waiting) > 0 || len(p.finished) == 0 {
		return nil
	}
	for _, a := range p.running {
		i := a.task.ID.Task
		if !p.tasks[i].speculated && lags(now.Sub(a.start), now.Sub(a.advanced), a.done, expect(p.finished, p.sizes[i])) {
			return a
		}
	}
	return nil
}

// lags judges an attempt that has run for elapsed, and last advanced to the share done some time ago.
func lags(elapsed, stalled time.Duration, done float64, expected time.Duration) bool {
	if elapsed < max(leastLag, lagFactor*expected) {
		return false
	}
	if done == 0 || stalled > max(leastLag/2, expected) {
		return true
	}
	remaining := float64(elapsed) * (1 - done) / done
	return remaining > float64(expected)
}
