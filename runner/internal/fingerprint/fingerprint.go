// Package fingerprint notes what a result was made from, so that --if-changed can tell whether it is up to date.
//
// A fingerprint is written after its result is published, and names the versions of that result's files. So one that
// is stale, cut short or missing only makes a job run.
package fingerprint

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"gomr/internal/files/commit"
	"gomr/internal/files/commit/published"
	"gomr/runner/fs"
)

const format = 1

// A record is a stored format, which docs/stored-formats.md describes.
type record struct {
	Format   int      `json:"format"`
	Program  string   `json:"program"`
	Settings string   `json:"settings"`
	Salt     string   `json:"salt"`
	Secrets  string   `json:"secrets,omitempty"`
	Sources  []Source `json:"sources"`

	Folders []string `json:"folders"`
	Marked  bool     `json:"marked"`
	Result  string   `json:"result"`
}

// A Slot is the place of one run's fingerprint in an output.
type Slot struct {
	output   fs.Path
	file     fs.Path
	settings *Settings
}

// NewSlot returns the one slot of a whole result. A table has one for each set of owned partitions, or where runs name
// none, for each set of inputs and settings.
func NewSlot(output fs.Path, scope commit.Scope, settings *Settings) Slot {
	name := "all"
	if len(scope.Owned) > 0 {
		name = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", scope.Owned)))
	} else if scope.Overwrite == commit.OverwritePartitions {
		name = settings.digest()[:32]
	}
	// Hadoop hides only the last name that a pattern matches.
	return Slot{output, output.Join(published.FingerprintsName, "_", "_", "_"+name), settings}
}

// Write notes that the folders have just been published, from the sources. The caller holds the output's claim.
func (s Slot) Write(ctx context.Context, sources []Source, folders []string, marked bool) (err error) {
	r := record{Format: format, Settings: s.settings.digest(), Salt: rand.Text(), Folders: folders, Marked: marked}
	for _, source := range sources {
		source.Name = s.settings.censor.Hide(source.Name) // it then names no file, and counts as changed
		r.Sources = append(r.Sources, source)
	}
	var programErr, secretsErr error
	r.Program, programErr = ownBinary()
	r.Secrets, secretsErr = s.settings.secretsDigest(r.Salt)
	r.Result, err = resultDigest(ctx, s.output, folders)
	if err := cmp.Or(programErr, secretsErr, err); err != nil {
		return err
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := s.file.Remove(ctx); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if !s.file.IsObjectStore() {
		if err := s.file.Dir().MkdirAll(ctx); err != nil {
			return err
		}
	}
	return s.file.WriteFile(ctx, append(text, '\n'))
}

// Change says why the job must run, or returns "" if its result is up to date. Any doubt is a reason.
func (s Slot) Change(ctx context.Context, systems *fs.Systems) string {
	r, err := s.read(ctx)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Sprintf("%s has no fingerprint of such a run", s.output)
	}
	if err != nil {
		return fmt.Sprintf("the fingerprint cannot be read: %v", err)
	}
	change, err := s.compare(ctx, systems, r)
	if err != nil {
		return fmt.Sprintf("something may have changed: %v", err)
	}
	return change
}

func (s Slot) read(ctx context.Context) (r record, err error) {
	file, err := s.file.Open(ctx)
	if err != nil {
		return r, err
	}
	defer func() { _ = file.Close() }() // only read from
	const most = 64 << 20
	if err := json.NewDecoder(io.LimitReader(file, most)).Decode(&r); err != nil {
		return r, fmt.Errorf("%s: %w", s.file, err)
	}
	if r.Format != format || slices.ContainsFunc(r.Sources, func(s Source) bool { return s.Name == "" }) {
		return r, fmt.Errorf("%s has another format", s.file)
	}
	return r, nil
}

func (s Slot) compare(ctx context.Context, systems *fs.Systems, r record) (change string, err error) {
	if program, err := ownBinary(); err != nil || program != r.Program {
		return "the program has changed", err
	}
	if s.settings.digest() != r.Settings {
		return "the settings or the paths have changed", nil
	}
	for _, source := range r.Sources {
		if changed, err := source.hasChanged(ctx, systems); changed || err != nil {
			return fmt.Sprintf("the %s %s has changed", source.Kind, source.Name), err
		}
	}
	if secrets, err := s.settings.secretsDigest(r.Salt); err != nil || secrets != r.Secrets {
		return "a secret among the settings has changed", err
	}
	if whole, err := s.isWhole(ctx, r); !whole {
		return fmt.Sprintf("the result in %s is no longer as it was published", s.output), err
	}
	return "", nil
}

func (s Slot) isWhole(ctx context.Context, r record) (bool, error) {
	if result, err := resultDigest(ctx, s.output, r.Folders); err != nil || result != r.Result {
		return false, err
	}
	if half, err := s.output.Join(published.PublishingName).Exists(ctx); half || err != nil {
		return false, err
	}
	if !r.Marked {
		return true, nil
	}
	return s.output.Join(published.SuccessName).Exists(ctx)
}
