package parquet_test

import (
	"context"
	"fmt"
	"iter"
	"log"

	"gomr/runner/format/parquet"
	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

type Order struct {
	Customer string `json:"customer"`
	Cents    int64  `json:"cents"`
}

var convert = mr.Register("convert",
	mr.MapRecords(func(_ *mr.Task, orders iter.Seq[Order], emit func(Order, mr.Null)) error {
		for order := range orders {
			emit(order, mr.Null{})
		}
		return nil
	}).ReadAs(mr.CSV).Only().WriteAs(parquet.Format))

// The fields of what a job emits become columns. Like `fs -text`, mrtest shows a Parquet file as lines of JSON.
func Example() {
	result, err := mrtest.Case{Job: convert,
		Inputs: []string{"customer,cents\nann,150\nbob,700\n"}}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Output)
	// Output:
	// {"customer":"ann","cents":150}
	// {"customer":"bob","cents":700}
}
