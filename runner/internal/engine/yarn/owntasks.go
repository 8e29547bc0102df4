package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/engine/yarn/container"
	"gomr/runner/internal/engine/yarn/wire"
	"gomr/runner/internal/job/raw"
	"gomr/runner/status"
)

// ownTasks is the kind of job whose tasks run in this binary. They read the input and write the part files
// themselves (package container), and pass map output through Hadoop's shuffle in sorted blocks (package wire).
type ownTasks struct{ job *raw.Job }

func (ownTasks) splitOptions() format.SplitOptions { return format.SplitOptions{} }

func (ownTasks) passes(c *conf.Conf, key string) bool { return steersCluster(c, key) }

// steersCluster tells the keys that only place and size tasks. Hadoop must not act on those of records and formats,
// nor keep secrets in its history.
func steersCluster(c *conf.Conf, key string) bool {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	value, _ := c.String(key, "")
	if c.Store().Sensitive(key) || !fitsXML(key+value) {
		return false
	}
	if starts("mapreduce.job.", "mapreduce.map.output.", "mapred.") && strings.HasSuffix(key, ".class") {
		has := func(word string) bool { return strings.Contains(key, word) }
		return has(".plugin.") || has(".collector.") || has(".speculator.")
	}
	isAboutRecords := starts("textinputformat.", "mapreduce.input.", "mapreduce.output.", "mapreduce.partition.")
	return !isAboutRecords && !starts("gomr.", "stream.")
}

func (k ownTasks) describe(s *submission, c *conf.Conf) (err error) {
	s.binary, err = findBinary(c)
	if err != nil {
		return err
	}
	if s.binary.dynamic {
		s.warnf("the binary was built with cgo, so the nodes need a C library that fits it; " +
			"CGO_ENABLED=0 builds one for any node")
	}
	if err := s.sizeContainers(c); err != nil {
		return err
	}
	s.keys[truncateKey] = "20000"
	maps.Copy(s.required, map[string]string{
		"mapreduce.partition.binarypartitioner.left.offset":  "0",
		"mapreduce.partition.binarypartitioner.right.offset": strconv.Itoa(wire.RouteLen - 1),

		"mapreduce.job.ubertask.enable":   "false",
		"stream.map.input.ignoreKey":      "false",
		"stream.non.zero.exit.is.failure": "true",
		format.DelimiterKey.Name:          "\n",
		common.MinSplitKey.Name:           strconv.Itoa(container.DummySplitSize),
	})
	s.args = []string{
		"-io", "rawbytes", "-lazyOutput", "-partitioner", "org.apache.hadoop.mapred.lib.BinaryPartitioner",
		"-mapper", container.Command("mapper"), "-reducer", container.Command("reducer"),
		"-numReduceTasks", strconv.Itoa(k.job.Reducers),
	}
	return nil
}

// stageInput writes the dummy input, from which Hadoop makes as many map tasks as the plan has.
func (ownTasks) stageInput(ctx context.Context, j *jobRun) ([]fs.Path, error) {
	if len(j.Maps) == 0 { // reducers wait to hear from at least one
		j.Maps = [][]format.Split{nil}
	}
	j.spec.OwnTasks = true
	j.keys[format.MapsKey.Name] = strconv.Itoa(len(j.Maps))
	servers, err := serversKey.Get(j.Conf)
	if err != nil {
		return nil, err
	}
	for _, split := range j.firstSplits() { // Hadoop does not know of these files
		if split.IsRange() {
			continue
		}
		if uri := split.Path.Unwrapped().FS.URI(); strings.Contains(uri, "hdfs:") && !slices.Contains(servers, uri) {
			servers = append(servers, uri)
		}
	}
	j.keys[serversKey.Name] = strings.Join(servers, ",")
	dummy := j.scratch.Join(container.DummyInputName)
	return []fs.Path{dummy}, container.WriteDummyInput(ctx, dummy, len(j.Maps))
}

// check wants one report for each task, and every byte that it tells of. It also notes the reducers' loads.
func (k ownTasks) check(_ context.Context, j *jobRun, reports []*container.Report, sizes map[string]int64) error {
	committed := map[raw.ID]int{}
	reducers := make([]status.Reducer, k.job.Reducers)
	var heardFrom []int // the map tasks
	for _, r := range reports {
		isReducer := r.Role == "reducer"
		committed[raw.ID{Reduce: isReducer, Task: r.Task}]++
		if isReducer {
			reducers[r.Task] = r.Reducer
		}
		if own := slices.Sorted(maps.Keys(r.MapAttempts)); heardFrom == nil {
			heardFrom = own
		} else if own != nil && !slices.Equal(own, heardFrom) {
			return errors.New("its reducers heard from different map tasks")
		}
		if err := checkFiles(r, sizes); err != nil {
			return err
		}
	}
	j.status.Reducers = reducers
	return cmp.Or(j.checkTasks(committed, false, len(j.Maps)), j.checkTasks(committed, true, k.job.Reducers))
}

// checkTasks wants one committed attempt of each task of a phase, unless the job may do without it.
func (j *jobRun) checkTasks(committed map[raw.ID]int, reduce bool, tasks int) error {
	percent, _ := keysOf(reduce).MayFail.Get(j.Conf) // newSubmission has checked it
	mayDrop := tasks * percent / 100
	for i := range tasks {
		id := raw.ID{Reduce: reduce, Task: i}
		switch {
		case committed[id] == 1:
		case committed[id] == 0 && mayDrop > 0:
			mayDrop--
			j.drop(id)
		default:
			name := taskName(status.Attempt{Reduce: reduce, Task: i})
			return fmt.Errorf("it committed %d attempts of %s", committed[id], name)
		}
	}
	return nil
}

func checkFiles(r *container.Report, sizes map[string]int64) error {
	var found int64
	for _, name := range r.Files {
		size, ok := sizes[name]
		if !ok {
			return fmt.Errorf("%s is missing", name)
		}
		found += size
	}
	if written := r.Counters.Get(counters.BytesWritten); found != written {
		return fmt.Errorf("%q hold %d bytes of the %d that were written", r.Files, found, written)
	}
	return nil
}

// counts keeps only the counters of attempts, since Hadoop sees none of the records.
func (ownTasks) counts(name counters.Name) bool { return name.Group == counters.LaunchedMaps.Group }

func (ownTasks) inputOf(j *jobRun, r *container.Report) string {
	return cmp.Or(r.Input, j.plannedInput(r.Task))
}

func (j *jobRun) plannedInput(mapTask int) string {
	if mapTask >= len(j.Maps) {
		return ""
	}
	return task.Describe(j.Maps[mapTask])
}

func (ownTasks) whySilent(j *jobRun) string {
	return fmt.Sprintf("the nodes may not run this binary for %s (see %s), or it cannot reach HDFS",
		j.binary.arch, binaryKey)
}
