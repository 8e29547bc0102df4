package mr

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/hive"
	"gomr/runner/internal/types/record"
)

var partitionedKey = conf.BoolKey("gomr.output.partitioned", false,
	"Whether a Go job's output keys name the folders of its values. Partitioned sets it.")

// Partitioned writes each value to a file in the folder that its key names, as Hive lays out a table. A key that is
// a struct gives a folder for each field, such as dt=2026-01-12/country=de. Any other key prints as such a path.
func (j *Job) Partitioned() *Job { return j.Set(partitionedKey.Name, "true") }

func newOutput[K, V any](c *conf.Conf) (raw.Output, error) {
	r := c.Reader()
	name, partitioned, schema := cmp.Or(format.OutputFormatKey.Read(r), Text), partitionedKey.Read(r), schemaOf[K, V]()
	if r.Err() != nil {
		return raw.Output{}, r.Err()
	}
	if partitioned || name == format.Partitioned {
		if _, err := folderOf[K](); err != nil {
			return raw.Output{}, err
		}
		partitioned, schema = true, schemaOf[Null, V]()
	}
	out, err := raw.NewOutput(c, name, schema)
	out.Partitioned = partitioned
	return out, err
}

func schemaOf[K, V any]() format.Schema {
	key, value := reflect.TypeFor[K](), reflect.TypeFor[V]()
	return format.Schema{Key: enc.WritableOf(key), Value: enc.WritableOf(value), KeyType: key, ValueType: value}
}

// toOutput returns the function that gives keys and values to emit in the form that out takes.
func toOutput[K, V any](t *raw.Task, emit raw.Emit, out *raw.Output) func(K, V) {
	key := forOutput[K](out)
	if out.Partitioned {
		key, _ = folderOf[K]() // newOutput has checked it
	}
	return encoding(t, emit, key, forOutput[V](out), !out.Partitioned)
}

func forOutput[T any](out *raw.Output) func(T) []byte {
	codec := enc.NewValue[T]()
	switch out.Format.(type) {
	case format.Encoded:
		return codec.Encode
	case format.Binary:
		return codec.Payload
	}
	return codec.Text
}

// folderOf returns the function that names a key's folder. The name is lent until the next call.
func folderOf[K any]() (func(K) []byte, error) {
	var cell K
	var path, text []byte
	v := reflect.ValueOf(&cell).Elem()
	if !record.IsStruct(v.Type()) {
		printed := enc.NewValue[K]().Text
		return func(key K) []byte {
			path = hive.AppendPath(path[:0], printed(key))
			return path
		}, nil
	}
	columns := record.ColumnsOf(v, "parquet")
	getters := make([]func() *record.Value, len(columns))
	for i, column := range columns {
		columns[i].Name, getters[i] = strings.ToLower(column.Name), record.Getter(column.Value)
		if getters[i] == nil {
			return nil, conf.Errorf("the output key's field %s cannot name a folder, since it is a %s", column.Name,
				column.Value.Type())
		}
	}
	if len(columns) == 0 {
		return nil, conf.Errorf("the keys of a partitioned output name its folders, and %s has no field", v.Type())
	}
	return func(key K) []byte {
		cell, path = key, path[:0]
		for i, get := range getters {
			text = appendFolderValue(text[:0], get())
			path = hive.AppendFolder(path, columns[i].Name, text)
		}
		return path
	}, nil
}

// appendFolderValue spells a time as Hive does, and midnight as a date.
func appendFolderValue(dst []byte, v *record.Value) []byte {
	if v.Kind != record.Instant {
		return v.AppendText(dst)
	}
	if hour, minute, second := v.Time.Clock(); hour+minute+second+v.Time.Nanosecond() == 0 {
		return v.Time.AppendFormat(dst, time.DateOnly)
	}
	return v.Time.UTC().AppendFormat(dst, "2006-01-02 15:04:05.999999999")
}

// Output returns the emit function of an extra output in the job's format. Its files are named like name-r-00000,
// and exist only for tasks that write to them. The name is letters and digits. A combiner cannot have one.
func Output[K, V any](t *Task, name string) func(K, V) {
	emit, out, err := openNamed[K, V](t, name)
	if err != nil {
		t.raw.Fail(Permanent(err))
		return func(K, V) {}
	}
	return toOutput[K, V](t.raw, emit, out)
}

func openNamed[K, V any](t *Task, name string) (raw.Emit, *raw.Output, error) {
	if t.combining { // it also runs beside the mapper, whose files it would share
		return nil, nil,
			fmt.Errorf("a combiner runs any number of times, so it cannot write the output %q; write it from the reducer", name)
	}
	if err := cmp.Or(checkValue[K]("output key"), checkValue[V]("output value")); err != nil {
		return nil, nil, err
	}
	return t.raw.NamedOutput(name, schemaOf[K, V]())
}
