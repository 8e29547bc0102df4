package local

import (
	"testing"
	"time"
)

func TestMemoryStaysWithinHalfTheLimit(t *testing.T) {
	const mb = 1 << 20
	for _, limit := range []int{64 * mb, 256 * mb, 24 << 30} {
		for _, cores := range []int{1, 2, 64} {
			for _, want := range []int{mb, 100 * mb, 2047 * mb} {
				slots, buffer, runs := divideMemory(limit, cores, want)
				if total := slots*buffer + runs; total > limit/2 || buffer > want || slots < 1 || slots > cores {
					t.Errorf("limit %d, %d cores, buffer %d: got %d slots of %d, and %d", limit, cores, want, slots, buffer, runs)
				}
			}
		}
	}
	if slots, buffer, _ := divideMemory(24<<30, 2, 100*mb); slots != 2 || buffer != 100*mb {
		t.Errorf("with memory to spare: %d slots of %d", slots, buffer)
	}
}

func TestLags(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		elapsed, stalled time.Duration
		done             float64
		expected         time.Duration
		want             bool
	}{
		"short":              {s, s, 0, s / 100, false},
		"evenly paced":       {70 * s, 0, 0.9, 60 * s, false},
		"hung":               {3 * s, 3 * s, 0, s / 100, true},
		"hung after reading": {3 * s, 3 * s, 1, s / 100, true},
		"crawling":           {200 * s, 0, 0.2, 60 * s, true},
		"slow but soon done": {200 * s, 0, 0.95, 60 * s, false},
	} {
		if got := lags(c.elapsed, c.stalled, c.done, c.expected); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if got := expect([]timing{{100, s}, {100, 2 * s}, {100, 50 * s}}, 1000); got != 20*s {
		t.Errorf("a task of ten times the size is expected to take %v", got)
	}
}
