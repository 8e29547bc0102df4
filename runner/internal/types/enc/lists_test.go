package enc

import (
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"gomr/runner/internal/types/gotype"
)

// randomList may be nil or empty.
func randomList[T any](r *rand.Rand, random func(*rand.Rand) T) (list []T) {
	if r.IntN(5) > 0 {
		list = make([]T, r.IntN(1<<r.IntN(7)))
	}
	for i := range list {
		list[i] = random(r)
	}
	return list
}

type lists struct {
	Ints   []int64
	Small  []int8
	Floats []float64
	Nested [][]int64
	Texts  []string
	Maybe  *int64
	Last   []int64
}

func randomLists(r *rand.Rand) lists {
	shift := r.IntN(64)
	ints := func(r *rand.Rand) []int64 {
		return randomList(r, func(r *rand.Rand) int64 {
			return []int64{math.MinInt64, math.MaxInt64, randomInt(r)}[r.IntN(3)] >> shift
		})
	}
	return lists{
		Ints: ints(r), Small: randomList(r, func(r *rand.Rand) int8 { return int8(r.Int()) }),
		Floats: randomList(r, randomFloat), Nested: randomList(r, ints), Texts: randomList(r, randomText),
		Maybe: []*int64{nil, new(randomInt(r))}[r.IntN(2)], Last: ints(r),
	}
}

func TestSlicesComeBackAsTheyWere(t *testing.T) {
	r, encode := rand.New(rand.NewPCG(3, 4)), NewValue[lists]().Encode
	kept, lent := NewValue[lists](), NewLentValue[lists]()
	var last, lastKept lists
	for range 2000 {
		want := randomLists(r)
		encoded := slices.Clip(slices.Clone(encode(want)))
		got := kept.Decode(encoded)
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(lent.Decode(encoded), want) {
			t.Fatalf("%+v came back as %+v", want, got)
		}
		if !reflect.DeepEqual(lastKept, last) {
			t.Fatalf("%+v changed when the next was decoded", last)
		}
		last, lastKept = want, got
	}
}

func checkList[T comparable](t *testing.T, random func(*rand.Rand) T) {
	t.Helper()
	r, c := rand.New(rand.NewPCG(5, 6)), NewList[T]()
	for range 500 {
		want := append(randomList(r, random), random(r))
		got := make([]T, len(want))
		c.Read(slices.Clip(c.Append(nil, want)), got)
		if !slices.Equal(got, want) {
			t.Fatalf("%v came back as %v", want, got)
		}
	}
}

func TestAListCodecTakesAnyPlainValues(t *testing.T) {
	type point struct {
		X    int16
		Y    float32
		Seen bool
	}
	checkList(t, randomInt)
	checkList(t, randomFloat)
	checkList(t, func(r *rand.Rand) byte { return byte(r.Int()) })
	checkList(t, func(r *rand.Rand) point { return point{int16(r.Int()), r.Float32(), r.IntN(2) == 0} })
	checkList(t, func(*rand.Rand) struct{} { return struct{}{} })
}

func TestWhichTypesArePlain(t *testing.T) {
	type tree struct {
		Planted  time.Time
		Branches []*tree
	}
	for typ, want := range map[*gotype.Type]bool{
		gotype.For[lists](): true, gotype.For[[]time.Time](): true, gotype.For[map[string]float32](): true,
		gotype.For[time.Month](): false, gotype.For[map[netip.Addr]int](): false,
		gotype.For[struct{ Waits []*time.Duration }](): false,
		gotype.For[tree](): false, gotype.For[map[time.Time]int](): false,
	} {
		if IsPlain(typ) != want {
			t.Errorf("%s: want %v", typ, want)
		}
	}
}
