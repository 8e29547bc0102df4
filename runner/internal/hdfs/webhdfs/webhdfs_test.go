package webhdfs_test

import (
	"testing"

	"gomr/runner/fs"
	"gomr/runner/internal/fstest"
	"gomr/runner/internal/hdfs/hdfstest"

	_ "gomr/runner/internal/hdfs"
)

func TestMain(m *testing.M) { fstest.Main(m) }

func TestSuite(t *testing.T) {
	cluster := hdfstest.Start(t, 2)
	fstest.Run(t, func(t *testing.T) fs.Path {
		dir := cluster.WebRoot(t).Join(t.Name())
		fstest.Check(t, dir.MkdirAll(t.Context()))
		return dir
	})
}
