// Package confstore is what lies behind a conf.Conf: the site files, an overlay from -D and code, final properties,
// ${} variables, old key names, the source of every value, and the keys that the binary declares.
//
// Every error that the package returns is an [*Error].
package confstore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Store is a set of keys and values in layers. Many goroutines may read or clone one Store at once,
// but a write needs it to itself.
type Store struct {
	dir string
	// Both maps hold each key's settings weakest first, under the key's new name. Clones share
	// files, which only Load writes, and the slices in overlay, which are replaced and never edited.
	files   map[string][]Setting
	overlay map[string][]Setting
	ignored []Ignored
	masked  []Setting // see maskJobKeys
	// bound holds the host variables of a snapshot. While it is nil, this process supplies them.
	bound map[string]string
}

// Layer is a level of precedence. A later layer beats an earlier one that is not final.
type Layer int

// The layers, weakest first.
const (
	BuiltIn     Layer = iota // Hadoop's defaults; see conf.Key.BuiltIn
	JobDefault               // conf.Conf.SetDefault
	SiteFile                 // core-site.xml and its siblings
	Environment              // $GOMR_OPTS
	ConfFile                 // -conf
	Option                   // -D
	Code                     // conf.Conf.Set
)

// String names the layer for a reader.
func (l Layer) String() string {
	return [...]string{
		"built-in default", "the job's default", "site file", "$GOMR_OPTS", "-conf file", "-D", "the job's code",
	}[l]
}

// Source says where a value was set. File and Line are empty unless that was in a file.
type Source struct {
	Layer Layer
	File  string
	Line  int
	// Option is what the user typed, if that was not -D, such as -files.
	Option string
}

// String returns "file:line", the option, or the name of the layer.
func (s Source) String() string {
	if s.File == "" {
		return cmp.Or(s.Option, s.Layer.String())
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Setting is one assignment to a key.
type Setting struct {
	Source  Source
	Name    string // as written, so perhaps an old name
	Value   string // as written, with its variables
	Final   bool   // no later setting counts
	Literal bool   // ${} in Value is plain text
	NoValue bool   // a property with an empty or absent value, which sets nothing but may be final
}

// Dir returns the configuration folder, or "" when there is none.
func (c *Store) Dir() string { return c.dir }

// Clone returns a copy whose writes leave c alone. Its cost follows the number of keys set outside files.
func (c *Store) Clone() Store {
	clone := *c
	clone.overlay = maps.Clone(c.overlay)
	return clone
}

var listEscaper = strings.NewReplacer(`\`, `\\`, `,`, `\,`)

// JoinList joins values with commas and Hadoop's backslash escapes. conf.Conf.Paths reads them back unchanged.
func JoinList(values []string) string {
	escaped := make([]string, len(values))
	for i, v := range values {
		escaped[i] = listEscaper.Replace(v)
	}
	return strings.Join(escaped, ",")
}

// Put replaces a key's setting in the layer of s, which is not that of a file.
func (c *Store) Put(s Setting) {
	s.Name = strings.TrimSpace(s.Name)
	key := NewName(s.Name)
	settings := slices.DeleteFunc(slices.Clone(c.overlay[key]), func(old Setting) bool {
		return old.Source.Layer == s.Source.Layer
	})
	if c.overlay == nil {
		c.overlay = map[string][]Setting{}
	}
	c.overlay[key] = sortByLayer(append(settings, s))
}

func sortByLayer(settings []Setting) []Setting {
	slices.SortStableFunc(settings, func(a, b Setting) int { return int(a.Source.Layer - b.Source.Layer) })
	return settings
}

// Settings returns every setting of key, weakest first, and the index of the one in force, or -1.
func (c *Store) Settings(key string) (settings []Setting, winner int) {
	key = NewName(key)
	if d := declared[key]; d != nil {
		settings = d.BuiltIn
	}
	settings = sortByLayer(slices.Concat(settings, c.files[key], c.overlay[key]))
	winner = -1
	for i, s := range settings {
		if !s.NoValue {
			winner = i
		}
		if s.Final {
			break
		}
	}
	return settings, winner
}

// Winner returns the setting of key that is in force.
func (c *Store) Winner(key string) (Setting, bool) {
	settings, winner := c.Settings(key)
	if winner < 0 {
		return Setting{}, false
	}
	return settings[winner], true
}

// IsFinal reports whether a file keeps any later setting of key from counting.
func (c *Store) IsFinal(key string) bool {
	return slices.ContainsFunc(c.files[NewName(key)], func(s Setting) bool { return s.Final })
}

// Source says where the value of key was set.
func (c *Store) Source(key string) (Source, bool) {
	s, ok := c.Winner(key)
	return s.Source, ok
}

// Keys returns the new names of the keys that have a value, sorted.
func (c *Store) Keys() []string {
	keys := slices.AppendSeq(c.Mentioned(), maps.Keys(declared))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		_, ok := c.Winner(key)
		return !ok
	})
}

// Mentioned returns the new names of the keys that a file, an option or code names, with or without a value, sorted.
func (c *Store) Mentioned() []string {
	keys := slices.Collect(maps.Keys(c.files))
	keys = slices.AppendSeq(keys, maps.Keys(c.overlay))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Defined returns the settings made with -D, on the command line or in $GOMR_OPTS, sorted by key.
func (c *Store) Defined() []Setting {
	var defined []Setting
	for _, key := range slices.Sorted(maps.Keys(c.overlay)) {
		for _, s := range c.overlay[key] {
			if s.Source.Layer == Option || s.Source.Layer == Environment {
				defined = append(defined, s)
			}
		}
	}
	return defined
}

// Warnings returns a line for each -D that lost to a different value, saying to what. For $GOMR_OPTS, which is meant
// to give way, only a final property is worth one.
func (c *Store) Warnings() []string {
	var warnings []string
	for _, d := range c.Defined() {
		settings, winner := c.Settings(d.Name)
		if winner >= 0 && settings[winner].Value == d.Value {
			continue
		}
		var cause string
		if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Final }); i >= 0 {
			cause = "it is final in " + settings[i].Source.String()
		} else if d.Source.Layer == Environment {
			continue
		} else {
			cause = settings[winner].Source.String() + " sets it"
		}
		if winner >= 0 {
			cause += ", so its value is " + c.quote(d.Name)
		}
		warnings = append(warnings, fmt.Sprintf("%s %s is ignored: %s", d.Source, d.Name, cause))
	}
	return warnings
}

// SplitList cuts a value at commas and line breaks, trims the items and drops the empty ones.
func SplitList(value string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
