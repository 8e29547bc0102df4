package format_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"log"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

var assignments = format.RegisterOutput(format.OutputType{
	Name: "assignments",
	New:  func(*conf.Conf, format.Schema) (format.OutputFormat, error) { return assignmentFormat{}, nil },
})

type assignmentFormat struct{}

func (assignmentFormat) Ext() string { return ".env" }

func (assignmentFormat) NewWriter(w io.Writer, cores int) (format.RecordWriter, error) {
	appendLine := func(dst, key, value []byte) []byte { return fmt.Appendf(dst, "%s=%q\n", key, value) }
	return format.NewAppendWriter(appendLine, w, format.Compression{}, cores), nil
}

var toAssignments = mr.Register("to assignments",
	mr.MapPairs(func(_ *mr.Task, pairs iter.Seq2[string, string], emit func(string, string)) error {
		for key, value := range pairs {
			emit(key, value)
		}
		return nil
	}).ReadAs(format.KeyValue).Sort().WriteAs(assignments))

// The name that it returns works wherever a built-in format's does.
func ExampleRegisterOutput() {
	result, err := mrtest.Case{Job: toAssignments,
		Inputs: []string{"name\tAnn Lee\ncity\tOslo\n"}}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Output)
	// Output:
	// city="Oslo"
	// name="Ann Lee"
}
