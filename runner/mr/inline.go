package mr

import "iter"

// Generic code is compiled in the package that uses it, and the compiler can inline a function of a third package there
// only if this package has inlined it too. So these jobs, which nothing runs, speed up everyone's inner loops.
//
// For a like reason, a function that returns a hot closure is marked go:noinline. Once it has been inlined, the
// compiler inlines nothing into the closure.
var _ = func() []*Job {
	lines := Map(func(*Task, iter.Seq[[]byte], func(string, int)) error { return nil })
	records := MapRecords(func(*Task, iter.Seq[struct{}], func(string, int)) error { return nil })
	rows := MapRows(func(*Task, iter.Seq[[][]byte], func(string, int)) error { return nil })
	pairs := Map(func(*Task, iter.Seq[[]byte], func([2]int, int)) error { return nil })
	reduce := func(_ *Task, groups iter.Seq[*Group[string, int]], emit func(string, int)) error {
		for g := range groups {
			for value := range g.Values() {
				emit(g.Key, value)
			}
		}
		return nil
	}
	return []*Job{lines.Fold(Sum), Reduce(lines, reduce), records.Sort(), rows.Only(), pairs.Fold(Sum)}
}
