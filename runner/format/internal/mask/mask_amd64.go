package mask

import "golang.org/x/sys/cpu"

// markBlocks marks a text whose length is a multiple of 64.
func markBlocks(dst, text []byte, set Set) {
	if cpu.X86.HasAVX2 {
		markBy32(dst, text, set)
	} else {
		markBy16(dst, text, set)
	}
}

//go:noescape
func markBy16(dst, text []byte, set Set)

//go:noescape
func markBy32(dst, text []byte, set Set)
