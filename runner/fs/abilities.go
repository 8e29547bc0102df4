package fs

import (
	"context"
	"errors"
	"slices"
)

// As finds an ability of p's file system, or of one that it wraps. It returns p's name on the one that has it.
func As[Ability any](p Path) (ability Ability, name string, ok bool) {
	for p.FS != nil {
		if ability, ok := p.FS.(Ability); ok {
			return ability, p.Name, true
		}
		wrapper, ok := p.FS.(Wrapper)
		if !ok {
			break
		}
		p = wrapper.Unwrap(p.Name)
	}
	return ability, "", false
}

// A Wrapper is an FS whose files lie on other file systems. It has their abilities, unless it implements one itself.
type Wrapper interface {
	// Unwrap returns the path that a name stands for, or the zero Path if there is none.
	Unwrap(name string) Path
	// Mounts returns what is mounted at or below a name, or else the mount that holds it.
	Mounts(name string) []Mount
}

// A Mount is a folder of another file system under a name on a Wrapper.
type Mount struct {
	Name   string
	Target Path
}

// Mounts returns what a Wrapper has mounted at, below or above p. On any other file system p stands for itself.
func (p Path) Mounts() []Mount {
	if wrapper, ok := p.FS.(Wrapper); ok {
		return wrapper.Mounts(p.Name)
	}
	return []Mount{{p.Name, p}}
}

// ErrMountPoint says that a path cannot be moved or removed, since a mount table has it.
var ErrMountPoint = errors.New("it is a mount point, or holds one")

// HoldsMount reports whether p is a mount point of a Wrapper, or lies above one.
func (p Path) HoldsMount() bool {
	wrapper, ok := p.FS.(Wrapper)
	return ok && slices.ContainsFunc(wrapper.Mounts(p.Name), func(m Mount) bool { return p.Holds(Path{p.FS, m.Name}) })
}

// Unwrapped returns the path that p stands for, on a file system that wraps none if there is one.
func (p Path) Unwrapped() Path {
	if wrapper, ok := p.FS.(Wrapper); ok {
		if inner := wrapper.Unwrap(p.Name); inner.FS != nil {
			return inner.Unwrapped()
		}
	}
	return p
}

// A Renamer has real folders, and moves a file or folder in one atomic step.
type Renamer interface {
	// Mkdir makes one folder, which must not exist yet. On HDFS two callers may both succeed.
	Mkdir(ctx context.Context, name string) error
	// Rename fails with os.ErrExist if to exists.
	Rename(ctx context.Context, from, to string) error
	// Replace is Rename that takes the place of a file or an empty folder.
	Replace(ctx context.Context, from, to string) error
	// SyncDir makes a folder's entries durable.
	SyncDir(ctx context.Context, name string) error
}

// An objectStore has no real folders.
type objectStore interface {
	ListPrefix(ctx context.Context, dir, prefix string) ([]Info, error)
}

// IsObjectStore reports whether p lies on a store such as S3, which has no renames and no real folders.
func (p Path) IsObjectStore() bool {
	_, _, ok := As[objectStore](p)
	return ok
}
