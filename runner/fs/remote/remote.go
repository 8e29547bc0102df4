// Package remote adds the file systems of other machines to package fs: hdfs, webhdfs, swebhdfs, viewfs, s3a, s3 and
// s3n. Package runner imports it. A program that uses package fs alone imports it for its effect:
//
//	import _ "gomr/runner/fs/remote"
package remote

import (
	// Each registers its schemes.
	_ "gomr/runner/fs/internal/hdfs"
	_ "gomr/runner/fs/internal/s3"
	_ "gomr/runner/fs/internal/viewfs"
)
