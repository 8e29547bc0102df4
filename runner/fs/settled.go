package fs

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

func beingPublished(dir Path) error {
	return fmt.Errorf("%s is in the middle of being published; try again, "+
		"or if the job or copy that writes it was killed, run that again first", dir)
}

// isShared reports whether a folder is such as /tmp, where anybody could leave a mark that stops all readers.
func isShared(dir Info) bool { return dir.Mode&os.ModeSticky != 0 && dir.Mode&0o002 != 0 }

// Settled calls list until what that finds is one whole version of each result. It fails if some of it lies in a
// folder that is being published part by part.
func Settled(ctx context.Context, list func() (iter.Seq[Entry], error)) error {
	const mostListings, pause = 12, 250 * time.Millisecond
	var last uint64
	for listings := range mostListings {
		start := time.Now()
		entries, err := list()
		if err != nil {
			return err
		}
		o := observation{start: start}
		if err := o.take(ctx, entries); err != nil {
			return err
		}
		if !o.recent.Load() || listings > 0 && o.digest.Load() == last {
			return nil
		}
		last = o.digest.Load()
		if listings > 0 {
			time.Sleep(pause)
		}
	}
	return fmt.Errorf("a result was replaced again and again %w", ErrChanged)
}

// An observation is the state of the results that some entries lie in, just after these were listed.
type observation struct {
	start  time.Time     // of the listing
	recent atomic.Bool   // one of them may have been published since
	digest atomic.Uint64 // is the same in the next observation, unless one is published in between
}

var digestSeed = maphash.MakeSeed()

func (o *observation) add(e Entry) {
	type named struct {
		name string
		Version
	}
	o.digest.Add(maphash.Comparable(digestSeed, named{e.Path.Name, e.Version()}))
}

// take looks into every folder that is or holds one of the entries, at any depth.
func (o *observation) take(ctx context.Context, entries iter.Seq[Entry]) error {
	var looking errgroup.Group
	looking.SetLimit(RequestsAtOnce)
	seen := map[Path]bool{}
	for entry := range entries {
		dir := entry.Path
		if !entry.Dir {
			dir = dir.Dir()
		}
		if !entry.Dir && entry.Path.IsObjectStore() { // where two _SUCCESS of one second look alike
			o.add(entry)
		}
		for ; !seen[dir] && dir.Name != "/"; dir = dir.Dir() {
			seen[dir] = true
			folder := dir
			looking.Go(func() error { return o.lookInto(ctx, folder) })
		}
	}
	return looking.Wait()
}

func (o *observation) lookInto(ctx context.Context, dir Path) error {
	const clockStep = 2 * time.Second // a server may tell the time in whole seconds
	_, _, err := statWithAge(ctx, dir.Join(PublishingName))
	switch {
	case err == nil:
		if info, err := dir.Stat(ctx); err == nil && isShared(info) {
			return nil
		}
		return beingPublished(dir)
	case errors.Is(err, os.ErrPermission): // a policy may open only the folders below
		return nil
	case !errors.Is(err, os.ErrNotExist):
		return err
	}
	success, age, err := statWithAge(ctx, dir.Join(SuccessName))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	// One that cannot be read, as under a key that this user lacks, counts as new.
	if err != nil || age < time.Since(o.start)+clockStep {
		o.recent.Store(true)
	}
	o.add(success)
	return nil
}

// statWithAge says for how long a file has surely been there. That is 0 on HDFS, whose times can be set.
func statWithAge(ctx context.Context, p Path) (Entry, time.Duration, error) {
	if store, name, ok := As[ObjectStore](p); ok {
		info, age, err := store.Age(ctx, name)
		return Entry{p, info}, age, err
	}
	file, err := p.Entry(ctx)
	if file.ChangeTime.IsZero() {
		return file, 0, err
	}
	return file, time.Since(file.ChangeTime), err
}
