package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync/atomic"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/storage"
	"gomr/internal/host/process"
	"gomr/runner/fs"
)

// A manifest is all that publishing on an object store does. Once it is written, any run can carry it out, and more
// than once. A later version of gomr must still read it.
type manifest struct {
	Run    string                    `json:"run"`
	Job    string                    `json:"job,omitempty"` // is the same for a rerun of the command
	Files  map[string]storage.Upload `json:"files"`
	Stale  []string                  `json:"stale"` // what the old result has and the new one lacks
	Marked bool                      `json:"marked"`
	// OldMarked says that it replaces a result which had a _SUCCESS file.
	OldMarked bool `json:"oldMarked"`
	// OldHalfCopied says that it replaces a copy which was cut short.
	OldHalfCopied bool `json:"oldHalfCopied,omitempty"`
	// Partitions, if set, are the only folders of a table that it changes.
	Partitions []string `json:"partitions,omitempty"`

	id   string // of the file under the manifest's name, as this run last saw or wrote it
	lost bool   // undo has removed both results
}

// staleNames returns the entries that are neither among the new files nor above one.
func (o *oldResult) staleNames(files []string) (stale []string) {
	kept := withFolders(files)
	kept[successName], kept[published.PublishingName] = true, true
	return o.staleIn(".", kept)
}

// staleIn returns those of its entries, with the folder that it lies in, that are not kept though their parents are.
func (o *oldResult) staleIn(folder string, kept map[string]bool) (stale []string) {
	for name := range o.entries {
		if name = path.Join(folder, name); !kept[name] && kept[path.Dir(name)] {
			stale = append(stale, name)
		}
	}
	return stale
}

func (m *manifest) write(ctx context.Context, out output) error {
	text, err := json.Marshal(m)
	if err == nil {
		m.id, err = out.store.Put(ctx, out.Join(published.PublishingName).Name, text, m.id)
	}
	return err
}

func (m *manifest) remove(ctx context.Context, out output) error {
	return out.store.Delete(ctx, out.Name, fs.Info{Name: published.PublishingName, ID: m.id})
}

// isFrom reports whether the manifest is from an earlier run of the job. One without a job may be anyone's, and counts
// if it was to make a new output.
func (m *manifest) isFrom(job string) bool {
	if m == nil {
		return false
	}
	replaces := m.OldMarked || m.OldHalfCopied || len(m.Stale) > 0
	return m.Job == job || m.Job == "" && !replaces
}

// emptyName is the one file of a result that would have none.
const emptyName = "_EMPTY"

// errUploadLost says that a manifest can no longer be carried out.
var errUploadLost = errors.New("its upload has been aborted")

func (m *manifest) carryOut(ctx context.Context, out output) error {
	if err := out.store.Delete(ctx, out.Name, fs.Info{Name: successName}); err != nil {
		return err
	}
	err := inParallel(slices.Collect(maps.Keys(m.Files)), func(name string) error { return m.complete(ctx, out, name) })
	if err != nil {
		return err
	}
	if err := out.removeAll(ctx, m.Stale); err != nil {
		return err
	}
	switch {
	case m.Marked:
		err = out.mark(ctx, successName)
	case len(m.Files) == 0 && m.Partitions == nil: // nothing else would be left to make it a folder
		err = out.mark(ctx, emptyName)
	}
	if err != nil {
		return err
	}
	return m.remove(ctx, out)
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
		m.lost = true
		m.OldMarked, m.OldHalfCopied = false, false // in case this is cut short, and the rest looks untouched
		err = m.write(ctx, out)
		if err == nil {
			err = out.removeAll(ctx, append(names, m.Stale...))
		}
	case m.OldHalfCopied:
		_, err = out.store.Put(ctx, out.Join(published.PublishingName).Name, nil, m.id)
		return err
	case m.OldMarked:
		err = out.mark(ctx, successName)
	}
	if err != nil {
		return err
	}
	return m.remove(ctx, out)
}

// settle finishes or undoes what a dead run had begun to publish, and aborts its other uploads. The caller holds the
// claim. It returns the dead run's manifest, if there was one.
func (o output) settle(ctx context.Context) (*manifest, error) {
	m, err := o.readManifest(ctx)
	if err != nil {
		return nil, err
	}
	if m != nil {
		if err := m.finishOrUndo(ctx, o); err != nil {
			return nil, o.halfPublished(ctx, err)
		}
		o.removeOuterWork(ctx, m)
	}
	notes, err := o.readNotes(ctx)
	if err != nil {
		return nil, err
	}
	return m, o.dropUploads(ctx, notes)
}

func (m *manifest) finishOrUndo(ctx context.Context, out output) error {
	ctx, done := out.steady(ctx)
	defer done()
	err := m.carryOut(ctx, out)
	if errors.Is(err, errUploadLost) {
		return m.undo(ctx, out)
	}
	return err
}

// removeOuterWork clears up after a manifest without a job, whose run kept its claim and notes beside the output.
func (o output) removeOuterWork(ctx context.Context, m *manifest) {
	if m.Job != "" {
		return
	}
	for _, kind := range []published.WorkKind{published.StageWork, published.LockWork} {
		_ = o.Dir().Join("." + o.Base() + string(kind)).RemoveAll(ctx) // the user's rights may end at the output
	}
}

// steady returns the context of a publish, which no signal ends. The caller calls done.
func (o output) steady(ctx context.Context) (_ context.Context, done func()) {
	return context.WithoutCancel(ctx), process.WarnIfCutShort(fmt.Sprintf("%s is %v", o, published.ErrHalf))
}

// halfPublished adds to an error what has become of the output. It wraps a signal too, which would else hide it.
func (o output) halfPublished(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", context.Cause(ctx), err)
	}
	return fmt.Errorf("%w\n%s is %w", err, o, published.ErrHalf)
}

// readManifest returns nil if there is none. An empty file is a copy's mark, which stays until a result is whole.
func (o output) readManifest(ctx context.Context) (*manifest, error) {
	file := o.Join(published.PublishingName)
	m, id, err := readJSON[manifest](ctx, file)
	if m == nil {
		return nil, err
	}
	m.id = id
	for _, name := range slices.AppendSeq(slices.Clone(m.Stale), maps.Keys(m.Files)) {
		if err := o.checkName(name, file); err != nil {
			return nil, err
		}
	}
	return m, nil
}
