package login

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A nameRule is one of hadoop.security.auth_to_local: RULE:[COMPONENTS:FORMAT](MATCH)s/FROM/TO/g/L, or DEFAULT.
type nameRule struct {
	components  int // 0 for DEFAULT
	format      string
	match, from *regexp.Regexp // may be nil
	to          string
	all, lower  bool
}

func parseNameRules(text string) (rules []nameRule, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	const format, match, substitution = `\[(\d+):([^\]]*)\]`, `(?:\(([^)]*)\))?`, `(s/([^/]*)/([^/]*)/(g)?)?`
	syntax := regexp.MustCompile(`^\s*(?:DEFAULT|RULE:` + format + match + substitution + `)/?(L)?\s*`)
	for text != "" {
		m := syntax.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("%.40q is not a rule", strings.TrimSpace(text))
		}
		text = text[len(m[0]):]
		rule := nameRule{format: m[2], all: m[7] != "", lower: m[8] != ""}
		rule.components, _ = strconv.Atoi(m[1])
		rule.to = regexp.MustCompile(`\$(\d)`).ReplaceAllString(m[6], "$${$1}")
		var matchErr, fromErr error
		if m[3] != "" {
			rule.match, matchErr = regexp.Compile("^(?:" + m[3] + ")$")
		}
		if m[4] != "" {
			rule.from, fromErr = regexp.Compile(m[5])
		}
		// Leaving out a rule that only Java can run may cost a home folder's name, and never a right.
		if matchErr == nil && fromErr == nil {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// shortName applies the first rule that fits. DEFAULT needs no rule of its own: it gives the first component, which
// is also the best guess where no rule fits.
func shortName(rules []nameRule, principal string) string {
	name, realm, hasRealm := strings.Cut(principal, "@")
	components := strings.Split(name, "/")
	for _, rule := range rules {
		if !hasRealm || rule.components != len(components) {
			continue
		}
		text := strings.ReplaceAll(rule.format, "$0", realm)
		for i, component := range components {
			text = strings.ReplaceAll(text, fmt.Sprint("$", i+1), component)
		}
		if rule.match == nil || rule.match.MatchString(text) {
			return rule.rewrite(text)
		}
	}
	return components[0]
}

func (r nameRule) rewrite(text string) string {
	switch {
	case r.from == nil:
	case r.all:
		text = r.from.ReplaceAllString(text, r.to)
	default:
		if at := r.from.FindStringSubmatchIndex(text); at != nil {
			text = text[:at[0]] + string(r.from.ExpandString(nil, r.to, text, at)) + text[at[1]:]
		}
	}
	if r.lower {
		return strings.ToLower(text)
	}
	return text
}
