package dfs

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"gomr/internal/files/storage"
)

const stickyBit = 0o1000

// Permission returns a mode as HDFS has it.
func Permission(mode os.FileMode) os.FileMode {
	if mode&os.ModeSticky != 0 {
		return mode.Perm() | stickyBit
	}
	return mode.Perm()
}

// Mode is the opposite of Permission.
func Mode(permission os.FileMode, isDir bool) os.FileMode {
	mode := permission.Perm()
	if permission&stickyBit != 0 {
		mode |= os.ModeSticky
	}
	if isDir {
		mode |= os.ModeDir
	}
	return mode
}

// Rights spells the lowest three bits of mode, as in r-x.
func Rights(mode os.FileMode) string { return (mode & 0o7).String()[7:] }

// WholeACL adds to the entries that a NameNode lists those three that it keeps in the mode. It returns "" for none.
func WholeACL(entries []string, mode os.FileMode) string {
	if len(entries) == 0 {
		return ""
	}
	isDefault := func(entry string) bool { return strings.HasPrefix(entry, "default:") }
	own := slices.DeleteFunc(slices.Clone(entries), isDefault)
	middle := "mask::"
	if len(own) == 0 {
		middle = "group::"
	}
	owner, rest := []string{"user::" + Rights(mode>>6)}, []string{middle + Rights(mode>>3), "other::" + Rights(mode)}
	return strings.Join(slices.Concat(owner, own, rest, entries[len(own):]), ",")
}

// SetACL replaces a file's lists. It removes them first, or a default list that acl lacks would stay.
func SetACL(ctx context.Context, editor storage.ACLEditor, name, acl string) error {
	if err := editor.EditACL(ctx, name, storage.RemoveACL, ""); err != nil || acl == "" {
		return err
	}
	return editor.EditACL(ctx, name, storage.ReplaceEntries, acl)
}

// MarkAttribute holds what storage.Attributes calls a mark.
const MarkAttribute = "user.gomr"

// Millis returns a time as HDFS takes it, and for the zero time the number that changes nothing.
func Millis(t time.Time) int64 {
	if t.IsZero() {
		return -1
	}
	return t.UnixMilli()
}
