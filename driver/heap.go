package driver

import (
	"os"
	"runtime"
	"runtime/debug"

	"gomr/internal/machine"
)

// ballast is never touched, so it takes no memory. The collector counts it as live, and lets as much garbage build up.
var ballast []byte

// spaceOutCollections keeps a job that allocates for each record from a collection every few megabytes. That is the
// default for a heap as small as gomr's, whose buffers lie outside it. The user's own settings stand.
func spaceOutCollections() {
	const usualHeap, usualPercent = 4 << 20, 100
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" || ballast != nil {
		return
	}
	size := ballastSize(runtime.GOMAXPROCS(0), machine.Memory())
	// The ballast itself would set off a collection, which a small job never needs. So the first one is put off.
	debug.SetGCPercent(usualPercent * 2 * (size/usualHeap + 1))
	ballast = make([]byte, size)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usualPercent)
}

// ballastSize grows with the cores, which make the garbage. Fewer than four get as much as four: the collector then has
// no core to itself, so a collection lasts longer, and slows every allocation while it does.
func ballastSize(cores, memory int) int {
	const perCore = 16 << 20
	return min(perCore*min(max(cores, 4), 16), memory/8)
}
