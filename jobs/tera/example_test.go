package tera_test

import (
	"fmt"

	"gomr/driver"
	"gomr/jobs/tera"
)

// To have the three in a binary of your own, pass them to driver.Main.
func Example() {
	for _, program := range []driver.Program{tera.Gen, tera.Sort, tera.Validate} {
		fmt.Println(program.Name, program.Usage)
	}
	// Output:
	// teragen ROWS OUT
	// terasort IN... OUT
	// teravalidate IN... OUT
}
