package fs

import (
	"context"
	"errors"
	"iter"
	"path"
	"runtime"
	"sync"
)

// A Node is a file or folder that a walk has come to.
type Node struct {
	Entry
	Parent *Node // nil for the root
	// Children are a folder's entries, from the time that it is listed. Only [Walker.Tree] keeps them afterwards.
	Children []*Node
}

// Rel returns the node's name below the root of its walk, or "." for the root.
func (n *Node) Rel() string {
	if n.Parent == nil {
		return "."
	}
	return path.Join(n.Parent.Rel(), n.Name)
}

// All yields the node and everything below it, each folder before its entries.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.each(yield) }
}

func (n *Node) each(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.each(yield) {
			return false
		}
	}
	return true
}

// Child returns the folder's entry of that name, or nil.
func (n *Node) Child(name string) *Node {
	for _, child := range n.Children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// A Walker goes through a tree on any file system. Every field may be left out.
//
// It visits a folder before it lists it, and leaves it after all of its entries. The first error ends the walk.
type Walker struct {
	// List returns a folder's entries in the order in which they are visited. By default it is [Path.List].
	List func(ctx context.Context, folder Entry) ([]Entry, error)
	// Follow says whether to enter a link to a folder. By default only a root that is a link is entered.
	Follow func(link *Node) bool
	// Visit is called for every node, links included. It may return SkipDir.
	Visit func(n *Node) error
	// Leave is called for every folder that was listed.
	Leave func(folder *Node) error
	// Failed takes the error of a folder that cannot be listed. If it returns nil, the walk goes on without that.
	Failed func(folder *Node, err error) error
	// Parallel walks several folders at once, so that the functions must be safe for concurrent use.
	Parallel bool
}

// SkipDir keeps a walk out of the folder that is being visited.
var SkipDir = errors.New("skip this folder") //nolint:staticcheck // named as in io/fs

// ErrLoop is the failure of a walk that would never end.
var ErrLoop = errors.New("it is a link to a folder that holds it")

// FollowAll is the Follow of a walk that enters every link.
func FollowAll(*Node) bool { return true }

// Walk visits root and what lies below it.
func (w Walker) Walk(ctx context.Context, root Entry) error {
	return w.start(ctx, &Node{Entry: root}, false)
}

// Tree is Walk that returns all that it has found.
func (w Walker) Tree(ctx context.Context, root Entry) (*Node, error) {
	tree := &Node{Entry: root}
	return tree, w.start(ctx, tree, true)
}

// listingsAtOnce keeps a walk on a server from waiting on one round trip after another.
const listingsAtOnce = 16

// A walk is one use of a Walker.
type walk struct {
	Walker
	ctx     context.Context
	fail    context.CancelCauseFunc
	keep    bool
	workers chan struct{} // has a place for each further goroutine
}

func (w Walker) start(ctx context.Context, root *Node, keep bool) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	run := &walk{Walker: w, ctx: ctx, fail: fail, keep: keep}
	if w.Parallel && root.Path.IsLocal() {
		run.workers = make(chan struct{}, runtime.GOMAXPROCS(0))
	} else if w.Parallel {
		run.workers = make(chan struct{}, listingsAtOnce)
	}
	if run.visit(root) {
		run.enter(root)
	}
	return context.Cause(ctx)
}

// visit reports whether the walk goes on into n.
func (w *walk) visit(n *Node) bool {
	if w.Visit != nil {
		if err := w.Visit(n); err != nil {
			if !errors.Is(err, SkipDir) {
				w.fail(err)
			}
			return false
		}
	}
	if n.Dir && n.Link && n.Parent != nil {
		return w.Follow != nil && w.Follow(n)
	}
	return n.Dir
}

func (w *walk) enter(folder *Node) {
	if err := w.list(folder); err != nil {
		if w.Failed != nil && w.ctx.Err() == nil {
			err = w.Failed(folder, err)
		}
		if err != nil {
			w.fail(err)
		}
		return
	}
	var others sync.WaitGroup
	for _, child := range folder.Children {
		if w.ctx.Err() != nil || !w.visit(child) {
			continue
		}
		select {
		case w.workers <- struct{}{}:
			others.Go(func() {
				defer func() { <-w.workers }()
				w.enter(child)
			})
		default:
			w.enter(child)
		}
	}
	others.Wait()
	if w.Leave != nil && w.ctx.Err() == nil {
		if err := w.Leave(folder); err != nil {
			w.fail(err)
		}
	}
	if !w.keep {
		folder.Children = nil
	}
}

func (w *walk) list(folder *Node) (err error) {
	if folder.Link && folder.holdsItself() {
		return pathError("list", folder.Path.String(), ErrLoop)
	}
	var entries []Entry
	if w.List != nil {
		entries, err = w.List(w.ctx, folder.Entry)
	} else {
		entries, err = folder.Path.List(w.ctx)
	}
	if err != nil {
		return err
	}
	nodes := make([]Node, len(entries))
	folder.Children = make([]*Node, len(entries))
	for i, entry := range entries {
		nodes[i] = Node{Entry: entry, Parent: folder}
		folder.Children[i] = &nodes[i]
	}
	return nil
}

func (n *Node) holdsItself() bool {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.Is(n.Entry) {
			return true
		}
	}
	return false
}
