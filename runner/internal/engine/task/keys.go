package task

import (
	"math"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/engine/shuffle"
)

// The keys of a task's buffers and counters, which both engines read.
var (
	SortMemoryKey = conf.IntKey("mapreduce.task.io.sort.mb", 100,
		"The most MiB for a map task's sort buffer. It gets less if memory is short, and never over 2047.").
		AtLeast(1).BuiltIn()
	spillKey = conf.FloatKey("mapreduce.map.sort.spill.percent", 0.8,
		"The share of the sort buffer at which sorting starts in the background.").Between(0.001, 1).BuiltIn()
	factorKey = conf.IntKey("mapreduce.task.io.sort.factor", 10,
		"The runs on disk that one merge reads. It reads more if the sort buffer has room, two for each MiB.").
		AtLeast(2).BuiltIn()
	maxCountersKey = conf.IntKey("mapreduce.job.counters.max", 120, "The most counters of its own that a job may have.").
			AtLeast(0).BuiltIn()

	CompressSpillsKey = conf.BoolKey("mapreduce.map.output.compress", false,
		"Whether to compress map output that spills to disk.").BuiltIn()
	SpillCodecKey = conf.StringKey("mapreduce.map.output.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec",
		"The codec for spills. Snappy stands in for one that gomr lacks.").BuiltIn()
)

// PhaseKeys are the keys that exist once for map tasks and once for reduce tasks.
type PhaseKeys struct {
	MaxAttempts *conf.Key[int]
	Speculative *conf.Key[bool]
	MayFail     *conf.Key[int] // in percent of the tasks
	Memory      *conf.Key[int] // in MiB
	Running     *conf.Key[int]
}

// The keys of the two phases.
var (
	MapKeys    = phaseKeys("map")
	ReduceKeys = phaseKeys("reduce")
)

func phaseKeys(phase string) PhaseKeys {
	prefix := "mapreduce." + phase
	return PhaseKeys{
		MaxAttempts: conf.IntKey(prefix+".maxattempts", 4, "The tries at a "+phase+" task.").AtLeast(1).BuiltIn(),
		Speculative: conf.BoolKey(prefix+".speculative", true,
			"Whether a slow "+phase+" task gets a second attempt beside it.").BuiltIn(),
		MayFail: conf.IntKey(prefix+".failures.maxpercent", 0,
			"The percentage of "+phase+" tasks that may fail for good. The result then lacks their records.").Between(0, 100),
		Memory: conf.IntKey(prefix+".memory.mb", 0, "The MiB for a "+phase+" task's container. If a streaming job sets it, "+
			"this machine runs no more such tasks at once than it has memory for.").
			WhenUnset("1024, or what the JVM's heap needs"),
		Running: conf.IntKey("mapreduce.job.running."+phase+".limit", 0,
			"The most "+phase+" tasks of a job that run at once; 0 for no limit.").Key,
	}
}

// Settings are what a task takes from the configuration.
type Settings struct {
	Buffer      int // the most bytes for sorting
	SpillShare  float64
	Factor      int
	MaxCounters int
}

// ReadSettings reads them.
func ReadSettings(c *conf.Conf) (Settings, error) {
	r := c.Reader()
	return Settings{
		Buffer:      min(SortMemoryKey.Read(r), math.MaxInt32>>20) << 20,
		SpillShare:  spillKey.Read(r),
		Factor:      min(factorKey.Read(r), shuffle.MaxFactor),
		MaxCounters: maxCountersKey.Read(r),
	}, r.Err()
}

// SpillCodec returns the codec for spills, or nil for none. No result depends on it, so any will do for one that
// only a cluster has.
func SpillCodec(c *conf.Conf) (*format.Compression, error) {
	r := c.Reader()
	if !CompressSpillsKey.Read(r) {
		return nil, r.Err()
	}
	found, err := format.FindCompression(SpillCodecKey.Read(r))
	if err != nil {
		found, _ = format.FindCompression("snappy")
	}
	return &found, r.Err()
}
