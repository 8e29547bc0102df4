package streaming

import (
	"fmt"

	"gomr/runner/internal/job/raw"
	"gomr/runner/streaming/internal/aggregate"
)

func (j *job) reduceIdentity(_ *raw.Task, in *raw.Groups, emit raw.Emit) error {
	emit = j.toOutput(emit)
	if j.lines != nil {
		emit = j.lines.toPairs(emit)
	}
	for coder := j.keys.newCoder(); in.NextGroup(); {
		for key := coder.decode(in.FirstKey()); in.NextValue(); {
			emit(key, in.Value())
		}
	}
	return nil
}

func (j *job) reduceByCommand(t *raw.Task, in *raw.Groups, emit raw.Emit) error {
	return j.filterGroups(j.reducer.newFilter(t, j.toFolders(emit)), in, nil)
}

// filterGroups runs a program over the groups. It shows each group's key to seen, unless that is nil.
func (j *job) filterGroups(f *filter, in *raw.Groups, seen func(encoded []byte)) error {
	defer f.close()
	more := in.NextGroup()
	f.muted = !more // Hadoop runs a reducer that has no input, and drops its output and counters
	if !f.start() {
		return f.finish()
	}
	var start []byte // of the group's lines
	for coder := j.keys.newCoder(); more; more = in.NextGroup() {
		if seen != nil {
			seen(in.FirstKey())
		}
		if j.lines == nil {
			start = append(appendField(start[:0], j.keys.kind, coder.decode(in.FirstKey())), f.inSeparator...)
		}
		for in.NextValue() {
			f.input = append(f.input, start...)
			if !f.endLine(j.value, in.Value()) {
				return f.finish()
			}
		}
	}
	return f.finish()
}

// toAggregate moves a value's member into the shuffle's key.
func (j *job) toAggregate(t *raw.Task, emit raw.Emit) raw.Emit {
	coder := j.keys.newCoder()
	return func(key, value []byte) {
		function, _, err := aggregate.Cut(key)
		if err != nil {
			t.Fail(raw.Permanent(fmt.Errorf("the mapper wrote the key %.100q, but %w", key, err)))
			return
		}
		member, rest := function.Split(value)
		emit(coder.encodeWith(key, member), rest)
	}
}

func (j *job) combineAggregate(_ *raw.Task, in *raw.Groups, emit raw.Emit) error {
	var (
		fold    aggregate.Fold
		partial []byte
	)
	for coder := j.keys.newCoder(); in.NextGroup(); {
		key := coder.decode(in.FirstKey())
		function, _, _ := aggregate.Cut(key) // toAggregate has checked it
		for fold.Reset(function); in.NextValue(); {
			if !function.Combines() {
				emit(in.Key(), in.Value())
			} else if err := fold.Add(nil, in.Value()); err != nil {
				return raw.Permanent(fmt.Errorf("key %.200q: %w", key, err))
			}
		}
		if function.Combines() {
			partial = fold.AppendPartial(partial[:0])
			emit(in.FirstKey(), partial)
		}
	}
	return nil
}

func (j *job) reduceAggregate(_ *raw.Task, in *raw.Groups, emit raw.Emit) error {
	var (
		fold   aggregate.Fold
		report []byte
	)
	emit = j.toFolders(emit)
	for coder := j.keys.newCoder(); in.NextGroup(); {
		key := coder.decode(in.FirstKey())
		function, name, _ := aggregate.Cut(key)
		member := aggregateGroupLen(in.FirstKey())
		for fold.Reset(function); in.NextValue(); {
			if err := fold.Add(in.Key()[member:], in.Value()); err != nil {
				return raw.Permanent(fmt.Errorf("key %.200q: %w", key, err))
			}
		}
		report = fold.AppendReport(report[:0])
		if fold.Overflowed() {
			return raw.Permanent(fmt.Errorf("key %.200q: the sum overflows 64 bits", key))
		}
		emit(name, report)
	}
	return nil
}
