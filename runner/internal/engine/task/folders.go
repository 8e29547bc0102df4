package task

import (
	"bytes"
	"cmp"
	"fmt"
	"path"

	"golang.org/x/sync/errgroup"

	"gomr/runner/internal/engine/shuffle"
	"gomr/runner/internal/job/raw"
)

// folders is a partitioned output. It sorts a task's records by their folder, so that each folder gets one file and
// only a few are open at a time, however many there are.
type folders struct {
	outputs   *outputs
	resources Resources
	sorting   *raw.Task // has the counters of the sort, which are not the job's
	collector *shuffle.Collector
}

func newFolders(o *outputs, r Resources) *folders {
	f := &folders{outputs: o, resources: r, sorting: raw.NewTask(o.task.Context(), o.task.ID, o.task.Conf)}
	f.sorting.Buffer = r.Buffer
	f.collector = shuffle.NewCollector(f.sorting, &raw.Job{Reducers: 1}, r.Spills, 0.8)
	return f
}

// maxName is the most bytes in a file's name, on a local disk and by default on HDFS.
const maxName = 255

func (f *folders) emit(folder, value []byte) {
	if len(folder) > maxName {
		for name := range bytes.SplitSeq(folder, []byte("/")) {
			if len(name) > maxName {
				f.outputs.task.Fail(raw.Permanent(fmt.Errorf("the partition %.100q would need a folder's name of over %d bytes",
					name, maxName)))
			}
		}
	}
	if f.outputs.task.Alive() {
		f.collector.Emit(folder, value)
	}
}

// closesAtOnce keeps many small files from waiting on one sync after another.
const closesAtOnce = 8

// write writes and closes the files.
func (f *folders) write() (parts []*part, err error) {
	t := f.outputs.task
	runs, err := f.collector.Close()
	if err != nil {
		return nil, err
	}
	resources := shuffle.Resources{Cores: 1, Memory: f.resources.Buffer}
	runs, err = f.resources.Spills.Compact(t.Context(), runs, shuffle.MaxFactor, resources, &f.sorting.Counters)
	defer shuffle.Release(runs)
	if err != nil {
		return nil, err
	}
	merged := shuffle.NewMerge(runs, 0, resources).Start(t.Context(), shuffle.Records)
	var closing errgroup.Group
	closing.SetLimit(closesAtOnce)
	for groups := raw.NewGroups(t, merged.Next, nil); groups.NextGroup(); {
		p := f.outputs.newMainPart("")
		p.name = path.Join(string(groups.FirstKey()), p.name)
		parts = append(parts, p)
		for groups.NextValue() {
			p.Emit(nil, groups.Value())
		}
		closing.Go(func() error { return raw.Protect(p.close) })
	}
	return parts, cmp.Or(closing.Wait(), merged.Close())
}
