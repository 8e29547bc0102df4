package raw

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

var errExited = errors.New("the function's goroutine exited without returning")

// Protect calls f, and returns a panic as an error that carries the stack. It gives f a goroutine of its own, which
// [Unwind] can end.
func Protect(f func() error) error {
	result := make(chan error, 1)
	go runProtected(f, result)
	return <-result
}

func runProtected(f func() error, result chan<- error) {
	err := errExited
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v%s", p, describeStack())
		}
		result <- err
	}()
	err = f()
}

// Unwind leaves the job's function from inside a loop whose task has ended, so that the code after the loop cannot
// take a part of the input for all of it. A panic would not do, since the job could recover from it.
//
// On a goroutine that the job has started, it blocks for ever: a deferred close or Done would tell the job's function
// that the input is complete.
func Unwind() {
	for frame := range callers() {
		if frame.Function == protectedFunction || strings.HasPrefix(frame.Function, "iter.Pull") { // which passes the exit on
			runtime.Goexit()
		}
	}
	select {}
}

func callers() iter.Seq[runtime.Frame] {
	counters := make([]uintptr, 1024)
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters)])
	return func(yield func(runtime.Frame) bool) {
		for more := true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			more = yield(frame) && more
		}
	}
}

// describeStack gives a line to each call between Protect and the panic. Where the job's own code is among them, it
// leaves out the engine's.
func describeStack() string {
	frames := panickingFrames()
	if slices.ContainsFunc(frames, isJobs) {
		frames = slices.DeleteFunc(frames, isEngines)
	}
	var lines []string
	for _, frame := range frames {
		lines = append(lines, fmt.Sprintf("\n\tat %s (%s:%d)", frame.Function, frame.File, frame.Line))
	}
	const ends = 8
	if len(lines) > 2*ends+1 {
		lines = slices.Replace(lines, ends, len(lines)-ends, "\n\tat ...")
	}
	return strings.Join(lines, "")
}

var (
	thisPackage       = reflect.TypeFor[ID]().PkgPath()
	protectedFunction = thisPackage + ".runProtected"
)

func panickingFrames() (frames []runtime.Frame) {
	panicked := false
	for frame := range callers() {
		switch {
		case frame.Function == "runtime.gopanic":
			panicked = true
		case frame.Function == protectedFunction:
			return frames
		case panicked && !strings.HasPrefix(frame.Function, "runtime."):
			frames = append(frames, frame)
		}
	}
	return frames
}

func isEngines(frame runtime.Frame) bool {
	engine, _, _ := strings.Cut(thisPackage, "internal/")
	return strings.HasPrefix(frame.Function, engine)
}

// isJobs reports whether a frame is in the program's own module.
func isJobs(frame runtime.Frame) bool {
	build, known := debug.ReadBuildInfo()
	inModule := known && strings.HasPrefix(frame.Function, build.Main.Path)
	return strings.HasPrefix(frame.Function, "main.") || inModule && !isEngines(frame)
}
