package fs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// The methods in this file call the operation of their name on the path's file system. One that it lacks fails
// with errors.ErrUnsupported, unless the method says otherwise.

// Stat is [FS.Stat].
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

// List is [FS.List].
func (p Path) List(ctx context.Context) ([]Entry, error) {
	infos, err := p.FS.List(ctx, p.Name)
	entries := make([]Entry, len(infos))
	prefix := strings.TrimSuffix(p.Name, "/") + "/" // a listed name needs no cleaning
	for i, info := range infos {
		entries[i] = Entry{Path{p.FS, prefix + info.Name}, info}
	}
	return entries, err
}

// Open is [FS.Open].
func (p Path) Open(ctx context.Context) (Reader, error) { return p.FS.Open(ctx, p.Name) }

// Create is [FS.Create].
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

// MkdirAll is [FS.MkdirAll].
func (p Path) MkdirAll(ctx context.Context) error { return p.FS.MkdirAll(ctx, p.Name) }

// Remove is [FS.Remove].
func (p Path) Remove(ctx context.Context) error { return p.FS.Remove(ctx, p.Name) }

// RemoveAll is [FS.RemoveAll].
func (p Path) RemoveAll(ctx context.Context) error { return p.FS.RemoveAll(ctx, p.Name) }

func (p Path) unsupported(op string) error {
	return pathError(op, p.String(), fmt.Errorf("%w on this file system", errors.ErrUnsupported))
}

// with calls do with an ability of p's file system and p's name there.
func with[Ability any](p Path, op string, do func(Ability, string) error) error {
	ability, name, ok := As[Ability](p)
	if !ok {
		return p.unsupported(op)
	}
	return do(ability, name)
}

// withAttributes does nothing on an object store, as in Hadoop.
func withAttributes(p Path, op string, do func(Attributes, string) error) error {
	if p.IsObjectStore() {
		return nil
	}
	return with(p, op, do)
}

// withBoth is with for two paths, which must lie on one file system.
func withBoth[Ability comparable](from, to Path, op string, do func(ability Ability, from, to string) error) error {
	for _, p := range []Path{from, to} {
		if HoldsMount(p) {
			return pathError(op, p.String(), ErrMountPoint)
		}
	}
	return with(from, op, func(ability Ability, fromName string) error {
		other, toName, _ := As[Ability](to)
		if other != ability {
			return &os.LinkError{Op: op, Old: from.String(), New: to.String(), Err: syscall.EXDEV}
		}
		return do(ability, fromName, toName)
	})
}

// Mkdir is [Renamer.Mkdir], and MkdirAll where folders are not real.
func (p Path) Mkdir(ctx context.Context) error {
	if renamer, name, ok := As[Renamer](p); ok {
		return renamer.Mkdir(ctx, name)
	}
	return p.MkdirAll(ctx)
}

// SyncDir is [Renamer.SyncDir], and does nothing where folders are not real.
func (p Path) SyncDir(ctx context.Context) error {
	if renamer, name, ok := As[Renamer](p); ok {
		return renamer.SyncDir(ctx, name)
	}
	return nil
}

// Rename is [Renamer.Rename]. Between two volumes or file systems it fails with syscall.EXDEV.
func (p Path) Rename(ctx context.Context, to Path) error {
	return withBoth(p, to, "rename", func(r Renamer, from, to string) error { return r.Rename(ctx, from, to) })
}

// Replace is [Renamer.Replace].
func (p Path) Replace(ctx context.Context, to Path) error {
	return withBoth(p, to, "rename", func(r Renamer, from, to string) error { return r.Replace(ctx, from, to) })
}

// Exchange is [Exchanger.Exchange].
func (p Path) Exchange(ctx context.Context, other Path) error {
	return withBoth(p, other, "exchange", func(e Exchanger, a, b string) error { return e.Exchange(ctx, a, b) })
}

// Append is [Editor.Append].
func (p Path) Append(ctx context.Context) (Writer, error) {
	if editor, name, ok := As[Editor](p); ok {
		return editor.Append(ctx, name)
	}
	return nil, p.unsupported("append")
}

// Truncate is [Editor.Truncate].
func (p Path) Truncate(ctx context.Context, size int64) (done bool, err error) {
	if editor, name, ok := As[Editor](p); ok {
		return editor.Truncate(ctx, name, size)
	}
	return false, p.unsupported("truncate")
}

// Space is [Volume.Space].
func (p Path) Space(ctx context.Context) (Space, error) {
	if volume, name, ok := As[Volume](p); ok {
		return volume.Space(ctx, name)
	}
	return Space{}, p.unsupported("df")
}

// Allows is [Attributes.CheckAccess] as a question. Without attributes, all is allowed that has not been tried.
func (p Path) Allows(ctx context.Context, right Right) (bool, error) {
	attributes, name, ok := As[Attributes](p)
	if !ok {
		return true, nil
	}
	err := attributes.CheckAccess(ctx, name, right)
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return false, nil
	}
	return err == nil, err
}

// EditACL is [ACLEditor.EditACL].
func (p Path) EditACL(ctx context.Context, change ACLChange, entries string) error {
	return with(p, "setfacl", func(e ACLEditor, name string) error { return e.EditACL(ctx, name, change, entries) })
}

// Claim is [Claimer.Claim].
func (p Path) Claim(ctx context.Context) (Claim, error) {
	if claimer, name, ok := As[Claimer](p); ok {
		return claimer.Claim(ctx, name)
	}
	return nil, p.unsupported("claim")
}

// Chmod is [Attributes.Chmod].
func (p Path) Chmod(ctx context.Context, mode os.FileMode) error {
	return withAttributes(p, "chmod", func(a Attributes, name string) error { return a.Chmod(ctx, name, mode) })
}

// Chown is [Attributes.Chown].
func (p Path) Chown(ctx context.Context, owner, group string) error {
	return withAttributes(p, "chown", func(a Attributes, name string) error { return a.Chown(ctx, name, owner, group) })
}

// Chtimes is [Attributes.Chtimes].
func (p Path) Chtimes(ctx context.Context, accessed, modified time.Time) error {
	return withAttributes(p, "chtimes", func(a Attributes, name string) error { return a.Chtimes(ctx, name, accessed, modified) })
}

// CheckBlocks is [Replicas.CheckBlocks]. Without replicas there are no blocks to lose.
func (p Path) CheckBlocks(ctx context.Context) error {
	if replicas, name, ok := As[Replicas](p); ok {
		return replicas.CheckBlocks(ctx, name)
	}
	return nil
}
