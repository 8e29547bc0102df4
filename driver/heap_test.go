package driver

import "testing"

func TestGarbageStaysWithinASmallContainer(t *testing.T) {
	for _, c := range []struct{ cores, memoryMB, wantMB int }{{2, 8192, 64}, {8, 8192, 128}, {64, 8192, 256}, {64, 256, 32}} {
		if got := ballastSize(c.cores, c.memoryMB<<20); got != c.wantMB<<20 {
			t.Errorf("%d cores and %d MB: got %d MB, want %d", c.cores, c.memoryMB, got>>20, c.wantMB)
		}
	}
}
