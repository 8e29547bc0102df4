// Package counters holds a job's counters, under Hadoop's groups and names.
//
// A task counts with its Counter method. After the run, read a built-in counter or one of the job's own from the
// step's Status.Counters, which are [Values].
package counters

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Name identifies a counter.
type Name struct {
	Group string `json:"group"`
	Name  string `json:"name"`
}

// Value is a counter's reading.
type Value struct {
	Name
	Value int64 `json:"value"`
}

// A Counter may be added to from any goroutine.
type Counter struct{ n atomic.Int64 }

// Add adds delta, which may be negative.
func (c *Counter) Add(delta int64) { c.n.Add(delta) }

// A Set is a collection of counters that is safe for concurrent use. The zero value is empty.
type Set struct {
	mu     sync.Mutex
	byName map[Name]*Counter
	custom int
}

// Counter returns the named counter, which it creates at zero if need be.
func (s *Set) Counter(name Name) *Counter {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.byName[name]
	if c == nil {
		if s.byName == nil {
			s.byName = map[Name]*Counter{}
		}
		c = new(Counter)
		s.byName[name] = c
		if !slices.Contains(groups, name.Group) {
			s.custom++
		}
	}
	return c
}

// Add adds delta to the named counter.
func (s *Set) Add(name Name, delta int64) { s.Counter(name).Add(delta) }

// AddAll adds each value to its counter.
func (s *Set) AddAll(values Values) {
	for _, v := range values {
		s.Add(v.Name, v.Value)
	}
}

// Check fails when the set holds more than limit counters outside the built-in groups.
func (s *Set) Check(limit int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.custom > limit {
		return fmt.Errorf("the job has more than %d counters of its own; use fewer or raise mapreduce.job.counters.max",
			limit)
	}
	return nil
}

// Values returns the readings in the order of Hadoop's report.
func (s *Set) Values() Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := make(Values, 0, len(s.byName))
	for name, c := range s.byName {
		values = append(values, Value{name, c.n.Load()})
	}
	slices.SortFunc(values, func(a, b Value) int {
		return cmp.Or(
			cmp.Compare(groupRank(a.Group), groupRank(b.Group)), cmp.Compare(a.Group, b.Group),
			cmp.Compare(slices.Index(builtIn, a.Name), slices.Index(builtIn, b.Name)), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	return values
}

// Values is a list of readings.
type Values []Value

// Get returns the named counter's value, or 0.
func (v Values) Get(name Name) int64 {
	for _, value := range v {
		if value.Name == name {
			return value.Value
		}
	}
	return 0
}

// String lays the readings out as Hadoop does: a group after one tab, name=value after two.
func (v Values) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Counters: %d\n", len(v))
	for i, value := range v {
		if i == 0 || v[i-1].Group != value.Group {
			fmt.Fprintf(&b, "\t%s\n", value.Group)
		}
		fmt.Fprintf(&b, "\t\t%s=%d\n", value.Name.Name, value.Value)
	}
	return b.String()
}
