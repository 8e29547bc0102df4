package fstest

import (
	"os"
	"testing"

	"gomr/conf"
	"gomr/internal/files/commit/published"
	"gomr/runner/fs"
)

func TestViewFS(t *testing.T) {
	Run(t, func(t *testing.T) fs.Path {
		systems := Configured(t, conf.New(), "fs.viewfs.mounttable.site.link./data/sets", "file://"+t.TempDir())
		dir := Must(systems.Resolve("viewfs://site/data/sets/own"))
		Check(t, dir.Mkdir(ctx))
		return dir
	})
}

func TestMountTable(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "ann")
	logs, homes, rest := localDir(t), localDir(t), localDir(t)
	Put(t, logs.Join("today"), []byte("log"))
	Put(t, rest.Join("other"), nil)
	table := []string{
		"fs.defaultFS", "viewfs:///",
		"fs.viewfs.mounttable.default.link./data/logs", logs.URI(),
		"fs.viewfs.mounttable.default.link./user", homes.URI(),
	}
	systems := Configured(t, conf.New(), table...)
	root := Must(systems.Resolve("/"))
	WantNames(t, root, "data", "user")
	WantFile(t, Must(published.Glob(ctx, root.Join("*/l*/t*")))[0].Path, []byte("log"))
	Put(t, Must(systems.Resolve("notes")), []byte("mine"))
	WantFile(t, homes.Join("ann/notes"), []byte("mine"))

	WantErr(t, ErrOf(root.Join("data/new").Create(ctx)), os.ErrPermission, "mount point")
	WantErr(t, ErrOf(root.Join("elsewhere").Stat(ctx)), os.ErrNotExist)
	WantErr(t, root.Join("data/logs").RemoveAll(ctx), fs.ErrMountPoint)
	WantErr(t, root.Join("data").RemoveAll(ctx), fs.ErrMountPoint)
	WantErr(t, root.Join("data/logs").Rename(ctx, root.Join("user/logs")), fs.ErrMountPoint)
	WantFile(t, logs.Join("today"), []byte("log"))

	table = append(table, "fs.viewfs.mounttable.default.linkFallback", rest.URI())
	root = Must(Configured(t, conf.New(), table...).Resolve("/"))
	WantNames(t, root, "data", "other", "user")
	Put(t, root.Join("data/new"), []byte("new"))
	WantNames(t, root.Join("data"), "logs", "new")
}
