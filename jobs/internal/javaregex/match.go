package javaregex

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"unicode/utf8"

	"gomr/jobs/internal/needle"
)

// A Matcher searches lines for one goroutine, in time that is linear in the text. It gets faster as it learns the
// text, so it is worth keeping.
type Matcher struct {
	nfa    *nfa
	dfa    *dfa
	useNFA bool // for the rest of this line

	filter      filter
	sample      needle.Sample
	untilSample int // the bytes to pass over before the next line is sampled
	nextPlan    int // at this size of the sample

	lineLength int // of the last line
	untilSkip  int // the lines before Skippable searches again
	pause      int // what that was last set to
}

const (
	firstSample    = 4 << 10 // the bytes from which the first filter is planned
	sampleThinning = 256     // with each so many bytes, the gaps between sampled lines grow by a line

	// After each search in a row that skips no line, Skippable pauses for twice as many lines, up to maxPause.
	maxPause = 31
)

// A match is offsets in a line.
type match struct {
	start, end int
	from, to   int // of the group; to is -1 if that takes no part
}

// Matcher returns a new Matcher.
func (p *Pattern) Matcher() *Matcher {
	n := newNFA(p)
	return &Matcher{nfa: n, dfa: newDFA(n), nextPlan: firstSample}
}

var errHalf = errors.New("here Java would match half of a character; use a pattern that cannot match empty text")

// Each calls emit with the wanted group of every match in line, as a loop over Java's find does. A byte that is not
// UTF-8 counts as one U+FFFD. It fails where the group takes no part in a match.
func (m *Matcher) Each(line []byte, emit func(text []byte)) error {
	m.lineLength = len(line)
	m.untilSample -= len(line)
	if m.untilSample < 0 {
		m.learn(line)
	}
	hit := m.filter.nextHit(line, 0)
	if hit < 0 {
		return nil
	}
	return m.searchLine(line, hit, emit)
}

// Skippable returns an offset in a text of many lines, such that no line that ends before it has a match.
func (m *Matcher) Skippable(text []byte) int {
	m.untilSkip--
	if m.filter.finder == nil || m.untilSkip > 0 {
		return 0
	}
	text = text[:min(len(text), max(m.untilSample, 0))] // the sample must not be of matching lines alone
	hit := m.filter.finder.Index(text, 0)
	if hit < 0 {
		hit = len(text)
	}
	m.untilSample -= hit
	if hit < m.lineLength {
		m.pause = min(2*m.pause+1, maxPause)
	} else {
		m.pause = 0
	}
	m.untilSkip = m.pause
	return hit
}

// learn adds to the sample. A file's top is often unlike its rest, so the sample takes lines from all of the text, ever
// more thinly, and the filter is planned again whenever it has doubled.
func (m *Matcher) learn(line []byte) {
	text := line[:min(len(line), firstSample)]
	m.sample.Add(text)
	size := m.sample.Size()
	m.untilSample = len(text) * (size / sampleThinning)
	if size >= m.nextPlan {
		m.filter, m.nextPlan = planFilter(m.nfa.tree, &m.sample, maxRate), 2*size
	}
}

// searchLine is Each for a line in which the filter has a hit.
func (m *Matcher) searchLine(line []byte, hit int, emit func(text []byte)) error {
	m.nfa.startLine(line)
	m.dfa.startLine()
	// The DFA looks only one character ahead.
	m.useNFA = m.nfa.assertions&syntax.EmptyEndLine != 0 && keepsEnding(line)

	var next match
	for at := 0; at <= len(line) && m.find(at, hit, &next); hit = m.filter.nextHit(line, at) {
		if next.to < 0 {
			return fmt.Errorf("group %d takes no part in the match %.100q", m.nfa.group, line[next.start:next.end])
		}
		emit(line[next.from:next.to])
		at = next.end
		if next.start < next.end {
			continue
		}
		// After an empty match Java moves on by one UTF-16 unit, which may be to the middle of a character.
		_, size := utf8.DecodeRune(line[at:])
		if size == utf8.UTFMax {
			if err := m.matchInside(at+2, emit); err != nil {
				return err
			}
		}
		at += max(size, 1)
	}
	return nil
}

// find looks for the first match from the place at on, given the filter's first hit from there.
func (m *Matcher) find(at, hit int, next *match) (ok bool) {
	line := m.nfa.line
	for hit >= 0 && !m.useNFA {
		at = m.filter.earliestStart(line, at, hit)
		switch m.dfa.find(at, hit, next) {
		case found:
			return true
		case failed:
			return false
		case paused:
			at = next.end
			hit = m.filter.nextHit(line, at)
		case gaveUp:
			m.useNFA = true
		}
	}
	if hit >= 0 {
		*next, ok = m.nfa.findNext(at)
	}
	return ok
}

// matchInside emits the match that starts in the middle of a character, if there is one.
func (m *Matcher) matchInside(middle int, emit func(text []byte)) error {
	m.useNFA, m.nfa.middle = true, middle
	half, ok := m.nfa.find(middle)
	if !ok || half.start != middle {
		return nil
	}
	if half.end > half.start || half.to < 0 {
		return errHalf
	}
	emit(nil)
	return nil
}
