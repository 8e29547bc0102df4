package ipc

import (
	"errors"
	"strings"
	"time"

	"gomr/conf"
	"gomr/runner/internal/hadoop/login"
)

var (
	dialTimeoutKey = conf.IntKey("ipc.client.connect.timeout", 20_000,
		"The milliseconds to connect to any daemon.").If(login.OnCluster)
	// CallTimeoutKey bounds a daemon's silence.
	CallTimeoutKey = conf.IntKey("ipc.client.rpc-timeout.ms", 120_000,
		"The milliseconds for which a NameNode or a ResourceManager may be silent.").If(login.OnCluster)
	fallbackKey = conf.BoolKey("ipc.client.fallback-to-simple-auth-allowed", false,
		"Whether a client with Kerberos may use a cluster that has none.").If(conf.IsOn(login.KerberosKey))
	protectionKey = ProtectionKey("hadoop.rpc.protection", "authentication",
		"The least protection that a daemon must offer for calls.")
)

// Timeout reads a key of milliseconds. Hadoop's 0, "wait for ever", gives the default: gomr never hangs.
func Timeout(r *conf.Reader, key *conf.Key[int]) time.Duration {
	ms := key.Read(r)
	if ms <= 0 {
		ms, _ = key.Get(conf.New())
	}
	return time.Duration(ms) * time.Millisecond
}

// Protection is a SASL quality of protection, as its bit in RFC 4752. It is 0 for none.
type Protection byte

// The levels, weakest first.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
)

func (p Protection) String() string {
	return map[Protection]string{Authentication: "authentication", Integrity: "integrity", Privacy: "privacy"}[p]
}

// ProtectionKey declares a list of levels. Its value is the least of them, since a daemon may give more.
func ProtectionKey(name, unset, help string) *conf.Key[Protection] {
	return conf.ParsedKey(name, unset, help, leastProtection).
		Accepts("authentication, integrity or privacy").If(conf.IsOn(login.KerberosKey))
}

func leastProtection(list string) (least Protection, err error) {
	for _, name := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		level := Authentication
		for level <= Privacy && !strings.EqualFold(name, level.String()) {
			level <<= 1
		}
		if level > Privacy {
			return 0, errors.New("use authentication, integrity or privacy")
		}
		if least == 0 || level < least {
			least = level
		}
	}
	return least, nil
}
