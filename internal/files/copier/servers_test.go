//go:build integration

package copier_test

import (
	"slices"
	"testing"

	"gomr/conf"
	"gomr/internal/hadooptest"
	_ "gomr/runner" // for its file systems
	"gomr/runner/fs"
)

func resolve(t *testing.T, c *conf.Conf, name string) fs.Path {
	systems := fs.NewSystems(c)
	t.Cleanup(systems.Close)
	p, err := systems.Resolve(name)
	check(t, err)
	return p
}

func TestModelOnHDFS(t *testing.T) {
	testModel(t, resolve(t, hadooptest.HDFS(t).Conf(t), hadooptest.TempName()), 60)
}

func TestModelOnS3(t *testing.T) {
	c := conf.New()
	for pair := range slices.Chunk(hadooptest.StartS3(t).Keys(), 2) {
		c.Set(pair[0], pair[1])
	}
	testModel(t, resolve(t, c, hadooptest.Bucket+"/model"), 60)
}
