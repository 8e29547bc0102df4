package ipc

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Digest is the client's side of DIGEST-MD5 (RFC 2831), with which Hadoop checks every kind of token.
type Digest struct {
	User, Password, URI string
	// Level is the strongest protection on offer, which Respond chooses.
	Level Protection

	session       []byte // H(A1)
	nonce, cnonce string // from the daemon and from the client
}

var (
	qualities = map[Protection]string{Authentication: "auth", Integrity: "auth-int", Privacy: "auth-conf"}
	directive = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^,]*))`) })
)

func sum(parts ...string) []byte {
	hash := md5.Sum([]byte(strings.Join(parts, "")))
	return hash[:]
}

// Respond answers the daemon's challenge.
func (d *Digest) Respond(challenge []byte) ([]byte, error) {
	given := map[string]string{}
	for _, m := range directive().FindAllStringSubmatch(string(challenge), -1) {
		given[m[1]] = m[2] + m[3]
	}
	d.nonce, d.cnonce, d.Level = given["nonce"], rand.Text(), Authentication
	if d.nonce == "" {
		return nil, errHandshake
	}
	for level, name := range qualities {
		if slices.Contains(strings.Split(given["qop"], ","), name) {
			d.Level = max(d.Level, level)
		}
	}
	d.session = sum(string(sum(d.User, ":", given["realm"], ":", d.Password)), ":", d.nonce, ":", d.cnonce)
	const format = `charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",` +
		`maxbuf=65536,response=%s,qop=%s`
	response := fmt.Appendf(nil, format,
		d.User, given["realm"], d.nonce, d.cnonce, d.URI, d.proof("AUTHENTICATE"), qualities[d.Level])
	if d.Level == Privacy {
		response = append(response, `,cipher="rc4"`...)
	}
	return response, nil
}

func (d *Digest) proof(method string) string {
	a2 := method + ":" + d.URI
	if d.Level > Authentication {
		a2 += ":" + strings.Repeat("0", 32)
	}
	text := fmt.Sprintf("%x:%s:00000001:%s:%s:%x", d.session, d.nonce, d.cnonce, qualities[d.Level], sum(a2))
	return fmt.Sprintf("%x", sum(text))
}

// Finish checks that the daemon knows the password too. It returns the Sealer for what follows, or nil for none.
func (d *Digest) Finish(reply []byte) (Sealer, error) {
	if !hmac.Equal(reply, []byte("rspauth="+d.proof(""))) {
		return nil, errors.New("the daemon could not prove that it knows the token")
	}
	if d.Level == Authentication {
		return nil, nil
	}
	return &digestSealer{out: d.direction("client-to-server"), in: d.direction("server-to-client")}, nil
}

type digestSealer struct{ out, in direction }

type direction struct {
	key      []byte
	cipher   cipher.Stream // nil without privacy
	sequence uint32
}

func (d *Digest) direction(name string) direction {
	way := direction{key: sum(string(d.session), "Digest session key to ", name, " signing key magic constant")}
	if d.Level == Privacy {
		key := sum(string(d.session), "Digest H(A1) to ", name, " sealing key magic constant")
		way.cipher, _ = rc4.NewCipher(key) // its size is right
	}
	return way
}

const macSize, trailerSize = 10, 2 + 4

func (d *direction) mac(text []byte) []byte {
	hash := hmac.New(md5.New, d.key)
	hash.Write(binary.BigEndian.AppendUint32(nil, d.sequence))
	hash.Write(text)
	return hash.Sum(nil)[:macSize]
}

func (d *direction) crypt(b []byte) {
	if d.cipher != nil {
		d.cipher.XORKeyStream(b, b)
	}
}

func (s *digestSealer) Wrap(plain []byte) ([]byte, error) {
	wrapped := append(append(make([]byte, 0, len(plain)+macSize+trailerSize), plain...), s.out.mac(plain)...)
	s.out.crypt(wrapped)
	wrapped = binary.BigEndian.AppendUint32(append(wrapped, 0, 1), s.out.sequence)
	s.out.sequence++
	return wrapped, nil
}

func (s *digestSealer) Unwrap(wrapped []byte) ([]byte, error) {
	size := len(wrapped) - macSize - trailerSize
	if size < 0 {
		return nil, errHandshake
	}
	s.in.crypt(wrapped[:size+macSize])
	if !hmac.Equal(wrapped[size:size+macSize], s.in.mac(wrapped[:size])) {
		return nil, errors.New("a message was changed on its way")
	}
	s.in.sequence++
	return wrapped[:size], nil
}
