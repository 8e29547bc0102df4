package sidefiles

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"gomr/internal/files/commit"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
)

// A Store holds one job's side files and its attempts' folders. It touches the disk only once one is needed, and
// the next run clears what a killed one leaves.
type Store struct {
	ctx    context.Context
	parent fs.Path
	files  []File

	mu     sync.Mutex
	stage  *commit.Stage
	closed bool
}

// Open fetches the files into a Store below parent, a local folder. The caller closes it.
func Open(ctx context.Context, parent fs.Path, files []File) (*Store, error) {
	s := &Store{ctx: ctx, parent: parent, files: files}
	if len(files) == 0 {
		return s, nil
	}
	if err := s.fetch(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Files returns the job's side files.
func (s *Store) Files() []File { return s.files }

const copies = "files"

func (s *Store) fetch(ctx context.Context) error {
	dir, err := s.mkdir(copies)
	if err != nil {
		return err
	}
	for _, f := range s.files {
		if err := fetch(ctx, f, fs.Path{FS: s.parent.FS, Name: dir}.Join(f.Name)); err != nil {
			return fmt.Errorf("side file %s: %w", f.Source, err)
		}
	}
	return nil
}

func (s *Store) mkdir(name string) (dir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errors.New("the job has ended")
	}
	if s.stage == nil {
		s.stage, err = commit.Temp(s.ctx, s.parent, nil)
		if err != nil {
			return "", fmt.Errorf("no room for the tasks' folders; set mapreduce.cluster.local.dir: %w", err)
		}
	}
	dir = s.stage.Scratch().Join(name).Name
	return dir, os.Mkdir(dir, 0o700)
}

// Folder returns the function that makes an attempt's folder, once, and the one that removes it.
func (s *Store) Folder(id raw.ID) (folder func() (string, error), remove func()) {
	var made atomic.Pointer[string]
	folder = sync.OnceValues(func() (string, error) {
		dir, err := s.mkdir(id.String())
		if err != nil {
			return "", err
		}
		made.Store(&dir)
		for _, f := range s.files {
			if err := os.Symlink(copyOf(dir, f.Name), filepath.Join(dir, f.Name)); err != nil {
				return "", err
			}
		}
		return dir, nil
	})
	return folder, func() {
		if dir := made.Load(); dir != nil {
			_ = storage.RemoveTree(s.ctx, fs.Path{FS: s.parent.FS, Name: *dir}) // Close tries again
		}
	}
}

// copyOf returns the name of a side file's copy, which an attempt's folder links to.
func copyOf(folder, name string) string { return filepath.Join(filepath.Dir(folder), copies, name) }

// IsLinkToCopy reports whether a link leads to one of the side files of an attempt's folder, as the Store has made it.
func IsLinkToCopy(folder, link fs.Path) bool {
	text, _ := os.Readlink(link.Name) // one that cannot be read is none
	return text == copyOf(folder.Name, link.Base())
}

// Close removes everything. What it cannot, the next run does.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.stage != nil {
		_ = s.stage.Close(s.ctx)
	}
}
