package streaming

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"gomr/runner/format"
	"gomr/runner/format/writable"
	"gomr/runner/internal/job/raw"
	"gomr/runner/streaming/internal/child"
)

// maxUnread is how much input a program may leave when it exits. It is the size of Hadoop's buffer, whose last
// write is the only one that may fail.
const maxUnread = 128 << 10

// A filter is one run of a command. Its caller appends the start of each line to input, and calls endLine.
type filter struct {
	*command
	task   *raw.Task
	emit   raw.Emit
	splits []format.Split // that a mapper has been given so far
	source *raw.Source    // that a mapper is being given, if any
	muted  bool           // output and counters are dropped

	input   []byte
	path    string
	process *child.Process
	standIn io.Writer // takes the input in place of a process
	pipe    pipe
	stderr  stderr
	stopped bool // the program has left too much input
	err     error
}

// inputSize leaves room for the line that fills a block.
const inputSize = child.BlockSize + 4096

var inputBuffers = sync.Pool{New: func() any { return new([inputSize]byte) }}

func (c *command) newFilter(t *raw.Task, emit raw.Emit) *filter {
	return &filter{command: c, task: t, emit: emit}
}

// start starts the program, and reports whether it runs.
func (f *filter) start() bool {
	dirs, err := f.makeFolders()
	if err != nil {
		f.task.Fail(err)
		return false
	}
	f.stderr.settings, f.stderr.task, f.stderr.muted = f.settings, f.task, f.muted
	f.path, err = f.find(dirs.work)
	if err != nil {
		f.err = raw.Permanent(fmt.Errorf("cannot start: %w", err))
		return false
	}
	env := f.environment.of(f.task, f.taskKind, f.splits, dirs)
	if f.task.StandIn != nil {
		f.standIn = f.task.StandIn(raw.Program{Path: f.path, Args: f.args, Env: env})
		return true
	}
	f.process, err = child.Start(f.task.Context(), child.Spec{
		Path: f.path, Args: f.args, Env: env, Dir: dirs.work,
		Stdout: f.emitLines, Stderr: f.stderr.take, MaxLine: f.maxLine, Alive: func() { f.task.Alive() },
	})
	if errors.Is(err, syscall.ENOENT) {
		f.err = raw.Permanent(errors.New("cannot start: the interpreter that its #! line names does not exist"))
	} else if err != nil {
		f.err = fmt.Errorf("cannot start: %w", err)
	}
	if err != nil {
		return false
	}
	f.input = inputBuffers.Get().(*[inputSize]byte)[:0]
	f.pipe.process = f.process
	if f.role != combiner {
		f.task.SetPipe(&f.pipe)
		f.task.SetStallReport(f.describeStall)
	}
	return true
}

func (f *filter) makeFolders() (dirs folders, err error) {
	dirs.work, err = f.task.Folder()
	if err != nil {
		return dirs, err
	}
	name := "tmp" // as in a container
	for f.ships(name) {
		name += "_"
	}
	dirs.temp = filepath.Join(dirs.work, name)
	if err := os.Mkdir(dirs.temp, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return dirs, err
	}
	dirs.output, err = f.task.OutputFolder()
	return dirs, err
}

// endLine adds a line's last field and its ending, and reports whether more is wanted.
func (f *filter) endLine(kind writable.Type, payload []byte) bool {
	if len(payload) > child.BlockSize && kind.IsBytes() { // too long to be worth a copy
		if !f.flush() || !f.write(payload) {
			return false
		}
		payload = nil
	}
	f.input = append(appendField(f.input, kind, payload), '\n')
	return len(f.input) < child.BlockSize || f.flush()
}

// flush writes the input, and reports whether more is wanted.
func (f *filter) flush() bool {
	input := f.input
	f.input = f.input[:0]
	return f.write(input)
}

func (f *filter) started() bool { return f.process != nil || f.standIn != nil }

func (f *filter) write(input []byte) bool {
	if f.standIn != nil {
		_, f.err = f.standIn.Write(input)
		return f.err == nil
	}
	if f.source != nil {
		f.source.Report() // the write may take long
	}
	f.pipe.offer(len(input))
	f.err = f.process.Write(input)
	f.stopped = f.stopped || f.process.Unread() > maxUnread
	return f.err == nil && !f.stopped
}

// finish waits for the program and checks how it ended. It fails the task directly, so that the error does not name
// the last record read, which is rarely the cause.
func (f *filter) finish() error {
	if f.started() && f.err == nil && f.task.Err() == nil {
		f.flush()
		if f.err == nil && f.process != nil {
			f.err = f.wait()
		}
		if f.err == nil {
			f.pipe.succeed()
		}
	}
	if errors.Is(f.err, child.ErrLongLine) {
		f.err = raw.Permanent(fmt.Errorf("wrote a line of more than %d bytes; raise "+
			"mapreduce.input.linerecordreader.line.maxlength", f.maxLine))
	}
	if f.err != nil && f.task.Err() == nil {
		hint := cmp.Or(scriptHint(f.path), f.shippingHint())
		err := fmt.Errorf("the %s `%s`%s %w%s%s", f.name, f.text, f.where(), f.err, hint, f.stderr.tail())
		if f.role == combiner {
			err = raw.CombinerError{Err: err}
		}
		f.task.Fail(err)
	}
	return f.task.Err()
}

// where names the split that a mapper was reading. A program may buffer its input, so the record that it failed on
// can lie in an earlier one.
func (f *filter) where() string {
	if len(f.splits) == 0 {
		return ""
	}
	i := f.task.Position().Split
	if i <= 0 {
		return " on " + f.splits[0].String()
	}
	return fmt.Sprintf(" on %s (or an earlier split, if it reads ahead)", f.splits[i])
}

func (f *filter) wait() error {
	status, err := f.process.Wait()
	code := status.ExitStatus()
	switch {
	case err != nil:
		return fmt.Errorf("was lost: %w", err)
	case f.acceptAll || code == 0 || slices.Contains(f.accepted, code):
	case status.Signaled():
		return fmt.Errorf("was ended by signal %d (%v)", int(status.Signal()), status.Signal())
	case code == 1 && strings.HasSuffix(f.args[0], "grep"):
		return fmt.Errorf("exited with status 1, as grep does when nothing matches; to allow that, pass -D %s=1", acceptKey)
	default:
		return fmt.Errorf("exited with status %d", code)
	}
	if f.stopped || f.process.Unread() > maxUnread {
		return fmt.Errorf("stopped reading its input (broken pipe) and exited with status %d; it must read to the end, as "+
			"on Hadoop", code)
	}
	return nil
}

// describeStall is called from another goroutine when the task times out.
func (f *filter) describeStall() string {
	state := "was still running"
	if f.process.Lingering() {
		state = "had exited, but a process that it started still held its output; give that one >/dev/null"
	}
	return fmt.Sprintf("\nthe %s `%s` %s%s", f.name, f.text, state, f.stderr.tail())
}

func (f *filter) close() {
	if f.process == nil {
		return
	}
	f.process.Close()
	if cap(f.input) == inputSize {
		inputBuffers.Put((*[inputSize]byte)(f.input[:inputSize]))
	}
}

// emitLines cuts each line into key and value.
func (f *filter) emitLines(lines []byte) {
	switch {
	case f.muted:
	case len(f.outSeparator) == 1 && f.keyFields <= 1:
		emitAtByte(lines, f.outSeparator[0], f.emit)
	default:
		for line := range bytes.Lines(lines) {
			f.emit(cutFields(line[:len(line)-1], f.outSeparator, f.keyFields))
		}
	}
}

// emitAtByte is the usual case. One search for the separator serves all the lines before the next one that has it.
func emitAtByte(lines []byte, separator byte, emit raw.Emit) {
	for at := -1; len(lines) > 0; {
		if at < 0 {
			at = bytes.IndexByte(lines, separator)
			if at < 0 {
				at = len(lines)
			}
		}
		end := bytes.IndexByte(lines, '\n')
		if at < end {
			emit(lines[:at], lines[at+1:end])
		} else {
			emit(lines[:end], nil)
		}
		lines, at = lines[end+1:], at-end-1
	}
}

// cutFields cuts a line at its nth separator. A line with fewer is all key.
func cutFields(line, separator []byte, n int) (key, value []byte) {
	for from := 0; ; n-- {
		i := bytes.Index(line[from:], separator)
		if i < 0 {
			return line, nil
		}
		from += i + len(separator)
		if n <= 1 {
			return line[:from-len(separator)], line[from:]
		}
	}
}

// scriptHint is a further line for an error, if an editor has spoiled the program's #! line.
func scriptHint(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	switch line, _, _ := bytes.Cut(head, []byte("\n")); {
	case bytes.HasPrefix(line, []byte("\ufeff#!")):
		return "\n" + filepath.Base(path) + " has a byte order mark before its #!; save it without one"
	case bytes.HasPrefix(line, []byte("#!")) && bytes.HasSuffix(line, []byte("\r")):
		return "\n" + filepath.Base(path) + " has Windows line endings, which spoil its #! line; save it with LF"
	}
	return ""
}
