package runner_test

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gomr/runner/mr"
)

func TestBufferCanBeJoinedWithItself(t *testing.T) {
	type row struct {
		Text   []byte // its zero byte makes decoding it a copy
		Number int
	}
	const rows = 12
	for _, size := range []int{1, 1 << 20} { // in memory, and in three pieces
		text := func(n int) []byte { return append(bytes.Repeat([]byte{byte('a' + n)}, size), 0) }
		job := mr.MapRange(1, func(t *mr.Task, numbers iter.Seq[int64], emit func(int, int)) error {
			buffer := mr.NewBuffer[row](t)
			defer buffer.Close()
			for range numbers {
				for n := range rows {
					buffer.Add(row{text(n), n})
				}
			}
			for a := range buffer.All() {
				for b := range buffer.All() {
					if a.Text[0] == byte('a'+a.Number) && b.Text[0] == byte('a'+b.Number) {
						emit(a.Number, b.Number)
					}
				}
			}
			return nil
		}).Sort()
		var want strings.Builder
		for n := range rows * rows {
			fmt.Fprintf(&want, "%d\t%d\n", n/rows, n%rows)
		}
		if got, _, err := runOnFiles(t, job, nil); err != nil || got[0] != want.String() {
			t.Errorf("values of %d bytes: got %q, %v", size, got, err)
		}
	}
}

func TestFoldOfAGrowingValueIsNotQuadratic(t *testing.T) {
	var input, list strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&input, "hot %d,\n", i)
		fmt.Fprintf(&list, "%d,", i)
	}
	input.WriteString("next 1,\nnext 2,\n")
	var copied atomic.Int64
	job := fieldsAs(func(v []byte) string { return string(v) }).Fold(func(a, b string) string {
		copied.Add(int64(len(a) + len(b)))
		return a + b
	})
	got, _, err := runOnFiles(t, job, []string{input.String()})
	if err != nil || got[0] != "hot\t"+list.String()+"\nnext\t1,2,\n" {
		t.Fatalf("got %.100q, %v", got, err)
	}
	if times := copied.Load() / int64(list.Len()); times > 1000 {
		t.Errorf("each byte was copied %d times", times)
	}
}

// weekday cannot print the 7 that some inputs have for Sunday.
type weekday int

func (d weekday) String() string { return []string{"Su", "Mo", "Tu", "We", "Th", "Fr", "Sa"}[d] }

func TestKeyThatCannotPrintHarmsNoJobThatNeverPrintsIt(t *testing.T) {
	days := mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func(weekday, mr.Null)) error {
		for line := range lines {
			emit(weekday(line[0]-'0'), mr.Null{})
		}
		return nil
	})
	job := mr.Reduce(days, func(_ *mr.Task, groups iter.Seq[*mr.Group[weekday, mr.Null]], emit func(int, mr.Null)) error {
		for g := range groups {
			emit(int(g.Key), mr.Null{})
		}
		return nil
	})
	if got, _, err := runOnFiles(t, job, []string{"7\n1\n"}); err != nil || got[0] != "1\n7\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBufferCanGrowWhileItIsRead(t *testing.T) {
	job := mr.MapRange(1, func(t *mr.Task, numbers iter.Seq[int64], emit func([]byte, mr.Null)) error {
		buffer := mr.NewBuffer[[]byte](t)
		defer buffer.Close()
		for range numbers {
			for _, letter := range []byte("abcdefg") {
				buffer.Add(bytes.Repeat([]byte{letter}, 1<<20))
			}
		}
		for value := range buffer.All() {
			buffer.Add(bytes.ToUpper(value))
			emit(value[:1], mr.Null{})
		}
		return nil
	}).Sort()
	if got, _, err := runOnFiles(t, job, nil); err != nil || got[0] != "a\nb\nc\nd\ne\nf\ng\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBufferCanBeRefilledWhileItIsRead(t *testing.T) {
	for _, size := range []int{1, 3 << 20} { // in memory, and on disk
		job := mr.MapRange(1, func(t *mr.Task, numbers iter.Seq[int64], emit func([]byte, mr.Null)) error {
			buffer := mr.NewBuffer[[]byte](t)
			defer buffer.Close()
			fill := func(letters string) {
				buffer.Reset()
				for _, letter := range []byte(letters) {
					buffer.Add(bytes.Repeat([]byte{letter}, size))
				}
			}
			for range numbers {
				fill("abcde")
				for range 2 {
					for value := range buffer.All() {
						fill("VWXYZ")
						emit(value[:1], mr.Null{})
					}
				}
			}
			return nil
		}).Sort()
		if got, _, err := runOnFiles(t, job, nil); err != nil || got[0] != "V\nW\nX\nY\nZ\na\nb\nc\nd\ne\n" {
			t.Errorf("values of %d bytes: got %q, %v", size, got, err)
		}
	}
}

func TestChangingAGroupsKeyKeepsTheGroupWhole(t *testing.T) {
	ones := fieldsAs(func([]byte) int { return 1 })
	job := mr.Reduce(ones, func(_ *mr.Task, groups iter.Seq[*mr.Group[[]byte, int]], emit func([]byte, int)) error {
		for g := range groups {
			g.Key[0] -= 'a' - 'A'
			emit(g.Key, len(slices.Collect(g.Values())))
		}
		return nil
	})
	if got, _, err := runOnFiles(t, job, []string{"ann\nbob\nann\n"}); err != nil || got[0] != "Ann\t2\nBob\t1\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCombinerCannotWriteANamedOutput(t *testing.T) {
	job := fieldsAs(func([]byte) int { return 1 }).
		Combine(func(t *mr.Task, groups iter.Seq[*mr.Group[[]byte, int]], emit func([]byte, int)) error {
			seen := mr.Output[[]byte, int](t, "seen")
			for g := range groups {
				seen(g.Key, 1)
				emit(g.Key, 1)
			}
			return nil
		}).Sort()
	if got, _, err := runOnFiles(t, job, []string{"a\n"}); err == nil ||
		!strings.Contains(err.Error(), `cannot write the output "seen"`) {
		t.Errorf("got %q, %v", got, err)
	}
}
