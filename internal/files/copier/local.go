package copier

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// This file has what only the local disk can hold: links of both kinds, and all the attributes of an Exact copy.

func (r *run) writeLink(s *step) error {
	text, err := os.Readlink(s.source.Path.Name)
	if err != nil {
		return blame(s.sourceShown(), err)
	}
	if !s.built.IsLocal() {
		return errors.ErrUnsupported
	}
	if err := os.Symlink(text, s.built.Name); err != nil || !r.Exact {
		return err
	}
	return keepExactly(r.ctx, s)
}

func findHardLinks(root *step) {
	first := map[fs.Identity]*step{}
	for s := range root.all() {
		if s.kind == file {
			id := s.source.Identities()[0]
			s.sameAs = first[id]
			first[id] = cmp.Or(first[id], s)
		}
	}
}

// finishExactly adds the hard links to a tree that has been built, and gives its folders their attributes.
func finishExactly(ctx context.Context, top *step) error {
	steps := slices.Collect(top.all())
	for _, s := range steps {
		if s.sameAs == nil {
			continue
		}
		if err := os.Link(s.sameAs.built.Name, s.built.Name); err != nil {
			return err
		}
	}
	for _, s := range slices.Backward(steps) {
		if s.kind != folder {
			continue
		}
		if err := cmp.Or(s.built.SyncDir(ctx), keepExactly(ctx, s)); err != nil {
			return err
		}
	}
	return os.Chmod(top.built.Name, top.source.Mode|0o200) // a folder must be writable to be renamed
}

func restoreMode(dir *step) error { return os.Chmod(dir.target.Name, dir.source.Mode) }

func keepExactly(ctx context.Context, s *step) error {
	from, to := s.source.Path, s.built
	info, err := os.Lstat(from.Name)
	if err != nil {
		return err
	}
	st := info.Sys().(*syscall.Stat_t)
	if os.Lchown(to.Name, int(st.Uid), int(st.Gid)) != nil {
		return blame(s.sourceShown(), wouldLose("owner or group"))
	}
	if s.kind != link {
		if err := cmp.Or(copyLists(ctx, from, to), os.Chmod(to.Name, info.Mode())); err != nil {
			return blame(s.sourceShown(), err)
		}
	}
	modified := unix.NsecToTimespec(info.ModTime().UnixNano())
	return unix.UtimesNanoAt(unix.AT_FDCWD, to.Name, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
}

func wouldLose(what string) error {
	return errors.New("it would lose its " + what + " on another volume; copy it with -cp, and then delete it")
}

// copyLists copies the ACLs, and the mark by which --overwrite knows a result.
func copyLists(ctx context.Context, from, to fs.Path) error {
	local, _, _ := fs.As[storage.Attributes](from)
	if mark, _ := local.Mark(ctx, from.Name); mark != "" {
		_ = local.SetMark(ctx, to.Name, mark) // not every volume keeps marks
	}
	acl, err := local.ACL(ctx, from.Name)
	if err == nil {
		err = local.SetACL(ctx, to.Name, acl)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return wouldLose("ACL")
	}
	return err
}
