package conf

import (
	"errors"
	"fmt"
	"strconv"

	"gomr/internal/settings/confstore"
)

// A Key reads one setting as a T. Declare it in a package-level variable:
//
//	var top = conf.IntKey("orders.top", 2, "Orders to keep for each customer.").AtLeast(1)
//
// `conf check` then tests its value, and a mistyped -D gets a warning. Declaring a name twice panics.
type Key[T any] struct {
	// Name is the key's, such as "orders.top".
	Name string

	declaration *confstore.Declaration
	unset       T
	read        func(c *Conf, name string, unset T) (T, error)
}

func newKey[T any](name, kind string, unset T, text, help string, read func(*Conf, string, T) (T, error)) *Key[T] {
	k := &Key[T]{Name: name, declaration: confstore.Declare(name, kind, text, help), unset: unset, read: read}
	k.declaration.Check = func(c *confstore.Store) error {
		_, err := k.Get((*Conf)(c))
		return err
	}
	return k
}

// An AnyKey is a [Key] of any type, for the list that a program's --help shows.
type AnyKey interface{ Describe() *confstore.Declaration }

// Describe returns what help and `conf check` know of the key.
func (k *Key[T]) Describe() *confstore.Declaration { return k.declaration }

// String returns the key's name.
func (k *Key[T]) String() string { return k.Name }

// IsDefault reports whether the key is unset, or set to its default.
func (k *Key[T]) IsDefault(c *Conf) bool { return k.declaration.IsDefault(c.Store()) }

// Get returns the key's value. Its error names the key, the value and where that was set.
func (k *Key[T]) Get(c *Conf) (T, error) { return k.read(c, k.Name, k.unset) }

// Read is Get that leaves its error with r.
func (k *Key[T]) Read(r *Reader) T {
	value, err := k.Get(r.c)
	r.keep(err)
	return value
}

// At returns one member of a family of keys, which is declared under a name such as dfs.ha.namenodes.SERVICE.
func (k *Key[T]) At(name string) *Key[T] {
	return &Key[T]{Name: name, declaration: &confstore.Declaration{Name: name}, unset: k.unset, read: k.read}
}

// BuiltIn makes the default a value of every configuration, as for a key in Hadoop's default files. Variables,
// `conf get` and a streaming task's environment then show it too.
func (k *Key[T]) BuiltIn() *Key[T] {
	k.declaration.BuiltIn = []confstore.Setting{{Name: k.Name, Value: k.declaration.Default}}
	return k
}

// WhenUnset says in words what applies to a key that has no fixed default. Get then returns the value that the key
// was declared with.
func (k *Key[T]) WhenUnset(meaning string) *Key[T] {
	k.declaration.Default, k.declaration.Fallback = "", meaning
	return k
}

// Only names the engines that honour the key; 0 is for a key that no job reads.
func (k *Key[T]) Only(engines confstore.Engines) *Key[T] {
	k.declaration.Engines = engines
	return k
}

// If says that jobs read the key only while a condition holds, so that a bad value is harmless until then.
func (k *Key[T]) If(condition func(c *Conf) bool) *Key[T] {
	k.declaration.Condition = func(c *confstore.Store) bool { return condition((*Conf)(c)) }
	return k
}

// IsOn returns the condition for If that another key is true.
func IsOn(other *Key[bool]) func(c *Conf) bool {
	return func(c *Conf) bool {
		on, _ := other.Get(c) // a bad value is that key's error
		return on
	}
}

// Checked adds a test of the value. Its error says what the value must be.
func (k *Key[T]) Checked(test func(value T) error) *Key[T] {
	read := k.read
	k.read = func(c *Conf, name string, unset T) (T, error) {
		value, err := read(c, name, unset)
		if _, set := c.Store().Winner(name); err != nil || !set {
			return value, err
		}
		if err := test(value); err != nil {
			return unset, c.Store().Refuse(name, err)
		}
		return value, nil
	}
	return k
}

// Accepts says in words which values the key takes.
func (k *Key[T]) Accepts(values string) *Key[T] {
	k.declaration.Range = values
	return k
}

// StringKey declares a key whose value is any text, white space included.
func StringKey(name, unset, help string) *Key[string] {
	return newKey(name, "text", unset, unset, help, (*Conf).String)
}

// PathKey declares a key that names a file. An undefined variable in it is an error.
func PathKey(name, unset, help string) *Key[string] {
	return newKey(name, "path", unset, unset, help, (*Conf).Path)
}

// ListKey declares a key that is read as [Conf.List] reads.
func ListKey(name, help string) *Key[[]string] {
	return newKey(name, "list", nil, "", help, func(c *Conf, name string, _ []string) ([]string, error) {
		return c.List(name)
	})
}

// PathsKey declares a key that is read as [Conf.Paths] reads.
func PathsKey(name, help string) *Key[[]string] {
	return newKey(name, "paths", nil, "", help, func(c *Conf, name string, _ []string) ([]string, error) {
		return c.Paths(name)
	})
}

// BoolKey declares a key that is true or false.
func BoolKey(name string, unset bool, help string) *Key[bool] {
	return newKey(name, "boolean", unset, strconv.FormatBool(unset), help, (*Conf).Bool)
}

// ParsedKey declares a key that parse reads, as it does the default. Its error says what the value must be.
func ParsedKey[T any](name, unset, help string, parse func(value string) (T, error)) *Key[T] {
	var zero T
	return newKey(name, "text", zero, unset, help, func(c *Conf, name string, zero T) (T, error) {
		if _, set := c.Store().Winner(name); !set {
			return parse(unset)
		}
		return parseValue(c, name, zero, parse)
	})
}

// A NumberKey is a Key that can be given a range.
type NumberKey[T int | int64 | float64] struct{ *Key[T] }

// IntKey declares a key that is an integer of 32 bits.
func IntKey(name string, unset int, help string) NumberKey[int] {
	return NumberKey[int]{newKey(name, "integer", unset, strconv.Itoa(unset), help, (*Conf).Int)}
}

// Int64Key declares a key that is an integer of 64 bits.
func Int64Key(name string, unset int64, help string) NumberKey[int64] {
	return NumberKey[int64]{newKey(name, "integer", unset, strconv.FormatInt(unset, 10), help, (*Conf).Int64)}
}

// FloatKey declares a key that is any finite number.
func FloatKey(name string, unset float64, help string) NumberKey[float64] {
	text := strconv.FormatFloat(unset, 'f', -1, 64)
	if len(text) == len("0.8") && unset < 1 { // Hadoop writes its shares with two decimals
		text += "0"
	}
	return NumberKey[float64]{newKey(name, "number", unset, text, help, (*Conf).Float)}
}

// SizeKey declares a key that is a number of bytes, such as 128m.
func SizeKey(name string, unset int64, help string) NumberKey[int64] {
	text := strconv.FormatInt(unset, 10)
	if unset > 0 && unset%(1<<20) == 0 {
		text = strconv.FormatInt(unset>>20, 10) + "m"
	}
	return NumberKey[int64]{newKey(name, "size", unset, text, help, (*Conf).Size)}
}

// AtLeast refuses a value below least.
func (k NumberKey[T]) AtLeast(least T) *Key[T] {
	return k.limit(fmt.Sprint("at least ", least), func(n T) bool { return n >= least })
}

// Between refuses a value below least or above most.
func (k NumberKey[T]) Between(least, most T) *Key[T] {
	return k.limit(fmt.Sprint("from ", least, " to ", most), func(n T) bool { return least <= n && n <= most })
}

func (k NumberKey[T]) limit(words string, allows func(T) bool) *Key[T] {
	return k.Accepts(words).Checked(func(n T) error {
		if !allows(n) {
			return errors.New("must be " + words)
		}
		return nil
	})
}
