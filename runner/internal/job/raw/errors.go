package raw

import (
	"errors"

	"gomr/conf"
	"gomr/internal/files/storage"
	"gomr/runner/format"
)

// ErrTwoGoroutines is the failure of a task whose calls of one emit function have overlapped.
var ErrTwoGoroutines = Permanent(errors.New("emit was called from two goroutines at once; call it from one, or hold " +
	"a mutex around it"))

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that is certain to repeat, so that the task is not tried again.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// IsPermanent reports whether trying again is pointless.
func IsPermanent(err error) bool {
	var (
		setting *conf.Error
		data    *format.DataError
	)
	return errors.As(err, new(permanent)) || errors.As(err, &setting) || errors.As(err, &data) ||
		errors.Is(err, storage.ErrChanged)
}

// A CombinerError is the failure of a streaming job's combiner, and not of its task's own program.
type CombinerError struct{ Err error }

func (e CombinerError) Error() string { return e.Err.Error() }
func (e CombinerError) Unwrap() error { return e.Err }

// ErrKilled says that someone has ended a job on its cluster.
var ErrKilled = errors.New("was killed")
