package commit

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"sync"

	"gomr/internal/files/commit/published"
	"gomr/runner/fs"
)

// An oldTable is an output of which some partitions are about to be replaced. Nobody looks at the others, so that the
// cost does not grow with the table.
type oldTable struct {
	top *oldResult // with no entries but itself and its _SUCCESS file
	// above has those of the folders above the partitions that exist, by their names below the table.
	above map[string]fs.Entry
	// partitions has those that exist.
	partitions map[string]*oldResult
}

// inspectTable returns nil if target does not exist, and refuses one in which those folders may not be replaced.
func inspectTable(ctx context.Context, target fs.Path, folders []string) (*oldTable, error) {
	top, err := statOld(ctx, target, true)
	if top == nil {
		return nil, err
	}
	t := &oldTable{top: top, above: map[string]fs.Entry{Whole: top.entries[Whole]}, partitions: map[string]*oldResult{}}
	if err := t.readTop(ctx); err != nil {
		return nil, err
	}
	var parents []string
	for _, folder := range folders {
		parents = append(parents, path.Dir(folder))
	}
	for name := range withFolders(parents) {
		if err := t.addAbove(ctx, name); err != nil {
			return nil, err
		}
	}
	var mu sync.Mutex
	err = inParallel(folders, func(folder string) error {
		old, err := statOld(ctx, target.Join(folder), true)
		if old == nil {
			return err
		}
		mu.Lock()
		t.partitions[folder] = old
		mu.Unlock()
		old.isPartition = true
		return old.read(ctx)
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *oldTable) readTop(ctx context.Context) error {
	table := t.top.targetDir
	half, err := table.Join(published.PublishingName).Exists(ctx)
	if err != nil {
		return err
	}
	if half {
		return taken("%s is half published; run the command that was cut short again first", table)
	}
	for log, kind := range published.TableLogs {
		if log == published.IcebergLog { // its partitions lie elsewhere, and have no part files
			continue
		}
		managed, err := table.Join(log).Exists(ctx)
		if err != nil {
			return err
		}
		if managed {
			return taken("%s is %s, whose log would not know of new partitions; name another output", table, kind)
		}
	}
	success, err := table.Join(successName).Entry(ctx)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	t.top.entries[successName], t.top.finished = success, true
	return err
}

// addAbove refuses a folder that has records of its own, since a reader would get them beside the new ones below.
func (t *oldTable) addAbove(ctx context.Context, name string) error {
	if name == Whole {
		return nil
	}
	dir := t.top.targetDir.Join(name)
	old, err := statOld(ctx, dir, true)
	if old == nil {
		return err
	}
	t.above[name] = old.entries[Whole]
	entries, err := dir.List(ctx)
	if slices.ContainsFunc(entries, func(e fs.Entry) bool { return !e.Dir && !fs.IsHidden(e.Name) }) {
		return taken("%s has records of its own, and the job would add folders to them; "+
			"pass --partition %s to replace it whole", dir, name)
	}
	return err
}

// staleNames is that of an oldResult, for all partitions.
func (t *oldTable) staleNames(files []string) (stale []string) {
	kept := withFolders(files)
	for folder, old := range t.partitions {
		if kept[folder] {
			stale = append(stale, old.staleIn(folder, kept)...)
		} else {
			stale = append(stale, folder)
		}
	}
	return stale
}
