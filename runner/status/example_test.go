package status_test

import (
	"fmt"

	"gomr/runner/counters"
	"gomr/runner/status"
)

// A step's While and its Status get such a Job.
func ExampleJob_Counter() {
	changed := counters.Value{Name: counters.Name{Group: "groups", Name: "Changed"}, Value: 3}
	round := &status.Job{State: status.Succeeded, Counters: counters.Values{changed}}
	fmt.Println(round.State, round.Counter("groups", "Changed"))
	// Output: SUCCEEDED 3
}
