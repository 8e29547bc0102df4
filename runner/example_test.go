package runner_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"

	"gomr/conf"
	"gomr/runner"
	"gomr/runner/mr"
)

var squares = mr.Register("squares",
	mr.MapRange(4, func(_ *mr.Task, numbers iter.Seq[int64], emit func(int64, int64)) error {
		for n := range numbers {
			emit(n, n*n)
		}
		return nil
	}).Only().WriteAs(mr.SequenceFile))

var total = mr.Register("total",
	mr.MapPairs(func(_ *mr.Task, pairs iter.Seq2[int64, int64], emit func(string, int64)) error {
		for _, square := range pairs {
			emit("total", square)
		}
		return nil
	}).ReadAs(mr.SequenceFile).Fold(mr.Sum))

// The first job has no Output, so what it writes is temporary.
func Example() {
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	first := &runner.Step{Job: squares}
	second := &runner.Step{Job: total, From: []*runner.Step{first}, Output: filepath.Join(dir, "out")}
	r := runner.Runner{Conf: conf.New()}
	if err := r.Run(context.Background(), second); err != nil {
		fmt.Println(err)
	}

	part, _ := os.ReadFile(filepath.Join(second.Output, "part-r-00000"))
	fmt.Print(first.Status.State, " ", string(part))
	// Output: SUCCEEDED total	14
}
