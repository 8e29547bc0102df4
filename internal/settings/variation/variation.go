// Package variation lists what a cluster leaves open about a job's run, and so what must not change its answer.
// Both `gomr verify` and mrtest go through the list.
package variation

import (
	"errors"

	"gomr/conf"
)

// The keys that vary a run.
var (
	CombineKey = conf.BoolKey("gomr.job.combine", true,
		"Whether to run the combiner. Switch it off to see that the answer does not depend on it.")
	TwiceKey = conf.BoolKey("gomr.job.combine.twice", false,
		"Whether to run the combiner again on its own output, as a cluster may. `gomr verify` sets it.")
	SplitsKey = conf.IntKey("gomr.job.splits", 0,
		"Cuts a job's input into about this many splits and its largest file at least in two, with a task for each split. "+
			"No split is smaller than split.minsize. `gomr verify` sets it.").Between(0, 100_000).WhenUnset("off")
	OrderKey = conf.ParsedKey("gomr.job.values.order", string(AsRead),
		"The order in which a streaming reducer gets a key's values. Any but input switches the combiner off. `gomr "+
			"verify` sets it.",
		parseOrder).Accepts(orders)
)

// An Order is that of a key's values.
type Order string

// The orders. Ascending and Descending go by the values' bytes. Shuffled is the same in every run.
const (
	AsRead     Order = "input"
	Ascending  Order = "ascending"
	Descending Order = "descending"
	Shuffled   Order = "shuffled"
)

const orders = "input, ascending, descending or shuffled"

func parseOrder(value string) (Order, error) {
	switch order := Order(value); order {
	case AsRead, Ascending, Descending, Shuffled:
		return order, nil
	}
	return AsRead, errors.New("it must be " + orders)
}

// A Variation is settings under which a sound job gives its usual answer.
type Variation struct {
	// Name completes the sentence "The job ran ...".
	Name     string
	Settings map[string]string
	// Fault is what is likely wrong with a job that fails this variation and none before it.
	Fault Fault
}

// A Fault is a way in which a job depends on what it must not.
type Fault struct{ Cause, Remedy string }

// Baseline changes nothing. Its Fault is that of a job whose answer differs from one run to the next.
var Baseline = Variation{Name: "as it stands", Fault: Fault{
	"the job is not deterministic, or its input changed",
	"Look for random numbers, clocks, process and task ids, and the order of a hash table.",
}}

var (
	needsCombiner = Fault{
		"the result depends on whether the combiner runs",
		"A cluster may skip the combiner. Have it write what the mapper writes, in a form that gives the reducer the same " +
			"answer.",
	}
	needsOrder = Fault{
		"the reducer depends on the order of its values",
		"A cluster gives a key's values in any order. Sort them in the reducer, or make them part of the key.",
	}
	needsSplits = Fault{
		"the mapper depends on where its input is split, as when it skips a header, numbers its lines or carries state " +
			"between them",
		"Treat each line by itself. To keep files whole, set mapreduce.input.fileinputformat.split.minsize above their size.",
	}
	needsAllValues = Fault{
		"the combiner depends on which of a key's values it is given, as an average does",
		"A combiner sees only a share of the values. Have it pass on what adds up, such as a sum and a count.",
	}
	needsOnePass = Fault{
		"the combiner cannot take its own output",
		"A cluster may run the combiner several times. Have it write what the mapper writes, and leave the last step to " +
			"the reducer.",
	}
)

// Traits say which variations can make a difference to a run.
type Traits struct {
	Combines bool // a combiner was given records
	Streams  bool // a streaming job has reducers
}

// Note adds one job of the run, by its registered name, its reducers and the records that its combiner was given.
func (t *Traits) Note(job string, reducers int, combined int64) {
	t.Combines = t.Combines || combined > 0
	t.Streams = t.Streams || job == "streaming" && reducers > 0
}

// ManySplits gives most lines of a short input a task of their own.
const ManySplits = "24"

// fewSplits leaves several lines to a task, and unevenly: the average of averages is right if each is of one value.
const fewSplits = "3"

// For returns the variations for a run, in an order in which each adds one suspect to those before it.
func For(traits Traits) []Variation {
	var list []Variation
	if traits.Combines {
		list = append(list, Variation{"without its combiner", map[string]string{CombineKey.Name: "false"}, needsCombiner})
	}
	if traits.Streams {
		for _, order := range []Order{Ascending, Descending, Shuffled} {
			name := "with each key's values in " + string(order) + " order"
			list = append(list, Variation{name, map[string]string{OrderKey.Name: string(order)}, needsOrder})
		}
	}
	if !traits.Combines {
		return append(list, splits(needsSplits)...)
	}
	for _, v := range splits(needsSplits) {
		v.Name += " and no combiner"
		v.Settings[CombineKey.Name] = "false"
		list = append(list, v)
	}
	list = append(list, splits(needsAllValues)...)
	return append(list, Variation{"with its combiner run twice", map[string]string{TwiceKey.Name: "true"}, needsOnePass})
}

func splits(fault Fault) []Variation {
	return []Variation{
		{"with many splits", map[string]string{SplitsKey.Name: ManySplits}, fault},
		{"with a few splits", map[string]string{SplitsKey.Name: fewSplits}, fault},
	}
}
