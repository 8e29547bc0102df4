package child

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// watchScript outlives this process by a moment. Each line that it reads lists the live process groups, and its
// input ends when this process does, however that happens. It then kills those groups and, where there is a /proc,
// whatever has the mark $1 in its environment: a process that left its group, or had only just been started.
// It looks twice, because an environment reads as empty while its process is inside exec. All are stopped before
// any is killed, since the death of one command in a pipeline ends the input of the next.
//
// It also holds the children's standard inputs open, so that none reads a clean end before it is killed.
//
// It is a shell and not this binary again, so that no user's init code runs twice and killall spares it.
const watchScript = `
while read -r groups; do live=$groups; done
for group in $live; do kill -s STOP -- "-$group"; done
for pause in 0.2 0; do
	for round in 1 2 3 4 5; do
		marked=$(grep -lF "$1" /proc/[0-9]*/environ)
		[ -n "$marked" ] || break
		for signal in STOP KILL; do
			for file in $marked; do file=${file#/proc/}; kill -s $signal "${file%/*}"; done
		done
	done
	for group in $live; do kill -s KILL -- "-$group"; done
	live=
	sleep $pause
done`

// mark is in the environment of every descendant.
var mark = sync.OnceValue(func() string { return "GOMR_RUN_" + rand.Text() + "=1" })

// A watcher kills the children that are alive when this process ends.
type watcher struct {
	mu     sync.Mutex
	pipe   *os.File
	groups []int
	inputs *keeper
}

var theWatcher watcher

// ready starts the watcher unless it is running.
func (w *watcher) ready() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pipe != nil {
		return nil
	}
	return w.start()
}

func (w *watcher) start() (err error) {
	if w.inputs == nil {
		w.inputs, err = newKeeper()
		if err != nil {
			return err
		}
	}
	r, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	cmd := exec.Command("/bin/sh", "-c", watchScript, "watcher", mark())
	cmd.Stdin, cmd.Dir, cmd.Env = r, "/", []string{"LC_ALL=C", "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.ExtraFiles = []*os.File{w.inputs.queue}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of a signal to this process's group
	if err := cmd.Start(); err != nil {
		_ = pipe.Close()
		// The cause is not wrapped, since it is no fault of the command's.
		return fmt.Errorf("start the process that ends the tasks' children: %v", err)
	}
	go func() { _ = cmd.Wait() }()
	w.pipe = pipe
	return nil
}

func (w *watcher) add(group int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, group)
	if w.tell() == nil {
		return nil
	}
	_ = w.pipe.Close() // someone has killed it
	if err := w.start(); err != nil {
		return err
	}
	return w.tell()
}

func (w *watcher) remove(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = slices.DeleteFunc(w.groups, func(g int) bool { return g == group })
	_ = w.tell() // the next add replaces a dead watcher
}

func (w *watcher) tell() error {
	_, err := fmt.Fprintln(w.pipe, strings.Trim(fmt.Sprint(w.groups), "[]"))
	return err
}
