package fsshell

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"sync"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// summarize asks the NameNode, which answers at once for any tree. Only listing leaves snapshots out.
func summarize(ctx context.Context, it *item, snapshots bool) (storage.Summary, error) {
	if server, name, ok := fs.As[storage.Server](it.path); ok && snapshots && len(it.path.Mounts()) == 1 {
		sum, err := server.Summary(ctx, name)
		return sum, it.fail(err)
	}
	return addUp(ctx, it)
}

func addUp(ctx context.Context, root *item) (storage.Summary, error) {
	var mu sync.Mutex
	sum := storage.Summary{NameQuota: -1, SpaceQuota: -1}
	add := func(nodes ...*fs.Node) {
		mu.Lock()
		defer mu.Unlock()
		for _, n := range nodes {
			if n.Dir {
				sum.Folders++
				continue
			}
			sum.Files++
			sum.Size += n.Size
			sum.Space += n.Size * int64(n.Replication)
		}
	}
	add(&fs.Node{Entry: root.entry()})
	w := fs.Walker{List: listShown, Follow: fs.FollowAll, Parallel: true}
	w.Leave = func(folder *fs.Node) error {
		add(folder.Children...)
		return nil
	}
	w.Failed = func(n *fs.Node, err error) error { return root.inside(n.Entry).fail(err) }
	err := w.Walk(ctx, root.entry())
	return sum, err
}

func (s *shell) du() error {
	var rows [][3]string
	addRow := func(it *item) error {
		sum, err := summarize(s.ctx, it, !s.flags.has("x"))
		if err != nil {
			return err
		}
		rows = append(rows, [3]string{s.number(sum.Size), s.number(sum.Space), it.shown})
		return nil
	}
	s.each(s.expandAll(s.orHere()), existing(func(it *item) error {
		if s.flags.has("s") || !it.Dir {
			return addRow(it)
		}
		children, err := s.children(it, listStored)
		s.each(children, addRow)
		return err
	}))
	if s.flags.has("v") && len(rows) > 0 {
		rows = append([][3]string{{"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"}}, rows...)
	}
	var sizeWidth, spaceWidth int
	for _, row := range rows {
		sizeWidth, spaceWidth = max(sizeWidth, len(row[0])), max(spaceWidth, len(row[1]))
	}
	for _, row := range rows {
		s.printf("%-*s  %-*s  %s\n", sizeWidth, row[0], spaceWidth, row[1], row[2])
	}
	return nil
}

func (s *shell) count() error {
	quotas := s.flags.has("q") || s.flags.has("u")
	row := func(quota, rest, spaceQuota, spaceRest, folders, files, size, name string) {
		if quotas {
			s.printf("%12s %15s %15s %15s ", quota, rest, spaceQuota, spaceRest)
		}
		if !s.flags.has("u") {
			s.printf("%12s %12s %18s ", folders, files, size)
		}
		s.printf("%s\n", name)
	}
	items := s.expandAll(s.operands)
	if quotas && s.flags.has("x") {
		s.printf("q or u option is given, the -x option is ignored.\n")
	}
	if s.flags.has("v") {
		row("QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA", "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
	}
	s.each(items, existing(func(it *item) error {
		sum, err := summarize(s.ctx, it, quotas || !s.flags.has("x"))
		if err != nil {
			return err
		}
		quota, rest := s.quota(sum.NameQuota, sum.Folders+sum.Files)
		spaceQuota, spaceRest := s.quota(sum.SpaceQuota, sum.Space)
		row(quota, rest, spaceQuota, spaceRest, s.number(sum.Folders), s.number(sum.Files), s.number(sum.Size), it.shown)
		return nil
	}))
	return nil
}

func (s *shell) df() error {
	paths := s.operands
	if len(paths) == 0 {
		paths = []string{"/"}
	}
	rows, columns := [][]string{{"Filesystem", "Size", "Used", "Available", "Use%", "Mounted on"}}, 5
	s.each(s.expandAll(paths), existing(func(it *item) error {
		for _, mount := range it.path.Mounts() {
			space, err := storage.SpaceOf(s.ctx, mount.Target)
			if err != nil {
				return err
			}
			name := strings.Replace(mount.Target.FS.URI(), "file:", "file:///", 1)
			if mount.Target != it.path {
				name, columns = mount.Target.URI(), 6
			}
			share := fmt.Sprintf("%.0f%%", math.Round(100*float64(space.Used)/float64(max(space.Size, 1))))
			rows = append(rows, []string{
				name, s.number(space.Size), s.number(space.Used), s.number(space.Free), share, mount.Name,
			})
		}
		return nil
	}))
	if len(rows) == 1 {
		return nil
	}
	widths := make([]int, columns)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], len(row[i]))
		}
	}
	for _, row := range rows {
		s.printf("%-*s  %*s  %*s  %*s  %*s", widths[0], row[0], widths[1], row[1], widths[2], row[2], widths[3], row[3],
			widths[4], row[4])
		if columns == 6 {
			s.printf("  %s", row[5])
		}
		s.printf("\n")
	}
	return nil
}

// quota writes a limit and what is left of it, which is negative if the limit was set too late.
func (s *shell) quota(limit, used int64) (quota, rest string) {
	if limit < 0 {
		return "none", "inf"
	}
	return s.number(limit), s.number(limit - used)
}

// number writes n in full, or under -h as in "1 K" and "1.5 M".
func (s *shell) number(n int64) string {
	if !s.flags.has("h") || -1024 < n && n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	if n < 0 {
		return "-" + s.number(-n)
	}
	const prefixes = " KMGTPE"
	power := (bits.Len64(uint64(n)) - 1) / 10
	unit := int64(1) << (10 * power)
	if n%unit == 0 {
		return fmt.Sprintf("%d %c", n/unit, prefixes[power])
	}
	rounded := math.Round(10*float64(n)/float64(unit)) / 10 // Java rounds a half up, and fmt to even
	if rounded == 1024 {
		rounded, power = 1, power+1
	}
	return fmt.Sprintf("%.1f %c", rounded, prefixes[power])
}
