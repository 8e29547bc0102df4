package fold

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gomr/conf"
	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
)

func newTask(t testing.TB, buffer int) *raw.Task {
	task := raw.NewTask(t.Context(), raw.ID{}, conf.New())
	task.Buffer, task.Size = buffer, 1<<20
	return task
}

// zipfKeys returns n keys of every length, a few of which are common.
func zipfKeys(r *rand.Rand, n int, distinct uint64) (keys []string) {
	zipf := rand.NewZipf(r, 1.1, 2, distinct)
	for range n {
		rank := zipf.Uint64()
		keys = append(keys, fmt.Sprint(rank, strings.Repeat("x", int(rank%7*3))))
	}
	return keys
}

func TestAGathererKeepsEveryValueInOrder(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 2))
		task, got, want := newTask(t, []int{64 << 10, 1 << 20, 32 << 20}[seed%3]), map[string][]uint32{},
			map[string][]uint32{}
		var packs, packBytes, bytes int64
		reader := NewPacks[uint32]()
		g := NewGatherer(task, NewPacks[uint32](), func(key, pack []byte) {
			packs, packBytes = packs+1, packBytes+int64(len(key)+len(pack))
			before := len(got[string(key)])
			for values := reader.Open(pack); len(values) > 0; values = reader.More() {
				got[string(key)] = append(got[string(key)], values...)
			}
			if n := raw.PackedByJob.Count(raw.AppendRecord(nil, key, pack), 1); n != len(got[string(key)])-before {
				t.Fatalf("seed %d: the engine counts %d values in a pack of %d", seed, n, len(got[string(key)])-before)
			}
		})
		add, values := Adder[string](g.Table), []uint32{1, 2, 1 << 30}[r.IntN(3)]
		keys := zipfKeys(r, 100_000, []uint64{3, 500, 1 << 40}[seed/3%3])
		for _, key := range keys {
			value := r.Uint32N(values)
			add(key, value)
			want[key], bytes = append(want[key], value), bytes+int64(len(key)+4)
		}
		g.Flush()
		g.Free()
		if !maps.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("seed %d: the packs do not hold the values", seed)
		}
		counted := task.Counters.Values()
		if counted.Get(counters.MapOutputRecords)+packs != int64(len(keys)) ||
			counted.Get(counters.MapOutputBytes)+packBytes != bytes {
			t.Errorf("seed %d: with %d packs of %d bytes, the counters are %v", seed, packs, packBytes, counted)
		}
		if len(want) < 10 && task.Buffer > 1<<20 && packs > int64(len(keys))/100 {
			t.Errorf("seed %d: %d keys took %d packs", seed, len(want), packs)
		}
	}
}

// A flush reads all slots, so one for every few records would all but stop the task.
func TestLongKeysDoNotKeepALargeGathererFlushing(t *testing.T) {
	task, r := newTask(t, 4<<20), rand.New(rand.NewPCG(7, 8))
	g := NewGatherer(task, NewPacks[int](), func(_, _ []byte) {
		if task.Held > task.Buffer {
			t.Fatalf("%d bytes are held", task.Held)
		}
	})
	defer g.Free()
	add := Adder[string](g.Table)
	for i := range 300_000 { // these take the slots and the log to their limits
		add(fmt.Sprint(r.IntN(20_000)), i)
	}
	flushes, arrange := 0, g.Table.beforeFlush
	g.Table.beforeFlush = func() {
		flushes++
		arrange()
	}
	for i := range 50_000 {
		add(fmt.Sprint("a rather long key ", i/10), i)
	}
	if flushes > 10 {
		t.Errorf("50000 records took %d flushes", flushes)
	}
}

func TestAPackerKeepsEveryValueInOrder(t *testing.T) {
	for seed := range uint64(18) {
		r := rand.New(rand.NewPCG(seed, 4))
		task := newTask(t, []int{64 << 10, 1 << 20, 32 << 20}[seed%3])
		got, want := map[string][]string{}, map[string][]string{}
		var packs, packBytes, bytes int64
		p := NewPacker(task, func(key, pack []byte) {
			packs, packBytes = packs+1, packBytes+int64(len(key)+len(pack))
			for rest := pack; len(rest) > 0; {
				start, end := raw.PackedBounds(rest, 0)
				got[string(key)], rest = append(got[string(key)], string(rest[start:end])), rest[end:]
			}
			if len(pack) == 0 || task.Held > task.Buffer && task.Buffer >= 1<<20 {
				t.Fatalf("seed %d: a pack has %d bytes, and %d are held", seed, len(pack), task.Held)
			}
		})
		keys, hasLong := zipfKeys(r, 40_000, []uint64{3, 500, 1 << 40}[seed/3%3]), seed >= 9
		for i, key := range keys {
			value := fmt.Sprint(i)[:r.IntN(2)]
			switch rare := r.IntN(1000); {
			case rare < 3 && hasLong:
				value = strings.Repeat(fmt.Sprint(i), r.IntN(1<<r.IntN(18)))
			case rare < 6 && hasLong:
				key = strings.Repeat("k", []int{0, maxLong, maxLong + 1}[rare-3])
			case rare%2 == 0:
				value = fmt.Sprint(i)
			}
			p.Emit([]byte(key), []byte(value))
			want[key], bytes = append(want[key], value), bytes+int64(len(key)+len(value))
		}
		p.Flush()
		p.Free()
		if !maps.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("seed %d: the packs do not hold the values", seed)
		}
		counted := task.Counters.Values()
		if counted.Get(counters.MapOutputRecords)+packs != int64(len(keys)) ||
			counted.Get(counters.MapOutputBytes)+packBytes != bytes {
			t.Errorf("seed %d: with %d packs of %d bytes, the counters are %v", seed, packs, packBytes, counted)
		}
		if len(want) < 10 && !hasLong && packs > int64(len(keys))/100 {
			t.Errorf("seed %d: %d keys took %d packs", seed, len(want), packs)
		}
	}
}

func TestEachEmitIntoAPackerIsASignOfLife(t *testing.T) {
	task := newTask(t, 1<<20)
	p := NewPacker(task, func(_, _ []byte) {})
	defer p.Free()
	for i := range 10 {
		task.Poll()
		p.Emit([]byte("key"), []byte("value"))
		if _, alive := task.Poll(); !alive {
			t.Fatalf("emit %d went unnoticed", i)
		}
	}
}

// A map function whose attempt has ended does not wait for the goroutine that emits for it.
func TestFreeingSparesAGoroutineThatStillEmits(t *testing.T) {
	const buffer = 32 << 20 // so that the memory goes back to the system
	for name, start := range map[string]func(passed func()) (add func(key []byte), free func()){
		"table": func(passed func()) (func([]byte), func()) {
			table := New(newTask(t, buffer), func(x, y int) int { return x + y }, func([]byte, int) { passed() })
			add := Adder[[]byte](table)
			return func(key []byte) { add(key, 1) }, table.Free
		},
		"packer": func(passed func()) (func([]byte), func()) {
			p := NewPacker(newTask(t, buffer), func(_, _ []byte) { passed() })
			return func(key []byte) { p.Emit(key, key) }, p.Free
		},
	} {
		t.Run(name, func(*testing.T) {
			flushing, freed, hasFlushed := make(chan struct{}), make(chan struct{}), false
			add, free := start(func() {
				if !hasFlushed {
					hasFlushed = true
					close(flushing)
					time.Sleep(50 * time.Millisecond)
				}
			})
			var worker sync.WaitGroup
			worker.Go(func() {
				for i := 0; !hasFlushed; i++ {
					add(fmt.Append(nil, i))
				}
				<-freed
				for i := range 1000 {
					add(fmt.Append(nil, i))
				}
			})
			<-flushing
			free()
			close(freed)
			worker.Wait() // a fault would have ended the process
		})
	}
}

func TestATableSumsAsAMapDoes(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 3))
		task, got, want := newTask(t, []int{64 << 10, 1 << 20, 32 << 20}[seed%3]), map[string]int{}, map[string]int{}
		var passed int64
		table := New(task, func(x, y int) int { return x + y }, func(key []byte, value int) {
			got[string(key)] += value
			passed++
		})
		if seed%2 == 0 {
			table.Sums()
		}
		// Some keys differ only in their length, and lie at the bounds between short, long and too long.
		keys := zipfKeys(r, 50_000, []uint64{500, 1 << 40}[seed/6])
		for i := 0; i < len(keys); i += 50 {
			keys[i] = strings.Repeat("\x00", []int{0, 1, 2, 8, maxShort, maxShort + 1, maxLong, maxLong + 1}[r.IntN(8)])
		}
		add := Adder[string](table)
		for _, key := range keys {
			value := r.IntN(200) - 100
			add(key, value)
			want[key] += value
		}
		table.Flush()
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: the sums are wrong", seed)
		}
		if folded := task.Counters.Values().Get(counters.MapOutputRecords); folded+passed != int64(len(keys)) {
			t.Errorf("seed %d: %d records were folded away and %d passed on, of %d", seed, folded, passed, len(keys))
		}
	}
}

func TestLocateIsTheSameOnEveryProcessor(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range batchSize + 1 {
		l := layout{slots: 1 + r.Uint64N(1<<24), slotSize: 24, seed0: r.Uint64(), seed1: r.Uint64()}
		keys := make([]packedKey, n)
		for i := range keys {
			keys[i] = packedKey{r.Uint64(), r.Uint64() >> 4}
		}
		var got, want [batchSize]int
		locate(&l, keys, &got)
		portableLocate(&l, keys, &want)
		if got != want {
			t.Fatalf("%d keys have the homes %v, want %v", n, got, want)
		}
	}
}

func BenchmarkTable(b *testing.B) {
	keys := zipfKeys(rand.New(rand.NewPCG(1, 2)), 1<<20, 1<<20)
	b.Run("gomr", func(b *testing.B) {
		for b.Loop() {
			table := New(newTask(b, 100<<20), func(x, y int) int { return x + y }, func([]byte, int) {})
			add := Adder[string](table)
			for _, key := range keys {
				add(key, 1)
			}
			table.Flush()
		}
	})
	b.Run("map", func(b *testing.B) {
		for b.Loop() {
			table := map[string]int{}
			for _, key := range keys {
				table[key]++
			}
		}
	})
}
