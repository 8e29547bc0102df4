//go:build !amd64

package needle

func indexVectors(*[probes]probe, *byte, int, int) int { return declined }
