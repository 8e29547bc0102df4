//go:build !amd64

package needle

const hasVectors = false

func indexVectors(*[probes]probe, *byte, int, int, bool) int { return declined }
