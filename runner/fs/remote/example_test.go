package remote_test

import (
	"fmt"

	"gomr/conf"
	"gomr/runner/fs"
	_ "gomr/runner/fs/remote"
)

// Resolving a name does not connect yet.
func Example() {
	systems := fs.NewSystems(conf.New())
	defer systems.Close()
	logs, err := systems.Resolve("s3a://bucket/logs")
	fmt.Println(logs, logs.IsObjectStore(), err)
	// Output: s3a://bucket/logs true <nil>
}
