package fs

import (
	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func renameSwap(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

const errNoAttribute = unix.ENOATTR

// aclAttributes is empty, since macOS does not show its lists as attributes.
var aclAttributes []string
