package conf

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gomr/internal/settings/confstore"
)

// String returns the value of key as it is, white space included, or unset when the key has none.
func (c *Conf) String(key, unset string) (string, error) {
	value, ok, err := c.Lookup(key)
	if !ok || err != nil {
		return unset, err
	}
	return value, nil
}

// Bool reads true or false in any letter case. An empty value counts as unset, as in Hadoop.
func (c *Conf) Bool(key string, unset bool) (bool, error) {
	return parseTrimmed(c, key, unset, func(s string) (bool, error) {
		switch strings.ToLower(s) {
		case "":
			return unset, nil
		case "true":
			return true, nil
		case "false":
			return false, nil
		}
		return false, errors.New("must be true or false")
	})
}

// Int reads a decimal or 0x hexadecimal integer of 32 bits, the size of Java's int.
func (c *Conf) Int(key string, unset int) (int, error) {
	return parseTrimmed(c, key, unset, func(s string) (int, error) {
		n, err := parseInt(s, 32)
		return int(n), err
	})
}

// Int64 reads a decimal or 0x hexadecimal integer.
func (c *Conf) Int64(key string, unset int64) (int64, error) {
	return parseTrimmed(c, key, unset, func(s string) (int64, error) { return parseInt(s, 64) })
}

// Float reads a finite number, with or without Java's suffix f or d.
func (c *Conf) Float(key string, unset float64) (float64, error) {
	return parseTrimmed(c, key, unset, func(s string) (float64, error) {
		if i := strings.IndexAny(s, "fFdD"); i >= 0 && i == len(s)-1 {
			s = s[:i]
		}
		f, err := strconv.ParseFloat(s, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return 0, errors.New("must be a number such as 0.8")
		}
		return f, nil
	})
}

// Size reads a number of bytes. A suffix k, m, g, t, p or e, in either case, multiplies it by a power of 1024.
func (c *Conf) Size(key string, unset int64) (int64, error) {
	return parseTrimmed(c, key, unset, func(s string) (int64, error) {
		s = strings.ToLower(s)
		shift := 0
		if s != "" && !strings.Contains(s, "0x") {
			if i := strings.IndexByte("kmgtpe", s[len(s)-1]); i >= 0 {
				s, shift = s[:len(s)-1], 10*(i+1)
			}
		}
		n, err := parseInt(s, 64)
		if err != nil || n<<shift>>shift != n {
			return 0, errors.New("must be a whole number of bytes below 8e, such as 4096, 64k, 128m or 1g")
		}
		return n << shift, nil
	})
}

// Path is [Conf.String] for a file name, in which an undefined variable is an error.
func (c *Conf) Path(key, unset string) (string, error) {
	if names := c.Store().Undefined(key); len(names) > 0 {
		variable := "${" + names[0] + "}"
		if c.Store().Sensitive(key) {
			variable = "a variable"
		}
		return unset, c.Invalid(key, variable+" is not defined; set it, or take it out of the path")
	}
	return c.String(key, unset)
}

// List splits the value at commas and line breaks, trims the items and drops the empty ones.
func (c *Conf) List(key string) ([]string, error) {
	value, err := c.String(key, "")
	return confstore.SplitList(value), err
}

// Paths reads a list as Hadoop writes one of paths: nothing is trimmed, and a backslash escapes a comma
// or a backslash. An undefined variable is an error.
func (c *Conf) Paths(key string) ([]string, error) {
	value, err := c.Path(key, "")
	if value == "" {
		return nil, err
	}
	var items []string
	var item []byte
	for i := 0; i < len(value); i++ {
		if value[i] == ',' {
			items, item = append(items, string(item)), item[:0]
			continue
		}
		if strings.HasPrefix(value[i:], `\,`) || strings.HasPrefix(value[i:], `\\`) {
			i++
		}
		item = append(item, value[i])
	}
	return append(items, string(item)), nil
}

// parseValue reads the value of key with parse, whose error says what the value must be.
func parseValue[T any](c *Conf, key string, unset T, parse func(string) (T, error)) (T, error) {
	value, ok, err := c.Lookup(key)
	if !ok || err != nil {
		return unset, err
	}
	v, err := parse(value)
	if err != nil {
		return unset, c.Store().Refuse(key, err)
	}
	return v, nil
}

// parseTrimmed is parseValue without the white space around the value.
func parseTrimmed[T any](c *Conf, key string, unset T, parse func(string) (T, error)) (T, error) {
	return parseValue(c, key, unset, func(value string) (T, error) { return parse(strings.TrimSpace(value)) })
}

// parseInt knows only bases 10 and 16, so that 010 is ten as it is in Hadoop.
func parseInt(s string, bits int) (int64, error) {
	base := 10
	if sign, digits, ok := strings.Cut(strings.ToLower(s), "0x"); ok && (sign == "" || sign == "-") {
		s, base = sign+digits, 16
	}
	n, err := strconv.ParseInt(s, base, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		most := int64(math.MaxInt64) >> (64 - bits)
		return 0, fmt.Errorf("must be from %d to %d", -most-1, most)
	case err != nil:
		return 0, errors.New("must be a whole number")
	}
	return n, nil
}
