package local

import (
	"cmp"
	"runtime"
	"time"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/runner/format"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/job/raw"
)

var (
	timeoutKey = conf.IntKey("mapreduce.task.timeout", 600_000,
		"The milliseconds for which an attempt may show no life; 0 for ever.").AtLeast(0).BuiltIn()

	mapSlotsKey    = slotsKey("map")
	reduceSlotsKey = slotsKey("reduce")
)

func slotsKey(phase string) *conf.Key[int] {
	return conf.IntKey("mapreduce.local."+phase+".tasks.maximum", 0,
		"The "+phase+" tasks that run at once. To use fewer cores for merging and compressing too, set GOMAXPROCS.").
		AtLeast(1).WhenUnset("the cores").Only(confstore.Local)
}

// settings are what the engine takes from a job's configuration.
type settings struct {
	maps, reduces phaseSettings
	codec         *format.Compression // of spills; may be nil
	timeout       time.Duration       // 0 for none
	keeps         bool                // the last failed attempt
}

type phaseSettings struct {
	slots       int
	maxAttempts int
	speculative bool
	mayFail     int // in percent of the tasks
	limit       int // on the job's running tasks, or 0
	memory      int // the bytes that the job asks for each task, or 0
}

// slotsFor is how many of a job's tasks may run at once on a machine with so much memory.
func (s phaseSettings) slotsFor(job *raw.Job, memory int) int {
	slots := s.slots
	if s.limit > 0 {
		slots = min(slots, s.limit)
	}
	if job.Spawns && s.memory > 0 {
		slots = min(slots, max(memory/s.memory, 1))
	}
	return slots
}

func readSettings(c *conf.Conf) (settings, error) {
	r := c.Reader()
	phase := func(slotsKey *conf.Key[int], keys task.PhaseKeys) phaseSettings {
		memory := keys.Memory.Read(r) << 20
		if source, _ := c.Store().Source(keys.Memory.Name); source.Layer <= confstore.SiteFile {
			// That is the cluster's size for any task.
			memory = 0
		}
		return phaseSettings{
			mayFail:     keys.MayFail.Read(r),
			limit:       keys.Running.Read(r),
			memory:      memory,
			slots:       cmp.Or(slotsKey.Read(r), runtime.GOMAXPROCS(0)),
			maxAttempts: keys.MaxAttempts.Read(r),
			speculative: keys.Speculative.Read(r),
		}
	}
	spillCodec, err := task.SpillCodec(c)
	return settings{
		maps: phase(mapSlotsKey, task.MapKeys), reduces: phase(reduceSlotsKey, task.ReduceKeys),
		codec: spillCodec, timeout: time.Duration(timeoutKey.Read(r)) * time.Millisecond, keeps: keepKey.Read(r),
	}, cmp.Or(r.Err(), err)
}
