package driver

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/unsupported"
)

// launchers gives the verbs of Hadoop's commands that gomr stands in for.
var launchers = map[string][]string{
	"hadoop": {"jar", "streaming", "fs", "dfs", "job", "distcp"},
	"hdfs":   {"dfs", "getconf"},
	"mapred": {"streaming", "job", "distcp"},
	"yarn":   {"jar"},
}

// fromHadoop returns gomr's command line for one of Hadoop's, whose command is the name that the binary was called
// by or stands in the place of a program. It leaves any other as it is.
func (d *driver) fromHadoop(args []string) ([]string, error) {
	if launchers[d.name] != nil {
		d.link = d.name
		if self, err := os.Executable(); err == nil { // behind the link
			d.name = filepath.Base(self)
		}
		return d.fromLauncher(d.link, args)
	}
	var o options
	_ = o.parse(args, d.find) // the caller meets any error again
	if launchers[o.program] == nil || d.find(o.program) != nil {
		return args, nil
	}
	i := o.programAt
	rest, err := d.fromLauncher(o.program, args[i+1:])
	return slices.Concat(args[:i], rest), err
}

// hadoopVersion is the one whose behaviour gomr follows.
const hadoopVersion = "3.4.2"

var errHadoopVersion = unsupported.Errorf("only Hadoop knows its own version")

// cutLauncherOptions returns the options that stand before a launcher's verb, and the rest.
func cutLauncherOptions(args []string) (options map[string]string, rest []string) {
	options = map[string]string{}
	for len(args) > 1 {
		switch args[0] {
		case "--config", "--loglevel":
			options[args[0]], args = args[1], args[2:]
		case "--dry-run":
			options[args[0]], args = "true", args[1:]
		default:
			return options, args
		}
	}
	return options, args
}

func launcherOption(args []string, name string) string {
	options, _ := cutLauncherOptions(args)
	return options[name]
}

func (d *driver) fromLauncher(launcher string, args []string) ([]string, error) {
	options, args := cutLauncherOptions(args)
	var generic []string
	for _, name := range []string{"--config", "--dry-run"} {
		if value, given := options[name]; given {
			generic = append(generic, name+"="+value)
		}
	}
	if len(args) > 0 && args[0] == "version" {
		return nil, errHadoopVersion
	}
	if len(args) == 0 || !slices.Contains(launchers[launcher], args[0]) {
		return nil, d.refuse(launcher, args, launchers[launcher])
	}
	program, rest := args[:1], args[1:]
	switch args[0] {
	case "jar":
		rest, err := d.fromJar(rest)
		return slices.Concat(generic, rest), err
	case "dfs":
		program = []string{"fs"}
	case "getconf":
		i := slices.IndexFunc(rest, func(arg string) bool { return strings.EqualFold(arg, "-confKey") })
		if i < 0 {
			return nil, refusef("`hdfs getconf %s` is not supported; only -confKey KEY is", strings.Join(rest, " "))
		}
		program, rest = []string{"conf", "getconf"}, slices.Concat(rest[:i], rest[i+1:])
	}
	return slices.Concat(generic, program, rest), nil
}

// refusef returns the error for a command line that only Hadoop's own client can run.
func refusef(format string, args ...any) error { return unsupported.Mark(conf.Errorf(format, args...)) }

// refuse is the error for a command whose next word is none of the choices.
func (d *driver) refuse(command string, args, choices []string) error {
	have := fmt.Sprintf("%s stands in for %s %s", d.name, command, strings.Join(choices, ", "))
	if len(args) == 0 || args[0] == "--help" {
		return refusef("name what to run; %s", have)
	}
	return refusef("`%s %s` is not supported; %s", command, args[0], have)
}

// fromJar takes what follows `hadoop jar`.
func (d *driver) fromJar(args []string) ([]string, error) {
	if len(args) == 0 || isOption(args[0]) {
		return nil, refusef("name the jar after `jar`; the name hadoop-streaming.jar will do, with no such file")
	}
	jar, args := args[0], args[1:]
	switch mainClass(jar) {
	case streamingMain:
		return append([]string{"streaming"}, args...), nil
	case examplesMain:
		var have []string
		for _, p := range d.programs {
			if p.HadoopExample {
				have = append(have, p.Name)
			}
		}
		if len(args) == 0 || !slices.Contains(have, args[0]) {
			return nil, d.refuse(jar, args, have)
		}
		return args, nil
	}
	return nil, refusef("%s is neither Hadoop's streaming jar nor its examples jar, and %s runs no Java; run it with "+
		"Hadoop", jar, d.name)
}

const (
	streamingMain = "org.apache.hadoop.streaming.HadoopStreaming"
	examplesMain  = "org.apache.hadoop.examples.ExampleDriver"
)

// mainClass returns the class that a jar runs. Where Hadoop is not installed, and the shell may even have left a
// pattern as it was, the name must tell.
func mainClass(jar string) string {
	if archive, err := zip.OpenReader(jar); err == nil {
		defer func() { _ = archive.Close() }()
		manifest, _ := fs.ReadFile(archive, "META-INF/MANIFEST.MF") // without one it has no main class
		if m := regexp.MustCompile(`(?m)^Main-Class: *(\S+)`).FindSubmatch(manifest); m != nil {
			return string(m[1])
		}
		return ""
	}
	const version = `[-.]?(?:[0-9*?][\w.*?-]*)?`
	m := regexp.MustCompile(`^hadoop` + version + `(?:mapreduce-)?(streaming|examples)` + version + `\.?jar$`).
		FindStringSubmatch(filepath.Base(jar))
	switch {
	case m == nil:
		return ""
	case m[1] == "streaming":
		return streamingMain
	}
	return examplesMain
}
