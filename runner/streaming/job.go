package streaming

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync/atomic"

	"gomr/conf"
	"gomr/internal/settings/variation"
	"gomr/runner/format"
	"gomr/runner/format/writable"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/job/raw"
	"gomr/runner/internal/types/hive"
)

// Job is the streaming job that a configuration describes.
var Job = raw.Register("streaming", raw.Definition{Build: build})

type job struct {
	input    *format.Input
	output   raw.Output
	reducers int

	mapper, combiner, reducer *command // nil where no program runs
	ignoreKey, ignoreOffset   bool     // the mapper reads values alone: always, or where the key is only an offset
	cutsLines                 bool     // with no mapper, a line's first field is its key, and not its offset
	keys                      keys
	value                     writable.Type // of the map output
	lines                     *wholeLines   // set if values travel as such
	warnedOfKeys              atomic.Bool
}

func build(ctx context.Context, c *conf.Conf) (*raw.Job, error) {
	systems := fs.NewSystems(c)
	defer systems.Close()
	reducers, err := raw.ReducersKey.Get(c)
	if err != nil {
		return nil, err
	}
	j := &job{reducers: reducers}
	for _, read := range []func(context.Context, *conf.Conf, *fs.Systems) error{
		j.readInput, j.readCommands, j.readTypes, j.readOutput,
	} {
		if err := read(ctx, c, systems); err != nil {
			return nil, err
		}
	}
	combining, err := j.readVariation(c)
	if err != nil {
		return nil, err
	}
	if combining && j.combiner != nil && !j.keys.aggregate {
		j.lines = newWholeLines(j.mapper, j.combiner)
	}
	built := &raw.Job{
		Inputs: []*format.Input{j.input}, Output: j.output, Reducers: j.reducers, Map: j.runMap, Classic: true,
	}
	built.MapsByProgram, built.ReducesByProgram = j.mapper != nil, j.reducer != nil
	for _, command := range []*command{j.mapper, j.combiner, j.reducer} {
		if command != nil {
			built.Spawns, built.LocalRefusal = true, cmp.Or(built.LocalRefusal, command.missing)
			built.Programs = append(built.Programs, command.programs()...)
		}
	}
	if j.reducers == 0 {
		return built, nil
	}
	if err := j.keys.read(c); err != nil {
		return nil, err
	}
	built.KeyText = func(encoded []byte) string {
		return string(j.keys.kind.AppendText(nil, j.keys.newCoder().decode(encoded)))
	}
	built.NewPartitioner = func(*raw.Task) func([]byte) int { return j.keys.newPartitioner(j.reducers) }
	switch {
	case j.keys.aggregate:
		built.Reduce, built.Combine, built.GroupLen = j.reduceAggregate, j.combineAggregate, aggregateGroupLen
	case j.reducer != nil:
		built.Reduce = j.reduceByCommand
	default:
		built.Reduce, built.Stateless = j.reduceIdentity, true
	}
	if j.combiner != nil && !j.keys.aggregate {
		built.Combine = j.combineByCommand
	}
	if !combining {
		built.Combine = nil
	}
	// With packs, a combiner's program would get more at once than can be sorted afterwards.
	if combining && (j.keys.aggregate || j.reducer != nil && j.combiner == nil) {
		built.Packing = raw.PackedByEngine
	}
	if j.keys.reordered() {
		built.GroupLen, built.Stateless = j.keys.reorderedGroupLen, false
	}
	return built, nil
}

// readVariation reads the order of a key's values, and reports whether the combiner is to run.
func (j *job) readVariation(c *conf.Conf) (combining bool, err error) {
	r := c.Reader()
	j.keys.order = variation.OrderKey.Read(r)
	if j.keys.aggregate { // it has a secondary sort of its own
		j.keys.order = variation.AsRead
	}
	return variation.CombineKey.Read(r) && !j.keys.reordered(), r.Err()
}

func (j *job) readInput(_ context.Context, c *conf.Conf, _ *fs.Systems) error {
	if err := refuseOthers(c); err != nil {
		return err
	}
	name, err := inputFormatKey.Get(c)
	if err != nil {
		return err
	}
	j.input, err = format.NewInput(c, format.Name(name))
	if err != nil {
		return err
	}
	j.ignoreKey, err = ignoreKeyKey.Get(c)
	if _, set := c.Store().Winner(ignoreKeyKey.Name); !set {
		// Hadoop passes the offset on with each of its formats but one.
		j.ignoreOffset = j.input.Type.Name == format.Text || j.input.Type.Class == ""
	}
	return err
}

func (j *job) readCommands(ctx context.Context, c *conf.Conf, systems *fs.Systems) error {
	files, err := sidefiles.List(ctx, c, systems)
	if err != nil {
		return err
	}
	shared, err := readSettings(c, systems, files)
	if err != nil {
		return err
	}
	for _, r := range []struct {
		*role
		command **command
	}{{mapper, &j.mapper}, {combiner, &j.combiner}, {reducer, &j.reducer}} {
		if r.role != mapper && j.reducers == 0 {
			break
		}
		class, err := classAt(c, r.classKey, r.classes...)
		if err == nil && class == r.pipeClass {
			*r.command, err = newCommand(c, r.role, shared)
		}
		if err != nil {
			return err
		}
		j.keys.aggregate = class == aggregateReducer
	}
	return nil
}

// readTypes finds the map output's types, which are the input's if there is no mapper.
func (j *job) readTypes(ctx context.Context, _ *conf.Conf, systems *fs.Systems) (err error) {
	if j.mapper == nil {
		j.keys.kind, j.value, err = inputTypes(ctx, systems, j.input)
	}
	if err == nil && (j.combiner != nil || j.keys.aggregate) &&
		(j.keys.kind != writable.Text || j.value != writable.Text) {
		return conf.Errorf("a combiner and -reducer aggregate need text keys and values, but with no mapper they are %s "+
			"and %s; pass -mapper cat",
			j.keys.kind, j.value)
	}
	return err
}

func inputTypes(ctx context.Context, systems *fs.Systems, in *format.Input) (key, value writable.Type, err error) {
	type fixedTypes interface { // known without a look at a file
		Types() (key, value writable.Type)
	}
	if declared, ok := in.Format.(fixedTypes); ok {
		key, value = declared.Types()
		return key, value, nil
	}
	files, err := in.Files(ctx, systems)
	if err != nil || len(files) == 0 {
		return key, value, err
	}
	return in.Types(ctx, files[0])
}

func (j *job) readOutput(_ context.Context, c *conf.Conf, _ *fs.Systems) error {
	r := c.Reader()
	name := outputFormatKey.Read(r)
	lazy := classOf(name) == lazyOutput
	if lazy {
		name = lazyFormatKey.Read(r)
	}
	err := r.Err()
	if err != nil {
		return err
	}
	hasOffsets := j.keys.kind == writable.Long && j.input.Type.Name != format.Sequence
	if format.Name(name) == format.Partitioned && hasOffsets && j.reducer == nil { // nobody wants a folder for each
		j.cutsLines, j.keys.kind = true, writable.Text
	}
	keyType, valueType := j.keys.kind, j.value
	if j.reducer != nil {
		keyType, valueType = writable.Text, writable.Text
	}
	j.output, err = raw.NewOutput(c, format.Name(name), format.Schema{Key: keyType, Value: valueType})
	j.output.Lazy, j.output.Partitioned = j.output.Lazy || lazy, j.output.Type.Name == format.Partitioned
	return err
}

func (j *job) runMap(t *raw.Task, sources iter.Seq[*raw.Source], emit raw.Emit) error {
	switch {
	case j.reducers == 0:
		emit = j.toOutput(emit)
	case j.keys.aggregate:
		emit = j.toAggregate(t, emit)
	case j.keys.reordered():
		emit = j.keys.toReordered(t, emit)
	case !j.keys.plain():
		coder, next := j.keys.newCoder(), emit
		emit = func(key, value []byte) { next(coder.encode(key), value) }
	}
	if j.lines != nil {
		emit = j.lines.fromPairs(emit)
	}
	if j.mapper != nil {
		return j.mapByCommand(t, sources, emit)
	}
	for source := range sources {
		if j.cutsLines {
			for line, ok := source.Next(); ok; line, ok = source.Next() {
				emit(cutFields(line, []byte("\t"), 1))
			}
			continue
		}
		if key, value := source.Types(); key != j.keys.kind || value != j.value {
			return raw.Permanent(fmt.Errorf("it holds %s and %s, but the first input holds %s and %s", key, value,
				j.keys.kind, j.value))
		}
		for value, ok := source.Next(); ok; value, ok = source.Next() {
			emit(source.Key(), value)
		}
	}
	return nil
}

// mapByCommand gives all of a task's splits to one process.
func (j *job) mapByCommand(t *raw.Task, sources iter.Seq[*raw.Source], emit raw.Emit) error {
	f := j.mapper.newFilter(t, emit)
	defer f.close()
	for source := range sources {
		f.splits = append(f.splits, source.Input.InHadoop(source.File.Split))
		running := f.started() || f.start()
		if !running || !j.feed(f, source) {
			break
		}
	}
	return f.finish()
}

func (j *job) feed(f *filter, source *raw.Source) bool {
	f.source = source
	defer func() { f.source = nil }()
	f.pipe.startSplit(len(f.input))
	keyType, valueType := source.Types()
	ignoreKey := j.ignoreKey || j.ignoreOffset && !source.HasKeys()
	for value, ok := source.Next(); ok; value, ok = source.Next() {
		if !ignoreKey {
			f.input = append(appendField(f.input, keyType, source.Key()), f.inSeparator...)
		}
		if !f.endLine(valueType, value) {
			return false
		}
	}
	return true
}

// appendField appends a key or a value as a program reads it.
func appendField(dst []byte, kind writable.Type, payload []byte) []byte {
	if kind.IsBytes() {
		return append(dst, payload...)
	}
	return kind.AppendText(dst, payload)
}

// toOutput takes map output's types to the output's form.
func (j *job) toOutput(emit raw.Emit) raw.Emit {
	emit = j.toFolders(emit)
	if j.output.Binary() || j.keys.kind == writable.Text && j.value == writable.Text {
		return emit
	}
	text := func(dst []byte, kind writable.Type, payload []byte) []byte {
		if kind == writable.Null {
			return dst[:0]
		}
		return kind.AppendText(dst[:0], payload)
	}
	var keyText, valueText []byte
	return func(key, value []byte) {
		keyText, valueText = text(keyText, j.keys.kind, key), text(valueText, j.value, value)
		emit(keyText, valueText)
	}
}

// toFolders takes the first field of a partitioned output's lines for their folder.
func (j *job) toFolders(emit raw.Emit) raw.Emit {
	if !j.output.Partitioned {
		return emit
	}
	var folder, line []byte
	return func(key, value []byte) {
		first, rest, more := bytes.Cut(key, []byte("\t"))
		if more {
			line = append(append(append(line[:0], rest...), '\t'), value...)
			value = line
		}
		folder = hive.AppendPath(folder[:0], first)
		emit(folder, value)
	}
}
