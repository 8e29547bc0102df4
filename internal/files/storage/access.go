package storage

import (
	"context"
	"os"

	"gomr/runner/fs"
)

// Access says who may use a file or folder.
type Access struct {
	Mode         os.FileMode
	Owner, Group string
	ACL          string // see [Attributes.ACL]
}

// AccessOf reads who may use a file or folder.
func AccessOf(ctx context.Context, e fs.Entry) (access Access, err error) {
	access = Access{Mode: e.Mode & (os.ModePerm | os.ModeSticky | os.ModeSetgid), Owner: e.Owner, Group: e.Group}
	attributes, name, ok := fs.As[Attributes](e.Path)
	if ok && (e.HasACL || e.Path.IsLocal()) {
		access.ACL, err = attributes.ACL(ctx, name)
	}
	return access, err
}

// Restrict closes a new file or folder to whoever old keeps out, so that it can take the place of the one that old
// was read from. A folder stays open to its owner, who could not move it otherwise.
func Restrict(ctx context.Context, e fs.Entry, old Access) error {
	attributes, name, ok := fs.As[Attributes](e.Path)
	if !ok {
		return nil
	}
	fresh, err := AccessOf(ctx, e)
	if err != nil {
		return err
	}
	mode, acl := fresh.Mode.Perm()&old.Mode.Perm(), old.ACL
	if acl != "" {
		mode = old.Mode.Perm() // the group's bits are the list's mask
	}
	if fresh.Group != old.Group && attributes.Chown(ctx, name, "", old.Group) != nil {
		mode, acl = withoutGroup(mode, acl != ""), ""
	}
	if e.Dir {
		mode |= 0o700 | old.Mode&os.ModeSticky | (old.Mode|fresh.Mode)&os.ModeSetgid
	}
	if acl != fresh.ACL {
		if err := attributes.SetACL(ctx, name, acl); err != nil {
			return err
		}
	}
	if mode != fresh.Mode || acl != fresh.ACL {
		if err := attributes.Chmod(ctx, name, mode); err != nil {
			return err
		}
	}
	if fresh.Owner != old.Owner {
		_ = attributes.Chown(ctx, name, old.Owner, "") // only a superuser can, and nothing opens up without it
	}
	return nil
}

// withoutGroup returns the mode for a file that cannot have the group that mode was meant for. Anybody may be in
// its group or outside, so both get only the rights that both had.
func withoutGroup(mode os.FileMode, hadACL bool) os.FileMode {
	shared := mode >> 3 & mode & 0o7
	if hadACL { // it may have named people to keep out
		shared = 0
	}
	return mode&0o700 | shared<<3 | shared
}
