// Package common declares the keys that several parts of gomr read, and that a job has no need of.
package common

import (
	"errors"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/runner/fs"
)

// TempDirKey is the folder below which gomr keeps what has no place of its own.
var TempDirKey = conf.PathKey("hadoop.tmp.dir", "/tmp/hadoop-${user.name}", "The folder for temporary files.").BuiltIn()

var localDirKey = conf.PathKey("mapreduce.cluster.local.dir", "${hadoop.tmp.dir}/mapred/local",
	"The local folders for spills and side files, with commas between them.").Checked(checkLocalDirs).
	Only(confstore.Local).BuiltIn()

func checkLocalDirs(list string) error {
	dirs := splitDirs(list)
	isRemote := func(dir string) bool { return strings.Contains(dir, "://") && !strings.HasPrefix(dir, "file:") }
	if len(dirs) == 0 || slices.ContainsFunc(dirs, isRemote) {
		return errors.New("it must name folders on the local disk")
	}
	return nil
}

func splitDirs(list string) []string {
	dirs := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' })
	for i := range dirs {
		dirs[i] = strings.TrimSpace(dirs[i])
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// LocalDirs returns the folders on this machine for spills, side files and temporary results. There is at least one.
func LocalDirs(c *conf.Conf, systems *fs.Systems) (dirs []fs.Path, err error) {
	list, err := localDirKey.Get(c)
	if err != nil {
		return nil, err
	}
	for _, name := range splitDirs(list) {
		dir, err := systems.Local(name)
		if err != nil || !dir.IsLocal() {
			return nil, c.Invalid(localDirKey.Name, "it must name folders on the local disk")
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}
