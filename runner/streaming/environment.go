package streaming

import (
	"cmp"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/job/raw"
)

const (
	// quietLogger starts the list of -cmdenv, for the sake of a hadoop command that a task runs.
	quietLogger = "HADOOP_ROOT_LOGGER="

	// maxVariable is the longest NAME=VALUE with which Linux starts a program. A longer one keeps cutVariable bytes.
	maxVariable, cutVariable = 128<<10 - 1, 20_000
)

// variables are an environment by name.
type variables map[string]string

// An environment is the variables of a job's programs, weakest first.
type environment struct {
	inherited map[string]variables // by the kind of task
	keys      variables
	cmdenv    variables
	limit     int // on a key's value
}

func readEnvironment(c *conf.Conf, systems *fs.Systems) (*environment, error) {
	r := c.Reader()
	e := &environment{inherited: map[string]variables{}, keys: variables{}, cmdenv: variables{}}
	e.limit = truncateKey.Read(r)
	if e.limit < 0 {
		e.limit = math.MaxInt
	}
	for kind, key := range envKeys {
		e.inherited[kind] = inherit(c, r, key)
	}
	for _, key := range c.Keys() {
		value, _, err := c.Lookup(key)
		if err != nil { // a fault in a key that nothing may ever read
			setting, _ := c.Store().Winner(key)
			value = setting.Value
		}
		if value != "" { // Hadoop's tasks never see an empty key
			e.setKey(e.keys, key, value)
		}
	}
	output, _ := c.String(format.OutputDirKey.Name, "") // the runner reports a fault in it
	// Tasks have another working folder, so these paths must be whole.
	for key, paths := range map[string][]string{
		format.InputDirKey.Name: format.InputDirKey.Read(r), format.OutputDirKey.Name: {output},
	} {
		for i, name := range paths {
			if p, err := systems.Resolve(name); err == nil { // the runner reports a bad one
				paths[i] = p.URI()
			}
		}
		e.setKey(e.keys, key, strings.Join(paths, ","))
	}
	e.cmdenv.add(strings.Split(environmentKey.Read(r), " "), nil)
	return e, r.Err()
}

// inherit returns this process's variables, with those that key adds to a container's.
func inherit(c *conf.Conf, r *conf.Reader, key *conf.Key[string]) variables {
	v := variables{}
	v.add(os.Environ(), nil)
	var added []string
	for item := range strings.SplitSeq(cmp.Or(key.Read(r), childEnvKey.Read(r)), ",") {
		added = append(added, strings.TrimSpace(item))
	}
	for _, other := range c.Store().Mentioned() {
		if name, ok := strings.CutPrefix(other, key.Name+"."); ok {
			added = append(added, name+"="+key.At(other).Read(r))
		}
	}
	v.add(added, func(name string) string {
		if name == "PWD" { // the task's folder, which has no name yet
			return "."
		}
		return v[name]
	})
	return v
}

// add takes NAME=VALUE pairs, and with expand set replaces each $NAME in them.
func (v variables) add(pairs []string, expand func(name string) string) {
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			v[name] = value
			if expand != nil {
				v[name] = os.Expand(value, expand)
			}
		}
	}
}

// setKey sets the variables for a key's new name and its old ones.
func (e *environment) setKey(v variables, key, value string) {
	if len(value) > e.limit {
		if units := utf16.Encode([]rune(value)); len(units) > e.limit {
			value = string(utf16.Decode(units[:e.limit]))
		}
	}
	for _, name := range append(slices.Clip(confstore.OldNames(key)), key) {
		name = strings.Map(func(c rune) rune {
			if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
				return c
			}
			return '_'
		}, name)
		v[name] = value
		if len(name)+1+len(value) > maxVariable {
			v[name] = strings.ToValidUTF8(value[:min(cutVariable, len(value))], "")
		}
	}
}

// path is where programs are looked for. As in Hadoop, -cmdenv does not change it.
func (e *environment) path(taskKind string) string { return e.inherited[taskKind]["PATH"] }

// folders are an attempt's own.
type folders struct{ work, temp, output string }

// of returns the variables of a program in the attempt, which reads splits if it is a mapper.
func (e *environment) of(t *raw.Task, taskKind string, splits []format.Split, dirs folders) []string {
	v := maps.Clone(e.inherited[taskKind])
	maps.Copy(v, e.keys)
	set := func(key, value string) { e.setKey(v, key, value) }
	set("mapreduce.job.id", t.ID.Job)
	set("mapreduce.job.local.dir", dirs.temp)
	set("mapreduce.job.maps", strconv.Itoa(t.Maps))
	set("mapreduce.task.id", t.ID.TaskID())
	set("mapreduce.task.attempt.id", t.ID.String())
	set("mapreduce.task.ismap", strconv.FormatBool(!t.ID.Reduce))
	set("mapreduce.task.partition", strconv.Itoa(t.ID.Task))
	set("mapreduce.task.output.dir", dirs.output)
	if len(splits) > 0 {
		set("mapreduce.map.input.file", splits[0].Path.URI())
		set("mapreduce.map.input.start", strconv.FormatInt(splits[0].Start, 10))
		set("mapreduce.map.input.length", strconv.FormatInt(splits[0].Length, 10))
	}
	maps.Copy(v, e.cmdenv)
	v["PWD"], v["TMPDIR"] = dirs.work, dirs.temp

	list := make([]string, 0, len(v))
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}
