// Package rerun keeps a failed attempt in a folder, and runs its task again from there.
//
// The folder holds:
//
//	attempt  what to run; it has the job's configuration and environment, and so may hold secrets
//	work     the attempt's own folder, with the side files as copies that can be edited
//	stdin    all that a streaming task's program would read
//	records  the sorted input of any other reduce task
//	inputs   copies of the temporary files that any other map task reads
//	output   what the last rerun wrote
package rerun

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gomr/internal/files/commit"
	"gomr/internal/files/commit/published"
	"gomr/internal/files/copier"
	"gomr/internal/files/storage"
	"gomr/internal/shellword"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/job/raw"
)

const (
	attemptName = "attempt"
	workName    = "work"
	stdinName   = "stdin"
	recordsName = "records"
	inputsName  = "inputs"
	outputName  = "output"
)

const keptMode = 0o700

// A Failed is an attempt whose job still holds its input.
type Failed struct {
	Plan  *task.Plan
	ID    raw.ID
	Cause error
	// Folder is the attempt's own, as it left it.
	Folder    string
	SideFiles []sidefiles.File
	// Resources are for one more attempt at the task.
	Resources task.Resources
}

// version changes with the form of the kept records.
const version = 1

// stored is the content of the file attemptName.
type stored struct {
	Version   int
	ID        raw.ID
	SideFiles []sideFile
	Kept      time.Time // after the side files were copied

	// Program is set if the task is a streaming program. The rest serves any other task.
	Program *raw.Program
	Plan    task.Description
	Dir     string      // in which the job was started
	Packing raw.Packing // of the kept records; a binary that is built again may decide otherwise
}

type sideFile struct {
	Name     string
	Original string // if it is on the local disk, and no archive
}

// Keep fills dir, which is empty and private, and returns the command that runs the task again.
func Keep(ctx context.Context, dir string, f Failed) (command string, err error) {
	s := stored{Version: version, ID: f.ID, Packing: f.Plan.Job.Packing}
	s.SideFiles, err = f.keepFolder(ctx, dir)
	if err != nil {
		return "", err
	}
	s.Kept = time.Now()
	s.Program, err = f.keepProgram(ctx, dir)
	if err != nil {
		return "", err
	}
	if s.Program == nil {
		s.Plan, err = f.keepPlan(ctx, dir)
		if err != nil {
			return "", err
		}
		s.Dir, _ = os.Getwd() // a job whose folder is gone reads nothing from it
	}
	err = writeFile(filepath.Join(dir, attemptName), func(w io.Writer) error { return gob.NewEncoder(w).Encode(s) })
	if err != nil {
		return "", err
	}
	binary, err := os.Executable()
	return shellword.Quote(binary) + " " + Flag + " " + shellword.Quote(dir), err
}

func (f Failed) keepFolder(ctx context.Context, dir string) ([]sideFile, error) {
	folder, err := f.Plan.Systems.Local(f.Folder)
	if err != nil {
		return nil, err
	}
	// The links to the side files are the only ones that would lead nowhere after the job. The task may have made
	// others, to anything.
	isSideFile := func(link *fs.Node) bool { return sidefiles.IsLinkToCopy(folder, link.Path) }
	work, err := f.Plan.Systems.Local(filepath.Join(dir, workName))
	if err != nil {
		return nil, err
	}
	err = copier.Copy(ctx, folder, copier.Options{Target: work, Follow: isSideFile, Scratch: keptMode})
	var files []sideFile
	for _, file := range f.SideFiles {
		kept := sideFile{Name: file.Name}
		if file.Source.IsLocal() && !file.Archive {
			kept.Original = file.Source.Name
		}
		files = append(files, kept)
	}
	return files, err
}

// keepProgram runs a streaming task with a file in its program's place. It returns nil if no one program stands for
// the task.
func (f Failed) keepProgram(ctx context.Context, dir string) (program *raw.Program, err error) {
	isProgram := f.Plan.Job.MapsByProgram
	if f.ID.Reduce {
		isProgram = f.Plan.Job.ReducesByProgram
	}
	if _, inCombiner := errors.AsType[raw.CombinerError](f.Cause); inCombiner || !isProgram {
		return nil, nil
	}
	output, err := f.Plan.Systems.Local(filepath.Join(dir, outputName))
	if err != nil {
		return nil, err
	}
	resources := f.Resources
	resources.Output, resources.Log = commit.InPlace(output), io.Discard
	resources.Folder = func() (string, error) { return filepath.Join(dir, workName), nil }
	if err := output.MkdirAll(ctx); err != nil {
		return nil, err
	}
	err = writeFile(filepath.Join(dir, stdinName), func(stdin io.Writer) error {
		a := f.Plan.NewAttempt(ctx, f.ID, resources)
		defer a.Fail(context.Canceled)
		a.StandIn = func(p raw.Program) io.Writer {
			program = &p
			return stdin
		}
		_, err := a.Run()
		if _, isDamage := errors.AsType[*format.DataError](err); isDamage { // which the task itself has to show again
			program = nil
			return nil
		}
		return err
	})
	return program, err
}

func (f Failed) keepPlan(ctx context.Context, dir string) (task.Description, error) {
	if f.ID.Reduce {
		if err := f.keepRecords(ctx, dir); err != nil {
			return task.Description{}, err
		}
		return f.Plan.Describe(f.Plan.Maps)
	}
	splits, err := f.keepTemporaryInputs(ctx, dir)
	if err != nil {
		return task.Description{}, err
	}
	maps := make([][]format.Split, len(f.Plan.Maps))
	maps[f.ID.Task] = splits
	return f.Plan.Describe(maps)
}

func (f Failed) keepRecords(ctx context.Context, dir string) error {
	return writeFile(filepath.Join(dir, recordsName), func(w io.Writer) error {
		blocks, out := f.Resources.Input.Open(ctx), gob.NewEncoder(w)
		var err error
		for block := blocks.Next(); block != nil && err == nil; block = blocks.Next() {
			err = out.Encode(block)
		}
		return cmp.Or(err, blocks.Close())
	})
}

// keepTemporaryInputs returns the task's splits, with copies for the files that go when the run ends.
func (f Failed) keepTemporaryInputs(ctx context.Context, dir string) ([]format.Split, error) {
	splits := slices.Clone(f.Plan.Maps[f.ID.Task])
	copies := map[fs.Path]fs.Entry{}
	for i, split := range splits {
		folders := strings.Split(split.Path.Name, "/")
		first := slices.IndexFunc(folders, published.IsWork)
		if first < 0 {
			continue
		}
		if _, copied := copies[split.Path]; !copied {
			// Folders named like name=value are data too.
			name := filepath.Join(dir, inputsName, strconv.Itoa(i), filepath.Join(folders[first+1:]...))
			entry, err := f.copyFile(ctx, split.Path, name)
			if err != nil {
				return nil, err
			}
			copies[split.Path] = entry
		}
		splits[i].Path, splits[i].Version = copies[split.Path].Path, storage.VersionOf(copies[split.Path].Info)
	}
	return splits, nil
}

func (f Failed) copyFile(ctx context.Context, source fs.Path, name string) (entry fs.Entry, err error) {
	entry.Path, err = f.Plan.Systems.Local(name)
	if err != nil {
		return entry, err
	}
	if err := sidefiles.Copy(ctx, source, entry.Path); err != nil {
		return entry, err
	}
	entry.Info, err = entry.Path.Stat(ctx)
	return entry, err
}

func writeFile(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	return cmp.Or(write(w), w.Flush(), file.Close())
}
