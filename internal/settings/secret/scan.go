package secret

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

const (
	spaces = " \t\r\n"
	quotes = `'"`
	// maxName and maxValue bound what is looked at around one place, which keeps a scan linear.
	maxName  = 256
	maxValue = 8 << 10
)

// Scan learns the secrets inside a setting or an argument, as in "A=1,PASSWORD=a", "run --token 'a b'" and
// "postgres://etl:a@db/x".
func (c *Censor) Scan(text string) {
	c.scan(text)
	c.scanVariables(text)
	if decoded, err := url.QueryUnescape(text); err == nil && decoded != text { // as a streaming command is stored
		c.scan(decoded)
	}
}

// ScanArguments is Scan for a command line, in which an option and its value may be two words.
func (c *Censor) ScanArguments(args []string) {
	for i, arg := range args {
		c.Scan(strings.TrimPrefix(arg, "-D"))
		if i > 0 && c.isSecretOption(args[i-1]) {
			c.Learn(arg)
		}
	}
}

var (
	assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[ ,])[A-Za-z_][\w.]*=`) })
	urlValue   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.=]+=[\w+:]+://`) })
)

// scanVariables reads a list such as "A=1 B=2", in which a value runs up to the next name, whatever it holds.
func (c *Censor) scanVariables(text string) {
	if !strings.ContainsAny(text, " ,") || !strings.Contains(text, "=") {
		return
	}
	starts := assignment().FindAllStringIndex(text, -1)
	for i := 0; i < len(starts) && starts[0][0] == 0; i++ {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		variable := strings.TrimLeft(text[starts[i][0]:end], " ,")
		c.scan(variable)
		if strings.Contains(variable, " ") && urlValue().MatchString(variable) { // a space must not end its password
			c.scan(strings.ReplaceAll(variable, " ", "%20"))
		}
	}
}

func (c *Censor) isSecretOption(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && c.isName(word)
}

func (c *Censor) scan(text string) {
	for at := range len(text) {
		if !strings.ContainsRune("=: ", rune(text[at])) {
			continue
		}
		before, after := text[max(at-maxName, 0):at], text[at+1:min(at+1+maxValue, len(text))]
		switch {
		case text[at] == '=':
			c.scanPair(before, text[at+1:])
		case text[at] == ' ':
			if c.isSecretOption(before[strings.LastIndexAny(before, spaces+quotes)+1:]) && !strings.HasPrefix(after, "-") {
				c.Learn(firstValue(after, spaces+quotes))
			}
		case strings.HasPrefix(after, "//"):
			c.learnPassword(after[len("//"):], ":")
		case strings.HasSuffix(before, "oracle:thin"):
			c.learnPassword(after, "/")
		case strings.HasSuffix(before, `"`): // JSON
			name := before[:len(before)-1]
			if c.isName(name[strings.LastIndexByte(name, '"')+1:]) {
				c.Learn(firstValue(strings.TrimLeft(after, spaces), spaces+",}"))
			}
		}
	}
}

func (c *Censor) scanPair(before, after string) {
	before = strings.TrimRight(before, " ")
	start := strings.LastIndexAny(before, spaces+quotes+",;?&=") + 1
	if name := before[start:]; name == "" || !c.isName(name) {
		return
	}
	after = after[:min(len(after), maxValue)]
	if start == 0 || before[start-1] == '=' { // the pair may be all of an argument, with spaces in its value
		c.Learn(after)
	}
	c.Learn(firstValue(after, spaces+quotes+",;&"))
	value := firstValue(after, separatorAfter(before[:start]))
	c.Learn(value)
	if decoded, err := url.PathUnescape(value); err == nil {
		c.Learn(decoded)
	}
}

// separatorAfter returns what ends an item of the list that starts with text: in a list with commas, a value may well
// hold a space or an ampersand.
func separatorAfter(text string) string {
	switch trimmed := strings.TrimRight(text, spaces); {
	case strings.HasSuffix(trimmed, ","), strings.HasSuffix(trimmed, ";"):
		return trimmed[len(trimmed)-1:]
	case strings.HasSuffix(text, "?"), strings.HasSuffix(text, "&"):
		return spaces + quotes + "&"
	case trimmed != text:
		return spaces
	}
	return spaces + quotes
}

// firstValue returns the start of text up to one of the ends, or what it has in quotes.
func firstValue(text, ends string) string {
	if strings.IndexAny(text, quotes) == 0 {
		text, ends = text[1:], text[:1]
	}
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}

// learnPassword reads text that may start with USER:PASSWORD@HOST. People rarely escape the password, so it may
// hold any of : / and @.
func (c *Censor) learnPassword(text, separator string) {
	text = firstValue(text, spaces+quotes)
	if next := strings.Index(text, "://"); next >= 0 {
		text = text[:next]
	}
	end := strings.LastIndexByte(text, '@')
	user, password, found := strings.Cut(text[:max(end, 0)], separator)
	isPort := strings.HasPrefix(strings.TrimLeft(password, "0123456789"), "/") && password[0] != '/'
	if !found || isPort || strings.ContainsAny(user, "/[") {
		return
	}
	c.Learn(password)
	// An @ may also stand in the path or the query.
	if first, _, cut := strings.Cut(password, "@"); cut && strings.ContainsAny(password[len(first):], "/?") {
		c.Learn(first)
	}
	if decoded, err := url.PathUnescape(password); err == nil {
		c.Learn(decoded)
	}
}
