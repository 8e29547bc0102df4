package task

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gomr/internal/settings/common"
	"gomr/internal/settings/variation"
	"gomr/runner/format"
	"gomr/runner/internal/job/raw"
)

const (
	// splitsPerCore keeps the last tasks short, so that the cores finish together. More would cost a map function that
	// warms up on each split, as yeartemp's does, more than they save.
	splitsPerCore = 32
	// fileCost is what opening a file is worth in bytes of input.
	fileCost = 4 << 10
	// remoteFileCost is the same on HDFS.
	remoteFileCost = 256 << 10
	// maxTask bounds the work that a failed attempt wastes.
	maxTask = 1 << 30
)

// DivideForSlots sets the plan's Maps for an engine that runs so many tasks at once.
func (p *Plan) DivideForSlots(ctx context.Context, options format.SplitOptions, slots int) (err error) {
	options.AtLeast = splitsPerCore * slots
	if convertsTables(p.Job) {
		options.Slots = slots
	}
	p.Maps, err = p.divide(ctx, options, func(splits []format.Split, most int64) [][]format.Split {
		return pack(splits, slots, min(most, maxTask))
	})
	return err
}

// convertsTables reports whether a job has no reducers and reads only tables. Hadoop has no such job whose parts it
// would have to match, so its splits are cut for the cores, and its parts are numbered in input order.
func convertsTables(job *raw.Job) bool {
	isOther := func(in *format.Input) bool { return in.Type.Content < format.TextRows }
	return job.Reducers == 0 && !job.Classic && !slices.ContainsFunc(job.Inputs, isOther)
}

// DivideBySize sets the plan's Maps for a cluster, where a task is dear to start: each gets about size bytes. They grow
// if there would be more of them than slots says that the cluster can run at once, unless that is 0.
func (p *Plan) DivideBySize(
	ctx context.Context, options format.SplitOptions, size int64, slots func() int,
) (err error) {
	p.Maps, err = p.divide(ctx, options, func(splits []format.Split, most int64) [][]format.Split {
		return groupForCluster(splits, min(most, size), min(most, maxTask), slots)
	})
	return err
}

// groupForCluster makes tasks of the least size, or of up to the most if that lets all of them run at once.
func groupForCluster(splits []format.Split, least, most int64, slots func() int) [][]format.Split {
	maps := groupBySize(splits, least)
	if len(maps) < 2 {
		return maps
	}
	room := slots()
	if room == 0 || len(maps) <= room {
		return maps
	}
	var total int64
	for _, s := range splits {
		total += max(s.Length, remoteFileCost)
	}
	return groupBySize(splits, max(least, min(total/int64(room)+1, most)))
}

// divide splits the inputs and groups the splits into tasks. Where neither the job nor its format fixes the tasks,
// group makes them, of at most the given size.
func (p *Plan) divide(ctx context.Context, options format.SplitOptions,
	group func(splits []format.Split, most int64) [][]format.Split,
) ([][]format.Split, error) {
	job, c := p.Job, p.Conf
	count, err := variation.SplitsKey.Get(c)
	if err != nil {
		return nil, err
	}
	options.Count = count
	mayDrop := !MapKeys.MayFail.IsDefault(c) // and then no more than Hadoop would
	options.Mapred, options.Exact = job.Classic, job.Classic || job.Reducers == 0 || mayDrop || count > 0
	if options.Exact {
		options.AtLeast = 0
	}
	var splits []format.Split
	for i, in := range job.Inputs {
		var more []format.Split
		err := raw.Protect(func() (err error) { // the format may be the user's
			more, err = in.Splits(ctx, c, p.Systems, options)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, s := range more {
			s.Input = i
			splits = append(splits, s)
		}
	}
	if !options.Exact && !slices.ContainsFunc(splits, func(s format.Split) bool { return s.Task != 0 }) {
		most, err := common.MaxSplitKey.Get(c)
		return group(splits, cmp.Or(most, math.MaxInt64)), err
	}
	maps := fixedTasks(splits)
	if job.Reducers == 0 && !convertsTables(job) && !p.InInputOrder {
		slices.SortStableFunc(maps, func(a, b []format.Split) int { return cmp.Compare(rank(job, b), rank(job, a)) })
	}
	return maps, nil
}

// fixedTasks gives each split a task of its own, unless its format has grouped it with others.
func fixedTasks(splits []format.Split) (maps [][]format.Split) {
	for len(splits) > 0 {
		first, n := splits[0], 1
		for n < len(splits) && first.Task != 0 && splits[n].Task == first.Task && splits[n].Input == first.Input {
			n++
		}
		maps, splits = append(maps, splits[:n]), splits[n:]
	}
	return maps
}

// rank is what Hadoop orders a job's map tasks by, largest first, to number them.
func rank(job *raw.Job, splits []format.Split) (size int64) {
	for _, s := range splits {
		if !s.IsRange() {
			size += job.Inputs[s.Input].InHadoop(s).Length
		}
	}
	return size
}

// pack deals neighbouring splits to tasks in rounds of one task for each slot. A round takes most of what is left:
// long tasks combine best, and the short ones at the end even out the cores' finishing times.
func pack(splits []format.Split, slots int, most int64) (maps [][]format.Split) {
	slots = max(slots, 2) // a lone task has no peer by which to be found slow
	left := Size(splits) + int64(len(splits))*fileCost
	eighths := int64(7)
	if slots > 4 { // the slowest of many tasks lags further behind
		eighths = 6
	}
	var share int64
	for len(splits) > 0 {
		if len(maps)%slots == 0 {
			share = min(left/8*eighths/int64(slots), most)
		}
		n, cost := 1, splits[0].Length+fileCost
		for ; n < len(splits) && cost+splits[n].Length+fileCost <= share; n++ {
			cost += splits[n].Length + fileCost
		}
		maps, splits, left = append(maps, splits[:n]), splits[n:], left-cost
	}
	return maps
}

// groupBySize closes a task once it has size bytes.
func groupBySize(splits []format.Split, size int64) (maps [][]format.Split) {
	for len(splits) > 0 {
		n, sum := 1, max(splits[0].Length, remoteFileCost)
		for ; n < len(splits) && sum < size; n++ {
			sum += max(splits[n].Length, remoteFileCost)
		}
		maps, splits = append(maps, splits[:n]), splits[n:]
	}
	return maps
}

// Size returns the splits' length together.
func Size(splits []format.Split) (size int64) {
	for _, s := range splits {
		size += s.Length
	}
	return size
}

// Describe names a task's splits in brief.
func Describe(splits []format.Split) string {
	switch len(splits) {
	case 0:
		return ""
	case 1:
		return splits[0].String()
	}
	return fmt.Sprintf("%d splits, from %s to %s", len(splits), splits[0], splits[len(splits)-1])
}
