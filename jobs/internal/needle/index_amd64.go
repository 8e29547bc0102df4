package needle

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// indexVectors is indexPortably for a text that has at least vectorSize places.
//
//go:noescape
func indexVectors(p *[probes]probe, text *byte, from, places int) int
