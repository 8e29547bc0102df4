package mask

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestMarksAreTheSameWithoutAVX2(t *testing.T) {
	had := cpu.X86.HasAVX2
	defer func() { cpu.X86.HasAVX2 = had }()
	cpu.X86.HasAVX2 = false
	TestMarksAreTheBytesOfTheSet(t)
}
