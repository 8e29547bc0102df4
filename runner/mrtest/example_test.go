package mrtest_test

import (
	"context"
	"fmt"
	"iter"
	"log"

	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

var longest = mr.Register("longest", mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func(string, int)) error {
	for line := range lines {
		emit("longest", len(line))
	}
	return nil
}).Fold(func(a, b int) int { return max(a, b) }))

// In a test, mrtest.Run(t, job, inputs...) does the same and returns the output.
func ExampleCase_Run() {
	result, err := mrtest.Case{Job: longest, Inputs: []string{"one\nthree\n", "four\n"}}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Output)
	// Output: longest	5
}

var firstLines = mr.Register("first lines",
	mr.Map(func(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, mr.Null)) error {
		for line := range lines {
			emit(line, mr.Null{})
			break
		}
		return nil
	}).Only())

// A map function is called for each split, and not for each file, so this job's answer depends on the splits.
func ExampleCase_Run_fragile() {
	_, err := mrtest.Case{Job: firstLines, Inputs: []string{"one\ntwo\n"}}.Run(context.Background())
	fmt.Println(err)
	// Output:
	// job first lines, with many splits: the output changed:
	//   gained "two"
}
