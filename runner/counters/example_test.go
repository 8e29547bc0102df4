package counters_test

import (
	"context"
	"fmt"
	"iter"
	"log"

	"gomr/runner/counters"
	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

var blankLines = counters.Name{Group: "cleaning", Name: "Blank lines"}

var dropBlanks = mr.Register("drop blanks",
	mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func([]byte, mr.Null)) error {
		blanks := t.Counter(blankLines.Group, blankLines.Name)
		for line := range lines {
			if len(line) == 0 {
				blanks.Add(1)
			} else {
				emit(line, mr.Null{})
			}
		}
		return nil
	}).Only())

// A program finds the same Values in its step's Status.Counters.
func Example() {
	result, err := mrtest.Case{Job: dropBlanks, Inputs: []string{"a\n\nb\n"}}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Counters.Get(blankLines), "of", result.Counters.Get(counters.MapInputRecords))
	// Output: 1 of 3
}
