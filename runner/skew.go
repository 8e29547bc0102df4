package runner

import (
	"fmt"
	"slices"
	"strings"

	"gomr/internal/share"
	"gomr/runner/status"
)

// maxListed is the most reducers whose loads are listed one by one.
const maxListed = 32

// reportLoads tells the user how the records fell to the reducers, with advice if one of them is skewed.
func (n *node) reportLoads() {
	reducers := n.Status.Reducers
	if len(reducers) < 2 {
		return
	}
	loads := make([]int64, len(reducers))
	for i, r := range reducers {
		loads[i] = r.Records
	}
	n.graph.watcher.Notice(n.Status, describeLoads(loads))
	busiest, total, skewed := share.Busiest(loads)
	if skewed {
		n.graph.watcher.Notice(n.Status, describeSkew(reducers, busiest, total))
	}
}

// describeLoads says how many records each reducer got, or for very many reducers the least, middle and most.
func describeLoads(loads []int64) string {
	if len(loads) <= maxListed {
		return "Records for each reducer: " + strings.Trim(fmt.Sprint(loads), "[]")
	}
	sorted := slices.Sorted(slices.Values(loads))
	return fmt.Sprintf("Records for each reducer: least %d, median %d, most %d", sorted[0], sorted[len(sorted)/2],
		sorted[len(sorted)-1])
}

// describeSkew gives advice on the busiest reducer.
func describeSkew(reducers []status.Reducer, busiest int, total int64) string {
	r := reducers[busiest]
	others := (total - r.Records) / int64(len(reducers)-1)
	var b strings.Builder
	fmt.Fprintf(&b, "skew: reducer %d got %d of %d records (%s), and the others %d on average.",
		busiest, r.Records, total, share.Percent(float64(r.Records)/float64(total)), others)
	if len(r.Hot) == 0 {
		return b.String() + " Add a combiner, try another mapreduce.job.reduces, or salt the hot keys."
	}
	var keys []string
	for _, hot := range r.Hot {
		keys = append(keys, fmt.Sprintf("%.60q (%d)", hot.Key, hot.Records))
	}
	fmt.Fprintf(&b, " Its hottest keys: %s.\n", strings.Join(keys, ", "))
	if 2*r.Hot[0].Records > r.Records {
		b.WriteString("One key is most of it, so another reducer count will not help: add a combiner, or salt that key.")
	} else {
		b.WriteString("Several keys share it: try another mapreduce.job.reduces, add a combiner, or salt the hot keys.")
	}
	return b.String()
}
