// Package fs gives the local disk, HDFS and object stores one interface, and turns the paths and patterns that users
// type into files on them.
//
// A step's Prepare gets a [Systems], and other code makes one with [NewSystems]. It resolves a name to a [Path], whose
// methods read, write, list and rename. [Glob] expands a pattern, and a [Walker] goes through a tree.
//
// The rest is for file systems themselves. One implements [FS], and [Renamer] if it has real folders, and gets its
// scheme from [Register]. Jobs can then read from it. Only gomr's own file systems can hold a job's output.
package fs

import (
	"context"
	"io"
	"os"
	"time"
)

// FS is what every file system can do. It is safe for concurrent use. Names are absolute, clean and slash-separated.
// Errors name the path, and answer errors.Is with os.ErrNotExist, os.ErrExist and os.ErrPermission.
//
// A call that waits for a server ends with its context, and so do the calls of a Reader or a Writer that it returned.
type FS interface {
	// URI is the scheme with the authority, such as "file:" or "hdfs://namenode:8020".
	URI() string
	// Stat describes a file, following links. A name below a plain file does not exist.
	Stat(ctx context.Context, name string) (Info, error)
	// List describes a folder's entries in name order, following links. A dangling link is listed as itself.
	List(ctx context.Context, name string) ([]Info, error)
	// Open reads a file.
	Open(ctx context.Context, name string) (Reader, error)
	// Create makes a file that must not exist yet, in a folder that must.
	Create(ctx context.Context, name string) (Writer, error)
	// MkdirAll makes a folder and its missing parents.
	MkdirAll(ctx context.Context, name string) error
	// Remove deletes a file, a link or an empty folder.
	Remove(ctx context.Context, name string) error
	// RemoveAll deletes a tree without following links. A missing one is no error.
	RemoveAll(ctx context.Context, name string) error
}

// A Reader reads one file. It gives io.EOF only at the file's real end.
type Reader interface {
	io.ReadSeekCloser
	// Stat describes the file that was opened, whatever has become of its name.
	Stat() (Info, error)
}

// A Writer writes one file. Close makes the bytes durable.
type Writer interface {
	io.WriteCloser
	// Abort drops the handle without syncing, and may leave the file for the caller to remove. It is harmless
	// after Close.
	Abort()
}

// Info describes a file or folder.
type Info struct {
	Name string // without its folder
	// ID tells this file from another that has had its name: an inode's number, or an object's ETag.
	ID     string
	Device uint64 // the local volume on which ID counts
	Size   int64
	Dir    bool
	Link   bool        // the name is a symbolic link; the other fields describe its target, if any
	Mode   os.FileMode // permission and type bits

	Owner, Group string // by name, or by number if there is none
	HasACL       bool   // a listing of the local disk does not tell

	ModTime, AccessTime time.Time
	ChangeTime          time.Time // of the local inode, which no program can set

	BlockSize   int64
	Replication int
}

// Regular reports whether this is a plain file: not a folder, pipe, device or dangling link.
func (i Info) Regular() bool { return i.Mode.IsRegular() }

// Dangling reports whether this is a link to nothing.
func (i Info) Dangling() bool { return i.Mode&os.ModeSymlink != 0 }

// An Entry is a path with what a listing found there.
type Entry struct {
	Path Path
	Info
}

// pathError names the operation and the path in err, unless err is nil.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: name, Err: err}
}
