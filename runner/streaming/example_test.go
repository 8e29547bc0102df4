package streaming_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gomr/conf"
	"gomr/runner"
	"gomr/runner/streaming"
)

// A streaming job is a Step like any other, so it can stand in a graph with jobs in Go.
func Example() {
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	if err := os.WriteFile(in, []byte("bob,ink\nann,pen\nbob,pad\n"), 0o644); err != nil {
		log.Fatal(err)
	}

	c := conf.New()
	line, err := streaming.Configure(c, map[string][]string{
		"input": {in}, "output": {out}, "mapper": {"cut -d, -f1"}, "reducer": {"uniq"},
	})
	if err != nil {
		log.Fatal(err)
	}
	r := runner.Runner{Conf: c}
	if err := r.Run(context.Background(), &runner.Step{
		Job: streaming.Job, Inputs: line.Inputs, Output: line.Output,
	}); err != nil {
		log.Fatal(err)
	}

	part, _ := os.ReadFile(filepath.Join(out, "part-00000"))
	fmt.Printf("%q\n", part)
	// Output: "ann\t\nbob\t\n"
}
