package streaming

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"gomr/runner/counters"
	"gomr/runner/internal/job/raw"
)

// A failure shows at most this much of a program's stderr.
const tailLines, tailBytes = 20, 4096

// stderr takes a program's reporter lines, and logs the others.
type stderr struct {
	*settings
	task     *raw.Task
	muted    bool
	counters map[string]*counters.Counter // by GROUP,NAME
	plain    []byte

	mu   sync.Mutex
	last []byte
}

func (s *stderr) take(lines []byte) {
	var status []byte
	s.plain = s.plain[:0]
	for line := range bytes.Lines(lines) {
		report, isReport := bytes.CutPrefix(line, []byte(s.reporterPrefix))
		if text, ok := bytes.CutPrefix(report, []byte("status:")); ok && isReport {
			status = text
		} else if text, ok := bytes.CutPrefix(report, []byte("counter:")); !ok || !isReport || !s.count(text) {
			s.plain = append(s.plain, line...)
		}
	}
	if status != nil {
		s.task.NoteStatus(string(bytes.TrimSpace(status)))
	}
	if len(s.plain) > 0 {
		s.log(s.plain)
	}
}

// count adds GROUP,NAME,AMOUNT to its counter, and reports whether the text has that form.
func (s *stderr) count(text []byte) bool {
	text = bytes.TrimRight(bytes.TrimSpace(text), ",")
	i := bytes.LastIndexByte(text, ',')
	amount, err := strconv.ParseInt(string(text[i+1:]), 10, 64)
	if i < 0 || err != nil {
		return false
	}
	counter := s.counters[string(text[:i])]
	if counter == nil {
		key := string(text[:i])
		group, name, ok := strings.Cut(key, ",")
		if !ok || strings.Contains(name, ",") || s.muted {
			return false
		}
		if s.counters == nil {
			s.counters = map[string]*counters.Counter{}
		}
		counter = s.task.Counter(group, name)
		s.counters[key] = counter
	}
	counter.Add(amount)
	return true
}

func (s *stderr) log(lines []byte) {
	_, _ = s.task.Log.Write(lines) // a log is no reason to fail
	if s.verbose {
		var shown []byte
		id := s.task.ID.String()
		for line := range bytes.Lines(lines) {
			shown = fmt.Appendf(shown, "%s: %s", id, line)
		}
		_, _ = os.Stderr.Write(shown)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = append(s.last, lines...)
	s.last = append(s.last[:0], s.last[max(len(s.last)-tailBytes, 0):]...)
}

// tail returns the last lines as the end of an error's text. Any goroutine may call it.
func (s *stderr) tail() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.last) == 0 {
		return ""
	}
	lines := strings.Split(strings.TrimSuffix(string(s.last), "\n"), "\n")
	return "\nIts stderr ended with:\n  " + strings.Join(lines[max(len(lines)-tailLines, 0):], "\n  ")
}
