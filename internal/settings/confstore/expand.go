package confstore

import (
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxSubstitutions is Hadoop's limit for reading one value. It also ends a cycle.
const maxSubstitutions = 19

// expansion is the outcome of replacing the variables in one value.
type expansion struct {
	text      string
	names     []string // the variables that were looked up
	undefined []string // those that stay as written
	endless   bool     // the limit was passed, and text is empty
}

// Lookup returns the value of key with its variables replaced, and whether the key is set.
// It fails on a cycle or more than 19 substitutions.
func (c *Store) Lookup(key string) (value string, ok bool, err error) {
	s, ok := c.Winner(key)
	if !ok {
		return "", false, nil
	}
	x := c.expand(s)
	if x.endless {
		return "", true,
			Errorf("%s (from %s): its ${} variables form a cycle or need more than %d substitutions; write one of them out",
				s.Name, s.Source, maxSubstitutions)
	}
	return x.text, true, nil
}

// Undefined returns the names of the variables that stay as written in the value of key.
func (c *Store) Undefined(key string) []string {
	s, _ := c.Winner(key)
	return c.expand(s).undefined
}

// expand replaces the leftmost innermost variable again and again, as Hadoop does,
// but carries on past one that is undefined.
func (c *Store) expand(s Setting) expansion {
	x := expansion{text: s.Value}
	if s.Literal || !strings.Contains(s.Value, "${") {
		return x
	}
	// search is x.text with a blank for each '$' that starts no variable any more.
	search := []byte(s.Value)
	for from, substitutions := 0, 0; ; {
		start, end := findVariable(search, from)
		if start < 0 {
			return x
		}
		name := x.text[start+2 : end-1]
		x.names = append(x.names, name)
		v, ok := c.variable(name)
		switch {
		case !ok:
			x.undefined = append(x.undefined, name)
			search[start], from = ' ', end
			continue
		case !v.Literal && strings.Contains(v.Value, x.text[start:end]):
			// Hadoop returns the whole value as written when a variable refers to itself.
			return expansion{text: s.Value, names: x.names, undefined: []string{name}}
		case substitutions == maxSubstitutions:
			return expansion{names: x.names, endless: true}
		}
		x.text = x.text[:start] + v.Value + x.text[end:]
		if v.Literal {
			v.Value = strings.ReplaceAll(v.Value, "$", " ")
		}
		search = slices.Replace(search, start, end, []byte(v.Value)...)
		from = 0 // the replacement may complete an outer variable's name
		substitutions++
	}
}

// findVariable returns the bounds of the first ${name} in text[from:], or -1. A name holds no '$' or space.
func findVariable(text []byte, from int) (start, end int) {
	start = -1
	for i := from; i < len(text); i++ {
		switch text[i] {
		case '$':
			start = -1
			if i+1 < len(text) && text[i+1] == '{' {
				start = i
			}
		case '}':
			if start >= 0 && i > start+2 {
				return start, i + 1
			}
			start = -1
		case ' ':
			start = -1
		}
	}
	return -1, -1
}

// variable returns what ${name} stands for. The host comes before the keys, as in Hadoop.
func (c *Store) variable(name string) (Setting, bool) {
	if value, ok := c.hostVariable(name); ok {
		return Setting{Value: value}, true
	}
	return c.Winner(name)
}

func (c *Store) hostVariable(name string) (string, bool) {
	if c.bound != nil {
		value, ok := c.bound[name]
		return value, ok
	}
	if ref, ok := strings.CutPrefix(name, "env."); ok {
		return environment(ref)
	}
	if property, ok := systemProperties[name]; ok {
		value, err := property()
		return value, err == nil
	}
	return "", false
}

// environment resolves NAME, NAME-word and NAME:-word as a shell does.
func environment(ref string) (string, bool) {
	name, word, hasWord := strings.Cut(ref, "-")
	if !hasWord {
		return os.LookupEnv(name)
	}
	name, alsoWhenEmpty := strings.CutSuffix(name, ":")
	value, ok := os.LookupEnv(name)
	if !ok || alsoWhenEmpty && value == "" {
		return word, true
	}
	return value, true
}

// systemProperties are the Java system properties that site files commonly use.
var systemProperties = map[string]func() (string, error){
	"user.name":      func() (string, error) { return account().Username, nil },
	"user.home":      func() (string, error) { return account().HomeDir, nil },
	"user.dir":       os.Getwd,
	"java.io.tmpdir": func() (string, error) { return os.TempDir(), nil },
}

var account = sync.OnceValue(func() *user.User {
	if u, err := user.Current(); err == nil {
		return u
	}
	// A container may run under an id that has no account. The built-in defaults still need a name.
	return &user.User{Username: strconv.Itoa(os.Getuid()), HomeDir: "/"}
})
