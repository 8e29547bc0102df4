package mr

import (
	"fmt"
	"reflect"

	"gomr/conf"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/hive"
	"gomr/runner/internal/types/record"
)

var skipKey = conf.BoolKey("gomr.records.skip.malformed", false,
	"Whether to count the records that do not fit a Go job's struct, and go on. SkipMalformed sets it.")

// SkipMalformed lets the job pass over the records that do not fit the struct of MapRecords. The counter "Malformed
// records skipped" in the group "gomr" has their number.
func (j *Job) SkipMalformed() *Job { return j.Set(skipKey.Name, "true") }

// recordsOf returns a reader's records as values of R.
func recordsOf[R any](t *raw.Task, reader *format.Reader, name Format, skip bool) (format.Typed[R], error) {
	if typed, ok := reader.Records.(format.Typed[R]); ok {
		return typed, nil
	}
	if name == format.Internal {
		return encodedRecords[R]{reader, enc.NewValue[R]().Decode}, nil
	}
	source, ok := reader.Records.(record.Source)
	if !ok {
		return nil, conf.Errorf("the format %s has no records of type %s", name, reflect.TypeFor[R]())
	}
	r := &structRecords[R]{task: t, reader: reader, source: source}
	if skip {
		r.skipped = t.Counter("gomr", "Malformed records skipped")
	}
	return r, Permanent(r.bind())
}

type encodedRecords[R any] struct {
	reader *format.Reader
	decode func([]byte) R
}

func (r encodedRecords[R]) NextRecord() (record R, ok bool) {
	value, ok := r.reader.Next()
	if ok {
		record = r.decode(value)
	}
	return record, ok
}

// structRecords has a format fill a variable.
type structRecords[R any] struct {
	task   *raw.Task
	reader *format.Reader
	source record.Source
	slot   *record.Slot

	value, preset R // the second has the fields that the file's folders give
	skipped       *counters.Counter
	warned        bool
}

func (r *structRecords[R]) bind() (err error) {
	r.slot, err = record.NewSlot(reflect.ValueOf(&r.value).Elem())
	if err != nil {
		return err
	}
	for name, text := range hive.Values(r.reader.File.Path.Dir().Name) {
		if field := r.slot.Named(name); field != nil {
			field.Preset(&record.Value{Kind: record.Cell, Bytes: []byte(text)})
		}
	}
	if err := r.slot.Failure(); err != nil {
		return fmt.Errorf("the name of its folder: %w", err)
	}
	r.preset = r.value
	return r.source.Bind(r.slot)
}

func (r *structRecords[R]) NextRecord() (R, bool) {
	for {
		r.value = r.preset
		if !r.source.Fill() {
			return r.preset, false
		}
		err := r.slot.Failure()
		if err == nil {
			return r.value, true
		}
		if !r.skip(err) {
			return r.preset, false
		}
	}
}

// skip reports whether the task goes on after a record that does not fit.
func (r *structRecords[R]) skip(misfit error) bool {
	if r.skipped == nil {
		r.task.Fail(&format.DataError{Place: r.reader.Here()(), Err: misfit})
		return false
	}
	r.skipped.Add(1)
	if !r.warned {
		r.warned = true
		r.task.Notice(fmt.Sprintf("warning: %s has records that are skipped, such as: %v", r.reader.File.Path, misfit))
	}
	return r.task.Alive()
}
