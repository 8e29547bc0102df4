package fsshell

import (
	"context"
	"slices"

	"gomr/internal/files/copier"
	"gomr/runner/fs"
)

// listShown lists a folder in name order, as Hadoop shows it.
func listShown(ctx context.Context, dir fs.Entry) ([]fs.Entry, error) {
	entries, err := dir.Path.List(ctx)
	return copier.WithoutChecksums(ctx, entries), err
}

// listStored is listShown in the order that Hadoop prints when it does not sort: a NameNode compares bytes with
// their sign.
func listStored(ctx context.Context, dir fs.Entry) ([]fs.Entry, error) {
	entries, err := listShown(ctx, dir)
	if !dir.Path.IsLocal() {
		signed := func(x, y byte) int { return int(int8(x)) - int(int8(y)) }
		slices.SortFunc(entries, func(a, b fs.Entry) int {
			return slices.CompareFunc([]byte(a.Name), []byte(b.Name), signed)
		})
	}
	return entries, err
}

// children returns the entries that list finds in a folder.
func (s *shell) children(dir *item, list func(context.Context, fs.Entry) ([]fs.Entry, error)) ([]*item, error) {
	entries, err := list(s.ctx, dir.entry())
	if err != nil {
		return nil, dir.fail(err)
	}
	items := make([]*item, len(entries))
	for i, entry := range entries {
		items[i] = dir.inside(entry)
	}
	return items, nil
}

// walk calls do for root and all that is below it, and reports each failure. A command that changes files passes over
// the links that it finds, which may lead out of the folder.
func (s *shell) walk(root *item, do func(it *item, n *fs.Node) error) error {
	w := fs.Walker{List: listStored, Follow: fs.FollowAll}
	w.Visit = func(n *fs.Node) error {
		if s.stopped() || n.Link && n.Parent != nil && s.command.kind != reads {
			return fs.SkipDir
		}
		it := root.inside(n.Entry)
		if err := do(it, n); err != nil {
			s.report(it.fail(err))
			return fs.SkipDir
		}
		return nil
	}
	w.Failed = func(n *fs.Node, err error) error {
		s.report(root.inside(n.Entry).fail(err))
		return nil
	}
	return w.Walk(s.ctx, root.entry())
}

// recursive wraps do to visit everything below a folder as well, if on is set.
func (s *shell) recursive(on bool, do func(*item) error) func(*item) error {
	if !on {
		return existing(do)
	}
	return existing(func(root *item) error {
		return s.walk(root, func(it *item, _ *fs.Node) error { return do(it) })
	})
}
