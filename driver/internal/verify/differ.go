package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gomr/driver/internal/english"
)

const (
	// maxHeld bounds the lines that the search for differences holds.
	maxHeld = 10_000
	// lastLevel is the deepest that an address has bits for.
	lastLevel = 64/levelBits - 1

	shownLines = 4 // of each result
	shownWidth = 160
)

// A surplus is a line with how much more often the second result has it than the first.
type surplus struct {
	line
	times int64
}

// A region is the addresses that start with the same levels.
type region struct {
	prefix uint64
	level  int // the next
}

func (g region) holds(address uint64) bool { return address>>(64-g.level*levelBits) == g.prefix }

// differences returns some of the lines in which two results differ. It reads them again, and holds only the lines of
// buckets whose sums differ. If even one of those has too many, it first divides that one.
func differences(ctx context.Context, a, b *result) ([]surplus, error) {
	var within region
	sums := [2]*buckets{cmp.Or(a.buckets, new(buckets)), cmp.Or(b.buckets, new(buckets))}
	for {
		chosen, lines := choose(sums)
		if lines <= maxHeld || within.level == lastLevel { // by then they are copies of one line
			return collect(ctx, a, b, func(address uint64) bool {
				return within.holds(address) && chosen[bucketOf(address, within.level)]
			})
		}
		within = region{within.prefix<<levelBits | uint64(slices.Index(chosen, true)), within.level + 1}
		for i, r := range []*result{a, b} {
			sums[i] = new(buckets)
			err := r.scan(ctx, func(l line) {
				if address := l.address(); within.holds(address) {
					sums[i].add(l, address, within.level)
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
}

// choose picks the first bucket that differs, and as many more as can be held with it.
func choose(sums [2]*buckets) (chosen []bool, lines int64) {
	chosen = make([]bool, len(sums[0]))
	for i := range chosen {
		size := sums[0][i].lines + sums[1][i].lines
		if sums[0][i] != sums[1][i] && (lines == 0 || lines+size <= maxHeld) {
			chosen[i] = true
			lines += size
		}
	}
	return chosen, lines
}

func collect(ctx context.Context, a, b *result, wanted func(address uint64) bool) ([]surplus, error) {
	found := map[uint64]surplus{}
	count := func(times int64) func(line) {
		return func(l line) {
			if !wanted(l.address()) {
				return
			}
			s, seen := found[l.id]
			if !seen {
				s.line = l
				s.head = bytes.Clone(l.head)
			}
			s.times += times
			found[l.id] = s
		}
	}
	err := cmp.Or(a.scan(ctx, count(-1)), b.scan(ctx, count(1)))
	maps.DeleteFunc(found, func(_ uint64, s surplus) bool { return s.times == 0 })
	return slices.SortedFunc(maps.Values(found), func(x, y surplus) int {
		return cmp.Or(bytes.Compare(x.key(), y.key()), cmp.Compare(x.sign(), y.sign()), bytes.Compare(x.head, y.head),
			cmp.Compare(x.part, y.part))
	}), err
}

func (s surplus) sign() int { return cmp.Compare(s.times, 0) }

// describe shows a few lines that only one of two results has, below the names of their runs.
func describe(ctx context.Context, a, b *result, nameA, nameB string) (string, error) {
	found, err := differences(ctx, a, b)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "  - %s: %s\n  + %s: %s\n", nameA, english.Count(a.all.lines, "line"), nameB,
		english.Count(b.all.lines, "line"))
	if a.sameLines(b) {
		text.WriteString("  They are the same lines, but some lie in other parts.\n")
	}
	shown := firstOfEach(found)
	for i, s := range shown {
		fmt.Fprintf(&text, "  %c %s: %s", "- +"[s.sign()+1], s.place(a.name), s.quote(firstDifference(shown, i)))
		if times := max(s.times, -s.times); times > 1 {
			fmt.Fprintf(&text, " (%d times)", times)
		}
		text.WriteByte('\n')
	}
	return text.String(), nil
}

func firstOfEach(found []surplus) (shown []surplus) {
	count := map[int]int{}
	for _, s := range found {
		count[s.sign()]++
		if count[s.sign()] <= shownLines {
			shown = append(shown, s)
		}
	}
	return shown
}

// place names the line's file. An output's name may be a URI, which must keep its two slashes.
func (l line) place(output string) string {
	if l.part == "" {
		return output
	}
	return strings.TrimSuffix(output, "/") + path.Join("/", l.part)
}

// firstDifference is where a line departs from the most similar one of the other result.
func firstDifference(lines []surplus, i int) (at int) {
	own := lines[i]
	for _, other := range lines {
		if other.sign() == own.sign() || other.text == own.text {
			continue
		}
		same := 0
		for same < min(len(own.head), len(other.head)) && own.head[same] == other.head[same] {
			same++
		}
		at = max(at, same)
	}
	return at
}

// quote shows the line, or of a long one the stretch around the offset. Quotes make its white space visible.
func (l line) quote(at int) string {
	start := 0
	if at >= shownWidth {
		start = at - shownWidth/2
	}
	for start > 0 && !utf8.RuneStart(l.head[start]) {
		start--
	}
	end := min(start+shownWidth, len(l.head))
	text := strconv.Quote(string(l.head[start:end]))
	if start > 0 {
		text = "..." + text
	}
	if int64(end) < l.length {
		text += fmt.Sprintf("... (%d bytes)", l.length)
	}
	return text
}
