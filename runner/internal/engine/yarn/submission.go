package yarn

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/internal/unsupported"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/engine/task"
	"gomr/runner/internal/engine/yarn/container"
	"gomr/runner/internal/job/raw"
)

const truncateKey = "stream.jobconf.truncate.limit"

// A submission is a job in Hadoop Streaming's terms, as far as its definition and configuration decide them.
type submission struct {
	kind     jobKind
	keys     map[string]string
	required map[string]string // the keys that the job cannot run without, until they join the others
	args     []string
	binary   binary // has no path if the tasks must do without gomr
	spec     container.Spec
	warnings []string
}

func newSubmission(job *raw.Job, c *conf.Conf) (*submission, error) {
	s := &submission{kind: kindOf(job, c), required: map[string]string{}}
	var err error
	s.keys, err = hadoopKeys(c, s.kind.passes)
	if err != nil {
		return nil, err
	}
	maps.Copy(s.keys, map[string]string{
		"mapreduce.fileoutputcommitter.algorithm.version":  "1", // an attempt's files are committed whole
		"mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
	})
	r := c.Reader()
	task.MapKeys.MayFail.Read(r)
	task.ReduceKeys.MayFail.Read(r)
	if task.CompressSpillsKey.Read(r) {
		if known, err := format.FindCompression(task.SpillCodecKey.Read(r)); err == nil {
			// Any other is for the cluster to know.
			s.keys[task.SpillCodecKey.Name] = known.Class()
		}
	}
	if err := cmp.Or(r.Err(), s.kind.describe(s, c)); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.required)) {
		s.keys[key] = s.required[key]
		if value, set, _ := c.Lookup(key); set && c.Store().IsFinal(key) && strings.TrimSpace(value) != s.keys[key] {
			why := unsupported.Errorf("it is final, and gomr's own tasks on YARN need %q; %s", s.keys[key], runLocally)
			return nil, c.Store().Refuse(key, why)
		}
	}
	return s, s.redact(c)
}

func (s *submission) warnf(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// redact has Hadoop keep the values that hold a secret out of its history.
func (s *submission) redact(c *conf.Conf) error {
	redacted, err := redactKey.Get(c)
	censor := c.Store().Censor(os.Args)
	for _, key := range slices.Sorted(maps.Keys(s.keys)) {
		if value := s.keys[key]; c.Store().Sensitive(key) || censor.Hide(value) != value {
			redacted = append(redacted, key)
		}
	}
	s.keys[redactKey.Name] = strings.Join(redacted, ",")
	return err
}

// hadoopKeys returns the settings that pass, except those that Hadoop is given in another way.
func hadoopKeys(c *conf.Conf, passes func(c *conf.Conf, key string) bool) (map[string]string, error) {
	keys := map[string]string{}
	apart := []string{
		format.InputDirKey.Name, format.OutputDirKey.Name, raw.FilesKey.Name, raw.ArchivesKey.Name, raw.JarsKey.Name,
		sidefiles.CacheFilesKey.Name, sidefiles.CacheArchivesKey.Name,
	}
	for _, key := range c.Keys() {
		setting, _ := c.Store().Winner(key)
		if setting.Source.Layer == confstore.BuiltIn || slices.Contains(apart, key) || !passes(c, key) {
			continue
		}
		// A site file's variables are left for each node to fill in.
		keys[key] = setting.Value
		if setting.Source.Layer != confstore.SiteFile {
			if value, _, err := c.Lookup(key); err == nil {
				keys[key] = value
			}
		}
		if !fitsXML(key + keys[key]) {
			return nil, c.Invalid(key,
				"Hadoop's job file cannot hold a control character, or text that is not UTF-8; "+runLocally)
		}
	}
	return keys, nil
}

func fitsXML(text string) bool {
	isControl := func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r", r) }
	return utf8.ValidString(text) && !strings.ContainsFunc(text, isControl)
}

// setInputs names paths to Hadoop, which takes each for a pattern. All but the last go in the configuration, since
// a command line has no room for many.
func (s *submission) setInputs(paths []fs.Path) {
	// -input is cut at any comma outside braces.
	literal := strings.NewReplacer(
		`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`, `,`, `{\,}`)
	patterns := make([]string, len(paths))
	for i, p := range paths {
		patterns[i] = p.FS.URI() + literal.Replace(p.Name)
	}
	last := len(patterns) - 1
	s.args = append(s.args, "-input", patterns[last])
	if last > 0 {
		s.keys[format.InputDirKey.Name] = confstore.JoinList(patterns[:last])
	}
}
