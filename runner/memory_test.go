package runner_test

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"gomr/runner/counters"
	"gomr/runner/internal/mem"
	"gomr/runner/mr"
)

// The engine's buffers lie outside the heap, where nothing would collect one that is forgotten.
func TestAJobGivesBackEveryPage(t *testing.T) {
	input := strings.Repeat("key "+strings.Repeat("v", 100)+"\n", 30_000) + "long " + strings.Repeat("v", 2<<20) + "\n"
	failing := mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, []byte)) error {
		for line := range lines {
			emit(line[:3], line[:100])
		}
		return mr.Permanent(errors.New("too late"))
	})
	copying := fieldsAs(func(v []byte) []byte { return v })
	for name, job := range map[string]*mr.Job{
		"sorted": copying.Sort(), "map-only": copying.Only(), "failed": failing.Sort(),
	} {
		before := mem.Lent()
		_, _, err := runOnFiles(t, job, []string{input}, "mapreduce.task.io.sort.mb=1")
		if (err != nil) != (name == "failed") {
			t.Errorf("%s: %v", name, err)
		}
		for deadline := time.Now().Add(10 * time.Second); mem.Lent() > before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s: %d pages did not come back", name, mem.Lent()-before)
			}
		}
	}
}

// A merge holds a block of each run, so runs of long records are first merged a few at a time.
func TestLongRecordsNarrowAMerge(t *testing.T) {
	const records = 9
	var files []string
	for i := range records {
		files = append(files, fmt.Sprint(i, " ", strings.Repeat("v", 3<<20), "\n"))
	}
	job := fieldsAs(func(v []byte) []byte { return v }).Sort()
	got, status, err := runOnFiles(t, job, files, "mapreduce.task.io.sort.mb=1", "mapreduce.local.map.tasks.maximum=1",
		"mapreduce.local.reduce.tasks.maximum=1")
	if err != nil || got[0] != strings.ReplaceAll(strings.Join(files, ""), " ", "\t") {
		t.Fatalf("got %.100q, %v", got, err)
	}
	if spilled := status.Counters.Get(counters.SpilledRecords); spilled <= records {
		t.Errorf("%d records were spilled, so all runs were merged at once", spilled)
	}
}
