package shuffle

// A partitionCount is how many records a run has of one partition.
type partitionCount struct {
	partition int
	records   int64
}

// count notes n more records of a partition.
func (r *Run) count(partition, n int) {
	r.records += int64(n)
	if len(r.counts) == 0 || r.counts[len(r.counts)-1].partition != partition {
		r.counts = append(r.counts, partitionCount{partition: partition})
	}
	r.counts[len(r.counts)-1].records += int64(n)
}

// Counts returns the records that each of n partitions has in the runs.
func Counts(runs []*Run, n int) []int64 {
	counts := make([]int64, n)
	for _, r := range runs {
		for _, c := range r.counts {
			counts[c.partition] += c.records
		}
	}
	return counts
}
