package raw

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gomr/conf"
	"gomr/runner/counters"
	"gomr/runner/format"
)

// ID identifies an attempt at a task.
type ID struct {
	Job     string // such as job_local1767160800000_0001
	Reduce  bool
	Task    int
	Attempt int
}

// Letter is "m" or "r", as in a part file's name.
func (id ID) Letter() string {
	if id.Reduce {
		return "r"
	}
	return "m"
}

// TaskID spells the task's id as Hadoop does.
func (id ID) TaskID() string {
	return fmt.Sprintf("task%s_%s_%06d", strings.TrimPrefix(id.Job, "job"), id.Letter(), id.Task)
}

// String spells the attempt's id as Hadoop does.
func (id ID) String() string {
	return fmt.Sprintf("attempt%s_%d", strings.TrimPrefix(id.TaskID(), "task"), id.Attempt)
}

// A Task is one attempt at a map or reduce task. The engine sets its fields; its methods serve any goroutine.
type Task struct {
	ID          ID
	Conf        *conf.Conf // shared among tasks: only for reading
	Counters    counters.Set
	MaxCounters int
	Log         io.Writer // takes what the task has to say, from any goroutine

	// NamedOutput opens the task's part of an extra output, in the job's output format. The engine closes it.
	NamedOutput func(name string, schema format.Schema) (Part, error)
	// Part is the file of the job's own output, if all that the task emits last goes to one.
	Part Part
	// Zones are those of the key that a map task is emitting, which travel with its value. Only the goroutine that emits
	// may touch them.
	Zones []byte

	// Folder returns the attempt's private folder, which holds the side files. Unless the engine sets it, that is
	// the working folder, as in a container.
	Folder func() (string, error)
	// OutputFolder makes a folder whose files join the job's output if the attempt is used, and returns its URI.
	OutputFolder func() (string, error)

	// Sampler, in the task that prepares a job, returns a further task for each place of a sample.
	Sampler func(place int) *Task

	// StandIn, if set, takes the standard input of a streaming task's program, which is then not started.
	StandIn func(Program) (stdin io.Writer)

	// Shared holds what the job's tasks in this process have loaded for each other.
	Shared *sync.Map
	// PoisonsLent is the value of PoisonKey.
	PoisonsLent bool

	// Maps is the number of the job's map tasks.
	Maps int
	// Size is the length of a map task's splits together.
	Size int64
	// Buffer is the most memory for a map task's output. Held is the part that the job's Map has taken for a
	// combining table; only the goroutine that emits may touch it.
	Buffer, Held int

	ctx    context.Context
	cancel context.CancelCauseFunc

	// The engine raises these flags and the task lowers them. Checking one costs a record nothing.
	askedAlive, askedProgress atomic.Bool
	progress                  atomic.Uint64
	records, split            atomic.Int64
	pipe                      atomic.Pointer[Pipe]
	status                    atomic.Pointer[string]
	stallReport               atomic.Pointer[func() string]

	mu      sync.Mutex
	notices []string
}

// A Program is how a streaming task starts its command.
type Program struct {
	Path      string
	Args, Env []string
}

// NewTask returns a task that ends with ctx. The caller ends it with Fail at the latest.
func NewTask(ctx context.Context, id ID, c *conf.Conf) *Task {
	t := &Task{ID: id, Conf: c, MaxCounters: math.MaxInt, Log: io.Discard, Folder: os.Getwd, Shared: new(sync.Map)}
	t.PoisonsLent, _ = PoisonKey.Get(c) // the plan has checked it
	t.SetSplit(NoSplit)
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(t.ctx, t.ask)
	return t
}

// Counter returns one of the job's own counters. One too many fails the task.
func (t *Task) Counter(group, name string) *counters.Counter {
	c := t.Counters.Counter(counters.Name{Group: group, Name: name})
	if err := t.Counters.Check(t.MaxCounters); err != nil {
		t.Fail(Permanent(err))
	}
	return c
}

// MaxNotices bounds the lines that an attempt, and all of a job's together, may show the user.
const MaxNotices = 20

// Notice keeps a line for the user, who sees it if the attempt is used.
func (t *Task) Notice(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notices, _ = AddNotice(t.notices, text)
}

// Notices is for the engine. It returns the lines that Notice has kept.
func (t *Task) Notices() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.notices)
}

// AddNotice adds text to notices, unless it is there already or there is no room.
func AddNotice(notices []string, text string) (_ []string, added bool) {
	if len(notices) == MaxNotices || slices.Contains(notices, text) {
		return notices, false
	}
	return append(notices, text), true
}

// Context ends when the attempt fails or is no longer wanted.
func (t *Task) Context() context.Context { return t.ctx }

// Fail ends the attempt. Only the first cause counts.
func (t *Task) Fail(cause error) {
	t.cancel(cause)
	t.ask()
}

// Err returns why the attempt has ended, or nil.
func (t *Task) Err() error { return context.Cause(t.ctx) }

func (t *Task) ask() {
	t.askedAlive.Store(true)
	t.askedProgress.Store(true)
}

// Alive tells the engine that the task is at work, and reports whether it should go on.
func (t *Task) Alive() bool { return !t.askedAlive.Load() || t.answer() }

// IsAskedAlive reports whether a call of Alive is due.
func (t *Task) IsAskedAlive() bool { return t.askedAlive.Load() }

// IsAsked reports whether the engine wants a Report, or has ended the task.
func (t *Task) IsAsked() bool { return t.askedProgress.Load() }

func (t *Task) answer() bool {
	t.askedAlive.Store(false)
	if t.ctx.Err() != nil {
		t.ask()
		return false
	}
	return true
}

// Report is Alive that also says what share of the work, from 0 to 1, is done.
func (t *Task) Report(done float64) bool {
	t.progress.Store(math.Float64bits(done))
	t.askedProgress.Store(false)
	return t.answer()
}

// Poll is for the engine. It returns the last progress, and whether the task has shown life since the last Poll.
func (t *Task) Poll() (done float64, alive bool) {
	t.askedProgress.Store(true)
	return t.Position().Done, !t.askedAlive.Swap(true)
}

// SetStatus notes what the task is doing, which counts as a sign of life.
func (t *Task) SetStatus(status string) {
	t.NoteStatus(status)
	t.Alive()
}

// NoteStatus is SetStatus without the sign of life.
func (t *Task) NoteStatus(status string) { t.status.Store(&status) }

// SetStallReport gives the function, safe for any goroutine, that adds lines to the error if the task times out.
func (t *Task) SetStallReport(report func() string) { t.stallReport.Store(&report) }

// StallReport is for the engine. It returns those lines, each after a line break.
func (t *Task) StallReport() string {
	if report := t.stallReport.Load(); report != nil {
		return (*report)()
	}
	return ""
}

// Status returns the last status that was set.
func (t *Task) Status() string {
	if status := t.status.Load(); status != nil {
		return *status
	}
	return ""
}
