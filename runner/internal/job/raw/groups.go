package raw

import (
	"bytes"
	"cmp"
	"slices"

	"gomr/runner/internal/mem"
)

// Groups steps through sorted records a group at a time:
//
//	for in.NextGroup() {
//		for in.NextValue() {
//			use(in.Key(), in.Value())
//		}
//	}
type Groups struct {
	cursor   Cursor
	task     *Task
	groupLen func(key []byte) int

	// The current value is pack[start:end]. That is all of the record's, unless the engine has packed it.
	Packing    Packing
	pack       []byte
	start, end int

	state    groupState
	finished bool   // NextGroup has returned false
	first    []byte // a copy of the group's first key
	prefix   int    // how much of it decides the group
	began    int64  // Records at the group's start

	Tally
}

type groupState uint8

const (
	unread  groupState = iota // before the first record
	entered                   // the cursor is at the group's first record, which NextValue has yet to give
	inside                    // the cursor is at a record that NextValue gave
	beyond                    // the cursor is at the next group's first record
	ended
)

// Groups groups the records of blocks as Reduce takes them. The records stop when the task ends.
func (j *Job) Groups(t *Task, blocks Blocks) *Groups {
	return &Groups{cursor: Cursor{More: blocks}, task: t, groupLen: j.GroupLen, Packing: j.Packing}
}

// GroupsByKey is Groups for Combine, which takes them by their whole keys.
func (j *Job) GroupsByKey(t *Task, blocks Blocks) *Groups {
	return &Groups{cursor: Cursor{More: blocks}, task: t, Packing: j.Packing}
}

// Rewrite has each block pass through a function, whose keys group by groupLen. Call it before NextGroup.
func (g *Groups) Rewrite(rewrite func(block []byte) []byte, groupLen func(key []byte) int) {
	blocks := g.cursor.More
	g.groupLen, g.cursor.More = groupLen, func() []byte {
		if block := blocks(); block != nil {
			return rewrite(block)
		}
		return nil
	}
}

// NextGroup moves to the next group, past any values that were left, and reports whether there is one.
func (g *Groups) NextGroup() bool {
	if g.state == unread {
		g.state = ended
		if g.cursor.Next() {
			g.state = beyond
		}
	}
	for g.state < beyond && g.NextValue() {
	}
	g.finished = g.state == ended
	if g.finished {
		return false
	}
	g.first = mem.Append(g.first[:0], g.cursor.Key())
	g.prefix = len(g.first)
	if g.groupLen != nil {
		g.prefix = g.groupLen(g.first)
	}
	g.state, g.began = entered, g.Records
	g.Groups++
	return true
}

// NextValue moves to the group's next record and reports whether there is one.
func (g *Groups) NextValue() bool {
	if g.end < len(g.pack) && !g.task.askedAlive.Load() {
		g.start, g.end = PackedBounds(g.pack, g.end)
		g.Records++
		return true
	}
	if g.state == entered {
		g.state = inside
		g.takeRecord()
		return true
	}
	if g.state != inside {
		return false
	}
	if !g.task.Alive() {
		g.leave(ended)
		return false
	}
	if g.end < len(g.pack) {
		return g.NextValue()
	}
	if !g.cursor.Next() {
		g.leave(ended)
		return false
	}
	key := g.cursor.Key()
	if g.groupLen != nil {
		key = key[:min(g.prefix, len(key))]
	}
	if !bytes.Equal(key, g.first[:g.prefix]) {
		g.leave(beyond)
		return false
	}
	g.takeRecord()
	return true
}

func (g *Groups) takeRecord() {
	g.Records++
	g.pack = g.cursor.Value()
	g.start, g.end = 0, len(g.pack)
	switch g.Packing {
	case PackedByEngine:
		g.start, g.end = PackedBounds(g.pack, 0)
	case PackedByJob:
		g.Records += int64(g.Packing.Values(g.pack)) - 1
	}
}

func (g *Groups) leave(next groupState) {
	g.state, g.end = next, len(g.pack)
	if size := g.Records - g.began; size > g.Hot[len(g.Hot)-1].Records {
		g.note(HotKey{Key: g.first, Records: size})
	}
}

// CutShort reports whether the records have stopped because the task has ended.
func (g *Groups) CutShort() bool { return g.state == ended && g.task.Err() != nil }

// Inside reports whether NextGroup's last answer was true, so that there is a FirstKey.
func (g *Groups) Inside() bool { return g.Groups > 0 && !g.finished }

// FirstKey returns the group's first key, which is lent until the next call of NextGroup.
func (g *Groups) FirstKey() []byte { return g.first[:len(g.first):len(g.first)] }

// Key returns the current record's key, which is lent until the next step.
func (g *Groups) Key() []byte { return g.cursor.Key() }

// Value returns the current record's value, which is lent until the next step.
func (g *Groups) Value() []byte { return g.pack[g.start:g.end:g.end] }

// A Tally is what a reducer has read.
type Tally struct {
	Groups, Records int64
	Hot             [3]HotKey // the largest groups, largest first
}

// A HotKey is a group's first key and its size.
type HotKey struct {
	Key     []byte
	TooLong bool // Key is only the start, which cannot be decoded
	Records int64
}

const maxHotKey = 4096

// note takes a copy of hot if it is among the largest.
func (t *Tally) note(hot HotKey) {
	last := &t.Hot[len(t.Hot)-1]
	if hot.Records <= last.Records {
		return
	}
	kept := hot.Key[:min(len(hot.Key), maxHotKey)]
	*last = HotKey{append(last.Key[:0], kept...), hot.TooLong || len(kept) < len(hot.Key), hot.Records}
	slices.SortStableFunc(t.Hot[:], func(a, b HotKey) int { return cmp.Compare(b.Records, a.Records) })
}

// Add adds the tally of another range of keys.
func (t *Tally) Add(other Tally) {
	t.Groups += other.Groups
	t.Records += other.Records
	for _, hot := range other.Hot {
		t.note(hot)
	}
}
