package fs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Stat describes p, following links.
func (p Path) Stat(ctx context.Context) (Info, error) { return p.FS.Stat(ctx, p.Name) }

// Entry is Stat that returns the path too.
func (p Path) Entry(ctx context.Context) (Entry, error) {
	info, err := p.Stat(ctx)
	return Entry{p, info}, err
}

// Exists reports whether Stat finds p.
func (p Path) Exists(ctx context.Context) (bool, error) {
	_, err := p.Stat(ctx)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// List returns a folder's entries in name order, hidden ones included.
func (p Path) List(ctx context.Context) ([]Entry, error) {
	infos, err := p.FS.List(ctx, p.Name)
	entries := make([]Entry, len(infos))
	prefix := strings.TrimSuffix(p.Name, "/") + "/" // a listed name needs no cleaning
	for i, info := range infos {
		entries[i] = Entry{Path{p.FS, prefix + info.Name}, info}
	}
	return entries, err
}

// Open reads a file. The caller closes the Reader.
func (p Path) Open(ctx context.Context) (Reader, error) { return p.FS.Open(ctx, p.Name) }

// Create makes a file that must not exist yet, in a folder that must.
func (p Path) Create(ctx context.Context) (Writer, error) { return p.FS.Create(ctx, p.Name) }

// WriteFile creates p with the given content.
func (p Path) WriteFile(ctx context.Context, content []byte) error {
	w, err := p.Create(ctx)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(content); err != nil {
		return err
	}
	return w.Close()
}

// MkdirAll makes a folder and its missing parents.
func (p Path) MkdirAll(ctx context.Context) error { return p.FS.MkdirAll(ctx, p.Name) }

// Remove deletes a file, a link or an empty folder.
func (p Path) Remove(ctx context.Context) error { return p.FS.Remove(ctx, p.Name) }

// RemoveAll deletes a tree without following links. A missing one is no error.
func (p Path) RemoveAll(ctx context.Context) error { return p.FS.RemoveAll(ctx, p.Name) }

// Mkdir makes one folder, which must not exist yet. On an object store it makes the parents too.
func (p Path) Mkdir(ctx context.Context) error {
	if renamer, name, ok := As[Renamer](p); ok {
		return renamer.Mkdir(ctx, name)
	}
	return p.MkdirAll(ctx)
}

// SyncDir makes a folder's entries durable. On an object store they are already.
func (p Path) SyncDir(ctx context.Context) error {
	if renamer, name, ok := As[Renamer](p); ok {
		return renamer.SyncDir(ctx, name)
	}
	return nil
}

// Rename moves a file or folder, in one atomic step, to a name that is free. Between two volumes or file systems it
// fails with syscall.EXDEV, and on an object store with errors.ErrUnsupported.
func (p Path) Rename(ctx context.Context, to Path) error { return p.move(ctx, to, Renamer.Rename) }

// Replace is Rename that takes the place of a file or an empty folder.
func (p Path) Replace(ctx context.Context, to Path) error { return p.move(ctx, to, Renamer.Replace) }

func (p Path) move(ctx context.Context, to Path, rename func(Renamer, context.Context, string, string) error) error {
	for _, end := range []Path{p, to} {
		if end.HoldsMount() {
			return pathError("rename", end.String(), ErrMountPoint)
		}
	}
	renamer, fromName, ok := As[Renamer](p)
	if !ok {
		return pathError("rename", p.String(), fmt.Errorf("%w on this file system", errors.ErrUnsupported))
	}
	other, toName, _ := As[Renamer](to)
	if other != renamer {
		return linkError("rename", p.String(), to.String(), syscall.EXDEV)
	}
	return rename(renamer, ctx, fromName, toName)
}
