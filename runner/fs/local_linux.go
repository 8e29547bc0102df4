package fs

import (
	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func renameSwap(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

const errNoAttribute = unix.ENODATA

// aclAttributes hold a file's own list, and the one that a folder hands down.
var aclAttributes = []string{"system.posix_acl_access", "system.posix_acl_default"}
