package rerun

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gomr/conf"
	"gomr/internal/files/commit"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/shuffle"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/job/raw"
)

// Flag is the first argument of the command that runs a kept task.
const Flag = "--rerun-task"

// Serve runs the kept task and exits, if that is what this process was started for.
func Serve() {
	if len(os.Args) < 2 || os.Args[1] != Flag {
		return
	}
	if len(os.Args) == 2 {
		fmt.Fprintf(os.Stderr, "usage: %s %s DIR [COMMAND...]\n", filepath.Base(os.Args[0]), Flag)
		os.Exit(2)
	}
	if err := run(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
	os.Exit(0)
}

// run runs the task in dir. A command takes the place of a streaming task's own.
func run(dir string, command []string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	s, err := read(dir)
	if err != nil {
		return err
	}
	if s.Program == nil && len(command) > 0 {
		return errors.New("only a streaming mapper or reducer can be given another command; run this binary under the " +
			"debugger")
	}
	ctx := context.Background()
	work, err := fs.NewSystems(conf.New()).Local(filepath.Join(dir, workName))
	if err != nil {
		return err
	}
	for _, file := range s.SideFiles {
		if err := file.followEdits(ctx, work, s.Kept); err != nil {
			return err
		}
	}
	output := filepath.Join(dir, outputName)
	if err := errors.Join(os.RemoveAll(output), os.Mkdir(output, 0o700)); err != nil {
		return err
	}
	if s.Program != nil {
		return execProgram(dir, *s.Program, command)
	}
	return s.runTask(ctx, dir)
}

func read(dir string) (*stored, error) {
	file, err := os.Open(filepath.Join(dir, attemptName))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no kept task; one expires with its job's logs", dir)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	s := new(stored)
	if err := gob.NewDecoder(file).Decode(s); err != nil {
		return nil, fmt.Errorf("read the kept task, which another version may have written: %w", err)
	}
	if s.Version != version {
		return nil, errors.New("another version of gomr has kept the task; run it with that, or run the job again")
	}
	return s, nil
}

// followEdits lets the user edit either a file or its copy. A copy that is as it was kept becomes a link to its
// original, once that has changed.
func (f sideFile) followEdits(ctx context.Context, work fs.Path, kept time.Time) error {
	top, err := work.Join(f.Name).Entry(ctx)
	if f.Original == "" || top.Link || errors.Is(err, os.ErrNotExist) { // the task or the user may have removed it
		return nil
	}
	if err != nil {
		return err
	}
	return fs.Walker{Visit: func(n *fs.Node) error {
		original := filepath.Join(f.Original, n.Rel())
		if n.Link || !n.Regular() || n.ModTime.After(kept) || !changedSince(original, kept) {
			return nil
		}
		return errors.Join(os.Remove(n.Path.Name), os.Symlink(original, n.Path.Name))
	}}.Walk(ctx, top)
}

func changedSince(name string, moment time.Time) bool {
	info, err := os.Stat(name)
	return err == nil && info.ModTime().After(moment)
}

// execProgram becomes the program, so that its output, status and signals are the terminal's.
func execProgram(dir string, p raw.Program, command []string) error {
	if err := os.Chdir(filepath.Join(dir, workName)); err != nil {
		return err
	}
	if len(command) > 0 {
		path, err := exec.LookPath(command[0])
		if err != nil {
			return err
		}
		p.Path, p.Args = path, command
	}
	stdin, err := os.Open(filepath.Join(dir, stdinName))
	if err != nil {
		return err
	}
	if err := unix.Dup2(int(stdin.Fd()), 0); err != nil {
		return err
	}
	err = syscall.Exec(p.Path, p.Args, p.Env)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		err = syscall.Exec("/bin/sh", append([]string{"sh", p.Path}, p.Args[1:]...), p.Env)
	}
	return fmt.Errorf("cannot start %s: %w", p.Path, err)
}

func (s *stored) runTask(ctx context.Context, dir string) error {
	_ = os.Chdir(s.Dir) // for the job's own relative paths, which fail by name if it is gone
	c, err := s.Plan.Configuration()
	if err != nil {
		return err
	}
	work := filepath.Join(dir, workName)
	var names []string
	for _, file := range s.SideFiles {
		names = append(names, filepath.Join(work, file.Name))
	}
	sidefiles.Localize(c, names)
	systems := fs.NewSystems(c)
	defer systems.Close()
	plan, err := s.Plan.Load(ctx, c, systems, s.ID)
	if err != nil {
		return err
	}
	output, err := systems.Local(filepath.Join(dir, outputName))
	if err != nil {
		return err
	}
	resources := task.Resources{
		Output: commit.InPlace(output), Log: os.Stderr, Folder: func() (string, error) { return work, nil },
		Cores: runtime.GOMAXPROCS(0), Buffer: plan.Buffer, Spills: shuffle.NewStore(shuffle.NewBudget(plan.Buffer),
			[]string{dir}, nil),
	}
	defer resources.Spills.Close()
	if s.ID.Reduce {
		file, err := os.Open(filepath.Join(dir, recordsName))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		plan.Job.Packing = s.Packing
		resources.Input = task.Streamed{Blocks: &records{in: gob.NewDecoder(bufio.NewReader(file))}}
	}

	outcome, err := plan.NewAttempt(ctx, s.ID, resources).Run()
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, s.ID.TaskID(), "succeeded")
	for _, name := range outcome.Files {
		fmt.Fprintln(os.Stderr, "It wrote", output.Join(name).Name)
	}
	return nil
}

// records reads the blocks that keepRecords wrote.
type records struct {
	in    *gob.Decoder
	block []byte
	err   error
}

func (r *records) Next() []byte {
	if r.err == nil {
		r.err = r.in.Decode(&r.block)
	}
	if r.err != nil {
		return nil
	}
	return r.block
}

func (r *records) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

func (r *records) Close() error { return r.Err() }
