package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"gomr/conf"
	"gomr/internal/files/commit/published"
	"gomr/internal/files/copier"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// An Uploader is the Committer of an object store. Attempts upload their files under their final names and leave
// them incomplete, so that nobody sees them. Publish completes them, as a manifest lays down.
//
// For an output folder named out, it keeps these objects:
//
//	.out.gomr-lock              the claim
//	.out.gomr-tmp/_/_/_/_/NAME  an empty note that an upload to out/NAME may exist
//	out/_PUBLISHING             the manifest, while Publish is at work
type Uploader struct {
	// Scratch is a folder elsewhere for what attempts' programs write. The caller sets it before the first attempt.
	Scratch fs.Path

	output    output
	claim     storage.Claim
	overwrite bool
	begun     bool // the manifest may have been written

	mu       sync.Mutex
	manifest manifest
}

// An output is a folder on an object store.
type output struct {
	fs.Path
	store storage.ObjectStore
}

func outputAt(target fs.Path) output {
	store, _, _ := fs.As[storage.ObjectStore](target)
	return output{target.Unwrapped(), store}
}

// notes holds the names of a run's uploads. A server may be unable to list them by their folder.
func (o output) notes() fs.Path {
	return published.Work(o.Path, published.StageWork).Join(hidingFolders, hidingFolders)
}

// inParallel calls do for each item, and returns the first error.
func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(storage.RequestsAtOnce)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// abortUploads drops all that a run has left incomplete.
func (o output) abortUploads(ctx context.Context) error {
	names, err := o.store.ListAll(ctx, o.notes().Name)
	if err != nil || len(names) == 0 {
		return err
	}
	if err := inParallel(names, func(name string) error {
		return o.store.AbortStaged(ctx, o.Join(name).Name)
	}); err != nil {
		return err
	}
	return published.Work(o.Path, published.StageWork).RemoveAll(ctx)
}

// BeginUploads is Begin for a target on an object store.
func BeginUploads(ctx context.Context, target fs.Path, overwrite bool) (*Uploader, error) {
	out := outputAt(target)
	if out.Dir() == out.Path {
		return nil, conf.Errorf("the output cannot be the root folder %s", target)
	}
	claim, err := storage.TakeClaim(ctx, published.Work(out.Path, published.LockWork))
	if errors.Is(err, storage.ErrHeld) {
		return nil, taken("another run is writing %s: %w", target, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the output %s: %w", target, err)
	}
	err = out.settle(ctx)
	if err == nil {
		_, err = inspect(ctx, target, overwrite)
	}
	if err != nil {
		tidying, release := storage.CleanUpContext(ctx)
		defer release()
		_ = claim.Release(tidying) // else it lapses
		return nil, err
	}
	return &Uploader{
		output: out, claim: claim, overwrite: overwrite, manifest: manifest{
			Run: newRun(), Files: map[string]storage.Upload{},
		},
	}, nil
}

// NewAttempt returns an attempt that uploads under the final names, and completes nothing.
func (u *Uploader) NewAttempt(id string) Attempt {
	return &uploadAttempt{result: u, folder: u.Scratch.Join(id), files: map[string]storage.StagedWriter{}}
}

func (u *Uploader) stage(ctx context.Context, name string) (storage.StagedWriter, error) {
	if err := overwriteFile(ctx, u.output.notes().Join(name), nil); err != nil {
		return nil, err
	}
	return u.output.store.Stage(ctx, u.output.Join(name).Name, u.manifest.Run)
}

func overwriteFile(ctx context.Context, p fs.Path, content []byte) error {
	w, err := storage.Overwrite(ctx, p)
	if err != nil {
		return err
	}
	_, err = w.Write(content)
	return cmp.Or(err, w.Close())
}

func (u *Uploader) add(name string, upload storage.Upload) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if _, taken := u.manifest.Files[name]; taken {
		return sameName(name)
	}
	u.manifest.Files[name] = upload
	return nil
}

// Adopt uploads the files, since they cannot be moved. A store has no links, so each stands for what it leads to.
func (u *Uploader) Adopt(ctx context.Context, dir fs.Path) error {
	var uploads errgroup.Group
	uploads.SetLimit(renamesAtOnce)
	err := walkFiles(ctx, dir, fs.Walker{Follow: fs.FollowAll, Visit: func(n *fs.Node) error {
		if name := n.Rel(); !n.Dir && name != successName {
			uploads.Go(func() error { return u.adoptFile(ctx, n.Entry, name) })
		}
		return nil
	}})
	return cmp.Or(uploads.Wait(), err)
}

func (u *Uploader) adoptFile(ctx context.Context, file fs.Entry, name string) error {
	w, err := u.stage(ctx, name)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := copier.Send(ctx, w, file); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return u.add(name, w.Upload())
}

// Seal only notes in the manifest whether to write _SUCCESS.
func (u *Uploader) Seal(_ context.Context, marked bool) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.manifest.Marked = marked
	return nil
}

// Ready also notes in the manifest what must go of the old result.
func (u *Uploader) Ready(ctx context.Context) error {
	out, files := u.output, u.manifest.Files
	err := inParallel(slices.Collect(maps.Keys(files)), func(name string) error {
		return out.store.CheckStaged(ctx, out.Join(name).Name, files[name])
	})
	if err != nil {
		return err
	}
	old, err := inspect(ctx, out.Path, u.overwrite)
	if err != nil {
		return err
	}
	if old != nil {
		u.manifest.Stale, u.manifest.OldMarked = old.staleNames(slices.Collect(maps.Keys(files))), old.finished
		u.manifest.OldHalfCopied = old.halfCopied
	}
	if err := u.claim.Check(ctx); err != nil {
		return fmt.Errorf("this run no longer holds the output %s: %w", out, err)
	}
	return nil
}

// Publish writes the manifest and carries it out. After an error the output may be half published.
func (u *Uploader) Publish(ctx context.Context) error {
	ctx, release := storage.CleanUpContext(ctx)
	defer release()
	u.begun = true
	if err := u.manifest.write(ctx, u.output); err != nil {
		return err
	}
	if err := u.manifest.carryOut(ctx, u.output); err != nil {
		return fmt.Errorf("%w\n%s is half published; the next run onto it finishes or undoes that", err, u.output)
	}
	return nil
}

// Close aborts the uploads, unless a manifest still needs them.
func (u *Uploader) Close(ctx context.Context) (err error) {
	ctx, release := storage.CleanUpContext(ctx)
	defer release()
	needed := false
	if u.begun {
		needed, err = u.output.Join(published.PublishingName).Exists(ctx)
	}
	if err == nil && !needed {
		err = u.claim.Check(ctx) // or the uploads are those of the run that has taken over
	}
	if err == nil && !needed {
		err = u.output.abortUploads(ctx)
	}
	return errors.Join(err, u.claim.Release(ctx))
}

type uploadAttempt struct {
	result *Uploader
	folder fs.Path

	mu        sync.Mutex
	files     map[string]storage.StagedWriter
	hasFolder bool
}

func (a *uploadAttempt) URI() string { return a.result.output.FS.URI() }

func (a *uploadAttempt) Create(ctx context.Context, name string) (fs.Writer, error) {
	w, err := a.result.stage(ctx, name)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.files[name] = w
	return w, nil
}

func (a *uploadAttempt) Folder(ctx context.Context) (fs.Path, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hasFolder = true
	return a.folder, a.folder.MkdirAll(ctx)
}

func (a *uploadAttempt) Commit(ctx context.Context) error {
	for name, w := range a.files {
		if err := a.result.add(name, w.Upload()); err != nil {
			return err
		}
	}
	if !a.hasFolder {
		return nil
	}
	return a.result.Adopt(ctx, a.folder)
}

// Abort leaves the closed files to Close, since another attempt may be uploading to the same names.
func (*uploadAttempt) Abort(context.Context) {}
