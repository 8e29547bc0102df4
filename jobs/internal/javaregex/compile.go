package javaregex

import (
	"errors"
	"regexp/syntax"
	"unicode/utf8"
)

// A Pattern is a compiled expression, with the group that is wanted of each match. It serves any goroutine.
type Pattern struct {
	prog   *syntax.Prog
	group  uint32
	ascii  [][utf8.RuneSelf]bool // the characters that each instruction takes
	prefix []byte                // starts every match
	needed []byte                // is part of every match
	starts [256]bool             // the bytes that can start a match
	empty  bool                  // a match may be empty
	atTop  bool                  // a match can only start the line
}

// Compile reads a Java pattern. Group 0 is the whole match.
func Compile(pattern string, group int) (*Pattern, error) {
	n, err := parse(pattern, group)
	if err != nil {
		return nil, err
	}
	whole := &syntax.Regexp{Op: syntax.OpCapture, Sub: []*syntax.Regexp{n.Regexp}}
	prog, err := syntax.Compile(whole.Simplify())
	if err != nil {
		return nil, err
	}
	p := &Pattern{prog: prog, group: uint32(group), empty: n.empty, atTop: prog.StartCond()&syntax.EmptyBeginText != 0}
	p.needed, _ = literals(whole, nil, nil)
	prefix, _ := prog.Prefix()
	p.prefix, p.ascii = []byte(prefix), make([][utf8.RuneSelf]bool, len(prog.Inst))
	for pc := range prog.Inst {
		for r := range rune(utf8.RuneSelf) {
			p.ascii[pc][r] = takesText(&prog.Inst[pc]) && prog.Inst[pc].MatchRune(r)
		}
	}
	var splits bool
	p.walkFront(uint32(prog.Start), func(pc uint32, inst *syntax.Inst) {
		if takesText(inst) {
			wide := len(inst.Rune) > 0 && inst.Rune[len(inst.Rune)-1] >= utf8.RuneSelf
			for b := range p.starts {
				p.starts[b] = p.starts[b] || b < utf8.RuneSelf && p.ascii[pc][b] || b >= utf8.RuneSelf && wide
			}
		} else if inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg) == syntax.EmptyNoWordBoundary {
			p.walkFront(pc, func(_ uint32, next *syntax.Inst) {
				splits = splits || next.Op == syntax.InstMatch || takesText(next) && next.MatchRune(lowSurrogate)
			})
		}
	})
	if splits {
		return nil, errors.New(`gomr cannot run a leading \B with which Java would match inside a character; ` +
			`follow it with a letter or \w`)
	}
	return p, nil
}

// literals follows what every match must pass through. It returns the longest run of fixed characters so far, and
// the run that re's end continues.
func literals(re *syntax.Regexp, longest, run []byte) (_, _ []byte) {
	switch {
	case re.Op == syntax.OpCharClass && len(re.Rune) == 2 && re.Rune[0] == re.Rune[1] && re.Rune[0] != utf8.RuneError:
		run = utf8.AppendRune(run, re.Rune[0])
		if len(run) > len(longest) {
			longest = run
		}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpAlternate && len(re.Sub) == 1:
		for _, sub := range re.Sub {
			longest, run = literals(sub, longest, run)
		}
	default:
		run = nil
	}
	return longest, run
}

func takesText(inst *syntax.Inst) bool { return inst.Op >= syntax.InstRune }

// lowSurrogate is the first of the UTF-16 units that end a character beyond U+FFFF.
const lowSurrogate = 0xdc00

// walkFront visits the instructions that can be reached from pc without text.
func (p *Pattern) walkFront(pc uint32, visit func(pc uint32, inst *syntax.Inst)) {
	seen := map[uint32]bool{}
	for todo := []uint32{pc}; len(todo) > 0; todo = todo[1:] {
		if pc := todo[0]; !seen[pc] {
			seen[pc] = true
			inst := &p.prog.Inst[pc]
			visit(pc, inst)
			if inst.Op == syntax.InstAlt {
				todo = append(todo, inst.Arg)
			}
			if !takesText(inst) && inst.Op != syntax.InstMatch {
				todo = append(todo, inst.Out)
			}
		}
	}
}
