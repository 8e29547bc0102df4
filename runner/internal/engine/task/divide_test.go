package task

import (
	"testing"

	"gomr/runner/format"
)

func TestTheMapPhaseHasTwoTasksForEachCore(t *testing.T) {
	for _, slots := range []int{2, 16, 64} {
		for _, megabytes := range []int64{300, 3000, 300_000} {
			size := max(megabytes<<20/int64(splitsPerCore*slots), 1<<20)
			splits := make([]format.Split, megabytes<<20/size)
			for i := range splits {
				splits[i].Length = size
			}
			if tasks := len(pack(splits, slots, maxTask)); tasks < 2*slots {
				t.Errorf("%d MB on %d cores make %d tasks", megabytes, slots, tasks)
			}
		}
	}
}
