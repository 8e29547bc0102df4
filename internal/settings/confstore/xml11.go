package confstore

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// XML 1.1 differs from 1.0 in allowing references to control characters, such as &#1; for Hive's separator. Go's
// decoder knows only 1.0. So it is given private-use characters in their place, which restoreControls turns back.
const controlStandIn = 0x10ff00

var (
	version11 = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(<\?xml\s+version\s*=\s*["']1\.)1`) })
	// characterReference also matches a CDATA section, in which a reference is plain text.
	characterReference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)<!\[CDATA\[.*?]]>|&#(?:[0-9]+|x[0-9a-fA-F]+);`)
	})
)

// asXML10 returns a document that the decoder accepts.
func (l *loader) asXML10(text []byte) []byte {
	declaration, _, _ := bytes.Cut(text, []byte("?>"))
	if bytes.Contains(declaration, []byte("1.1")) && version11().Match(text) {
		l.xml11 = true
		text = version11().ReplaceAll(text, []byte("${1}0"))
	}
	if !l.xml11 {
		return text
	}
	return characterReference().ReplaceAllFunc(text, func(reference []byte) []byte {
		digits, base := strings.Trim(string(reference), "&#;"), 10
		if hex, ok := strings.CutPrefix(digits, "x"); ok {
			digits, base = hex, 16
		}
		code, err := strconv.ParseUint(digits, base, 32)
		if err != nil || code == 0 || code >= ' ' {
			return reference
		}
		return fmt.Appendf(nil, "&#%d;", controlStandIn+code)
	})
}

func (l *loader) restoreControls(text string) string {
	if !l.xml11 {
		return text
	}
	return strings.Map(func(r rune) rune {
		if controlStandIn < r && r < controlStandIn+' ' {
			return r - controlStandIn
		}
		return r
	}, text)
}
