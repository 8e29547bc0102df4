package fsshell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"slices"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/copier"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// This file has the commands that make one file of several, or add to a file's end.

const stdinName = "-"

func (it *item) isStdin() bool { return it.path.FS == nil }

func (s *shell) getmerge() error {
	args, last := s.splitOperands()
	target, err := literal(s.ctx, s.systems.Local, last)
	if err != nil {
		return err
	}
	if target.Dir {
		return target.fail(errIsDir)
	}
	expand := s.expander(args)
	var files []*item
	err = published.Settled(s.ctx, func() (iter.Seq[fs.Entry], error) {
		matches := expand()
		files, err = s.filesIn(matches)
		return entriesOf(slices.Concat(matches, files)), err
	})
	if err != nil || s.status != 0 { // a merge that lacks a source would pass for a whole one
		return err
	}
	if i := slices.IndexFunc(files, target.isSameFile); i >= 0 { // a second merge would hold the first one too
		return files[i].fail(message("Is both a source and the target; merge to a file elsewhere"))
	}
	if s.flags.has("skip-empty-file") {
		files = slices.DeleteFunc(files, func(f *item) bool { return f.Regular() && f.Size == 0 })
	}
	if target.isStream() {
		return s.appendTo(target, files)
	}
	return s.join(files, target, copier.Replace)
}

// filesIn puts each folder's files in its place.
func (s *shell) filesIn(items []*item) (files []*item, err error) {
	for _, it := range items {
		found := []*item{it}
		switch {
		case !it.exists:
			return nil, it.fail(errMissing)
		case it.Dir:
			found, err = s.children(it, copier.ListData)
			if err != nil {
				return nil, err
			}
		}
		files = append(files, found...)
	}
	return slices.DeleteFunc(files, func(f *item) bool { return f.Dir }), nil
}

func (it *item) isSameFile(other *item) bool {
	return it.exists && other.exists && !other.isStdin() && it.entry().Is(other.entry())
}

func (s *shell) appendToFile() error {
	args, last := s.splitOperands()
	target, err := s.destination(last)
	if err != nil {
		return err
	}
	sources, err := s.localSources(args)
	if err != nil {
		return err
	}
	if err := s.checkJoinable(sources, target); err != nil { // an append cannot be taken back
		return err
	}
	switch {
	case target.Dir:
		return target.fail(errIsDir)
	case !target.exists:
		return s.join(sources, target, copier.Refuse)
	}
	return s.appendTo(target, sources)
}

func (s *shell) checkJoinable(sources []*item, target *item) error {
	for _, it := range sources {
		switch {
		case !it.exists:
			return it.fail(errMissing)
		case it.Dir:
			return it.fail(errIsDir)
		case target.isSameFile(it):
			return it.fail(message("It and " + target.shown + " are identical"))
		}
	}
	return s.checkPublished(slices.DeleteFunc(slices.Clone(sources), (*item).isStdin)...)
}

// copyToStream is a copy onto a pipe or a device, which can only be written to.
func (s *shell) copyToStream(list func() ([]*item, error), target *item) error {
	sources, err := list()
	if err != nil {
		return err
	}
	if err := cmp.Or(s.checkDestination(sources, target), s.checkJoinable(sources, target)); err != nil {
		return err
	}
	return s.appendTo(target, sources)
}

// join makes target, and the folders above it, out of files.
func (s *shell) join(files []*item, target *item, existing copier.Existing) error {
	source := copier.Source{Shown: target.shown}
	source.Size = sizeOf(files)
	source.Content = func(ctx context.Context, w io.Writer) error { return s.sendAll(ctx, w, files) }
	o := defaultOptions(target)
	o.Existing = existing
	return s.copyOne(source, target, o)
}

func sizeOf(files []*item) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}

// appendTo keeps what was written before a failure, as a shell's >> does.
func (s *shell) appendTo(target *item, files []*item) error {
	if stdin, _ := s.stdin.(*os.File); slices.ContainsFunc(files, (*item).isStdin) && target.isOpenAs(stdin) {
		return target.fail(message("Is also the command's input"))
	}
	if !s.begin() {
		return nil
	}
	ctx, release := storage.CleanUpContext(s.ctx) // an open file would keep others from it for a while on HDFS
	defer release()
	w, err := openEnd(ctx, target.path)
	if err != nil {
		return target.fail(err)
	}
	bar := s.showProgress(target, sizeOf(files))
	defer bar.end()
	return target.fail(cmp.Or(s.sendAll(s.ctx, bar.follow(w), files), w.Close(), copier.DropChecksum(ctx, target.path)))
}

func (s *shell) sendAll(ctx context.Context, w io.Writer, files []*item) error {
	for _, f := range files {
		err := s.send(ctx, w, f)
		if err == nil && s.flags.has("nl") {
			_, err = io.WriteString(w, "\n")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send writes a file to w. Standard input and pipes can block for ever, so they are read on a goroutine that a signal
// need not wait for.
func (s *shell) send(ctx context.Context, w io.Writer, it *item) error {
	if !it.isStdin() && it.Regular() {
		return sendFile(ctx, w, it)
	}
	out, in := io.Pipe()
	defer func() { _ = out.Close() }()
	defer context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })()
	go func() {
		if !it.isStdin() {
			in.CloseWithError(sendFile(ctx, in, it))
			return
		}
		_, err := io.CopyBuffer(in, struct{ io.Reader }{s.stdin}, make([]byte, bufferSize))
		in.CloseWithError(nameFailure(it, err))
	}()
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, out, make([]byte, bufferSize))
	return err
}

func sendFile(ctx context.Context, w io.Writer, it *item) error {
	err := copier.Send(ctx, w, it.entry())
	if failed, ok := errors.AsType[*copier.ReadError](err); ok {
		return nameFailure(it, failed.Err)
	}
	return err
}

// nameFailure keeps the copier from blaming the target for a source's failure.
func nameFailure(source *item, err error) error {
	if err == nil {
		return nil
	}
	return &copier.Error{Shown: source.shown, Err: err}
}
