package login

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net"
	"os"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/runner/format/writable"
	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/pb"
)

// A Token stands in for its owner's login at one service.
type Token commonpb.Token

// Encoded returns the token as a URL carries it.
func (t *Token) Encoded() string {
	var fields []byte
	for _, field := range [][]byte{t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service)} {
		fields = writable.Text.Append(fields, field)
	}
	return base64.RawURLEncoding.EncodeToString(fields)
}

// owner returns whom a delegation token of HDFS is for, and "" for any other kind.
func (t *Token) owner() string {
	if !strings.Contains(t.Kind, "HDFS") || len(t.Identifier) == 0 {
		return ""
	}
	afterVersion := fields{rest: t.Identifier[1:]}
	return string(afterVersion.next())
}

// Token returns the user's token of a kind for one of the services, or nil. A service is a name, or an address.
func (u *User) Token(kind string, services ...string) *Token {
	for i, token := range u.tokens {
		if token.Kind != kind {
			continue
		}
		for held := range strings.SplitSeq(token.Service, ",") {
			if slices.ContainsFunc(services, func(service string) bool { return isSameService(held, service) }) {
				return &u.tokens[i]
			}
		}
	}
	return nil
}

// isSameService allows for the IP address that a token usually has in the place of a host's name.
func isSameService(held, wanted string) bool {
	if strings.EqualFold(held, wanted) {
		return true
	}
	ip, heldPort, _ := net.SplitHostPort(held)
	host, port, err := net.SplitHostPort(wanted)
	if err != nil || port != heldPort {
		return false
	}
	ips, _ := net.LookupHost(host)
	return slices.Contains(ips, ip)
}

const tokenFilesVariable = "HADOOP_TOKEN_FILE_LOCATION"

// loadTokens passes over a file that is missing, as Hadoop does.
func loadTokens(env environment, names []string) (tokens []Token, err error) {
	byProperty, byVariable := env.property(tokenFilesKey.Name), env[tokenFilesVariable]
	names = slices.Concat(names, strings.Split(byProperty, ","), strings.Split(byVariable, ","))
	for _, name := range names {
		data, err := os.ReadFile(strings.TrimSpace(name))
		isEmpty := err == nil && len(data) == 0
		if isEmpty || errors.Is(err, os.ErrNotExist) {
			continue
		}
		var more []Token
		if err == nil {
			more, err = parseTokens(data)
		}
		if err != nil {
			return nil, conf.Errorf("cannot read the tokens in %s: %v", name, err)
		}
		tokens = append(more, tokens...) // a later file wins
	}
	return tokens, nil
}

var errNoTokenFile = errors.New("it is not a file of Hadoop's tokens")

// parseTokens reads both forms of Hadoop's Credentials.
func parseTokens(data []byte) (tokens []Token, err error) {
	if rest, ok := bytes.CutPrefix(data, []byte("HDTS\x01")); ok {
		credentials, _, err := pb.CutDelimited[commonpb.Credentials](rest)
		if err != nil {
			return nil, errNoTokenFile
		}
		for _, pair := range credentials.Tokens {
			tokens = append(tokens, Token(pair.Token))
		}
		return tokens, nil
	}
	rest, ok := bytes.CutPrefix(data, []byte("HDTS\x00"))
	f := fields{rest: rest, damaged: !ok}
	for count := f.number(); count > 0 && !f.damaged; count-- {
		f.next() // its alias
		token := Token{Identifier: f.next(), Password: f.next(), Kind: string(f.next()), Service: string(f.next())}
		tokens = append(tokens, token)
	}
	if f.damaged {
		return nil, errNoTokenFile
	}
	return tokens, nil
}

// fields reads Writable numbers, and byte strings behind their lengths.
type fields struct {
	rest    []byte
	damaged bool
}

func (f *fields) number() int64 {
	n, size := writable.VInt(f.rest)
	if size <= 0 {
		f.damaged = true
		return 0
	}
	f.rest = f.rest[size:]
	return n
}

func (f *fields) next() []byte {
	size := f.number()
	if size < 0 || size > int64(len(f.rest)) {
		f.damaged = true
		return nil
	}
	field := f.rest[:size]
	f.rest = f.rest[size:]
	return field
}
