// Package confcmd is the `gomr conf` command, which shows and checks the configuration.
package confcmd

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"gomr/conf"
	"gomr/internal/settings/confstore"
	"gomr/internal/settings/secret"
)

// Usage shows the command's forms.
const Usage = "get KEY | getconf KEY | list | explain KEY | check [--strict] | keys"

// Help describes the command.
const Help = `Usage: gomr conf [generic options] COMMAND

  get KEY       print the value of KEY, with its variables replaced
  getconf KEY   the same with all of Hadoop's defaults, as hdfs getconf -confKey
  list          print every key as KEY=VALUE
  explain KEY   show every layer that sets KEY, and which one wins
  check         find settings that a job would refuse, or that do nothing
                --strict fails on a warning too, such as a misspelt key
  keys          describe every key that this binary reads

list and explain hide sensitive values; get prints them.
The exit status is 1 when KEY has no value or check finds an error.
`

// Run runs the command that args name, after the generic options have been applied to c and removed.
// Wrong usage or an unreadable value gives a [*conf.Error].
func Run(c *conf.Conf, args []string, stdout io.Writer) error {
	var out bytes.Buffer
	var err error
	switch {
	case len(args) == 2 && args[0] == "get":
		err = get(c, args[1], &out)
	case len(args) == 2 && args[0] == "getconf":
		err = get(withHadoopDefaults(c), args[1], &out)
	case len(args) == 2 && args[0] == "explain":
		err = explain(c, args[1], &out)
	case len(args) == 1 && args[0] == "list":
		err = list(c, &out)
	case len(args) == 1 && args[0] == "check":
		err = check(c, false, &out)
	case slices.Equal(args, []string{"check", "--strict"}):
		err = check(c, true, &out)
	case len(args) == 1 && args[0] == "keys":
		for _, d := range confstore.Declared() {
			out.WriteString(Describe(d))
		}
	default:
		return conf.Errorf("usage: gomr conf %s", Usage)
	}
	if _, writeErr := out.WriteTo(stdout); writeErr != nil {
		return writeErr
	}
	return err
}

func get(c *conf.Conf, key string, out *bytes.Buffer) error {
	value, ok, err := c.Lookup(key)
	if err != nil {
		return err
	}
	if !ok {
		return notSet(key)
	}
	fmt.Fprintln(out, value)
	return nil
}

func withHadoopDefaults(c *conf.Conf) *conf.Conf {
	c = c.Clone()
	for _, key := range allHadoopKeys() {
		if key.value != "" {
			c.Store().Put(confstore.Setting{
				Source: confstore.Source{Layer: confstore.BuiltIn}, Name: key.name, Value: key.value,
			})
		}
	}
	return c
}

func notSet(key string) error {
	if name, ok := nearest(key); ok {
		return fmt.Errorf("%s is not set; did you mean %s?", key, name)
	}
	return fmt.Errorf("%s is not set", key)
}

// list prints one line for each key. A value that cannot be expanded stands as written, and the first gives the error.
func list(c *conf.Conf, out *bytes.Buffer) error {
	if _, err := c.Store().SensitivePattern(); err != nil {
		return err
	}
	var first error
	censor := c.Store().Censor(nil)
	for _, key := range c.Keys() {
		written, _ := c.Store().Winner(key)
		value, err := c.String(key, written.Value)
		first = cmp.Or(first, err)
		fmt.Fprintf(out, "%s=%s\n", oneLine(key), shown(c, censor, key, value))
	}
	return first
}

func explain(c *conf.Conf, key string, out *bytes.Buffer) error {
	key = confstore.NewName(key)
	censor := c.Store().Censor(nil)
	value, ok, err := c.Lookup(key)
	if ok && err == nil {
		fmt.Fprintf(out, "%s=%s\n", oneLine(key), shown(c, censor, key, value))
	}
	settings, winner := c.Store().Settings(key)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	locked := false
	for i, s := range settings {
		outcome := "overridden"
		switch {
		case i == winner:
			outcome = "wins"
		case locked:
			outcome = "blocked"
		case s.NoValue:
			outcome = "no value"
		}
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s%s\n", outcome, oneLine(s.Source.String()), shown(c, censor, key, s.Value),
			remarks(key, s))
		locked = locked || s.Final
	}
	_ = table.Flush() // out is memory
	if !ok {
		return notSet(key)
	}
	return err
}

func remarks(key string, s confstore.Setting) string {
	var text string
	if s.Final {
		text += "  (final)"
	}
	if s.Name != key {
		text += "  (as " + s.Name + ")"
	}
	return text
}

// shown returns a value of key as list and explain print it.
func shown(c *conf.Conf, censor *secret.Censor, key, value string) string {
	if c.Store().Sensitive(key) {
		return secret.Redacted
	}
	return oneLine(censor.Hide(value))
}

// oneLine quotes text that would otherwise break its line or hide characters.
func oneLine(text string) string {
	if !utf8.ValidString(text) || text != strings.TrimSpace(text) || strings.HasPrefix(text, `"`) ||
		strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
