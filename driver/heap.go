package driver

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"gomr/internal/host/machine"
)

// ballast is never touched, so it takes no memory. The collector counts it as live, and lets as much garbage build up.
var ballast []byte

// spaceOutCollections keeps a job that allocates for each record from a collection every few megabytes. That is the
// default for a heap as small as gomr's, whose buffers lie outside it. The user's own settings stand.
func spaceOutCollections() {
	const usualPercent, noLimit = 100, math.MaxInt64
	if ballast != nil || debug.SetMemoryLimit(-1) != noLimit {
		return
	}
	// The ballast itself would set off a collection, which a small job never needs. So the first one waits for a
	// number of bytes. A percentage would multiply whatever the program has loaded by now.
	if percent := debug.SetGCPercent(-1); percent != usualPercent {
		debug.SetGCPercent(percent)
		return
	}
	size := ballastSize(runtime.GOMAXPROCS(0), machine.Memory())
	ballast = make([]byte, size)
	limit := memoryInUse() + int64(size)
	debug.SetMemoryLimit(limit)

	afterFirstCollection := func(struct{}) {
		debug.SetGCPercent(usualPercent)
		if debug.SetMemoryLimit(-1) == limit {
			debug.SetMemoryLimit(noLimit)
		}
	}
	runtime.AddCleanup(new([32]byte), afterFirstCollection, struct{}{})
}

// ballastSize grows with the cores, which make the garbage. Fewer than four get as much as four: the collector then has
// no core to itself, so a collection lasts longer, and slows every allocation while it does.
func ballastSize(cores, memory int) int {
	const perCore = 16 << 20
	return min(perCore*min(max(cores, 4), 16), memory/8)
}

// memoryInUse is what the runtime holds against its limit. ReadMemStats would cost a small job a twentieth of its time.
func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
