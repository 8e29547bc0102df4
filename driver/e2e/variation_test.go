package e2e

import (
	"strings"
	"testing"
)

// The bytes 0, 1 and 255 are those that the shuffle's form of a key gives a meaning.
func TestValuesInAnotherOrder(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\x00\t2\na\t1\x00\n\xff\t\x01\na\t\xff\na\t1\n\xff\t\n")
	for order, want := range map[string]string{
		"ascending":  "a\t1\na\t1\x00\na\t\xff\na\x00\t2\n\xff\t\n\xff\t\x01\n",
		"descending": "a\t\xff\na\t1\x00\na\t1\na\x00\t2\n\xff\t\x01\n\xff\t\n",
	} {
		s.gomr("streaming", "-Dgomr.job.values.order="+order, "-input", "in", "-output", order, "-mapper", "cat", "-combiner",
			"false", "-reducer", "cat").wait(0)
		s.wantParts(order, want)
	}
	s.gomr("streaming", "-Dgomr.job.values.order=up", "-input", "in", "-output", "out").wait(2,
		"ascending, descending or shuffled")
}

func TestSplitsKeyCutsSmallFilesAndMakesNoEmptySplit(t *testing.T) {
	s := newSandbox(t)
	s.write("in", strings.Repeat("a line\n", 6))
	for pieces, want := range map[string]string{"1": "4\n2\n", "24": "1\n1\n1\n1\n1\n1\n"} {
		s.gomr("streaming", "-Dgomr.job.splits="+pieces, "-input", "in", "-output", pieces, "-mapper", "grep -c .",
			"-reducer", "NONE").wait(0)
		s.wantParts(pieces, strings.ReplaceAll(want, "\n", "\t\n"))
	}
}
