package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"sync"

	"golang.org/x/sync/errgroup"

	"gomr/runner/fs"
)

// A Folder is a Result that is built by renames.
type Folder struct {
	// Dir is where the files gather. Later jobs of the run may read it.
	Dir fs.Path
	// scratch holds the files of attempts.
	scratch fs.Path
}

// NewFolder makes a Folder in the Stage, for a result that is never published.
func (s *Stage) NewFolder(ctx context.Context, name string) (*Folder, error) {
	f := &Folder{Dir: s.Scratch().Join(name), scratch: s.Scratch()}
	return f, f.Dir.Mkdir(ctx)
}

// NewAttempt returns an attempt that writes into the scratch folder, and commits by renaming.
func (f *Folder) NewAttempt(id string) Attempt { return &renamedAttempt{result: f, id: id} }

// Adopt moves the files into the folder.
func (f *Folder) Adopt(ctx context.Context, dir fs.Path) error { return moveInto(ctx, dir, f.Dir) }

// Seal writes _SUCCESS at once, since nobody sees the folder yet.
func (f *Folder) Seal(ctx context.Context, marked bool) error {
	if !marked {
		return nil
	}
	return f.Dir.Join(successName).WriteFile(ctx, nil)
}

// renamesAtOnce keeps many files from waiting on one round trip after another.
const renamesAtOnce = 8

// walkFiles walks what other programs have written below a folder, which they may not have made.
func walkFiles(ctx context.Context, dir fs.Path, w fs.Walker) error {
	root, err := dir.Entry(ctx)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return w.Walk(ctx, root)
}

func moveInto(ctx context.Context, from, to fs.Path) error {
	return walkFiles(ctx, from, fs.Walker{Visit: func(n *fs.Node) error {
		switch {
		case n.Parent == nil:
			return nil
		case n.Dir && !n.Link:
			return to.Join(n.Rel()).MkdirAll(ctx)
		case n.Regular() && !n.Link && n.Path.IsLocal(): // the program that wrote it has hardly synced it
			if err := syncLocal(n.Path.Name); err != nil {
				return err
			}
		}
		return moveFile(ctx, n.Path, to.Join(n.Rel()))
	}})
}

func syncLocal(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func moveFile(ctx context.Context, from, to fs.Path) error {
	err := from.Rename(ctx, to)
	if errors.Is(err, os.ErrExist) {
		return sameName(to.Name)
	}
	return err
}

// A renamedAttempt numbers its files in the scratch folder, which spares it a folder of its own.
type renamedAttempt struct {
	result *Folder
	id     string

	mu        sync.Mutex
	names     []string // by number
	hasFolder bool
}

func (a *renamedAttempt) URI() string { return a.result.Dir.FS.URI() }

func (a *renamedAttempt) file(number int) fs.Path {
	return a.result.scratch.Join(fmt.Sprint(a.id, ".", number))
}

func (a *renamedAttempt) Create(ctx context.Context, name string) (fs.Writer, error) {
	a.mu.Lock()
	number := len(a.names)
	a.names = append(a.names, name)
	a.mu.Unlock()
	return a.file(number).Create(ctx)
}

func (a *renamedAttempt) Folder(ctx context.Context) (fs.Path, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	dir := a.result.scratch.Join(a.id)
	if a.hasFolder {
		return dir, nil
	}
	err := dir.Mkdir(ctx)
	a.hasFolder = err == nil
	return dir, err
}

func (a *renamedAttempt) Commit(ctx context.Context) error {
	var renames errgroup.Group
	renames.SetLimit(renamesAtOnce)
	for number, name := range a.names {
		renames.Go(func() error {
			to := a.result.Dir.Join(name)
			if path.Dir(name) != "." {
				if err := to.Dir().MkdirAll(ctx); err != nil {
					return err
				}
			}
			return moveFile(ctx, a.file(number), to)
		})
	}
	if err := renames.Wait(); err != nil || !a.hasFolder {
		return err
	}
	return a.result.Adopt(ctx, a.result.scratch.Join(a.id))
}

func (a *renamedAttempt) Abort(ctx context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for number := range a.names {
		_ = a.file(number).Remove(ctx)
	}
}

// InPlace returns an Attempt that writes straight into dir, which something else commits.
func InPlace(dir fs.Path) Attempt { return inPlace{dir} }

type inPlace struct{ dir fs.Path }

func (a inPlace) URI() string { return a.dir.FS.URI() }

func (a inPlace) Create(ctx context.Context, name string) (fs.Writer, error) {
	file := a.dir.Join(name)
	if file.Dir() != a.dir {
		if err := file.Dir().MkdirAll(ctx); err != nil {
			return nil, err
		}
	}
	return file.Create(ctx)
}

func (a inPlace) Folder(context.Context) (fs.Path, error) { return a.dir, nil }
func (inPlace) Commit(context.Context) error              { return nil }
func (inPlace) Abort(context.Context)                     {}
