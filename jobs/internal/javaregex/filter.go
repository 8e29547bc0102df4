package javaregex

import (
	"regexp/syntax"
	"unicode/utf8"

	"gomr/jobs/internal/needle"
)

// A filter skips the text in which no match can be. Every match contains one of its needles.
type filter struct {
	needles []needle.Needle
	finder  *needle.Finder
	lead    span // what a match may have before its needle
}

// A span describes the texts that a part of a pattern matches.
type span struct {
	bytes needle.Set
	size  int // at most
}

const unbounded = 1 << 30

func (s span) then(next span) span {
	s.bytes.AddSet(next.bytes)
	s.size += min(next.size, unbounded-s.size)
	return s
}

func (s span) or(other span) span {
	s.bytes.AddSet(other.bytes)
	s.size = max(s.size, other.size)
	return s
}

// earliestStart returns the first place, from first on, at which a match could start if no needle starts before hit.
func (f *filter) earliestStart(line []byte, first, hit int) int {
	at, limit := hit, first
	if f.lead.size < unbounded {
		limit = max(first, hit-f.lead.size)
	}
	for at > limit && f.lead.bytes.Has(line[at-1]) {
		at--
	}
	for at > first && !utf8.RuneStart(line[at]) {
		at--
	}
	return at
}

const (
	// maxRate is the share of places at which stopping for needles costs as much as the DFA's reading all of them.
	maxRate = 1.0 / 32

	// maxEffort keeps planning for a huge pattern to milliseconds. It counts the nodes visited.
	maxEffort    = 10_000
	finderEffort = 50
)

// A planner picks the needles that are rarest in a sample of the text.
type planner struct {
	sample    *needle.Sample
	effort    int // that is left
	encodings map[*syntax.Regexp]beginning
}

// planFilter returns the best filter for a simplified expression, or nil if it has none.
func planFilter(re *syntax.Regexp, sample *needle.Sample) *filter {
	p := &planner{sample: sample, effort: maxEffort, encodings: map[*syntax.Regexp]beginning{}}
	return p.best(re)
}

func (p *planner) best(re *syntax.Regexp) *filter {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return p.bestInTurn(re.Sub)
	case syntax.OpAlternate:
		return p.bestOfEach(re.Sub)
	}
	return nil
}

// bestInTurn tries the needles that start at each part of a concatenation, and those inside each.
func (p *planner) bestInTurn(parts []*syntax.Regexp) (best *filter) {
	var lead span
	for i := 0; i < len(parts) && p.effort > 0; i++ {
		var needles []needle.Needle
		for _, b := range p.beginningsInTurn(parts[i:], maxNeedleSize) {
			needles = append(needles, b.Needle)
		}
		for _, f := range []*filter{p.filter(needles, span{}), p.best(parts[i])} {
			if f != nil && (best == nil || f.finder.Rate < best.finder.Rate) {
				best = f
				best.lead = lead.then(f.lead)
			}
		}
		lead = lead.then(p.span(parts[i]))
	}
	return best
}

// bestOfEach joins the best needles of alternatives.
func (p *planner) bestOfEach(alternatives []*syntax.Regexp) *filter {
	var needles []needle.Needle
	var lead span
	for _, one := range alternatives {
		f := p.best(one)
		if f == nil || len(needles)+len(f.needles) > maxNeedles {
			return nil
		}
		needles, lead = append(needles, f.needles...), lead.or(f.lead)
	}
	return p.filter(needles, lead)
}

func (p *planner) filter(needles []needle.Needle, lead span) *filter {
	if needle.Shortest(needles) == 0 {
		return nil
	}
	p.effort -= finderEffort
	return &filter{needles, needle.NewFinder(needles, p.sample), lead}
}

func (p *planner) span(re *syntax.Regexp) (s span) {
	if re.Op == syntax.OpCharClass {
		s = span{p.encoding(re).Needle[0], 1}
		if len(re.Rune) > 0 && re.Rune[len(re.Rune)-1] >= utf8.RuneSelf {
			s.bytes.AddRange(utf8.RuneSelf, 0xff)
			s.size = utf8.UTFMax
		}
	}
	for _, sub := range re.Sub {
		if re.Op == syntax.OpAlternate {
			s = s.or(p.span(sub))
		} else {
			s = s.then(p.span(sub))
		}
	}
	if re.Op == syntax.OpStar || re.Op == syntax.OpPlus {
		s.size = unbounded
	}
	return s
}
