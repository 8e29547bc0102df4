package ipctest

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// A Digest is the daemon's side of DIGEST-MD5 (RFC 2831). It shares no code with the client's.
type Digest struct {
	Qualities string // on offer
	Quality   string // the client's choice, after Check

	nonce          string
	sent, received channel
}

// A channel is one direction of the traffic.
type channel struct {
	key      []byte
	cipher   *rc4.Cipher // nil without privacy
	sequence uint32
}

// Challenge starts the login.
func (d *Digest) Challenge() []byte {
	d.nonce = rand.Text()
	return fmt.Appendf(nil, `realm="default",nonce="%s",qop="%s",charset=utf-8,cipher="3des,rc4",algorithm=md5-sess`,
		d.nonce, d.Qualities)
}

func hash(format string, args ...any) []byte {
	sum := md5.Sum(fmt.Appendf(nil, format, args...))
	return sum[:]
}

// Check reports whether a response proves the user and the password. It returns the daemon's own proof.
func (d *Digest) Check(response []byte, user, password string) (proof []byte, ok bool) {
	given := map[string]string{}
	for directive := range strings.SplitSeq(string(response), ",") {
		name, value, _ := strings.Cut(directive, "=")
		given[name] = strings.Trim(value, `"`)
	}
	d.Quality = given["qop"]
	secret := hash("%s:%s:%s", hash("%s:default:%s", user, password), d.nonce, given["cnonce"])
	expect := func(method string) string {
		a2 := method + ":" + given["digest-uri"]
		if d.Quality != "auth" {
			a2 += ":00000000000000000000000000000000"
		}
		sum := hash("%x:%s:%s:%s:%s:%x", secret, d.nonce, given["nc"], given["cnonce"], d.Quality, hash("%s", a2))
		return hex.EncodeToString(sum)
	}
	d.sent, d.received = d.newChannel(secret, "server-to-client"), d.newChannel(secret, "client-to-server")
	isOffered := slices.Contains(strings.Split(d.Qualities, ","), d.Quality)
	ok = isOffered && given["username"] == user && given["response"] == expect("AUTHENTICATE")
	return []byte("rspauth=" + expect("")), ok
}

func (d *Digest) newChannel(secret []byte, way string) channel {
	c := channel{key: hash("%sDigest session key to %s signing key magic constant", secret, way)}
	if d.Quality == "auth-conf" {
		c.cipher, _ = rc4.NewCipher(hash("%sDigest H(A1) to %s sealing key magic constant", secret, way))
	}
	return c
}

// sign returns the checksum of the next message, and what follows that in the clear.
func (c *channel) sign(text []byte) (sum, trailer []byte) {
	sequence := binary.BigEndian.AppendUint32(nil, c.sequence)
	c.sequence++
	mac := hmac.New(md5.New, c.key)
	mac.Write(slices.Concat(sequence, text))
	return mac.Sum(nil)[:10], slices.Concat([]byte{0, 1}, sequence)
}

func (c *channel) crypt(b []byte) []byte {
	if c.cipher != nil {
		c.cipher.XORKeyStream(b, b)
	}
	return b
}

// Wrap signs a message for the client, and under auth-conf encrypts it.
func (d *Digest) Wrap(text []byte) []byte {
	sum, trailer := d.sent.sign(text)
	return append(d.sent.crypt(slices.Concat(text, sum)), trailer...)
}

// Unwrap checks a message from the client.
func (d *Digest) Unwrap(wrapped []byte) ([]byte, error) {
	const sumSize, trailerSize, bufferSize = 10, 6, 64 << 10
	size := len(wrapped) - sumSize - trailerSize
	if size < 0 || len(wrapped) > bufferSize {
		return nil, fmt.Errorf("%w: a wrapped message has %d bytes", errProtocol, len(wrapped))
	}
	d.received.crypt(wrapped[:size+sumSize])
	sum, trailer := d.received.sign(wrapped[:size])
	if !bytes.Equal(wrapped[size:], slices.Concat(sum, trailer)) {
		return nil, fmt.Errorf("%w: a wrapped message has the wrong checksum", errProtocol)
	}
	return wrapped[:size], nil
}
