package jobs

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"strconv"

	"gomr/conf"
	"gomr/driver"
	"gomr/internal/unsupported"
	"gomr/jobs/internal/operand"
	"gomr/runner"
	"gomr/runner/format"
	"gomr/runner/format/writable"
	"gomr/runner/fs"
	"gomr/runner/mr"
)

var (
	keyClassKey   = classKey("key", "-outKey")
	valueClassKey = classKey("value", "-outValue")
	sampleKeysKey = conf.IntKey("sort.sample.keys", 0,
		"The keys that sort samples for a total order. -totalOrder sets it.").Between(0, operand.MaxSample)
	samplePlacesKey = conf.IntKey("sort.sample.places", 0, "The places that sort takes them from. -totalOrder sets it.").
			Between(0, operand.MaxSample)
)

func sortableClass(name string) (writable.Type, error) {
	class, err := writable.ByClass(name)
	if err != nil || class > writable.Null {
		return class, unsupported.Errorf("sort takes Text, BytesWritable, IntWritable, LongWritable and NullWritable")
	}
	return class, nil
}

func classKey(part, option string) *conf.Key[writable.Type] {
	return conf.ParsedKey("mapreduce.job.output."+part+".class", "BytesWritable",
		"The class of sort's "+part+"s. "+option+" sets it.", sortableClass).
		WhenUnset("the input's").Only(0) // other jobs pass over it
}

type sortable interface {
	[]byte | mr.Bytes | int32 | int64 | mr.Null
}

// sortJob sorts pairs of any two of those types by key.
var sortJob = mr.RegisterFunc("sort", func(c *conf.Conf) (*mr.Job, error) {
	key, err := keyClassKey.Get(c)
	if err != nil {
		return nil, err
	}
	return map[writable.Type]func(*conf.Conf) (*mr.Job, error){
		writable.Text: sortBy[[]byte], writable.Bytes: sortBy[mr.Bytes], writable.Int: sortBy[int32],
		writable.Long: sortBy[int64], writable.Null: sortBy[mr.Null],
	}[key](c)
})

func sortBy[K sortable](c *conf.Conf) (*mr.Job, error) {
	value, err := valueClassKey.Get(c)
	if err != nil {
		return nil, err
	}
	r := c.Reader()
	sampling := mr.Sampling{Keys: sampleKeysKey.Read(r), Places: samplePlacesKey.Read(r)}
	return map[writable.Type]func(mr.Sampling) *mr.Job{
		writable.Text: sortPairs[K, []byte], writable.Bytes: sortPairs[K, mr.Bytes], writable.Int: sortPairs[K, int32],
		writable.Long: sortPairs[K, int64], writable.Null: sortPairs[K, mr.Null],
	}[value](sampling), r.Err()
}

func sortPairs[K, V sortable](sampling mr.Sampling) *mr.Job {
	pairs := mr.MapPairs(identity[K, V])
	if sampling.Keys > 0 {
		pairs = pairs.TotalOrder(sampling)
	}
	return pairs.Sort()
}

// settleClasses takes the classes that are not given from the input, and refuses a file that holds others.
func settleClasses(ctx context.Context, c *conf.Conf, systems *fs.Systems) error {
	name, err := format.InputFormatKey.Get(c)
	if err != nil {
		return err
	}
	in, err := format.NewInput(c, cmp.Or(name, mr.SequenceFile))
	if err != nil {
		return err
	}
	files, err := in.Files(ctx, systems)
	for i := 0; i < len(files) && err == nil && ctx.Err() == nil; i++ {
		err = checkClasses(ctx, c, in, files[i])
	}
	return err
}

func checkClasses(ctx context.Context, c *conf.Conf, in *format.Input, file fs.Entry) error {
	key, value, err := in.Types(ctx, file)
	if err != nil {
		return err
	}
	held := []writable.Type{key, value}
	for i, key := range []*conf.Key[writable.Type]{keyClassKey, valueClassKey} {
		if _, set := c.Store().Source(key.Name); !set {
			c.Set(key.Name, held[i].Class())
		}
		if want, err := key.Get(c); err != nil {
			return err
		} else if want != held[i] {
			return conf.Errorf("%s has %s %s, not %s; -outKey and -outValue, if given, must name every input's classes",
				file.Path, held[i], []string{"keys", "values"}[i], want)
		}
	}
	return nil
}

var sortProgram = driver.Program{
	Name:        "sort",
	Description: "Sort SequenceFiles, or other pairs, by key.",
	Usage:       "[options] IN OUT",
	Help: `IN may be a list with commas.

  -r N                    reducers (mapreduce.job.reduces)
  -inFormat FORMAT        SequenceFile unless given; also KeyValueText, Text, Tera
  -outFormat FORMAT       SequenceFile unless given; also Text, Tera
  -outKey CLASS           the keys' class, which is the input's
  -outValue CLASS         the values' class, likewise
  -totalOrder P N PLACES  sort across the part files, by a sample of N keys from
                          up to PLACES places (0 for 100); P has no effect`,
	Options: map[string]int{"r": 1, "inFormat": 1, "outFormat": 1, "outKey": 1, "outValue": 1, "totalOrder": 3},
	Defaults: map[string]string{
		format.InputFormatKey.Name: string(mr.SequenceFile), format.OutputFormatKey.Name: string(mr.SequenceFile),
	},
	Run: runSort,
}

func runSort(ctx context.Context, call *driver.Call) error {
	for option, key := range map[string]string{
		"r": "mapreduce.job.reduces", "inFormat": format.InputFormatKey.Name, "outFormat": format.OutputFormatKey.Name,
		"outKey": keyClassKey.Name, "outValue": valueClassKey.Name,
	} {
		for _, value := range call.Options[option] { // the last one counts
			call.Conf.SetLiteral(key, value)
		}
	}
	for values := range slices.Chunk(call.Options["totalOrder"], 3) {
		if err := setTotalOrder(call.Conf, values[0], values[1], values[2]); err != nil {
			return err
		}
	}
	if err := operand.Count(call, 2, 2); err != nil {
		return err
	}
	inputs := operand.Paths(ctx, call.Conf, call.Args[0])
	return call.Run(ctx, &runner.Step{Job: sortJob, Inputs: inputs, Output: call.Args[1], Prepare: settleClasses})
}

func setTotalOrder(c *conf.Conf, share, keys, places string) error {
	if _, err := strconv.ParseFloat(share, 64); err != nil {
		return driver.Usagef("-totalOrder's P must be a number, such as 0.1, not %q", share)
	}
	n, err := operand.Number("-totalOrder's N", keys, 1, math.MaxInt32)
	if err != nil {
		return err
	}
	c.Set(sampleKeysKey.Name, strconv.FormatInt(min(n, operand.MaxSample), 10))
	n, err = operand.Number("-totalOrder's PLACES", places, math.MinInt32, math.MaxInt32)
	c.Set(samplePlacesKey.Name, strconv.FormatInt(min(max(n, 0), operand.MaxSample), 10))
	return err
}

func identity[K, V any](_ *mr.Task, pairs iter.Seq2[K, V], emit func(K, V)) error {
	for key, value := range pairs {
		emit(key, value)
	}
	return nil
}
