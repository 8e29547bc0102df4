package enc

import (
	"reflect"
	"slices"
	"time"

	"gomr/runner/internal/mem"
	"gomr/runner/internal/types/gotype"
)

// Alike reports whether one type's values can be decoded as the other's and mean the same: the two have fields of
// the same names and kinds, where string is like []byte and int like int64.
func Alike(a, b *gotype.Type) bool { return alike(a, b, map[[2]*gotype.Type]bool{}) }

// alike takes a pair that it has met before to be so, since a type may hold itself.
func alike(a, b *gotype.Type, met map[[2]*gotype.Type]bool) bool {
	if a == b || met[[2]*gotype.Type{a, b}] {
		return true
	}
	met[[2]*gotype.Type{a, b}] = true
	switch {
	case a.Custom || b.Custom || a.HidesFields() || b.HidesFields() || a.IsBinary() != b.IsBinary():
		return false
	case a.IsText():
		return b.IsText()
	case a.Kind != b.Kind || a.Len != b.Len:
		return false
	case a.Kind == gotype.Struct:
		return slices.EqualFunc(a.Fields, b.Fields, func(x, y gotype.Field) bool {
			return x.Name == y.Name && alike(x.Type, y.Type, met)
		})
	case a.Elem != nil:
		return alike(a.Key, b.Key, met) && alike(a.Elem, b.Elem, met)
	}
	return a.Size == b.Size
}

// IsPlain reports whether a decoded value of a type prints as the original does, with none of the job's code run for
// that. So neither it nor any part has methods, but for times.
func IsPlain(t *gotype.Type) bool { return isPlain(t, map[*gotype.Type]bool{}) }

func isPlain(t *gotype.Type, known map[*gotype.Type]bool) bool {
	if t == nil || t.Go == reflect.TypeFor[time.Time]() {
		return true
	}
	if plain, isKnown := known[t]; isKnown {
		return plain
	}
	// A type that holds itself is not plain. A value may lead back to itself through a field that is not printed.
	known[t] = false
	mayMergeKeys := t.Kind == gotype.Map && !mem.PointerFree(t.Key.Go) && t.Key.Kind != gotype.String // as of times
	hasOther := slices.ContainsFunc(t.Fields, func(f gotype.Field) bool { return !isPlain(f.Type, known) })
	hasMethods := reflect.PointerTo(t.Go).NumMethod() > 0
	known[t] = !hasMethods && !mayMergeKeys && !hasOther && isPlain(t.Key, known) && isPlain(t.Elem, known)
	return known[t]
}
