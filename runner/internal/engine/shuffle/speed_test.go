package shuffle

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gomr/runner/internal/job/raw"
)

// randomRecords are of 100 bytes each, as terasort's.
func randomRecords(r *rand.Rand, n int) []record {
	records, value := make([]record, n), strings.Repeat("v", 88)
	for i := range records {
		records[i] = record{key: fmt.Sprintf("%010x", r.Uint64N(1<<40)), value: value}
	}
	return records
}

func runsInMemory(t testing.TB, runs, records int) (all []*Run) {
	store, r := NewStore(NewBudget(1<<30), []string{t.TempDir()}, nil), rand.New(rand.NewPCG(1, 2))
	for range runs {
		all = append(all, collect(t, store, 1, 1, randomRecords(r, records))...)
	}
	t.Cleanup(func() { Release(all) })
	return all
}

func TestAMergeHasTwoEvenRangesForEachCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{2, 16, 64} {
		runtime.GOMAXPROCS(cores)
		runs := runsInMemory(t, max(cores/2, 2), 12_000) // of a size that map tasks leave when a job is small for its machine
		merge := NewMerge(runs, 0, Resources{Cores: cores, Memory: cores << 25})
		var largest int64
		for i := range merge.Ranges() {
			r := merge.Open(i)
			var size int64
			for block := r.Next(); block != nil; block = r.Next() {
				size += int64(len(block))
			}
			r.Close()
			largest = max(largest, size)
		}
		if merge.Ranges() < 2*cores || largest > merge.Size/int64(cores) {
			t.Errorf("%d cores get %d ranges, the largest with %d of %d bytes", cores, merge.Ranges(), largest, merge.Size)
		}
	}
}

func BenchmarkSorter(b *testing.B) {
	records := randomRecords(rand.New(rand.NewPCG(1, 2)), 10_000)
	b.Run("gomr", func(b *testing.B) {
		store := NewStore(NewBudget(1<<30), []string{b.TempDir()}, nil)
		for b.Loop() {
			Release(collect(b, store, 1, 1, records))
		}
	})
	b.Run("slices", func(b *testing.B) {
		for b.Loop() {
			slices.SortStableFunc(slices.Clone(records), func(x, y record) int { return strings.Compare(x.key, y.key) })
		}
	})
}

func BenchmarkMerger(b *testing.B) {
	for _, width := range []int{2, 16, 128} {
		b.Run(fmt.Sprint(width, " runs"), func(b *testing.B) {
			merge := NewMerge(runsInMemory(b, width, 2000), 0, Resources{Cores: 1})
			b.SetBytes(merge.Size)
			for b.Loop() {
				r := merge.Open(0)
				for c := (raw.Cursor{More: r.Next}); c.Next(); {
					c.Key()
				}
				r.Close()
			}
		})
	}
}
