package confstore

import (
	"fmt"
	"strconv"

	"gomr/internal/settings/secret"
)

// Error is a fault in the configuration or the command line, which the user mends by changing either.
type Error struct{ err error }

// Error returns the message.
func (e *Error) Error() string { return e.err.Error() }

// Unwrap gives [errors.Is] and [errors.As] the causes that %w named.
func (e *Error) Unwrap() error { return e.err }

// Errorf is [fmt.Errorf] for an [*Error].
func Errorf(format string, args ...any) error {
	return &Error{fmt.Errorf(format, args...)}
}

// Refuse returns an [*Error] that names key, its value and its source, followed by why, which it wraps.
func (c *Store) Refuse(key string, why error) error {
	s, ok := c.Winner(key)
	if !ok {
		return Errorf("%s is not set: %w", key, why)
	}
	return Errorf("%s=%s (from %s): %w", s.Name, c.quote(key), s.Source, why)
}

// quote returns the value of a key that is set, fit for a message.
func (c *Store) quote(key string) string {
	const longest = 200
	if c.Sensitive(key) {
		return secret.Redacted
	}
	value, _, err := c.Lookup(key)
	if err != nil {
		s, _ := c.Winner(key)
		value = s.Value
	}
	censor := secret.NewCensor(c.secretNames())
	censor.Scan(value)
	value = censor.Hide(value)
	if len(value) > longest {
		return strconv.Quote(value[:longest]) + "..."
	}
	return strconv.Quote(value)
}
