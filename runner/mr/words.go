package mr

import (
	"iter"
	"math/bits"

	"gomr/runner/mr/internal/scan"
)

// Words yields the words of line as Hadoop's word count finds them: the runs of bytes between spaces, tabs,
// form feeds, CRs and LFs. The words share line's memory.
func Words(line []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := line; len(rest) > 0; {
			spaces := scan.Spaces(rest)
			if spaces == 0 { // a word of 64 bytes or more
				end := scan.WordEnd(rest)
				if !yield(rest[:end:end]) {
					return
				}
				rest = rest[end:]
				continue
			}
			// The next turn starts after the last separator, since the word that follows it may go on.
			next := bits.Len64(spaces)
			// A bit is set where a word starts, and where it ends.
			edges := (spaces ^ (spaces<<1 | 1)) & (1<<next - 1)
			for edges != 0 {
				start := bits.TrailingZeros64(edges)
				edges &= edges - 1
				end := bits.TrailingZeros64(edges) & 63
				edges &= edges - 1
				if !yield(rest[start:end:end]) {
					return
				}
			}
			rest = rest[min(next, len(rest)):]
		}
	}
}
