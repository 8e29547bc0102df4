package mem

import (
	"encoding/binary"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// TestShortReads reads every short slice that ends near an unreadable page.
func TestShortReads(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(pages[size:], unix.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(pages) }()
	for i := range size {
		pages[i] = byte(i%255 + 1)
	}
	for start := size - 48; start <= size; start++ {
		for end := start; end <= size; end++ {
			var want [16]byte
			copy(want[:], pages[start:end])
			lo, hi := Load16(pages[start:end])
			if lo != binary.LittleEndian.Uint64(want[:]) || hi != binary.LittleEndian.Uint64(want[8:]) {
				t.Fatalf("Load16(%x) = %x, %x", pages[start:end], lo, hi)
			}
			if word := Load8(pages[start:end]); word != lo {
				t.Fatalf("Load8(%x) = %x", pages[start:end], word)
			}
			checkAppend(t, pages[start:end])
		}
	}
	if lo, hi := Load16(nil); lo|hi != 0 {
		t.Errorf("Load16(nil) = %x, %x", lo, hi)
	}
}

// checkAppend appends to buffers with any room, behind which nothing may change.
func checkAppend(t *testing.T, b []byte) {
	for room := range 50 {
		memory := []byte("ab" + strings.Repeat("#", 100))
		got := Append(memory[:2:2+room], b)
		if string(got) != "ab"+string(b) || strings.Trim(string(memory[2+room:]), "#") != "" {
			t.Fatalf("with room for %d, appending %x gave %x in %x", room, b, got, memory)
		}
	}
}

func TestArrayIsZeroAndWhole(t *testing.T) {
	type pair struct{ a, b uint64 }
	for _, n := range []int{0, 3, smallArray} {
		values, free := Array[pair](n)
		if len(values) != n {
			t.Fatalf("got %d values, want %d", len(values), n)
		}
		for i := range values {
			if values[i] != (pair{}) {
				t.Fatalf("value %d is %v", i, values[i])
			}
			values[i] = pair{1, 2}
		}
		free()
	}
}

func TestPointerFree(t *testing.T) {
	for typ, want := range map[reflect.Type]bool{
		reflect.TypeFor[struct{ A, B [2]float64 }](): true,
		reflect.TypeFor[bool]():                      true,
		reflect.TypeFor[string]():                    false,
		reflect.TypeFor[[1]struct{ B []byte }]():     false,
		reflect.TypeFor[*int]():                      false,
	} {
		if got := PointerFree(typ); got != want {
			t.Errorf("PointerFree(%v) = %v", typ, got)
		}
	}
}

func TestPagesDoNotOverlapAndSurviveTrim(t *testing.T) {
	var pages [][]byte
	for i := range slabSize/PageSize + 2 {
		page := Page(1)[:PageSize]
		page[0], page[PageSize-1] = byte(i), byte(i)
		pages = append(pages, page)
	}
	Trim()
	for i, page := range pages {
		if page[0] != byte(i) || page[PageSize-1] != byte(i) {
			t.Fatalf("page %d changed", i)
		}
	}
	Free(append(pages, nil, Page(PageSize+1))...)
	if lent := Lent(); lent != 0 {
		t.Errorf("%d pages are still lent", lent)
	}
}
