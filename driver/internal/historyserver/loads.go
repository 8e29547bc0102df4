package historyserver

import (
	"cmp"
	"fmt"
	"slices"

	"gomr/driver/internal/history"
	"gomr/internal/share"
)

// loads shows how the records fell to the reducers.
type loads struct {
	Verdict string
	Skewed  bool
	Rows    []load // all of them, or the busiest
	Columns []load // if there are too many for rows; each is the busiest of its neighbours
	Last    int    // the last reducer's number
	Mean    float64
}

// A load is one reducer's bar. Length and Mean are shares of the longest bar.
type load struct {
	history.Reducer
	Number        int
	Share, Length float64
	Heavy         bool
	At, Width     float64 // of a column
}

// Top is where a column starts, from above.
func (l load) Top() float64 { return 1 - l.Length }

func newLoads(reducers []history.Reducer) *loads {
	const mostRows, busiestRows, mostColumns = 16, 3, 200
	var total, most int64
	for _, r := range reducers {
		total, most = total+r.Records, max(most, r.Records)
	}
	if total == 0 {
		return nil
	}
	others := float64(max(len(reducers)-1, 1))
	all := make([]load, len(reducers))
	for i, r := range reducers {
		all[i] = load{
			Reducer: r, Number: i, Share: float64(r.Records) / float64(total), Length: float64(r.Records) / float64(most),
		}
		all[i].Heavy = share.IsSkewed(r.Records, total, len(reducers))
	}
	byRecords := func(a, b load) int { return cmp.Compare(a.Records, b.Records) }
	busiest := slices.MaxFunc(all, byRecords)
	l := &loads{
		Rows: all, Skewed: busiest.Heavy, Last: len(all) - 1, Mean: float64(total) / float64(len(all)) / float64(most),
	}
	switch ratio := float64(most) * others / float64(total-most); {
	case len(all) == 1:
		l.Verdict = "One reducer got all " + plural(total, "record") + "."
	case total == most && l.Skewed:
		l.Verdict = fmt.Sprintf("Skewed: reducer %d got all %s.", busiest.Number, plural(total, "record"))
	case l.Skewed:
		l.Verdict = fmt.Sprintf("Skewed: reducer %d got %s of the records, %.1f times the others' average.", busiest.Number,
			share.Percent(busiest.Share), ratio)
	default:
		l.Verdict = fmt.Sprintf("The busiest reducer got %s of %s.", share.Percent(busiest.Share), plural(total, "record"))
	}
	if len(all) > mostRows {
		for neighbours := range slices.Chunk(all, (len(all)+mostColumns-1)/mostColumns) {
			column := slices.MaxFunc(neighbours, byRecords)
			column.At, column.Width = float64(neighbours[0].Number)/float64(len(all)),
				0.8*float64(len(neighbours))/float64(len(all))
			l.Columns = append(l.Columns, column)
		}
		l.Rows = slices.SortedStableFunc(slices.Values(all), func(a, b load) int { return byRecords(b, a) })[:busiestRows]
	}
	return l
}
