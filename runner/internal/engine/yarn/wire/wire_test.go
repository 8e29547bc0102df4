package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gomr/runner/format/writable"
	"gomr/runner/internal/job/raw"
)

func TestRoutesHashToTheirPartitions(t *testing.T) {
	for _, reducers := range []int{1, 2, 7, 31, 961, 1000, raw.MaxReducers} {
		for p := range reducers {
			digits := route(p, reducers)
			if got := raw.PartitionOf(writable.HashBytes(digits[:]), reducers); got != p {
				t.Fatalf("partition %d of %d goes to %d", p, reducers, got)
			}
		}
	}
}

type record struct{ key, value string }

func byKey(a, b record) int { return strings.Compare(a.key, b.key) }

// shuffled sends each task's sorted records to one reducer, and returns the frames in Hadoop's order.
func shuffled(t *testing.T, tasks [][]record, blockSize int) (frames [][]byte) {
	var stream bytes.Buffer
	for i, records := range tasks {
		var block []byte
		for _, r := range records {
			block = raw.AppendRecord(block, []byte(r.key), []byte(r.value))
		}
		s := NewSender(&stream, raw.ID{Task: i, Attempt: 1000 + i}, 1, blockSize)
		err := s.Send(0, func() (next []byte) {
			next, block = block, nil
			return next
		})
		if err != nil || s.Flush() != nil {
			t.Fatal(err)
		}
	}
	field := func(b []byte) []byte { return b[4 : 4+binary.BigEndian.Uint32(b)] }
	for stream.Len() > 0 {
		keyEnd := 4 + len(field(stream.Bytes()))
		frames = append(frames, stream.Next(keyEnd+4+len(field(stream.Bytes()[keyEnd:]))))
	}
	slices.SortFunc(frames, func(a, b []byte) int { return bytes.Compare(field(a), field(b)) })
	return frames
}

func TestMergeIsAStableSort(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		tasks := make([][]record, 1+random.IntN(6))
		for i := range tasks {
			for n := range random.IntN(200) {
				key := make([]byte, random.IntN(4)) // many are equal, or start one another
				for j := range key {
					key[j] = "\x00\x01\xff"[random.IntN(3)]
				}
				value := fmt.Sprint(i, " ", n, strings.Repeat(".", random.IntN(200)))
				tasks[i] = append(tasks[i], record{string(key), value})
			}
			slices.SortStableFunc(tasks[i], byKey)
		}
		in := NewReceiver(bytes.NewReader(slices.Concat(shuffled(t, tasks, 1<<random.IntN(13))...)), 0, 1, len(tasks))
		var got []record
		for cursor := (raw.Cursor{More: in.Next}); cursor.Next(); {
			got = append(got, record{string(cursor.Key()), string(cursor.Value())})
		}
		want := slices.Concat(tasks...)
		slices.SortStableFunc(want, byKey)
		if in.Close() != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: error %v; got %d records, want %d in another order", seed, in.Err(), len(got), len(want))
		}
		if last := len(tasks) - 1; in.Attempts[last] != 1000+last {
			t.Fatalf("seed %d: the attempts are %v", seed, in.Attempts)
		}
		if held := len(in.spare); held > len(tasks)+1 {
			t.Fatalf("seed %d: %d blocks were held for %d tasks", seed, held, len(tasks))
		}
	}
}

func TestLossIsAnError(t *testing.T) {
	tasks := [][]record{{{"a", "1"}, {"b", "2"}}, {}, {{"a", "3"}}}
	frames := shuffled(t, tasks, 1)
	whole := slices.Concat(frames...)
	for size := range len(whole) {
		if NewReceiver(bytes.NewReader(whole[:size]), 0, 1, len(tasks)).Close() == nil {
			t.Errorf("a cut after %d of %d bytes went unnoticed", size, len(whole))
		}
	}
	for i := range frames {
		rest := slices.Concat(slices.Delete(slices.Clone(frames), i, i+1)...)
		if NewReceiver(bytes.NewReader(rest), 0, 1, len(tasks)).Close() == nil {
			t.Errorf("the loss of frame %d went unnoticed", i)
		}
	}
	if NewReceiver(bytes.NewReader(whole), 0, 2, len(tasks)).Close() == nil {
		t.Error("another reducer's records went unnoticed")
	}
}
