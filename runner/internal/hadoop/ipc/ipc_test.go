package ipc

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// The values are those of the example in RFC 2831, section 4.
func TestDigestProofs(t *testing.T) {
	d := Digest{URI: "imap/elwood.innosoft.com", Level: Authentication}
	d.nonce, d.cnonce = "OA6MG9tEQGm2hh", "OA6MHXh6VqTrRk"
	d.session = sum(string(sum("chris:elwood.innosoft.com:secret")), ":", d.nonce, ":", d.cnonce)
	if got := d.proof("AUTHENTICATE"); got != "d388dad90d4bbd760a152321f2143af7" {
		t.Errorf("the response is %s", got)
	}
	if _, err := d.Finish([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffd")); err != nil {
		t.Error(err)
	}
	if _, err := d.Finish([]byte("rspauth=00000000000000000000000000000000")); err == nil {
		t.Error("a daemon that does not know the token passes")
	}
}

func TestFailover(t *testing.T) {
	lost := Broken("NameNode", "a", errors.New("reset"))
	starting := NewException("SafeModeException", "Cannot create.\nSafe mode will be turned off automatically soon.")
	for name, test := range map[string]struct {
		answer func(address string, since time.Duration) error
		want   []string // the first addresses that are tried
		fails  bool
	}{
		"an observer is passed over": {answer: func(address string, _ time.Duration) error {
			return map[string]error{"a": NewException("org.ObserverRetryOnActiveException", "")}[address]
		}, want: []string{"a", "b"}},
		"an outage ends": {answer: func(_ string, since time.Duration) error {
			return map[bool]error{true: lost}[since < 50*time.Second]
		}, want: []string{"a", "b", "a"}},
		"an outage lasts": {answer: func(string, time.Duration) error {
			return lost
		}, want: []string{"a", "b", "a"}, fails: true},
		"a start is waited for": {answer: func(_ string, since time.Duration) error {
			return map[bool]error{true: starting}[since < 5*time.Minute]
		}, want: []string{"a", "a"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, start := Failover{Daemon: "NameNode", Addresses: []string{"a", "b"}, Window: time.Minute}, time.Now()
				var tried []string
				err := f.Do(t.Context(), func(address string, _ bool) error {
					tried = append(tried, address)
					return test.answer(address, time.Since(start))
				})
				if (err != nil) != test.fails || !slices.Equal(tried[:min(len(tried), len(test.want))], test.want) {
					t.Errorf("got %v after trying %.9q", err, tried)
				}
			})
		})
	}
}
