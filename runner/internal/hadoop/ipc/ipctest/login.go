package ipctest

import (
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/pb"
)

// Security says whom a Server lets in. The zero value is a cluster without any.
type Security struct {
	// Token is the only one that the Server takes.
	Token *commonpb.Token
	// Qualities are those on offer for it, such as "auth" or "auth-int,auth-conf".
	Qualities string
	// AllowsSimple also lets a client in that has no token.
	AllowsSimple bool
}

// Secure sets the Security for new connections.
func (s *Server) Secure(security Security) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.security = security
}

func refuseLogin(c *conn, message string) error {
	const class = "org.apache.hadoop.security.AccessControlException"
	return c.refuse(commonpb.SASLCallID, &Refusal{Class: class, Message: message, Fatal: true})
}

func (s *Server) logIn(c *conn) error {
	s.mu.Lock()
	security := s.security
	s.mu.Unlock()
	preamble := make([]byte, 7)
	_, err := io.ReadFull(c.in, preamble)
	switch {
	case err != nil:
	case string(preamble) == "hrpc\x09\x00\xdf":
		err = security.negotiate(c)
	case string(preamble) != "hrpc\x09\x00\x00":
		err = fmt.Errorf("%w: it starts with %q", errProtocol, preamble)
	case security.Token != nil && !security.AllowsSimple:
		err = refuseLogin(c, "SIMPLE authentication is not enabled.  Available:[TOKEN]")
	}
	if err != nil {
		return err
	}
	header, rest, err := c.receive()
	if err != nil {
		return err
	}
	context, _, _ := pb.CutDelimited[commonpb.IPCConnectionContext](rest)
	if header.CallID != commonpb.ContextCallID || context.Protocol != s.protocol {
		return fmt.Errorf("%w: its context is %+v", errProtocol, context)
	}
	if context.UserInfo != nil {
		c.user = *context.UserInfo
	}
	return nil
}

func (s Security) negotiate(c *conn) error {
	send := func(message commonpb.RPCSASL) error { return c.reply(commonpb.SASLCallID, pb.Encode(message)) }
	if _, err := c.readSASL(); err != nil {
		return err
	}
	if s.Token == nil {
		return send(commonpb.RPCSASL{State: commonpb.SASLSuccess})
	}
	digest := &Digest{Qualities: s.Qualities}
	simple := commonpb.SASLAuth{Method: "SIMPLE"}
	token := commonpb.SASLAuth{
		Method: "TOKEN", Mechanism: "DIGEST-MD5", Protocol: []byte{}, ServerID: []byte("default"),
	}
	offers := commonpb.RPCSASL{State: commonpb.SASLNegotiate, Auths: []commonpb.SASLAuth{token}}
	offers.Auths[0].Challenge = digest.Challenge()
	if s.AllowsSimple {
		offers.Auths = append(offers.Auths, simple)
	}
	if err := send(offers); err != nil {
		return err
	}
	choice, err := c.readSASL()
	switch {
	case err != nil:
		return err
	case s.AllowsSimple && reflect.DeepEqual(choice.Auths, []commonpb.SASLAuth{simple}):
		return send(commonpb.RPCSASL{State: commonpb.SASLSuccess})
	case !reflect.DeepEqual(choice.Auths, []commonpb.SASLAuth{token}):
		return fmt.Errorf("%w: it chose %+v, which is not on offer", errProtocol, choice.Auths)
	}
	encode := base64.StdEncoding.EncodeToString
	proof, ok := digest.Check(choice.Token, encode(s.Token.Identifier), encode(s.Token.Password))
	if !ok {
		return refuseLogin(c, "DIGEST-MD5: digest response format violation. Mismatched response.")
	}
	err = send(commonpb.RPCSASL{State: commonpb.SASLSuccess, Token: proof})
	if digest.Quality != "auth" {
		c.digest = digest
	}
	return err
}

// UseTokens makes the tokens those of this process's user, until the test ends.
func UseTokens(t testing.TB, tokens ...commonpb.Token) {
	t.Helper()
	var credentials commonpb.Credentials
	for _, token := range tokens {
		credentials.Tokens = append(credentials.Tokens, commonpb.CredentialsKV{Alias: token.Service, Token: token})
	}
	name := filepath.Join(t.TempDir(), "tokens")
	if err := os.WriteFile(name, pb.AppendDelimited([]byte("HDTS\x01"), credentials), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", name)
}

// UseName makes this process a plain user without credentials, whatever its environment, until the test ends.
func UseName(t testing.TB, name string) {
	t.Setenv("HADOOP_USER_NAME", name)
	for _, variable := range []string{"HOME", "HADOOP_PROXY_USER", "HADOOP_TOKEN_FILE_LOCATION"} {
		t.Setenv(variable, "")
	}
	t.Setenv("KRB5CCNAME", os.DevNull)
	t.Setenv("KRB5_CONFIG", os.DevNull)
}
