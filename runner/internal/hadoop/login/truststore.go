package login

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/crypto/cryptobyte"
	"software.sslmate.com/src/go-pkcs12"

	"gomr/conf"
)

const sslClientFile = "ssl-client.xml"

var (
	trustStoreKey = conf.PathKey("ssl.client.truststore.location", "",
		"The certificates to trust for HTTPS besides the system's, as JKS, PKCS12 or PEM. "+
			sslClientFile+" may set it.").If(OnCluster)
	trustPasswordKey = conf.StringKey("ssl.client.truststore.password", "",
		"The password of a PKCS12 trust store.").If(OnCluster)
)

// trustedByCluster trusts the system's authorities, and those of Hadoop's own trust store.
func trustedByCluster(c *conf.Conf) (*tls.Config, error) {
	if file := filepath.Join(c.Store().Dir(), sslClientFile); trustStoreKey.IsDefault(c) && c.Store().Dir() != "" {
		if own, err := conf.Load("", file); err == nil {
			c = own
		} else if !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	r := c.Reader()
	name, password := trustStoreKey.Read(r), trustPasswordKey.Read(r)
	if name == "" || r.Err() != nil {
		return new(tls.Config), r.Err()
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	store, err := os.ReadFile(name)
	if err == nil {
		err = addTrusted(pool, store, password)
	}
	if err != nil {
		return nil, c.Invalid(trustStoreKey.Name, err.Error())
	}
	return &tls.Config{RootCAs: pool}, nil
}

func addTrusted(pool *x509.CertPool, store []byte, password string) error {
	if entries, ok := bytes.CutPrefix(store, []byte("\xfe\xed\xfe\xed\x00\x00\x00\x02")); ok {
		return addFromJKS(pool, entries)
	}
	if pool.AppendCertsFromPEM(store) {
		return nil
	}
	certificates, err := pkcs12.DecodeTrustStore(store, password)
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return err
}

// addFromJKS needs no password, since such a store keeps its certificates in the clear.
func addFromJKS(pool *x509.CertPool, in cryptobyte.String) error {
	errDamaged := errors.New("it is damaged, or holds more than certificates")
	var count uint32
	if !in.ReadUint32(&count) {
		return errDamaged
	}
	for range count {
		encoded, ok := readJKSCertificate(&in)
		if !ok {
			return errDamaged
		}
		if certificate, err := x509.ParseCertificate(encoded); err == nil { // Java's own store has some that Go refuses
			pool.AddCert(certificate)
		}
	}
	return nil
}

func readJKSCertificate(in *cryptobyte.String) (encoded []byte, ok bool) {
	const trustedCertificate, dateSize = 2, 8
	var kind, size uint32
	if !in.ReadUint32(&kind) || kind != trustedCertificate {
		return nil, false
	}
	var alias, format cryptobyte.String
	if !in.ReadUint16LengthPrefixed(&alias) || !in.Skip(dateSize) || !in.ReadUint16LengthPrefixed(&format) {
		return nil, false
	}
	ok = in.ReadUint32(&size) && in.ReadBytes(&encoded, int(size))
	return encoded, ok
}
