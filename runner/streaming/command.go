package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/unsupported"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
)

// A role is a place in the job where a program can run.
type role struct {
	name                 string // also its option
	taskKind             string // of the task that it runs in
	lines                lineKeys
	classKey, commandKey *conf.Key[string]
	pipeClass            string   // says that it is a program
	classes              []string // that it may be; the first is the default
}

func newRole(name, verb, taskKind string, lines lineKeys, pipeClass string, classes ...string) *role {
	pipeClass = hadoop + "streaming." + pipeClass
	return &role{
		name: name, taskKind: taskKind, lines: lines, pipeClass: pipeClass, classes: append(classes, pipeClass),
		classKey: conf.StringKey("mapred."+name+".class", "",
			"The class of a streaming job's "+name+". -"+name+" sets it."),
		commandKey: declareCommandKey(verb, name),
	}
}

var (
	mapper   = newRole("mapper", "map", "map", mapLines, "PipeMapper", identityMapper)
	combiner = newRole("combiner", "combine", "map", reduceLines, "PipeCombiner", "", identityReducer, aggregateCombiner)
	reducer  = newRole("reducer", "reduce", "reduce", reduceLines, "PipeReducer", identityReducer, aggregateReducer)
)

// settings are what a job's commands share.
type settings struct {
	files          []sidefiles.File
	environment    *environment
	maxLine        int
	reporterPrefix string
	verbose        bool
	accepted       []int // exit codes besides 0
	acceptAll      bool
}

func readSettings(c *conf.Conf, systems *fs.Systems, files []sidefiles.File) (s *settings, err error) {
	r := c.Reader()
	s = &settings{
		files: files, maxLine: int(format.MaxLineKey.Read(r)),
		reporterPrefix: cmp.Or(reporterPrefixKey.Read(r), reporterPrefixKey.Describe().Default),
		verbose:        VerboseKey.Read(r),
		accepted:       acceptKey.Read(r),
		acceptAll:      !strictKey.Read(r),
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	s.acceptAll = s.acceptAll && len(s.accepted) == 0
	s.environment, err = readEnvironment(c, systems)
	return s, err
}

// A command is a program in its role.
type command struct {
	*role
	*settings
	text string
	args []string
	// missing is set if this machine lacks the program, which a cluster's may have.
	missing error

	inSeparator, outSeparator []byte
	keyFields                 int
}

func newCommand(c *conf.Conf, r *role, shared *settings) (*command, error) {
	text, err := r.commandKey.Get(c)
	if err != nil {
		return nil, err
	}
	keys := c.Reader()
	cmd := &command{
		role: r, settings: shared, text: text, args: splitCommand(text),
		inSeparator:  []byte(r.lines.inSeparator.Read(keys)),
		outSeparator: []byte(r.lines.outSeparator.Read(keys)),
		keyFields:    r.lines.keyFields.Read(keys),
	}
	if keys.Err() != nil {
		return nil, keys.Err()
	}
	return cmd, cmd.check()
}

// splitCommand cuts a command into words as Hadoop does. There are no escapes, a quote ends a word as a space does,
// and an empty word is dropped.
func splitCommand(text string) (words []string) {
	for text != "" {
		stops := ` '"`
		if text[0] == '\'' || text[0] == '"' {
			stops, text = text[:1], text[1:]
		}
		end := strings.IndexAny(text, stops)
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			words = append(words, text[:end])
		}
		text = text[end:]
		if text != "" && text[0] == stops[0] {
			text = text[1:]
		}
	}
	return words
}

// check refuses a Java class, and notes a program that tasks on this machine would not find.
func (c *command) check() error {
	if len(c.args) == 0 {
		return conf.Errorf("the %s's command is empty", c.name)
	}
	program := c.args[0]
	if c.ships(program) {
		return nil
	}
	_, err := c.find("")
	hint := c.shippingHint()
	if err == nil {
		return nil
	}
	if hint == "" && regexp.MustCompile(`^([a-zA-Z_]\w*\.)+[A-Z][\w$]+$`).MatchString(c.text) {
		return conf.Errorf("-%s %s: %w", c.name, c.text, noJava(c.classes...))
	}
	c.missing = conf.Errorf("the %s `%s` cannot start: %w%s", c.name, c.text, err, hint)
	// Hadoop's local mode finds a script that was not shipped, and a class may have no package.
	if hint != "" || regexp.MustCompile(`^[A-Z][\w$]+$`).MatchString(c.text) {
		c.missing = unsupported.Mark(c.missing)
	}
	return nil
}

// ships reports whether a relative name starts in one of the side files.
func (c *command) ships(name string) bool {
	top, _, _ := strings.Cut(path.Clean(name), "/")
	return slices.ContainsFunc(c.files, func(f sidefiles.File) bool { return f.Name == top })
}

// find returns the program's path: in the task's folder, if there is one yet, or else on the PATH.
func (c *command) find(folder string) (string, error) {
	program := c.args[0]
	if filepath.IsAbs(program) {
		_, err := exec.LookPath(program)
		if err != nil {
			err = fmt.Errorf("%s is missing or not executable", program)
		}
		return program, err
	}
	for _, dir := range append([]string{folder}, filepath.SplitList(c.environment.path(c.taskKind))...) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(folder, dir)
		}
		if name := filepath.Join(dir, program); filepath.IsAbs(name) {
			if _, err := exec.LookPath(name); err == nil {
				return name, nil
			}
		}
	}
	return "", errors.New(program + " is neither among the side files nor on the PATH")
}

// shippingHint is a further line for an error, if the command names a file that only the user's own folder has.
func (c *command) shippingHint() string {
	for _, word := range strings.Fields(strings.Join(c.args, " ")) {
		if info, err := os.Stat(word); err == nil && !info.IsDir() && !filepath.IsAbs(word) && !c.ships(word) {
			const hint = "\nTasks run in folders of their own, as on a cluster: "
			switch base := filepath.Base(word); {
			case c.ships(base):
				return hint + "there " + word + " is called " + base
			case base != path.Clean(word):
				return hint + "pass -files " + word + " and call it " + base
			}
			return hint + "pass -files " + word
		}
	}
	return ""
}
