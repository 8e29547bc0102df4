package fs

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"gomr/conf"
)

func TestWalk(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.MkdirAll("top/a/b", 0o755), os.MkdirAll("top/skip/c", 0o755), os.MkdirAll("other/d", 0o755),
		os.Symlink("../other", "top/link"))
	top, localErr := NewSystems(conf.New()).Local("top")
	root, statErr := top.Entry(t.Context())
	if err := errors.Join(err, localErr, statErr); err != nil {
		t.Fatal(err)
	}
	var events []string
	w := Walker{Leave: func(n *Node) error { events = append(events, "/"+n.Name); return nil }}
	w.Visit = func(n *Node) error {
		events = append(events, n.Rel())
		if n.Name == "skip" {
			return SkipDir
		}
		return nil
	}
	if err := w.Walk(t.Context(), root); err != nil || strings.Join(events, " ") != ". a a/b /b /a link skip /top" {
		t.Errorf("got %q, %v", events, err)
	}

	following := Walker{Follow: FollowAll, Parallel: true}
	tree, err := following.Tree(t.Context(), root)
	var names []string
	for n := range tree.All() {
		names = append(names, n.Rel())
	}
	if want := strings.Fields(". a a/b link link/d skip skip/c"); err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q, %v", names, err)
	}

	if err := os.Symlink("../../top", "other/d/back"); err != nil {
		t.Fatal(err)
	}
	if err := following.Walk(t.Context(), root); !errors.Is(err, ErrLoop) {
		t.Errorf("a loop gave %v", err)
	}
}
