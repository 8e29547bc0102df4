// Jobs is the benchmark's own binary: jobs as a user writes them on the first day, with no thought of speed.
package main

import (
	"iter"
	"strings"

	"gomr/driver"
	"gomr/runner/mr"
)

func words(_ *mr.Task, lines iter.Seq[[]byte], emit func(string, int)) error {
	for line := range lines {
		for _, word := range strings.Fields(string(line)) {
			emit(word, 1)
		}
	}
	return nil
}

func sum(_ *mr.Task, groups iter.Seq[*mr.Group[string, int]], emit func(string, int)) error {
	for g := range groups {
		total := 0
		for n := range g.Values() {
			total += n
		}
		emit(g.Key, total)
	}
	return nil
}

type event struct {
	Product  int64 `json:"product_id"`
	Quantity int64
}

type product struct {
	ID, Cents int64
	Category  string
}

func sales(t *mr.Task, events iter.Seq[event], emit func(string, int64)) error {
	products, err := mr.SideTable(t, "products.csv", mr.CSV, func(p product) int64 { return p.ID })
	if err != nil {
		return err
	}
	for e := range events {
		if p, ok := products[e.Product]; ok {
			emit(p.Category, e.Quantity*p.Cents)
		}
	}
	return nil
}

type year struct{ Year string }

func byYear(_ *mr.Task, lines iter.Seq[[]byte], emit func(year, []byte)) error {
	for line := range lines {
		emit(year{string(line[:4])}, line)
	}
	return nil
}

var programs = []driver.Program{
	driver.Job("fold", "Count words with Fold.", mr.Register("fold", mr.Map(words).Fold(mr.Sum))),
	driver.Job("combine", "Count words with Combine and Reduce.",
		mr.Register("combine", mr.Reduce(mr.Map(words).Combine(sum), sum))),
	driver.Job("join", "Add up the sales of each category.", mr.Register("join", mr.MapRecords(sales).Fold(mr.Sum))),
	driver.Job("years", "File readings under their years.", mr.Register("years", mr.Map(byYear).Only().Partitioned())),
}

func main() { driver.Main(programs...) }
