package sidefiles

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"strings"

	"gomr/internal/files/copier"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

const (
	fileMode = 0o555 // whatever the source's, so that a script runs without its execute bit
	dirMode  = 0o755
)

// Copy copies a side file as it is to a new local path. Links in it stand for what they lead to.
func Copy(ctx context.Context, source, to fs.Path) error {
	return copier.Copy(ctx, source, copier.Options{Target: to, Follow: fs.FollowAll, Scratch: fileMode})
}

// fetch copies the file to a new local path, unpacked if it is an archive of a kind that Hadoop knows.
func fetch(ctx context.Context, f File, to fs.Path) error {
	source, err := f.Source.Entry(ctx)
	if err != nil {
		return err
	}
	unpack := unpackerOf(strings.ToLower(f.Source.Base()))
	if !f.Archive || source.Dir || unpack == nil {
		return Copy(ctx, f.Source, to)
	}
	archive, err := storage.OpenVersion(ctx, f.Source, storage.VersionOf(source.Info))
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	if err := os.Mkdir(to.Name, dirMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(to.Name)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return cmp.Or(unpack(tree{ctx, root}, archive, source.Size), archive.Check())
}

func unpackerOf(name string) func(tree, io.ReadSeeker, int64) error {
	switch ending := path.Ext(name); {
	case ending == ".zip" || ending == ".jar":
		return tree.unzip
	case ending == ".tar" || ending == ".tgz" || strings.HasSuffix(name, ".tar.gz"):
		return tree.untar
	}
	return nil
}
