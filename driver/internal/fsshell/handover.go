package fsshell

import "errors"

// A Fallback is Hadoop's own shell, for what only that can do.
//
// A command resolves and lists its paths before it prints or changes anything. If that meets something that gomr
// lacks, such as a scheme, it is not too late to hand the whole command over.
type Fallback interface {
	// Available reports whether there is one.
	Available() bool
	// Decide is called once, before any work, with the reason to hand over or nil. It reports whether gomr goes on.
	Decide(why error) (goOn bool)
}

type noFallback struct{}

func (noFallback) Available() bool   { return false }
func (noFallback) Decide(error) bool { return true }

var (
	errMoreCommands = errors.New("it has more commands to show")
	errYARN         = errors.New("the site files ask for YARN, and gomr copies on this machine alone")
)

// decide asks the Fallback, unless that has been done, and then shows the messages that were held back.
func (s *shell) decide(why error) {
	if s.decided {
		return
	}
	s.decided = true
	s.declined = !s.fallback.Decide(why)
	for _, text := range s.heldBack {
		s.warn(text)
	}
}

// begin comes before a command's first change or output, and reports whether to go on.
func (s *shell) begin() bool {
	s.decide(nil)
	return !s.stopped()
}
