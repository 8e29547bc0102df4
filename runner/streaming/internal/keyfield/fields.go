// Package keyfield is Hadoop's KeyFieldBasedComparator and KeyFieldBasedPartitioner, which pick parts of a key with
// options like those of sort: -k2,2nr -k1.3,1.5.
package keyfield

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A spec is one -k option. Fields and characters count from 1, and a last one of 0 stands for the end.
type spec struct {
	firstField, firstChar int
	lastField, lastChar   int
	numeric, reverse      bool
}

// Fields are the chosen parts of a key. With none chosen, the whole key counts.
type Fields struct {
	separator []byte
	specs     []spec
}

// Parse reads the options. Like Hadoop, it passes over words other than -k, -n, -r and -nr, and returns them.
func Parse(options, separator string) (f Fields, ignored []string, err error) {
	f.separator = []byte(separator)
	global := spec{firstField: 1, firstChar: 1}
	for words := strings.Fields(options); len(words) > 0; words = words[1:] {
		switch word := words[0]; {
		case word == "-n" || word == "-r" || word == "-nr":
			global.numeric = global.numeric || word != "-r"
			global.reverse = global.reverse || word != "-n"
		case strings.HasPrefix(word, "-k"):
			if word == "-k" && len(words) > 1 {
				words = words[1:]
				word += words[0]
			}
			s, err := parseSpec(word)
			if err != nil {
				return f, nil, err
			}
			f.specs = append(f.specs, s)
		default:
			ignored = append(ignored, word)
		}
	}
	for i := range f.specs {
		if s := &f.specs[i]; !s.numeric && !s.reverse {
			s.numeric, s.reverse = global.numeric, global.reverse
		}
	}
	if len(f.specs) == 0 && options != "" {
		f.specs = []spec{global}
	}
	return f, ignored, nil
}

func parseSpec(word string) (spec, error) {
	m := regexp.MustCompile(`^-k(\d{1,9})(?:\.(0*[1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`).
		FindStringSubmatch(word)
	if m == nil {
		return spec{}, fmt.Errorf("%s is not of the form -kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]]", word)
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // 0 if it was left out
		return n
	}
	return spec{
		firstField: number(m[1]), firstChar: cmp.Or(number(m[2]), 1), lastField: number(m[4]), lastChar: number(m[5]),
		numeric: strings.Contains(m[3]+m[6], "n"), reverse: strings.Contains(m[3]+m[6], "r"),
	}, nil
}

// Leading chooses the first n fields.
func Leading(n int, separator string) Fields {
	f := Fields{separator: []byte(separator)}
	if n > 0 {
		f.specs = []spec{{firstField: 1, firstChar: 1, lastField: n}}
	}
	return f
}

// Whole reports whether no part is chosen.
func (f *Fields) Whole() bool { return len(f.specs) == 0 }

// span returns where a spec's part of the key starts and ends, or false if the key stops short of it. The end may
// lie before the start, and a character position may lie beyond its field.
func (f *Fields) span(key []byte, s *spec) (start, end int, ok bool) {
	start, _, ok = f.field(key, s.firstField)
	start += s.firstChar - 1
	if !ok || start >= len(key) {
		return 0, 0, false
	}
	if s.lastField > 0 {
		if at, length, ok := f.field(key, s.lastField); ok {
			return start, min(at+cmp.Or(s.lastChar, length), len(key)), true
		}
	}
	return start, len(key), true
}

// field returns the offset and length of the nth field. With a separator of several bytes they are too large, by
// the same amounts as in Hadoop, which steps over one byte when it searches and over all of them when it adds up.
func (f *Fields) field(key []byte, n int) (at, length int, ok bool) {
	for {
		length = bytes.Index(key, f.separator)
		switch {
		case length < 0:
			return at, len(key), n <= 1
		case n <= 1:
			return at, length, true
		}
		key, at, n = key[length+1:], at+length+len(f.separator), n-1
	}
}
