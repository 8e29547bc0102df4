package confstore

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Engines is a set of engines.
type Engines uint8

// The engines.
const (
	Local Engines = 1 << iota
	YARN
)

// EngineKeyName is the name of the key that picks the engine.
const EngineKeyName = "mapreduce.framework.name"

// NamesYARN reports whether the configuration asks for that engine.
func (c *Store) NamesYARN() bool {
	engine, _, _ := c.Lookup(EngineKeyName) // a job reports a bad value
	return strings.TrimSpace(engine) == YARN.String()
}

// String names the engines as mapreduce.framework.name does.
func (e Engines) String() string { return [...]string{"none", "local", "yarn", "both"}[e] }

// A Declaration is what help, `conf check` and the manual know of a conf.Key.
type Declaration struct {
	Name, Help string
	Type       string
	Range      string // in words; empty if any value of the type will do
	Default    string // as it would be typed
	Fallback   string // in words, what applies where there is no Default
	Engines    Engines

	// BuiltIn has the default, if that is a value of every configuration.
	BuiltIn []Setting
	// Check returns the error that a reader of the key would meet.
	Check func(c *Store) error
	// Condition, if set, says whether jobs read the key.
	Condition func(c *Store) bool
	// Unsupported says that the key changes a job on Hadoop, so that an engine which ignores it must say so.
	Unsupported bool
}

// declared is filled while the program starts, and only read afterwards.
var declared = make(map[string]*Declaration, 256)

// Declare adds a key to the binary. It panics if the name is taken.
func Declare(name, kind, unset, help string) *Declaration {
	if declared[name] != nil {
		panic(fmt.Sprintf("gomr: the key %s is declared twice; declare it once, in a package-level variable", name))
	}
	d := &Declaration{Name: name, Help: help, Type: kind, Default: unset, Engines: Local | YARN}
	declared[name] = d
	return d
}

// Declared returns the keys of this binary, in name order.
func Declared() []*Declaration {
	return slices.SortedFunc(maps.Values(declared), func(a, b *Declaration) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns the declaration of a key under its new name or an old one, or nil.
func Find(name string) *Declaration { return declared[NewName(name)] }

// String returns the key's name.
func (d *Declaration) String() string { return d.Name }

// IsRead reports whether a job on the engine may read the key.
func (d *Declaration) IsRead(c *Store, engine Engines) bool {
	return d.Engines&engine != 0 && (d.Condition == nil || d.Condition(c))
}

// IsDefault reports whether the key is unset, or set to its default.
func (d *Declaration) IsDefault(c *Store) bool {
	written, set := c.Winner(d.Name)
	value, _, _ := c.Lookup(d.Name)
	return !set || written.Value == d.Default || strings.EqualFold(strings.TrimSpace(value), d.Default)
}

// IgnoredBy returns the settings that would change a job on Hadoop, and that the engine ignores.
func (c *Store) IgnoredBy(engine Engines) (found []Ignored) {
	for _, key := range c.Mentioned() {
		d := declared[key]
		if d == nil || !d.Unsupported || d.Engines&engine != 0 || d.IsDefault(c) {
			continue
		}
		s, _ := c.Winner(key)
		if s.Value != "" {
			found = append(found, Ignored{s.Source, fmt.Sprintf("%s is ignored on the %s engine. %s", s.Name, engine, d.Help)})
		}
	}
	return found
}
