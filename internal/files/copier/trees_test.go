package copier_test

import (
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"gomr/conf"
	"gomr/runner/fs"
)

// A tree maps names to contents, or to "-> TARGET" for a link. An empty folder's name ends in a slash.
type tree map[string]string

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func localDir(t *testing.T) fs.Path {
	dir, err := fs.NewSystems(conf.New()).Local(t.TempDir())
	check(t, err)
	return dir.Real()
}

func (content tree) write(t testing.TB, dir fs.Path) {
	t.Helper()
	ctx := t.Context()
	// Last in name order first, so that on a store a _SUCCESS comes after its parts.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(content))) {
		p, text := dir.Join(name), content[name]
		if strings.HasSuffix(name, "/") {
			check(t, p.MkdirAll(ctx))
			continue
		}
		if !p.IsObjectStore() {
			check(t, p.Dir().MkdirAll(ctx))
		}
		switch target, isLink := strings.CutPrefix(text, "-> "); {
		case isLink:
			check(t, os.Symlink(target, p.Name))
		case p.IsLocal():
			check(t, os.WriteFile(p.Name, []byte(text), 0o644))
		default:
			check(t, p.WriteFile(ctx, []byte(text)))
		}
	}
}

// readTree returns all that a folder holds, or nothing if it is missing. With follow, a link stands for its target.
func readTree(t testing.TB, dir fs.Path, follow bool) (tree, error) {
	content := tree{}
	root, err := dir.Entry(t.Context())
	if errors.Is(err, os.ErrNotExist) {
		return content, nil
	}
	check(t, err)
	w := fs.Walker{Follow: func(*fs.Node) bool { return follow }}
	w.Visit = func(n *fs.Node) error {
		switch {
		case n.Link && n.Parent != nil && (!follow || n.Dangling()):
			target, err := os.Readlink(n.Path.Name)
			content[n.Rel()] = "-> " + target
			return err
		case n.Dir:
			return nil
		}
		r, err := n.Path.Open(t.Context())
		if err != nil {
			return err
		}
		text, err := io.ReadAll(r)
		content[n.Rel()] = string(text)
		return errors.Join(err, r.Close())
	}
	w.Leave = func(n *fs.Node) error {
		if len(n.Children) == 0 && n.Parent != nil {
			content[n.Rel()+"/"] = ""
		}
		return nil
	}
	return content, w.Walk(t.Context(), root)
}

func mustRead(t testing.TB, dir fs.Path) tree {
	t.Helper()
	content, err := readTree(t, dir, false)
	check(t, err)
	return content
}

// below returns what lies in a folder, by the names there.
func (content tree) below(dir string) tree {
	inside := tree{}
	for name, text := range content {
		if rest, ok := strings.CutPrefix(name, dir+"/"); dir == "." {
			inside[name] = text
		} else if ok && rest != "" {
			inside[rest] = text
		}
	}
	return inside
}

// add puts other into a folder.
func (content tree) add(dir string, other tree) tree {
	for name, text := range other {
		content[path.Clean(dir+"/"+name)+name[len(strings.TrimSuffix(name, "/")):]] = text
	}
	return content
}

func (content tree) without(drop func(name string) bool) tree {
	rest := maps.Clone(content)
	maps.DeleteFunc(rest, func(name, _ string) bool { return drop(name) })
	return rest
}

// data returns the files that a job would read.
func (content tree) data() tree {
	return content.without(func(name string) bool {
		return strings.HasSuffix(name, "/") || slices.ContainsFunc(strings.Split(name, "/"), fs.IsHidden)
	})
}
