package historyserver

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"gomr/driver/internal/history"
)

// A fold is a long list or text, whose rest the reader has to open.
type fold[T any] struct{ Shown, Rest T }

// foldList shows the first items, unless that would hide only a few.
func foldList(shown int, items []string) fold[[]string] {
	if len(items) <= shown+shown/2 {
		return fold[[]string]{Shown: items}
	}
	return fold[[]string]{items[:shown], items[shown:]}
}

func foldText(text string) fold[string] {
	const shown = 300
	runes := []rune(text)
	if len(runes) <= 2*shown {
		return fold[string]{Shown: text}
	}
	return fold[string]{string(runes[:shown]), string(runes[shown:])}
}

// cutEscape matches what is left of an escape at the end of a value that was too long.
var cutEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%.?…$`)
})

// settingValue decodes a streaming command, which Hadoop's keys hold URL-encoded.
func settingValue(s history.Setting) string {
	if !strings.HasPrefix(s.Key, "stream.") || !strings.HasSuffix(s.Key, ".streamprocessor") {
		return s.Value
	}
	command, err := url.QueryUnescape(cutEscape().ReplaceAllString(s.Value, "…"))
	if err != nil {
		return s.Value
	}
	return command
}

// visibleKey quotes a key that would not show as it is.
func visibleKey(key string) string {
	isInvisible := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case key == "":
		return `"" (empty)`
	case key != strings.TrimSpace(key) || strings.ContainsFunc(key, isInvisible):
		return strconv.Quote(key)
	}
	return key
}
