package writable_test

import (
	"fmt"

	"gomr/runner/format/writable"
)

// A format gives a number as its Writable's payload, and the Type prints that as Hadoop would.
func ExampleType_AppendText() {
	payload := []byte{0, 0, 1, 0}
	fmt.Println(writable.Int.Class(), string(writable.Int.AppendText(nil, payload)))
	// Output: org.apache.hadoop.io.IntWritable 256
}
