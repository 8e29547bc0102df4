package fsshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/copier"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// An item is a path that a command works on.
type item struct {
	fs.Info
	path   fs.Path
	shown  string // in the form that the user typed: relative, absolute or a URI
	exists bool
}

// fail names the item in err, unless err is nil or already names one.
func (it *item) fail(err error) error {
	_, named := errors.AsType[pathError](err)
	_, namedByCopier := errors.AsType[*copier.Error](err)
	if named || namedByCopier || err == nil {
		return err
	}
	return pathError{it.shown, cause(err)}
}

func (it *item) noParent() error { return it.fail(fmt.Errorf("%w: `%s'", errMissing, it.path.URI())) }

// look describes p, which need not exist.
func look(ctx context.Context, p fs.Path, shown string) (*item, error) {
	info, err := p.Stat(ctx)
	it := &item{Info: info, path: p, shown: shown, exists: err == nil}
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return it, it.fail(err)
}

// inside describes an entry that lies below the item.
func (it *item) inside(e fs.Entry) *item {
	return &item{Info: e.Info, path: e.Path, shown: copier.Spell(e.Path, it.path, it.shown), exists: true}
}

// parentExists takes a path that ends in a slash or a dot as the parent of what is put there.
func (it *item) parentExists(ctx context.Context) (bool, error) {
	last := it.shown[strings.LastIndex(it.shown, "/")+1:]
	if last == "" || last == "." || last == ".." {
		return it.exists, nil
	}
	parent, err := look(ctx, it.path.Dir(), it.shown)
	if it.path.IsObjectStore() && errors.Is(err, os.ErrPermission) { // the user's rights may begin at the item
		return true, nil
	}
	return parent.exists && parent.Dir, err
}

// literal describes the path arg, with no regard for patterns.
func literal(ctx context.Context, resolve func(string) (fs.Path, error), arg string) (*item, error) {
	p, err := resolve(arg)
	if err != nil {
		return nil, err
	}
	return look(ctx, p, arg)
}

var (
	escapedChar = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)\\(.)`)
	})
	uriPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*):(//[^/]|/)`)
	})
)

func isPattern(arg string) bool {
	return strings.ContainsAny(escapedChar().ReplaceAllString(arg, ""), "*?[{")
}

// expand returns what arg matches. A plain path gives one item even if it does not exist; a
// pattern may give none.
func (s *shell) expand(arg string) ([]*item, error) {
	p, err := s.systems.Resolve(arg)
	if err != nil {
		return nil, err
	}
	matches, err := published.Glob(s.ctx, p)
	if err != nil {
		return nil, pathError{arg, cause(err)}
	}
	if len(matches) == 0 && !isPattern(arg) {
		arg = escapedChar().ReplaceAllString(arg, "$1")
		p, err = s.systems.Resolve(arg)
		return []*item{{path: p, shown: arg}}, err
	}
	show, err := s.spelling(arg)
	if err != nil {
		return nil, err
	}
	var items []*item
	for _, m := range matches {
		if m.Path == p || !copier.IsChecksum(s.ctx, m.Path) {
			items = append(items, &item{Info: m.Info, path: m.Path, shown: show(m.Path), exists: true})
		}
	}
	return items, nil
}

// spelling returns a function that writes a path in the form of arg.
func (s *shell) spelling(arg string) (func(fs.Path) string, error) {
	switch uri := uriPrefix().FindStringSubmatch(arg); {
	case uri != nil && uri[2] == "/":
		return func(p fs.Path) string { return uri[1] + "://" + p.Name }, nil
	case uri != nil:
		return fs.Path.URI, nil
	case path.IsAbs(arg):
		return func(p fs.Path) string { return p.Name }, nil
	}
	here, err := s.systems.Resolve(".")
	return func(p fs.Path) string {
		relative, _ := filepath.Rel(here.Name, p.Name) // both are absolute
		return relative
	}, err
}

// expandAll expands args, and reports those that fail or match nothing.
func (s *shell) expandAll(args []string) (all []*item) {
	for _, arg := range args {
		items, err := s.expand(arg)
		if err == nil && len(items) == 0 {
			err = pathError{arg, errMissing}
		}
		s.report(err)
		if err == nil {
			all = append(all, items...)
		}
	}
	return all
}

// expandData is expandAll for a command that reads the files, which must not lie in a half-published result.
func (s *shell) expandData(args []string) []*item {
	expand := s.expander(args)
	var items []*item
	err := published.Settled(s.ctx, func() (iter.Seq[fs.Entry], error) {
		items = expand()
		return entriesOf(items), nil
	})
	if err != nil {
		s.report(err)
		return nil
	}
	return items
}

// expander returns expandAll as a function that can be called again, and reports no failure twice.
func (s *shell) expander(args []string) func() []*item {
	before := s.status
	var items []*item
	return func() []*item {
		if s.status == before {
			items = s.expandAll(args)
		}
		return items
	}
}

func entriesOf(items []*item) iter.Seq[fs.Entry] {
	return func(yield func(fs.Entry) bool) {
		for _, it := range items {
			if !yield(it.entry()) {
				return
			}
		}
	}
}

// checkPublished fails if some of the items lie in a half-published result.
func (s *shell) checkPublished(items ...*item) error {
	return published.Settled(s.ctx, func() (iter.Seq[fs.Entry], error) { return entriesOf(items), nil })
}

// each calls do for each item, and reports its errors.
func (s *shell) each(items []*item, do func(*item) error) {
	for _, it := range items {
		if !s.begin() {
			return
		}
		s.report(it.fail(do(it)))
	}
}

// existing wraps do to refuse an item that does not exist.
func existing(do func(*item) error) func(*item) error {
	return func(it *item) error {
		if !it.exists {
			return errMissing
		}
		return do(it)
	}
}

func (it *item) entry() fs.Entry { return fs.Entry{Path: it.path, Info: it.Info} }

// read lends use the file's content, and fails if that was not one version of it.
func (it *item) read(ctx context.Context, use func(io.Reader) error) error {
	f, err := storage.OpenVersion(ctx, it.path, storage.VersionOf(it.Info))
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return cmp.Or(use(f), f.Check())
}
