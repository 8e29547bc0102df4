// Package streaming is Hadoop Streaming: a job whose mapper, combiner and reducer are programs that read and write
// lines.
//
// Configure turns the options into the keys that Hadoop's own StreamJob sets, and Job is built from those alone:
//
//	line, err := streaming.Configure(c, map[string][]string{"input": {"in"}, "output": {"out"}, "mapper": {"cat"}})
//	step := &runner.Step{Job: streaming.Job, Inputs: line.Inputs, Output: line.Output}
package streaming

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/internal/unsupported"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/job/raw"
)

// several marks an option that takes one word or more.
const several = -1

// Options gives each of Hadoop Streaming's options, without its dash, and the number of values that it takes, as
// driver.Program's field of that name does.
var Options = map[string]int{
	"input": several, "file": several, "cacheFile": several, "cacheArchive": several,
	"output": 1, "mapper": 1, "combiner": 1, "reducer": 1, "numReduceTasks": 1, "cmdenv": 1, "jobconf": 1,
	"inputformat": 1, "outputformat": 1, "partitioner": 1, "dfs": 1, "mapdebug": 1, "reducedebug": 1,
	"io": 1, "inputreader": 1, "additionalconfspec": 1,
	"lazyOutput": 0, "verbose": 0, "debug": 0, "background": 0, "info": 0,
}

var refused = map[string]string{
	"io":                 "mappers and reducers read and write lines of text only",
	"inputreader":        "gomr runs no Java classes; to cut records at a string, set textinputformat.record.delimiter",
	"additionalconfspec": "use -conf",
	"background":         "end the command with & instead",
}

// A CommandLine is what Configure leaves to its caller.
type CommandLine struct {
	Inputs   []string
	Output   string
	Warnings []string
}

// parser holds the values of each option that was given.
type parser struct {
	CommandLine
	values map[string][]string
}

// Configure reads Streaming's options, by their names in [Options], into c. The generic options are already there.
func Configure(c *conf.Conf, options map[string][]string) (CommandLine, error) {
	p := parser{values: map[string][]string{}}
	err := p.take(options)
	if err == nil {
		err = p.setKeys(c)
	}
	if err == nil {
		err = p.readPaths(c)
	}
	if err == nil {
		err = p.setFiles(c)
	}
	if err == nil {
		err = p.setClasses(c)
	}
	p.Warnings = append(p.Warnings, ignoredKeyOptions(c)...)
	return p.CommandLine, err
}

func (p *parser) take(options map[string][]string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if why := refused[name]; why != "" {
			return unsupported.Mark(conf.Errorf("-%s is not supported: %s", name, why))
		}
		for _, value := range options[name] {
			if value == "" && Options[name] != 0 && name != reducer.name { // Hadoop takes that for no reducer of the user's
				return conf.Errorf("-%s needs a value", name)
			}
			p.values[name] = append(p.values[name], unquote(value))
		}
	}
	return nil
}

// unquote drops one pair of double quotes around a whole value, as Hadoop's parser does.
func unquote(value string) string {
	if n := len(value); n > 2 && value[0] == '"' && strings.IndexByte(value[1:], '"') == n-2 {
		return value[1 : n-1]
	}
	return value
}

func (p *parser) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func (p *parser) has(name string) bool { return len(p.values[name]) > 0 }

// first returns the value of an option that counts once, or "".
func (p *parser) first(name string) string {
	values := p.values[name]
	if len(values) == 0 {
		return ""
	}
	if slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
		p.warnf("-%s is given %d times; as in Hadoop the first counts: %s", name, len(values), values[0])
	}
	return values[0]
}

// define sets a key for an option that is as strong as -D.
func define(c *conf.Conf, option, key, value string) {
	c.Store().Put(confstore.Setting{
		Source: confstore.Source{Layer: confstore.Option, Option: "-" + option}, Name: key, Value: value,
	})
}

// set sets a key for an option that beats -D, as in Hadoop.
func set(c *conf.Conf, option string, key conf.AnyKey, value string) {
	c.Store().Put(confstore.Setting{
		Source: confstore.Source{Layer: confstore.Code, Option: "-" + option}, Name: key.Describe().Name, Value: value,
	})
}

// setAlways is set for a key that Hadoop Streaming sets even without its option.
func (p *parser) setAlways(c *conf.Conf, option string, key conf.AnyKey, value string) {
	source := confstore.Source{Layer: confstore.Code, Option: "-" + option}
	if !p.has(option) {
		source.Option = "streaming's default for -" + option
	}
	c.Store().Put(confstore.Setting{Source: source, Name: key.Describe().Name, Value: value})
}

func (p *parser) setKeys(c *conf.Conf) error {
	if name := p.first("dfs"); name != "" {
		define(c, "dfs", "fs.defaultFS", name)
	}
	for _, setting := range p.values["jobconf"] {
		key, value, ok := strings.Cut(setting, "=")
		if !ok || strings.TrimSpace(key) == "" {
			return conf.Errorf("-jobconf %s is not of the form KEY=VALUE", setting)
		}
		if old, ok := c.Store().Winner(key); ok && old.Source.Layer == confstore.Option && old.Value != value {
			p.warnf("-jobconf %s replaces the value that the command line gave %s before", key, old.Name)
		}
		define(c, "jobconf", key, value)
	}
	for _, setting := range p.values["cmdenv"] {
		if name, _, ok := strings.Cut(setting, "="); !ok {
			p.warnf("-cmdenv %s sets nothing; write NAME=VALUE", setting)
		} else if slices.ContainsFunc(strings.Split(setting, " "), func(word string) bool {
			return word != "" && !strings.Contains(word, "=")
		}) {
			p.warnf("-cmdenv %s ends at its first space, as in Hadoop; a value from -D reaches the tasks whole", name)
		}
	}
	p.setAlways(c, "cmdenv", environmentKey, strings.Join(append([]string{quietLogger}, p.values["cmdenv"]...), " "))
	if count := p.first("numReduceTasks"); count != "" {
		n, err := strconv.Atoi(count)
		if err != nil || n < 0 || n > raw.MaxReducers {
			return conf.Errorf("-numReduceTasks needs a number from 0 to %d, not %q", raw.MaxReducers, count)
		}
		set(c, "numReduceTasks", raw.ReducersKey, strconv.Itoa(n))
	}
	if p.has("verbose") {
		set(c, "verbose", VerboseKey, "true")
	}
	if p.has("mapdebug") || p.has("reducedebug") {
		p.warnf("-mapdebug and -reducedebug do nothing, as on YARN")
	}
	return nil
}

func (p *parser) readPaths(c *conf.Conf) (err error) {
	p.Output = p.first("output")
	if p.Output == "" || !p.has("input") {
		return conf.Errorf("-input and -output are both required")
	}
	p.Inputs, err = format.InputDirKey.Get(c) // -input adds to these
	for _, list := range p.values["input"] {
		paths := fs.SplitList(list)
		if slices.Contains(paths, "") {
			return conf.Errorf("-input %s has an empty path", list)
		}
		p.Inputs = append(p.Inputs, paths...)
	}
	return err
}

func (p *parser) setFiles(c *conf.Conf) error {
	for option, key := range map[string]*conf.Key[[]string]{
		"file": raw.FilesKey, "cacheFile": sidefiles.CacheFilesKey, "cacheArchive": sidefiles.CacheArchivesKey,
	} {
		if !p.has(option) {
			continue
		}
		list, err := key.Get(c)
		if err != nil {
			return err
		}
		define(c, option, key.Name, strings.Join(append(list, p.values[option]...), ","))
	}
	return nil
}

func (p *parser) setClasses(c *conf.Conf) error {
	input, err := inputClass(cmp.Or(p.first("inputformat"), string(format.Text)))
	if err != nil {
		return err
	}
	output, err := outputClass(cmp.Or(p.first("outputformat"), string(format.Text)))
	if err != nil {
		return err
	}
	if p.has("lazyOutput") {
		set(c, "lazyOutput", lazyFormatKey, output)
		output = lazyOutput
	}
	p.setAlways(c, "inputformat", inputFormatKey, input)
	p.setAlways(c, "outputformat", outputFormatKey, output)
	if name := p.first("partitioner"); name != "" {
		if err := checkPartitioner(name); err != nil {
			return conf.Errorf("-partitioner %s: %w", name, err)
		}
		set(c, "partitioner", partitionerKey, classOf(name))
	}

	p.setRole(c, mapper, p.first(mapper.name))
	p.setRole(c, combiner, p.first(combiner.name))
	switch command := p.first(reducer.name); {
	case command == "NONE":
		set(c, reducer.name, raw.ReducersKey, "0")
	case strings.EqualFold(command, "aggregate"):
		set(c, reducer.name, reducer.classKey, aggregateReducer)
		set(c, reducer.name, combiner.classKey, aggregateCombiner)
	default:
		p.setRole(c, reducer, command)
	}
	return nil
}

func (p *parser) setRole(c *conf.Conf, r *role, command string) {
	if command == "" {
		return
	}
	if class := classOf(command); class != "" {
		set(c, r.name, r.classKey, class)
		return
	}
	// A program that -file ships runs by its base name, from the task's folder.
	program, _, _ := strings.Cut(command, " ")
	if info, err := os.Stat(program); err == nil {
		for _, file := range p.values["file"] {
			if shipped, err := os.Stat(file); err == nil && os.SameFile(info, shipped) {
				command = filepath.Base(file) + command[len(program):]
				break
			}
		}
	}
	set(c, r.name, r.classKey, r.pipeClass)
	set(c, r.name, r.commandKey, url.QueryEscape(byShippedNames(c, command)))
}

// relativePath matches a word of a command that may be a path with a folder.
var relativePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^\s'"|;&<>()=]*/[^\s'"|;&<>()]*`)
})

// byShippedNames rewrites the relative paths in a command that lead to a local side file, such as src/map.py, to the
// names that those have in a task's folder.
func byShippedNames(c *conf.Conf, command string) string {
	items, _ := raw.FilesKey.Get(c) // the job reports a bad value
	if len(items) == 0 {
		return command
	}
	names := map[string]string{} // by the path that was shipped
	for _, item := range items {
		source, alias, _ := strings.Cut(item, "#")
		whole, _ := filepath.Abs(strings.TrimPrefix(source, "file:"))
		names[whole] = cmp.Or(alias, filepath.Base(source))
	}
	return relativePath().ReplaceAllStringFunc(command, func(word string) string {
		top, _, _ := strings.Cut(filepath.Clean(word), "/")
		if top == "" || slices.Contains(slices.Collect(maps.Values(names)), top) {
			return word
		}
		whole, _ := filepath.Abs(word)
		for shipped := whole; shipped != filepath.Dir(shipped); shipped = filepath.Dir(shipped) {
			if name, ok := names[shipped]; ok {
				return "./" + name + whole[len(shipped):]
			}
		}
		return word
	})
}
