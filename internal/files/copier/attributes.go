package copier

import (
	"cmp"
	"context"
	"errors"
	"os"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// finishFile gives a file that has just been written its rights and attributes.
func (r *run) finishFile(s *step) error {
	switch {
	case r.Scratch != 0:
		return storage.Chmod(r.ctx, s.built, r.Scratch)
	case r.Exact:
		return keepExactly(r.ctx, s)
	case s.old != nil && s.old.Regular() && r.staged:
		if err := closeLike(r.ctx, s.built, *s.old); err != nil {
			return err
		}
	}
	r.keep(s, s.built)
	return nil
}

// closeLike closes a new file to whoever the one that it replaces is closed to.
func closeLike(ctx context.Context, fresh fs.Path, old fs.Entry) error {
	access, err := storage.AccessOf(ctx, old)
	if errors.Is(err, os.ErrNotExist) { // the old _SUCCESS, which had to go first
		err = nil
	}
	if err != nil {
		return err
	}
	made, err := fresh.Entry(ctx)
	if err != nil {
		return err
	}
	return storage.Restrict(ctx, made, access)
}

// finishFolder is the last step before a folder that has been built appears.
func (r *run) finishFolder(top *step) error {
	if r.Exact {
		return finishExactly(r.ctx, top)
	}
	return storage.CheckBlocks(r.ctx, top.built)
}

// keepLateAttributes serves the files that have stayed, and the folders: one that is read-only cannot be filled or
// renamed, and each new entry changes its time.
func (r *run) keepLateAttributes(s *step) {
	if r.Exact && s == r.top && r.root.kind == folder && r.root.done {
		r.check(r.root, restoreMode(r.root))
	}
	if r.Keep == (Attributes{}) || r.ctx.Err() != nil {
		return
	}
	hasStayed := func(entry *step) bool {
		return entry.skipped && entry.old != nil && !entry.old.Link && !entry.incomplete.Load()
	}
	g := r.newGroup()
	for _, entry := range s.entries {
		switch {
		case entry.kind == folder && entry.done:
			g.do(func() { r.keepLateAttributes(entry) })
		case hasStayed(entry) && !entry.parent.withheld(entry):
			g.do(func() { r.requests.in(func() { r.keep(entry, entry.target) }) })
		}
	}
	g.wait()
	if s.source != nil {
		r.requests.in(func() { r.keep(s, s.target) })
	}
}

// withheld reports whether entry is a _SUCCESS that the copy has removed for good.
func (s *step) withheld(entry *step) bool {
	return s.result != nil && s.result.withholds && s.result.success == entry
}

// keep gives the copy at p its source's attributes. A failure is reported, but the copy stands.
func (r *run) keep(s *step, p fs.Path) {
	source := s.source.Entry
	if r.Keep == (Attributes{}) || source.Path.FS == nil {
		return
	}
	var failures []error
	if r.Keep.Times {
		failures = append(failures, storage.Chtimes(r.ctx, p, source.AccessTime, source.ModTime))
	}
	if r.Keep.Mode {
		failures = append(failures, storage.Chmod(r.ctx, p, source.Mode&(os.ModePerm|os.ModeSticky)))
	}
	if _, _, ok := fs.As[storage.ACLEditor](source.Path); ok && r.Keep.ACL {
		failures = append(failures, copyACL(r.ctx, source, p))
	}
	if system, name, ok := fs.As[storage.Replicas](p); ok && r.Keep.Replication && !source.Dir {
		failures = append(failures, system.SetReplication(r.ctx, name, source.Replication))
	}
	if (r.Keep.User || r.Keep.Group) && !r.onObjectStore {
		failures = append(failures, r.keepOwners(source, p))
	}
	s.err = cmp.Or(s.err, blame(r.shown(s.target), cmp.Or(failures...)))
}

func copyACL(ctx context.Context, source fs.Entry, to fs.Path) error {
	access, err := storage.AccessOf(ctx, source)
	if err != nil || access.ACL == "" {
		return err
	}
	return storage.EditACL(ctx, to, storage.ReplaceEntries, access.ACL)
}

func (r *run) keepOwners(source fs.Entry, p fs.Path) error {
	made, err := p.Entry(r.ctx)
	if err != nil {
		return err
	}
	var user, group string
	if r.Keep.User {
		user = source.Owner
	}
	if r.Keep.Group {
		group = source.Group
	}
	return SetOwner(r.ctx, made, user, group)
}

// SetOwner asks only for what differs, since naming even the present owner can need a privilege. An empty owner or
// group stays as it is.
func SetOwner(ctx context.Context, e fs.Entry, owner, group string) error {
	if owner == e.Owner {
		owner = ""
	}
	if group == e.Group {
		group = ""
	}
	if owner+group == "" {
		return nil
	}
	return storage.Chown(ctx, e.Path, owner, group)
}
