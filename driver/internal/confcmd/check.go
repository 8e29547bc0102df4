package confcmd

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/settings/confstore"
)

type severity string

const (
	failure severity = "error"   // a job would refuse the setting
	warning severity = "warning" // it has no effect, or may be a mistake
	note    severity = "note"    // it is right, and worth knowing about
)

type finding struct {
	at       confstore.Source
	severity severity
	text     string
}

// checker collects the findings about one configuration.
type checker struct {
	c        *conf.Conf
	engine   confstore.Engines
	findings []finding
}

func (k *checker) report(at confstore.Source, s severity, format string, args ...any) {
	k.findings = append(k.findings, finding{at, s, fmt.Sprintf(format, args...)})
}

// check prints the findings in the order of their places, and fails if one is an error, or under strict a warning.
func check(c *conf.Conf, strict bool, out *bytes.Buffer) error {
	k := checker{c: c, engine: confstore.Local}
	if c.Store().NamesYARN() {
		k.engine = confstore.YARN
	}
	for _, ignored := range slices.Concat(c.Store().IgnoredMarkup(), c.Store().Masked(), c.Store().IgnoredBy(k.engine)) {
		k.report(ignored.Source, warning, "%s", ignored.Why)
	}
	for _, key := range c.Store().Mentioned() {
		k.checkSettings(key)
		k.checkValue(key)
	}
	slices.SortStableFunc(k.findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.at.Layer, b.at.Layer), cmp.Compare(a.at.File, b.at.File),
			cmp.Compare(a.at.Line, b.at.Line))
	})
	count := map[severity]int{}
	for _, f := range k.findings {
		count[f.severity]++
		fmt.Fprintf(out, "%s: %s: %s\n", f.at, f.severity, f.text)
	}
	summary := fmt.Sprintf("errors: %d, warnings: %d, notes: %d", count[failure], count[warning], count[note])
	if count[failure] > 0 || strict && count[warning] > 0 {
		return fmt.Errorf("the configuration needs mending (%s)", summary)
	}
	fmt.Fprintln(out, summary)
	return nil
}

// checkSettings looks at the name and the effect of every setting that the user wrote for key.
func (k *checker) checkSettings(key string) {
	inHadoop, _ := findInHadoop(key)
	settings, _ := k.c.Store().Settings(key)
	var lock *confstore.Setting
	inFile := map[string]confstore.Setting{} // each file's latest setting with a value
	for _, s := range settings {
		if s.Source.Layer < confstore.SiteFile {
			continue
		}
		name := oneLine(s.Name)
		switch why, ok := misspelt(s.Name); {
		case ok:
			k.report(s.Source, warning, "%s", why)
		case !isKnown(key) && inHadoopNamespace(key):
			k.report(s.Source, warning, "%s is not a key that gomr or Hadoop 3.4.2 knows", name)
		case s.Name != key:
			k.report(s.Source, note, "%s is an old name for %s", name, key)
		}
		if inHadoop.clusterOnly && k.engine == confstore.Local {
			k.report(s.Source, note, "only a cluster acts on %s, and the engine is local", name)
		}
		switch earlier, twice := inFile[s.Source.File]; {
		case lock != nil:
			k.report(s.Source, warning, "%s has no effect: it is final in %s", name, lock.Source)
		case s.NoValue && !s.Final:
			k.report(s.Source, warning, "%s has no value, so it sets nothing", name)
		case twice && !s.NoValue:
			k.report(s.Source, warning, "%s is a duplicate and replaces the value in line %d", name, earlier.Source.Line)
		}
		if s.Source.File != "" && !s.NoValue {
			inFile[s.Source.File] = s
		}
		if s.Final && lock == nil {
			lock = &s
		}
	}
}

// checkValue looks at the value of key that is in force.
func (k *checker) checkValue(key string) {
	s, ok := k.c.Store().Winner(key)
	if !ok {
		return
	}
	value, _, err := k.c.Lookup(key)
	level := warning // no job reads it
	if d := confstore.Find(key); d != nil {
		err = d.Check(k.c.Store())
		if d.IsRead(k.c.Store(), k.engine) {
			level = failure
		}
	}
	if err == nil && (strings.HasSuffix(key, ".separator") || strings.HasSuffix(key, ".delimiter")) {
		err, level = checkSeparator(k.c, key, value), warning
	}
	if err != nil {
		// The error names the source, which already starts the line.
		k.report(s.Source, level, "%s", strings.Replace(err.Error(), " (from "+s.Source.String()+")", "", 1))
		return
	}
	undefined := k.c.Store().Undefined(key)
	switch {
	case len(undefined) == 0:
	case k.c.Store().Sensitive(key):
		k.report(s.Source, warning, "%s holds a variable that is not defined and stays as written", oneLine(s.Name))
	default:
		k.report(s.Source, warning, "%s: ${%s} is not defined and stays as written", oneLine(s.Name), undefined[0])
	}
}

// checkSeparator finds a backslash escape, which neither XML nor -D turns into its character.
func checkSeparator(c *conf.Conf, key, value string) error {
	for _, escape := range []struct{ text, xml string }{{`\t`, "&#9;"}, {`\r`, "&#13;"}, {`\n`, "&#10;"}} {
		if strings.Contains(value, escape.text) {
			return c.Invalid(key,
				fmt.Sprintf("%[1]s is two characters here, a backslash and a letter; write %[2]s in XML or $'%[1]s' in bash",
					escape.text, escape.xml))
		}
	}
	if strings.HasPrefix(value, `\u00`) || strings.HasPrefix(value, `\00`) || strings.HasPrefix(value, `\x0`) {
		return c.Invalid(key,
			`a backslash escape is plain text here; pass the character itself with -D, such as $'\001' in bash`)
	}
	return nil
}
