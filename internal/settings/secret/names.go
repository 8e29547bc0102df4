// Package secret finds passwords and tokens by the names and places that people give them, and hides them.
package secret

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// endings also count inside a word, as in PGPASSWORD.
	endings = []string{"password", "passwd", "passphrase", "secret", "token", "apikey", "secretkey", "privatekey"}
	words   = []string{"pass", "pwd", "pw", "credential", "credentials", "creds"}
	// keyKinds make a secret of the word "key" after them.
	keyKinds = []string{
		"api", "access", "account", "app", "auth", "encryption", "license", "private", "secret", "session", "signing",
		"subscription",
	}

	// aspects are words which show that a setting only speaks of a secret, as in db.password.file.
	aspects = strings.Fields(`
		algorithm alias always auth binary binding cache class classes conf count delimiter dir directory enable
		enabled endpoint expiry fallback file files format ids index interval kind length lifetime limit location
		manager max min mode ms name path pattern period policy provider regex removal renew renewal renewer required
		secs separator service size time timeout tracking type update url use validity`)
)

// IsName reports whether a key, variable or option of this name holds a secret, such as db.pass, API_TOKEN or
// password.prod. One such as dfs.block.access.token.enable does not.
func IsName(name string) bool {
	if name == "PWD" || name == "OLDPWD" {
		return false
	}
	parts := wordsOf(name)
	for i, word := range slices.Backward(parts) {
		if slices.Contains(aspects, word) {
			return false
		}
		isKey := word == "key" && i > 0 && slices.Contains(keyKinds, parts[i-1])
		hasEnding := slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
		if isKey || hasEnding || slices.Contains(words, word) {
			return true
		}
	}
	return false
}

// wordsOf cuts a name at whatever is no letter and where a capital follows a small letter, and lowers the words.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
