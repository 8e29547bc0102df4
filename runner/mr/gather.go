package mr

import (
	"gomr/runner/internal/job/fold"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/types/enc"
)

// gathering puts a table between all that run emits and the sort buffer, which then gets each key's values in packs.
func gathering[K, V any](t *raw.Task, emit raw.Emit, run func(emit func(K, V)) error) error {
	gatherer := fold.NewGatherer(t, fold.NewPacks[V](), emit)
	defer gatherer.Free()
	err := fill(t, gatherer.Table, run)
	if err != nil || t.Err() != nil {
		return err
	}
	gatherer.Flush()
	return nil
}

// combineIntoPacks makes each value that a combiner emits a pack of its own.
func combineIntoPacks[K, V any](combine reducer[K, V]) raw.Reduce {
	return func(t *raw.Task, in *raw.Groups, emit raw.Emit) error {
		packs := fold.NewPacks[V]()
		alone := func(value V) []byte { return packs.Repeat(value, 1) }
		return combine(t, in, encoding(t, emit, enc.NewKey[K]().Encode, alone, false))
	}
}
