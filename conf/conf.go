// Package conf is Hadoop's Configuration.
//
// A program gets a [Conf] from its driver.Call, with the site files and -D already in it, and a task gets the job's
// from mr.Task.Conf. To read a setting of your own, declare a [Key] once, and Get it:
//
//	var top = conf.IntKey("orders.top", 2, "Orders to keep for each customer.").AtLeast(1)
//
//	n, err := top.Get(c)
//
// From weakest to strongest, a value comes from Hadoop's defaults, [Conf.SetDefault], the site files, $GOMR_OPTS, a
// -conf file, -D and [Conf.Set]. A property that a file marks as final beats all that come after it. Values may hold
// ${} variables, and a key may go by one of its old names.
//
// Every error that the package returns is an [*Error].
package conf

import (
	"errors"

	"gomr/internal/settings/confstore"
)

// Conf is a set of keys and values. Many goroutines may read or clone one Conf at once, but a write needs it to itself.
type Conf confstore.Store

// New returns a configuration that holds only the built-in defaults.
func New() *Conf { return new(Conf) }

// Load reads the site files that dir holds ("" for no folder), and then each of files as -conf does.
func Load(dir string, files ...string) (*Conf, error) {
	store, err := confstore.Load(dir, files...)
	return (*Conf)(store), err
}

// FindDir returns the folder of the site files as the command line finds it, or "" when there is none. The flag is
// the value of --config, if there is one.
func FindDir(flag string) (string, error) { return confstore.FindDir(flag) }

// Store is for gomr's own code, which also needs to know where each value was set.
func (c *Conf) Store() *confstore.Store { return (*confstore.Store)(c) }

// Clone returns a copy whose writes leave c alone.
func (c *Conf) Clone() *Conf { return new(Conf(c.Store().Clone())) }

// SetDefault sets a job's own default, which beats the built-in one and loses to every file.
func (c *Conf) SetDefault(key, value string) { c.put(confstore.JobDefault, key, value, false) }

// Define sets a key as -D does.
func (c *Conf) Define(key, value string) { c.put(confstore.Option, key, value, false) }

// Set sets a key from code. It beats -D, whichever comes first, and loses only to a final property.
func (c *Conf) Set(key, value string) { c.put(confstore.Code, key, value, false) }

// SetLiteral is [Conf.Set] for a value in which ${} is plain text, such as the name of an existing file.
func (c *Conf) SetLiteral(key, value string) { c.put(confstore.Code, key, value, true) }

func (c *Conf) put(layer confstore.Layer, key, value string, literal bool) {
	c.Store().Put(confstore.Setting{Source: confstore.Source{Layer: layer}, Name: key, Value: value, Literal: literal})
}

// Lookup returns the value of key with its variables replaced, and whether the key is set. It fails on a cycle of
// variables.
func (c *Conf) Lookup(key string) (value string, ok bool, err error) { return c.Store().Lookup(key) }

// Keys returns the keys that have a value, sorted and under their new names.
func (c *Conf) Keys() []string { return c.Store().Keys() }

// Error is a fault in the configuration or the command line, which the user mends by changing either. It gives exit
// status 2, and a task that returns one is not tried again.
type Error = confstore.Error

// Errorf is fmt.Errorf for an [*Error].
func Errorf(format string, args ...any) error { return confstore.Errorf(format, args...) }

// Invalid returns an [*Error] that names key, its value and where that was set, followed by why.
func (c *Conf) Invalid(key, why string) error { return c.Store().Refuse(key, errors.New(why)) }

// This puts the key into the manual's table and `gomr conf keys`.
var _ = StringKey(confstore.SensitiveKey, confstore.DefaultSensitive,
	"Patterns of further keys whose values are hidden, with commas between them.").WhenUnset("Hadoop's list")
