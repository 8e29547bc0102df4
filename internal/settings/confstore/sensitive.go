package confstore

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"gomr/internal/settings/secret"
)

const (
	// SensitiveKey holds the patterns of further keys whose values are hidden.
	SensitiveKey = "hadoop.security.sensitive-config-keys"
	// DefaultSensitive is the value in Hadoop's core-default.xml.
	DefaultSensitive = `secret$,password$,ssl.keystore.pass$,fs.s3a.server-side-encryption.key,` +
		`fs.s3a.*.server-side-encryption.key,fs.s3a.encryption.algorithm,fs.s3a.encryption.key,fs.s3a.secret.key,` +
		`fs.s3a.*.secret.key,fs.s3a.session.key,fs.s3a.*.session.key,fs.s3a.session.token,fs.s3a.*.session.token,` +
		`fs.azure.account.key.*,fs.azure.oauth2.*,fs.adl.oauth2.*,fs.gs.encryption.*,fs.gs.proxy.*,fs.gs.auth.*,` +
		`credential$,oauth.*secret,oauth.*password,oauth.*token,` + SensitiveKey
)

// Sensitive reports whether all of the value of key must stay out of messages and records. That is so if the key, or a
// variable that its value draws on, is named like a password or matches hadoop.security.sensitive-config-keys.
// While those patterns cannot be read, every key is sensitive.
func (c *Store) Sensitive(key string) bool {
	s, _ := c.Winner(key)
	names := append(OldNames(key), NewName(key))
	for _, name := range c.expand(s).names {
		if strings.HasPrefix(name, "env.") {
			name, _, _ = strings.Cut(name, "-") // drop the default of NAME:-word
		}
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(name, "env."), ":"))
	}
	return slices.ContainsFunc(names, c.secretNames())
}

func (c *Store) secretNames() func(name string) bool {
	pattern, err := c.SensitivePattern()
	return func(name string) bool { return err != nil || secret.IsName(name) || pattern.MatchString(name) }
}

// Censor returns what hides, in any text, the secrets of c, of a command line, and of the environment that tasks
// inherit.
func (c *Store) Censor(command []string) *secret.Censor {
	isName := c.secretNames()
	censor := secret.NewCensor(func(name string) bool { return name != SensitiveKey && isName(name) })
	censor.ScanArguments(command)
	_, err := c.SensitivePattern()
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if secret.IsName(name) || err == nil && isName(name) {
			censor.Learn(value)
		} else if strings.Contains(value, "@") { // as in DATABASE_URL
			censor.Scan(value)
		}
	}
	for _, key := range c.Mentioned() {
		if key == SensitiveKey { // which matches its own default, but whose words are no secret elsewhere
			continue
		}
		learn := censor.Scan
		if c.Sensitive(key) {
			learn = censor.Learn
		}
		value, _, _ := c.Lookup(key)
		learn(value)
		settings, _ := c.Settings(key)
		for _, overridden := range settings {
			if overridden.Source.Layer != BuiltIn && overridden.Value != value {
				learn(overridden.Value)
			}
		}
	}
	return censor
}

type compiledPatterns struct {
	list    string
	pattern *regexp.Regexp
}

// lastPatterns spares a listing from compiling the same patterns for every key.
var lastPatterns atomic.Pointer[compiledPatterns]

// SensitivePattern returns the patterns of hadoop.security.sensitive-config-keys as one.
func (c *Store) SensitivePattern() (*regexp.Regexp, error) {
	list, isSet, err := c.Lookup(SensitiveKey)
	if err != nil {
		return nil, err
	}
	if !isSet {
		list = DefaultSensitive
	}
	if last := lastPatterns.Load(); last != nil && last.list == list {
		return last.pattern, nil
	}
	// The last choice matches nothing, so that an empty list does the same.
	pattern, err := regexp.Compile("(?i)" + strings.Join(append(SplitList(list), `[^\s\S]`), "|"))
	if err != nil {
		source, _ := c.Source(SensitiveKey)
		return nil, Errorf("%s (from %s): %w; all values stay hidden until it is mended", SensitiveKey, source, err)
	}
	lastPatterns.Store(&compiledPatterns{list, pattern})
	return pattern, nil
}
