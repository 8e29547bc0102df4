package copier

import (
	"iter"
	"path"
	"strings"
	"sync/atomic"

	"gomr/runner/fs"
)

// An origin is a Source with its tree.
type origin struct {
	Source
	tree *fs.Node
	top  *step // nil if it is Unpacked
}

func (o *origin) shownOf(n *fs.Node) string {
	if o.Shown == "" {
		return n.Path.String()
	}
	return Spell(n.Path, o.Path, o.Shown)
}

// Spell writes a path at or below a folder in the way that the user has written that folder.
func Spell(p, dir fs.Path, shown string) string {
	rest, isBelow := strings.CutPrefix(p.Name, strings.TrimSuffix(dir.Name, "/")+"/")
	switch {
	case !isBelow || rest == "":
		return shown
	case shown == ".":
		return rest
	}
	return strings.TrimSuffix(shown, "/") + "/" + rest
}

// A kind is what a step makes.
type kind int

const (
	file kind = iota
	folder
	link
)

// A step is one name in the target, with what is to be there.
type step struct {
	kind   kind
	target fs.Path
	parent *step
	origin *origin
	source *fs.Node  // nil for a folder that only receives sources
	old    *fs.Entry // what the target has there, if anything

	skipped bool  // the old file stays
	differs bool  // and is not the source's
	sameAs  *step // the first of several names of one file

	// These are a folder's.
	entries   []*step
	contested bool             // two sources have a file for one of its names
	byName    map[string]*step // made on first use
	spare     []fs.Entry       // what the old one has, and no source
	stages    []fs.Path        // that other copies have left in it
	stage     *stage           // this copy's
	result    *result

	// The work at and below it.
	files int
	bytes int64

	built      fs.Path // where it has been written
	done       bool    // it is in place
	err        error
	incomplete atomic.Bool // it has failed or been given up, or something below it has
}

func (s *step) name() string { return path.Base(s.target.Name) }

func (s *step) entry(name string) *step {
	if s.byName == nil {
		s.byName = make(map[string]*step, len(s.entries))
		for _, entry := range s.entries {
			s.byName[entry.name()] = entry
		}
	}
	return s.byName[name]
}

// all yields the step and those below it, each folder before its entries.
func (s *step) all() iter.Seq[*step] {
	return func(yield func(*step) bool) { s.each(yield) }
}

func (s *step) each(yield func(*step) bool) bool {
	if !yield(s) {
		return false
	}
	for _, entry := range s.entries {
		if !entry.each(yield) {
			return false
		}
	}
	return true
}

// isPending reports whether there is anything to do for the step.
func (s *step) isPending() bool { return s.err == nil && !s.skipped }

// isFinal reports whether the source lies in a result, where a file that has changed is another version's.
func (s *step) isFinal() bool {
	for above := s.parent; above != nil; above = above.parent {
		if above.result != nil && above.result.success != nil {
			return true
		}
	}
	return false
}

// giveUp notes that the step will not be done.
func (s *step) giveUp() {
	for ; s != nil; s = s.parent {
		s.incomplete.Store(true)
	}
}

func (s *step) sourceShown() string { return s.origin.shownOf(s.source) }
