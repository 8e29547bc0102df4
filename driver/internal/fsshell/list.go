package fsshell

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gomr/runner/fs"
)

// lister prints listings. Its columns widen as it goes, and never narrow.
type lister struct {
	*shell
	replicas, owner, group, size int
}

// orHere returns the operands, or the working folder if there are none.
func (s *shell) orHere() []string {
	if len(s.operands) == 0 {
		return []string{"."}
	}
	return s.operands
}

func (s *shell) ls() error {
	l := &lister{shell: s, replicas: 3, size: 10}
	s.each(s.expandAll(s.orHere()), existing(func(it *item) error {
		if it.Dir && !s.flags.has("d") {
			return l.listFolder(it)
		}
		l.widen(it.Info)
		l.print(it)
		return nil
	}))
	return nil
}

func (l *lister) listFolder(folder *item) error {
	if l.flags.has("R") {
		return l.listTree(folder)
	}
	children, err := l.children(folder, listShown)
	if len(children) > 0 && !l.flags.has("C") {
		l.printf("Found %d items\n", len(children))
	}
	slices.SortStableFunc(children, l.compare)
	for _, it := range children {
		l.widen(it.Info)
	}
	l.each(children, func(it *item) error {
		l.print(it)
		return nil
	})
	return err
}

func (l *lister) listTree(root *item) error {
	const groupSize = 100         // Hadoop aligns a recursive listing in such groups
	printed := map[*fs.Node]int{} // of each folder that is under way
	return l.walk(root, func(it *item, n *fs.Node) error {
		if n.Parent == nil {
			return nil
		}
		rest := n.Parent.Children[printed[n.Parent]:]
		if printed[n.Parent]%groupSize == 0 {
			for _, next := range rest[:min(groupSize, len(rest))] {
				l.widen(next.Info)
			}
		}
		printed[n.Parent]++
		if len(rest) == 1 {
			delete(printed, n.Parent)
		}
		l.print(it)
		return nil
	})
}

func (l *lister) time(it *item) time.Time {
	if l.flags.has("u") {
		return it.AccessTime
	}
	return it.ModTime
}

func (l *lister) compare(a, b *item) int {
	if l.flags.has("r") {
		a, b = b, a
	}
	switch {
	case l.flags.has("t"):
		return l.time(b).Compare(l.time(a))
	case l.flags.has("S"):
		return cmp.Compare(b.Size, a.Size)
	}
	return cmp.Compare(a.Name, b.Name)
}

func (l *lister) widen(info fs.Info) {
	l.replicas = max(l.replicas, len(strconv.Itoa(info.Replication)))
	l.owner = max(l.owner, utf8.RuneCountInString(info.Owner))
	l.group = max(l.group, utf8.RuneCountInString(info.Group))
	l.size = max(l.size, len(strconv.FormatInt(info.Size, 10)))
}

func (l *lister) print(it *item) {
	name := it.shown
	if l.flags.has("q") {
		name = strings.Map(func(r rune) rune {
			if !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Z) {
				return '?'
			}
			return r
		}, name)
	}
	if l.flags.has("C") {
		l.printf("%s\n", name)
		return
	}
	kind, replicas := "-", strconv.Itoa(it.Replication)
	if it.Dir {
		kind, replicas = "d", "-"
	}
	aclMark := " "
	if it.HasACL {
		aclMark = "+"
	}
	l.printf("%s%s%s%*s %-*s %-*s %*s %s %s\n", kind, modeLetters(it.Mode), aclMark, l.replicas, replicas,
		l.owner, it.Owner, l.group, it.Group, l.size, l.number(it.Size), l.time(it).Local().Format("2006-01-02 15:04"), name)
}

// modeLetters returns permissions as in rwxr-xr-t.
func modeLetters(mode os.FileMode) string {
	letters := mode.Perm().String()[1:]
	switch {
	case mode&os.ModeSticky == 0:
		return letters
	case mode&1 == 0:
		return letters[:8] + "T"
	}
	return letters[:8] + "t"
}
