package driver

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

func TestGarbageStaysWithinASmallContainer(t *testing.T) {
	for _, c := range []struct{ cores, memoryMB, wantMB int }{
		{2, 8192, 64}, {8, 8192, 128}, {64, 8192, 256}, {64, 256, 32},
	} {
		if got := ballastSize(c.cores, c.memoryMB<<20); got != c.wantMB<<20 {
			t.Errorf("%d cores and %d MB: got %d MB, want %d", c.cores, c.memoryMB, got>>20, c.wantMB)
		}
	}
}

func TestGarbageIsBoundedWhateverIsLiveAtTheStart(t *testing.T) {
	if os.Getenv("GOMR_TEST_HEAP") == "" { // the collector's state must be this test's alone
		alone := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		alone.Env = []string{"GOMR_TEST_HEAP=1", "GOMAXPROCS=2"}
		if said, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		return
	}
	const live = 40 << 20
	table := make([]byte, live)
	runtime.GC()
	spaceOutCollections()
	var stats runtime.MemStats
	for range 1000 {
		garbage = make([]byte, 1<<20)
		runtime.ReadMemStats(&stats)
		if most := 2*(live+len(ballast)) + 32<<20; stats.HeapAlloc > uint64(most) {
			t.Fatalf("the heap has %d MB, want at most %d", stats.HeapAlloc>>20, most>>20)
		}
	}
	runtime.KeepAlive(table)
	if stats.NumGC > 30 {
		t.Errorf("there were %d collections", stats.NumGC)
	}
}

var garbage []byte
