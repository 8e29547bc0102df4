package mr

import (
	"cmp"
	"errors"
	"hash/maphash"
	"iter"
	"slices"
	"sync"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/format/writable"
	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/types/enc"
	"gomr/runner/internal/types/gotype"
)

// A Mapping is the first half of a job: it reads the input and emits keys K with values V. Its methods return
// changed copies.
type Mapping[K, V any] struct {
	mappers  []mapper[K, V] // one for all input paths, or one for each
	perInput bool
	combine  reducer[K, V]
	fold     func(V, V) V

	partitioner func(c *conf.Conf, reducers int) (partitioner, error) // nil for a hash
	salted      bool                                                  // it deals one key's records to several reducers
	// prepare, if set, puts what the partitioner must know of the input into the configuration.
	prepare func(m *Mapping[K, V], t *raw.Task, systems *fs.Systems) error
}

// A partitioner returns, for one attempt, the function that picks an encoded key's reducer.
type partitioner = func(t *raw.Task) func(key []byte) int

// mapper is a map function with the format that it reads.
type mapper[K, V any] struct {
	raw.Reading
	count *int64 // of a range, which has no format
	run   func(t *Task, source *raw.Source, emit func(K, V)) error
}

func mapping[K, V any](m mapper[K, V]) *Mapping[K, V] {
	return &Mapping[K, V]{mappers: []mapper[K, V]{m}}
}

// Map starts a job that reads lines of text, without their endings. In other formats, the lines are the values.
// The function is called once for each split, which is a stretch of one file.
//
//go:noinline
func Map[K, V any](f func(t *Task, lines iter.Seq[[]byte], emit func(K, V)) error) *Mapping[K, V] {
	return mapping(mapper[K, V]{Reading: raw.Reading{Kind: raw.Lines, Usual: Text},
		run: func(t *Task, source *raw.Source, emit func(K, V)) error {
			_, valueType := source.Types()
			text, err := enc.Reader[[]byte](valueType)
			if err != nil {
				return err
			}
			lines := func(yield func([]byte) bool) {
				for {
					value, ok := source.Next()
					if !ok || !yield(text(value)) {
						return
					}
				}
			}
			return f(t, once(source, lentSeq(t.raw, lines)), emit)
		}})
}

// MapPairs starts a job that reads keys and values, by default from KeyValueText. From a file, []byte and string
// take any as it prints, and a number or a bool takes a Writable that fits it, such as a line's offset. From another
// step's temporary output, any type takes what that job emitted.
//
//go:noinline
func MapPairs[InK, InV, K, V any](f func(t *Task, pairs iter.Seq2[InK, InV], emit func(K, V)) error) *Mapping[K, V] {
	reading := raw.Reading{
		Kind: raw.Pairs, Key: gotype.For[InK](), Value: gotype.For[InV](), Usual: KeyValueText,
	}
	return mapping(mapper[K, V]{Reading: reading, run: func(t *Task, source *raw.Source, emit func(K, V)) error {
		keyType, valueType := source.Types()
		readKey, keyErr := readerOf[InK](source, keyType)
		readValue, valueErr := readerOf[InV](source, valueType)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return Permanent(err)
		}
		pairs := func(yield func(InK, InV) bool) {
			for {
				value, ok := source.Next()
				if !ok || !yield(readKey(source.Key()), readValue(value)) {
					return
				}
			}
		}
		return f(t, once2(source, lentSeq2(t.raw, pairs)), emit)
	}})
}

func readerOf[T any](source *raw.Source, from writable.Type) (func([]byte) T, error) {
	if source.Input.Type.Name == format.Internal {
		return enc.NewValue[T]().Decode, nil
	}
	return enc.Reader[T](from)
}

// MapRows starts a job that reads a table, by default from CSV. A row is the fields of the given columns, in that
// order, or else all of its fields. A column goes by its name in any letter case, or by its number from 1, and is
// looked up in each file's own header. The row and its fields are lent until the loop's next turn.
func MapRows[K, V any](
	f func(t *Task, rows iter.Seq[[][]byte], emit func(K, V)) error, columns ...string,
) *Mapping[K, V] {
	return mapping(mapper[K, V]{Reading: raw.Reading{Kind: raw.Rows, Usual: CSV},
		run: func(t *Task, source *raw.Source, emit func(K, V)) error {
			table, ok := source.Records.(format.Table)
			if !ok {
				return conf.Errorf("the job reads a table, and the format %s has no columns", source.Input.Type.Name)
			}
			if len(columns) > 0 {
				if err := table.Select(columns); err != nil {
					return err
				}
			}
			return f(t, once(source, lentSeq(t.raw, raw.Each(source, table))), emit)
		}})
}

// MapRecords starts a job that reads structs from CSV, or after ReadAs from JSONLines, Parquet or Avro. Only the
// struct's fields are decoded.
//
// A field takes the column of its name, or of the name in a tag such as `json:"user_id"`, in any letter case and with
// or without underscores. Folders such as dt=2026-01-12 count as columns. A record fails the job if a value does not
// fit its field, or if a number, a time or a bool is null or missing and its field is neither a pointer nor tagged
// omitempty. See [Job.SkipMalformed].
func MapRecords[R, K, V any](f func(t *Task, records iter.Seq[R], emit func(K, V)) error) *Mapping[K, V] {
	reading := raw.Reading{Kind: raw.Records, Value: gotype.For[R](), Usual: CSV}
	return mapping(mapper[K, V]{Reading: reading, run: func(t *Task, source *raw.Source, emit func(K, V)) error {
		skip, err := skipKey.Get(t.Conf())
		if err != nil {
			return err
		}
		records, err := recordsOf[R](t.raw, source.Reader, source.Input.Type, skip)
		if err != nil {
			return err
		}
		return f(t, once(source, lentSeq(t.raw, eachRecord(source, records))), emit)
	}})
}

// MapRange starts a job that reads no files, but the numbers from 0 up to count. Each of mapreduce.job.maps tasks
// gets an unbroken stretch of them.
func MapRange[K, V any](count int64, f func(t *Task, numbers iter.Seq[int64], emit func(K, V)) error) *Mapping[K, V] {
	return mapping(mapper[K, V]{count: &count, run: func(t *Task, source *raw.Source, emit func(K, V)) error {
		numbers := func(yield func(int64) bool) {
			for {
				_, ok := source.Next()
				if !ok || !yield(source.Offset()) {
					return
				}
			}
		}
		return f(t, once(source, numbers), emit)
	}})
}

// PerInput gives each input path a mapper and a format of its own: the first path goes to the first mapping,
// and so on. With runner.Step's Sides, each gets a list of paths. Set a partitioner or a combiner on the result.
func PerInput[K, V any](mappings ...*Mapping[K, V]) *Mapping[K, V] {
	all := &Mapping[K, V]{perInput: true}
	for _, m := range mappings {
		if m.partitioner != nil || m.combine != nil {
			panic(errors.New("gomr: call Partition, TotalOrder and Combine on the result of PerInput, not on its parts"))
		}
		all.mappers = append(all.mappers, m.mappers...)
	}
	return all
}

// ReadAs fixes the input's format.
func (m Mapping[K, V]) ReadAs(f Format) *Mapping[K, V] {
	m.mappers = slices.Clone(m.mappers)
	for i := range m.mappers {
		m.mappers[i].Fixed = f
	}
	return &m
}

// Partition picks each key's reducer, from 0 up to reducers. It must send a whole group to one, or the task fails.
// Without it, a hash of the group decides, which for plain text and integers is Hadoop's.
func (m Mapping[K, V]) Partition(f func(key K, reducers int) int) *Mapping[K, V] {
	m.prepare, m.partitioner = nil, func(_ *conf.Conf, reducers int) (partitioner, error) {
		places := sync.OnceValue(func() *groupPlaces { return &groupPlaces{seed: maphash.MakeSeed()} })
		return func(t *raw.Task) func([]byte) int {
			codec, places := enc.NewKey[K](), places()
			var whole []byte
			return func(encoded []byte) int {
				if codec.OrderLen != nil {
					whole = append(append(whole[:0], encoded...), t.Zones...)
					encoded = whole
				}
				reducer := f(codec.Decode(encoded), reducers)
				if reducer < 0 || reducer >= reducers { // the engine reports that
					return reducer
				}
				if first := places.first(codec.Group(encoded), reducer); first != reducer {
					t.Fail(splitError(codec.Text(codec.Decode(encoded)), first, reducer))
				}
				return reducer
			}
		}, nil
	}
	return &m
}

// Combine shortens the map output before it is stored. The function gets runs of equal keys in order, and must emit
// under the same keys. It may be called any number of times, or never, so the job's answer must not depend on it.
func (m Mapping[K, V]) Combine(f func(t *Task, groups iter.Seq[*Group[K, V]], emit func(K, V)) error) *Mapping[K, V] {
	m.combine = func(t *raw.Task, in *raw.Groups, emit func(K, V)) error {
		return f(&Task{raw: t, combining: true}, groups[K, V](t, in), emit)
	}
	return &m
}
