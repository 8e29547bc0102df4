package scan

import (
	"golang.org/x/sys/cpu"

	"gomr/runner/internal/mem"
)

// Spaces returns a mask whose bit i is set when b[i] separates words or lies past the end.
func Spaces(b []byte) uint64 {
	if !cpu.X86.HasSSSE3 || !mem.CanOverread(b, 64) && len(b) < 64 {
		return portableSpaces(b)
	}
	return vectorSpaces(&b[0]) | ^uint64(0)<<len(b)
}

// vectorSpaces examines 64 bytes.
//
//go:noescape
func vectorSpaces(start *byte) uint64
