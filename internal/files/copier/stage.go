package copier

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

const stagedSuffix = ".unfinished"

var errEvicted = errors.New("the unfinished copy was removed, perhaps by a later copy to the same path")

// A stage is a hidden folder in which the new entries of one folder are built, to be renamed into place.
//
// It is named after one of them, so that the next copy finds what a killed one has left. All that is in it has a
// name of its own, so that a copy which is still running then fails, and never publishes the other's unfinished work.
type stage struct {
	ctx     context.Context
	dir     fs.Path
	private bool // nobody else may see the files until they are in place

	once   sync.Once
	err    error
	opened bool
}

// newStage returns the stage that is named after a path. It is made on first use, and the caller closes it.
func (r *run) newStage(after fs.Path) *stage {
	return &stage{ctx: r.ctx, dir: published.Work(after, published.CopyWork)}
}

// newName returns a free name in the stage. It starts with an underscore, which hides it from patterns.
func (s *stage) newName() (fs.Path, error) {
	s.once.Do(func() { s.err = s.open() })
	return s.randomName(), s.err
}

func (s *stage) randomName() fs.Path { return s.dir.Join("_" + rand.Text() + stagedSuffix) }

func (s *stage) open() error {
	err := s.dir.Mkdir(s.ctx)
	if errors.Is(err, os.ErrExist) {
		err = s.evict()
	}
	s.opened = err == nil
	if err != nil || !s.private {
		return err
	}
	made, err := s.dir.Stat(s.ctx)
	if err != nil {
		return err
	}
	return storage.Chmod(s.ctx, s.dir, 0o700|made.Mode&os.ModeSetgid) // a shared folder hands its group down
}

// evict removes other copies' work. Each is renamed first, since its owner could otherwise publish it half deleted.
// Anyone may have made the folder, so nothing else is touched.
func (s *stage) evict() error {
	if info, err := s.dir.Stat(s.ctx); err == nil && (info.Link || !info.Dir) {
		return fmt.Errorf("%s is in the way: remove it", s.dir)
	}
	entries, err := s.dir.List(s.ctx)
	for i := 0; i < len(entries) && err == nil; i++ {
		if strings.HasSuffix(entries[i].Name, stagedSuffix) {
			err = s.takeAndRemove(entries[i].Path)
		}
	}
	if errors.Is(err, os.ErrNotExist) { // the other copy has just ended
		return s.dir.MkdirAll(s.ctx)
	}
	return err
}

// takeAndRemove makes a file or folder go at once, and then deletes it out of sight.
func (s *stage) takeAndRemove(p fs.Path) error {
	taken := s.randomName()
	if err := p.Rename(s.ctx, taken); err != nil {
		return err
	}
	return storage.RemoveTree(s.ctx, taken)
}

// discard removes what is left under one of the stage's names, also after a signal.
func (s *stage) discard(staged fs.Path) {
	ctx, release := storage.CleanUpContext(s.ctx)
	defer release()
	_ = storage.RemoveTree(ctx, staged) // or else the next copy does
}

func (s *stage) close() {
	if !s.opened {
		return
	}
	ctx, release := storage.CleanUpContext(s.ctx)
	defer release()
	_ = s.dir.Remove(ctx) // fails if another copy has moved in
}
