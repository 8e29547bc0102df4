package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"sync/atomic"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/storage"
)

// A manifest is all that publishing on an object store does. Once it is written, any run can carry it out, and more
// than once. A later version of gomr must still read it.
type manifest struct {
	Run    string                    `json:"run"`
	Files  map[string]storage.Upload `json:"files"`
	Stale  []string                  `json:"stale"` // what the old result has and the new one lacks
	Marked bool                      `json:"marked"`
	// OldMarked says that it replaces a result which had a _SUCCESS file.
	OldMarked bool `json:"oldMarked"`
	// OldHalfCopied says that it replaces a copy which was cut short.
	OldHalfCopied bool `json:"oldHalfCopied,omitempty"`
}

// staleNames returns the entries that are neither among the new files nor above one.
func (o *oldResult) staleNames(files []string) (stale []string) {
	kept := map[string]bool{".": true, successName: true, published.PublishingName: true}
	for _, name := range files {
		for ; !kept[name]; name = path.Dir(name) {
			kept[name] = true
		}
	}
	for name := range o.entries {
		if !kept[name] && kept[path.Dir(name)] {
			stale = append(stale, name)
		}
	}
	return stale
}

func (m *manifest) write(ctx context.Context, out output) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return overwriteFile(ctx, out.Join(published.PublishingName), text)
}

// emptyName is the one file of a result that would have none.
const emptyName = "_EMPTY"

// errUploadLost says that a manifest can no longer be carried out.
var errUploadLost = errors.New("its upload has been aborted")

func (m *manifest) carryOut(ctx context.Context, out output) error {
	if err := out.Join(successName).RemoveAll(ctx); err != nil {
		return err
	}
	err := inParallel(slices.Collect(maps.Keys(m.Files)), func(name string) error { return m.complete(ctx, out, name) })
	if err != nil {
		return err
	}
	if err := inParallel(m.Stale, func(name string) error { return out.Join(name).RemoveAll(ctx) }); err != nil {
		return err
	}
	switch {
	case m.Marked:
		err = overwriteFile(ctx, out.Join(successName), nil)
	case len(m.Files) == 0: // nothing else would be left to make it a folder
		err = overwriteFile(ctx, out.Join(emptyName), nil)
	}
	if err != nil {
		return err
	}
	return out.Join(published.PublishingName).RemoveAll(ctx)
}

func (m *manifest) complete(ctx context.Context, out output, name string) error {
	file := out.Join(name)
	err := out.store.Complete(ctx, file.Name, m.Files[name])
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	run, err := out.store.StagedBy(ctx, file.Name) // an earlier try may have completed it
	if errors.Is(err, os.ErrNotExist) || err == nil && run != m.Run {
		return fmt.Errorf("publish %s: %w", file, errUploadLost)
	}
	return err
}

// undo brings the old result back if none of its files has been replaced. Otherwise neither result can be made whole,
// and it removes both.
func (m *manifest) undo(ctx context.Context, out output) error {
	var begun atomic.Bool
	names := slices.Collect(maps.Keys(m.Files))
	err := inParallel(names, func(name string) error {
		run, err := out.store.StagedBy(ctx, out.Join(name).Name)
		begun.CompareAndSwap(false, run == m.Run)
		if errors.Is(err, os.ErrNotExist) {
			return nil
		}
		return err
	})
	switch {
	case err != nil:
	case begun.Load():
		m.OldMarked, m.OldHalfCopied = false, false // in case this is cut short, and the rest looks untouched
		err = m.write(ctx, out)
		if err == nil {
			err = inParallel(append(names, m.Stale...), func(name string) error { return out.Join(name).RemoveAll(ctx) })
		}
	case m.OldHalfCopied:
		return overwriteFile(ctx, out.Join(published.PublishingName), nil)
	case m.OldMarked:
		err = overwriteFile(ctx, out.Join(successName), nil)
	}
	if err != nil {
		return err
	}
	return out.Join(published.PublishingName).RemoveAll(ctx)
}

// settle finishes or undoes what a dead run had begun to publish, and aborts its other uploads. The caller holds the
// claim.
func (o output) settle(ctx context.Context) error {
	m, err := o.readManifest(ctx)
	if m != nil {
		err = m.carryOut(ctx, o)
	}
	if errors.Is(err, errUploadLost) {
		err = m.undo(ctx, o)
	}
	if err == nil {
		err = o.abortUploads(ctx)
	}
	if err != nil {
		return fmt.Errorf("clear up after an earlier run: %w", err)
	}
	return nil
}

// readManifest returns nil if there is none. An empty file is a copy's mark, which stays until a result is whole.
func (o output) readManifest(ctx context.Context) (*manifest, error) {
	file := o.Join(published.PublishingName)
	r, err := file.Open(ctx)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	m := new(manifest)
	err = json.NewDecoder(r).Decode(m)
	if err == io.EOF {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	for _, name := range slices.AppendSeq(slices.Clone(m.Stale), maps.Keys(m.Files)) {
		if !o.Holds(o.Join(name)) || o.Join(name) == o.Path {
			return nil, fmt.Errorf("%s names %q, which is not in its folder", file, name)
		}
	}
	return m, nil
}
