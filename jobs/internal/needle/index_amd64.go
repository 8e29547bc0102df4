package needle

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// indexVectors is indexPortably, or returns declined.
//
//go:noescape
func indexVectors(p *[probes]probe, text *byte, from, places int, exact bool) int
