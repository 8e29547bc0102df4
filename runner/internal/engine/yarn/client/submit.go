package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/beevik/etree"
)

// A Submitter runs `mapred streaming` for one job.
type Submitter struct {
	Mapred string
	// Dir is a private local folder for the client's files.
	Dir string
	// ConfDir holds the site files. It may be empty.
	ConfDir string
	// Login has the variables that name the credentials.
	Login []string
}

// logging asks for errors in a form that Gist knows. A site's scripts may overrule it, which costs only their words.
const logging = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.encoding=UTF-8
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
log4j.logger.org.apache.hadoop.mapreduce.JobSubmitter=DEBUG
`

// configure puts the keys in a file, since other users can see a command line.
func (s *Submitter) configure(keys map[string]string) error {
	doc := etree.NewDocument()
	doc.WriteSettings.CanonicalText = true // keeps a carriage return
	root := doc.CreateElement("configuration")
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		property := root.CreateElement("property")
		property.CreateElement("name").SetText(key)
		property.CreateElement("value").SetText(keys[key])
	}
	return errors.Join(doc.WriteToFile(s.keysFile()), os.WriteFile(s.loggingFile(), []byte(logging), 0o600))
}

func (s *Submitter) keysFile() string    { return filepath.Join(s.Dir, "keys.xml") }
func (s *Submitter) loggingFile() string { return filepath.Join(s.Dir, "log4j.properties") }

func (s *Submitter) command(ctx context.Context, args []string) *exec.Cmd {
	args = slices.Concat([]string{"streaming", "-conf", s.keysFile()}, args, []string{"-background"})
	cmd := exec.CommandContext(ctx, s.Mapred, args...)
	loggingURL := url.URL{Scheme: "file", Path: s.loggingFile()}
	options := os.Getenv("HADOOP_CLIENT_OPTS") + " -Dlog4j.configuration=" + loggingURL.String()
	if !strings.ContainsAny(s.Dir, " \t") { // Hadoop's scripts cut the options at spaces
		options += " -Djava.io.tmpdir=" + s.Dir
	}
	cmd.Env = append(os.Environ(), calledVariable+"=1", "HADOOP_ROOT_LOGGER=INFO,console")
	cmd.Env = append(cmd.Env, "HADOOP_CLIENT_OPTS="+options)
	cmd.Env = append(cmd.Env, s.Login...)
	if s.ConfDir != "" {
		cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+s.ConfDir)
	}
	// In any other locale the JVM turns arguments and file names beyond ASCII into question marks.
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"))
	if !strings.Contains(strings.ToUpper(locale), "UTF") {
		cmd.Env = append(cmd.Env, "LC_ALL=C.UTF-8")
	}
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// ErrRefused says that the job was not submitted.
var ErrRefused = errors.New("Hadoop's client did not submit the job") //nolint:staticcheck // a name

// Submit returns once the client has ended, which it does as soon as the job is submitted. If the client's log
// names the job's id before that, Submit calls named with it.
func (s *Submitter) Submit(ctx context.Context, keys map[string]string, args []string, named func(id ID)) error {
	runtime.LockOSThread() // the client dies with the thread that started it
	defer runtime.UnlockOSThread()
	if err := s.configure(keys); err != nil {
		return err
	}
	cmd, log := s.command(ctx, args), &clientLog{named: named}
	cmd.Stdout, cmd.Stderr = log, log
	err := cmd.Run()
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %s", ErrRefused, cmp.Or(Gist(strings.Join(log.complaint, "\n")), err.Error()))
}

// clientLog keeps the client's last error, and whatever belongs to no record of its log.
type clientLog struct {
	named     func(id ID)
	partial   string
	complaint []string
}

var (
	record = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\d/-]+ [\d:,]+ ([A-Z]+) \S+: (.*)`) })
	jobID  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:Configuring job|tokens for job:) job_(\d+_\d+)`)
	})
)

func (l *clientLog) Write(p []byte) (int, error) {
	const mostLines = 200
	lines := strings.Split(l.partial+string(p), "\n")
	lines, l.partial = lines[:len(lines)-1], lines[len(lines)-1]
	for _, line := range lines {
		if m := jobID().FindStringSubmatch(line); m != nil && l.named != nil {
			var id ID
			_, _ = fmt.Sscanf(m[1], "%d_%d", &id.ClusterTimestamp, &id.ID) // the pattern has checked it
			l.named(id)
			l.named = nil
		}
		switch m := record().FindStringSubmatch(line); {
		case m == nil && len(l.complaint) < mostLines:
			l.complaint = append(l.complaint, line)
		case m != nil && (m[1] == "ERROR" || m[1] == "FATAL"):
			l.complaint = []string{m[2]}
		}
	}
	return len(p), nil
}

var javaNoise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(Error( [Ll]aunching job)? ?[:,] |Exception in thread "\w+" |Caused by: |` +
		`\[[\d :.-]+\]|AttemptID:\S+ |([a-z]\w*\.)+\w*(Exception|Error)(\([\w.]+\))?: |` +
		`Failed to submit \S+ to YARN : |PipeMapRed.waitOutputThreads\(\): )+`)
})

// Gist returns the one line of a message from Hadoop that says what went wrong, without Java's stack and classes.
func Gist(message string) string {
	var gist string
	for line := range strings.SplitSeq(message, "\n") {
		switch {
		case line == "" || line[0] == '\t':
		case slices.ContainsFunc([]string{"packageJobJar:", "WARNING:", "SLF4J:", "Picked up "},
			func(start string) bool { return strings.HasPrefix(line, start) }):
		case gist == "" || strings.HasPrefix(line, "Caused by: "):
			gist = strings.TrimSpace(javaNoise().ReplaceAllString(line, ""))
		}
	}
	return gist
}
