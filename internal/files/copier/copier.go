// Package copier copies files and trees between any two file systems. Everything in gomr that copies does so here.
//
// [NewPlan] lists the sources and the target, and decides what to do without changing anything. [Plan.Run] then keeps
// these promises:
//
//   - A file appears whole. So does a new folder, unless it is on an object store or the copy is Resumable.
//   - What it reports as copied is durable. Many small files share one sync.
//   - It changes nothing outside the target, and no source. A link in the target is never followed.
//   - A folder with _SUCCESS is a result. Its copy is one whole version of it, or has no _SUCCESS. While a result is
//     written in place, it is claimed as by a job, and marked so that readers refuse it.
package copier

import (
	"context"
	"errors"
	"io"
	"os"

	"gomr/runner/fs"
)

// A Source is a file or folder to copy.
type Source struct {
	fs.Entry
	// Shown is its name in messages. By default that is its path.
	Shown string
	// As is its name in the target, which is then a folder. Without one, its copy is the target itself.
	As string
	// Unpacked puts a folder's entries into the target, in place of the folder.
	Unpacked bool
	// Content, if set, writes the file. The Entry is then only for its size and attributes, and may be zero.
	Content func(ctx context.Context, w io.Writer) error
}

// Existing says what becomes of a file that the target has already.
type Existing int

// The choices.
const (
	Refuse  Existing = iota // it is a failure
	Leave                   // it stays as it is
	Update                  // it is replaced if it differs
	Replace                 // it is replaced
)

// Attributes says what a copy keeps of its source.
type Attributes struct{ Times, User, Group, Mode, ACL, Replication, BlockSize bool }

// Options describe a copy.
type Options struct {
	Target      fs.Path
	TargetShown string

	Existing Existing
	// TrustTimes lets Update pass over a file of the same size that is newer than its source, outside of results.
	TrustTimes bool
	// LastWins lets a file take the place of an earlier source's that lands on the same path.
	LastWins bool
	// Delete removes from the target what the sources lack.
	Delete bool
	// Move removes each source once all of it has been copied.
	Move bool

	// Follow says which links in the sources stand for what they lead to. Others are copied as links, which only
	// the local disk can hold.
	Follow func(link *fs.Node) bool
	Keep   Attributes
	// Exact leaves local files as a rename would, or fails: with hard links, owners, modes, ACLs, times and working files.
	Exact bool

	// Scratch is for a new, private target that need not outlive the process. Nothing is staged or synced, and pipes,
	// devices and links to nothing are left out. Its files get this mode, and its folders let their owner write too.
	Scratch os.FileMode
	// Resumable lets a large new folder appear part by part, so that a second run has less to do.
	Resumable bool
	// StopAtFailure starts no further file after one has failed.
	StopAtFailure bool

	// Threads is the number of files that are copied at once, or 0 for DefaultThreads.
	Threads int
	// Filter, if set, stands between a file's bytes and its Writer.
	Filter func(w io.Writer) io.Writer
}

// DefaultThreads keeps a folder of small files from waiting on one round trip after another.
const DefaultThreads = 8

// An Error is the failure of one source or target.
type Error struct {
	Shown string
	Err   error
}

func (e *Error) Error() string { return e.Shown + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// blame names a path in err, unless err is nil or already names one.
func blame(shown string, err error) error {
	if _, named := errors.AsType[*Error](err); named || err == nil {
		return err
	}
	return &Error{shown, err}
}

// A Report says what a copy has done.
type Report struct {
	Copied, Skipped, Deleted int
	Bytes                    int64
	Failures                 []error // in the order of the sources
	Warnings                 []error
}

// Copy makes the Target a copy of one file or folder, and returns the first failure.
func Copy(ctx context.Context, source fs.Path, o Options) error {
	plan, err := NewPlan(ctx, o, func() ([]Source, error) {
		entry, err := source.Entry(ctx)
		return []Source{{Entry: entry}}, err
	})
	if err != nil {
		return err
	}
	if failures := plan.Run(ctx).Failures; len(failures) > 0 {
		return failures[0]
	}
	return ctx.Err()
}
