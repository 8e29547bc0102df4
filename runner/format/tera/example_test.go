package tera_test

import (
	"fmt"

	"gomr/runner/format"
	"gomr/runner/format/tera"
)

// Scripts can go on naming Hadoop's class.
func Example() {
	found, err := format.FindInput("org.apache.hadoop.examples.terasort.TeraInputFormat")
	fmt.Println(found.Name == tera.Format, err)
	// Output: true <nil>
}
