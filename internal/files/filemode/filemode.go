// Package filemode reads permissions as Hadoop spells them.
package filemode

import (
	"cmp"
	"errors"
	"os"
	"strconv"
	"strings"

	"gomr/conf"
)

// UmaskKey holds the permissions that new files and folders do not get.
var UmaskKey = conf.ParsedKey("fs.permissions.umask-mode", "022",
	"The rights that new files and folders do not get. At 022, local ones follow the process's umask.", parseUmask).
	Accepts("octal, or what to allow as in u=rwx,g=rx,o=").BuiltIn()

// parseUmask takes Hadoop's two spellings. The one with letters says what to allow.
func parseUmask(text string) (os.FileMode, error) {
	change, err := Parse(text)
	if err != nil || change(0, false)&os.ModeSticky != 0 {
		return 0, errors.New("use three octal digits such as 022, or the form u=rwx,g=rx,o=")
	}
	mode := change(0, false).Perm()
	if strings.ContainsAny(text, "01234567") {
		return mode, nil
	}
	return os.ModePerm &^ mode, nil
}

var letterBits = map[rune]os.FileMode{
	'u': 0o700, 'g': 0o070, 'o': os.ModeSticky | 0o007, 'a': os.ModeSticky | 0o777,
	'r': 0o444, 'w': 0o222, 'x': 0o111, 't': os.ModeSticky,
}

func bitsOf(letters string) (bits os.FileMode) {
	for _, letter := range letters {
		bits |= letterBits[letter]
	}
	return bits
}

// A modeClause is such as go-w.
type modeClause struct {
	who, what string
	operator  byte
}

// Parse reads a mode as Hadoop's chmod does, in octal or as in u+x,go-w. It returns the function that turns a
// file's permissions into those that text asks for.
func Parse(text string) (func(old os.FileMode, isDir bool) os.FileMode, error) {
	digits := strings.TrimPrefix(strings.TrimSpace(text), "+")
	octal, err := strconv.ParseUint(digits, 8, 10)
	if err == nil && (len(digits) == 3 || len(digits) == 4) {
		mode := os.FileMode(octal).Perm()
		if octal > 0o777 {
			mode |= os.ModeSticky
		}
		return func(os.FileMode, bool) os.FileMode { return mode }, nil
	}
	var clauses []modeClause
	for clause := range strings.SplitSeq(strings.TrimRight(text, ", "), ",") {
		clause = strings.TrimSpace(clause)
		at := strings.IndexAny(clause, "=+-")
		if at < 0 || strings.Trim(clause[:at], "ugoa") != "" || strings.Trim(clause[at+1:], "rwxXt") != "" {
			return nil, errors.New("not a mode")
		}
		clauses = append(clauses, modeClause{who: cmp.Or(clause[:at], "a"), what: clause[at+1:], operator: clause[at]})
	}
	return func(mode os.FileMode, isDir bool) os.FileMode {
		executable := isDir || mode&0o111 != 0
		for _, clause := range clauses {
			mode = clause.apply(mode, executable)
		}
		return mode
	}, nil
}

func (c modeClause) apply(mode os.FileMode, executable bool) os.FileMode {
	who, what := bitsOf(c.who), bitsOf(c.what)
	if executable && strings.Contains(c.what, "X") {
		what |= 0o111
	}
	switch c.operator {
	case '+':
		return mode | who&what
	case '-':
		return mode &^ (who & what)
	}
	return mode&^who | who&what
}
