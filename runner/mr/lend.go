package mr

import (
	"iter"
	"reflect"
	"slices"

	"gomr/runner/internal/job/raw"
)

// Under raw.PoisonKey, a loop yields copies of the slices that it lends, and overwrites them after their turn.
// A function that keeps one then goes wrong on the smallest input, and not only once a buffer is reused.

// lentSeq returns all, or under that key a loop that overwrites what it has yielded.
func lentSeq[T any](t *raw.Task, all iter.Seq[T]) iter.Seq[T] {
	if !t.PoisonsLent {
		return all
	}
	return func(yield func(T) bool) {
		var l loan
		for value := range all {
			l.end()
			if !yield(lend(&l, value)) {
				return
			}
		}
		l.end()
	}
}

func lentSeq2[K, V any](t *raw.Task, all iter.Seq2[K, V]) iter.Seq2[K, V] {
	if !t.PoisonsLent {
		return all
	}
	return func(yield func(K, V) bool) {
		var l loan
		for key, value := range all {
			l.end()
			if !yield(lend(&l, key), lend(&l, value)) {
				return
			}
		}
		l.end()
	}
}

// lending is lentSeq for a decoder, whose every call ends the turn of the last value.
func lending[T any](t *raw.Task, l *loan, decode func([]byte) T) func([]byte) T {
	if !t.PoisonsLent {
		return decode
	}
	return func(encoded []byte) T {
		l.end()
		return lend(l, decode(encoded))
	}
}

// A loan is the copies that are out for one turn.
type loan struct{ copies [][]byte }

func (l *loan) end() {
	for _, b := range l.copies {
		for i := range b {
			b[i] = '#'
		}
	}
	l.copies = nil
}

// lend returns value with copies of its byte slices.
func lend[T any](l *loan, value T) T {
	l.copyBytes(reflect.ValueOf(&value).Elem())
	return value
}

func (l *loan) copyBytes(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			l.copyBytes(field)
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			l.copyBytes(v.Index(i))
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		v.SetBytes(slices.Clone(v.Bytes()))
		l.copies = append(l.copies, v.Bytes())
	case v.Kind() == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			l.copyBytes(v.Index(i))
		}
	}
}
