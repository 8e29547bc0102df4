package driver_test

import (
	"context"
	"fmt"
	"iter"

	"gomr/driver"
	"gomr/runner"
	"gomr/runner/mr"
)

var lineCount = mr.Register("linecount",
	mr.Map(func(t *mr.Task, lines iter.Seq[[]byte], emit func(string, int64)) error {
		var n int64
		for range lines {
			n++
		}
		emit(t.Input(), n)
		return nil
	}).Fold(mr.Sum))

// This is a whole main function. The binary also gets the generic options and gomr's own commands.
func Example() {
	driver.Main(driver.Job("linecount", "Count each file's lines.", lineCount))
}

// A program reads its own arguments, and may set keys.
func ExampleProgram() {
	driver.Main(driver.Program{
		Name: "linecount", Description: "Count each file's lines.", Usage: "OUT IN...",
		Run: func(ctx context.Context, call *driver.Call) error {
			if len(call.Args) < 2 {
				return driver.Usagef("name the output and an input")
			}
			call.Conf.SetDefault("mapreduce.input.fileinputformat.input.dir.recursive", "true")
			return call.Run(ctx, &runner.Step{Job: lineCount, Inputs: call.Args[1:], Output: call.Args[0]})
		},
	})
}

// A program that needs more than driver.Job can still read its operands in the usual way.
func ExampleCall_Paths() {
	call := &driver.Call{Args: []string{"logs/monday", "logs/tuesday", "report"}}
	inputs, output, err := call.Paths()
	fmt.Println(inputs, output, err)
	// Output: [logs/monday logs/tuesday] report <nil>
}
