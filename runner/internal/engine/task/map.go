package task

import (
	"fmt"

	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/internal/job/fold"
	"gomr/runner/internal/job/raw"
)

// mapToShuffle is mapSplits for a job that has reducers.
func mapToShuffle(t *raw.Task, job *raw.Job, splits []format.Split, collect raw.Emit) error {
	if job.Packing != raw.PackedByEngine {
		return mapSplits(t, job, splits, collect)
	}
	packer := fold.NewPacker(t, collect)
	defer packer.Free()
	if err := mapSplits(t, job, splits, packer.Emit); err != nil {
		return err
	}
	return raw.Protect(func() error { // it runs the job's partitioner
		packer.Flush()
		return nil
	})
}

// mapSplits runs the job's map function over splits. An error of the function's own gains the file and line.
func mapSplits(t *raw.Task, job *raw.Job, splits []format.Split, emit raw.Emit) error {
	t.Size = Size(splits)
	var (
		source  *raw.Source   // the one that is being mapped
		place   func() string // of its last record
		records int64         // of the splits that are done
	)
	// read lends the split to the map function, and reports whether to go on.
	read := func(split format.Split, before int64, yield func(*raw.Source) bool) bool {
		input := job.Inputs[split.Input]
		reader, err := input.Open(t.Context(), split, t)
		if err != nil {
			t.FailReading(input.Explain(t.Context(), split, err))
			return false
		}
		opened := &raw.Source{Reader: reader, Input: input, Task: t, Before: before, ReadBefore: records}
		source = opened
		defer func() {
			opened.CutShort() // a failed read is the cause of whatever the function has returned
			place = reader.Here()
			reader.Close()
		}()
		if !yield(source) {
			return false
		}
		source.Report()
		records += source.Read
		t.Counters.Add(counters.MapInputRecords, source.Read)
		if !split.IsRange() {
			t.Counters.Add(counters.BytesRead, split.Length)
			t.Counters.Add(counters.ReadFrom(split.Path.FS.URI()), split.Length)
		}
		source = nil
		return true
	}
	sources := func(yield func(*raw.Source) bool) {
		var before int64
		for i, split := range splits {
			t.SetSplit(i)
			if !read(split, before, yield) || t.Err() != nil {
				return
			}
			before += split.Length
		}
		t.SetSplit(raw.NoSplit)
	}

	err := raw.Protect(func() error { return job.Map(t, sources, emit) })
	switch {
	case t.Err() != nil || err == nil:
		return t.Err()
	case source == nil || source.File.IsRange() && source.Ended:
		return err
	case source.Ended || source.Read == 0:
		return fmt.Errorf("%s: %w", source.File.Path, err)
	}
	return fmt.Errorf("%s: %w", place(), err)
}
