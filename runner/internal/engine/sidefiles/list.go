// Package sidefiles gives attempts their private folders, with the job's side files and unpacked archives in them.
//
// As on YARN, each file is fetched once and made read-only and executable, and a folder holds links to the copies.
package sidefiles

import (
	"context"
	"errors"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/files/commit/published"
	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
)

// The keys behind Streaming's -cacheFile and -cacheArchive, whose bare paths are on the default file system.
var (
	CacheFilesKey = conf.ListKey("mapreduce.job.cache.files",
		"Side files on the default file system. -cacheFile sets it.")
	CacheArchivesKey = conf.ListKey("mapreduce.job.cache.archives",
		"Side files to unpack from the default file system. -cacheArchive sets it.")
)

// A File is a file, folder or archive that every task gets.
type File struct {
	Source  fs.Path
	Name    string // in the task's folder
	Archive bool

	isFolder bool
}

// List returns the side files that the configuration names, once each. It refuses one that is missing.
func List(ctx context.Context, c *conf.Conf, systems *fs.Systems) ([]File, error) {
	var files []File
	byName := map[string]File{}
	for _, list := range []struct {
		key     *conf.Key[[]string]
		resolve func(string) (fs.Path, error)
		archive bool
	}{
		{raw.FilesKey, systems.Local, false}, {raw.ArchivesKey, systems.Local, true},
		{CacheFilesKey, systems.Resolve, false}, {CacheArchivesKey, systems.Resolve, true},
	} {
		items, err := list.key.Get(c)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			file, err := find(ctx, item, list.resolve)
			if err != nil {
				return nil, err
			}
			file.Archive = list.archive
			if other, taken := byName[file.Name]; !taken {
				byName[file.Name], files = file, append(files, file)
			} else if other != file {
				return nil, conf.Errorf("the side files %s and %s would both be named %s; give one a #alias", other.Source,
					file.Source, file.Name)
			}
		}
	}
	return files, checkPublished(ctx, files)
}

// checkPublished refuses a side file that lies in a half-published result, or is one.
func checkPublished(ctx context.Context, files []File) error {
	var entries []fs.Entry
	for _, f := range files {
		entries = append(entries, fs.Entry{Path: f.Source, Info: fs.Info{Dir: f.isFolder}})
	}
	return published.Settled(ctx, func() (iter.Seq[fs.Entry], error) { return slices.Values(entries), nil })
}

// find reads PATH or PATH#ALIAS. A path that exists with a # in it is that path.
func find(ctx context.Context, item string, resolve func(string) (fs.Path, error)) (File, error) {
	source, err := existing(ctx, item, resolve)
	alias := ""
	if i := strings.LastIndexByte(item, '#'); i >= 0 && err != nil {
		alias = item[i+1:]
		source, err = existing(ctx, item[:i], resolve)
	}
	if err != nil {
		return File{}, err
	}
	if alias == "" {
		alias = source.Path.Base()
	}
	alias = path.Clean(alias)
	if alias == "." || alias == ".." || strings.Contains(alias, "/") {
		return File{}, conf.Errorf("the side file %s needs a plain name after #, with no slash", item)
	}
	return File{Source: source.Path, Name: alias, isFolder: source.Dir}, nil
}

func existing(ctx context.Context, name string, resolve func(string) (fs.Path, error)) (fs.Entry, error) {
	p, err := resolve(name)
	if err != nil {
		return fs.Entry{}, err
	}
	found, err := p.Entry(ctx)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return found, conf.Errorf("the side file %s does not exist", p)
	case err == nil && !found.Dir && !found.Regular():
		return found, conf.Errorf("the side file %s is a pipe or a device; save it to a file first", p)
	}
	return found, err
}

// Localize points the configuration at side files that are already in the working folder, as in a container.
func Localize(c *conf.Conf, names []string) {
	for _, key := range []string{raw.ArchivesKey.Name, CacheFilesKey.Name, CacheArchivesKey.Name} {
		c.Set(key, "")
	}
	c.SetLiteral(raw.FilesKey.Name, strings.Join(names, ","))
}
