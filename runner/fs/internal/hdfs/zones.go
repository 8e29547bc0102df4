package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"gomr/conf"
	"gomr/runner/fs/internal/hdfs/dfs"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/login"
)

var keyProviderKey = conf.StringKey("hadoop.security.key.provider.path", "", "The key server of encryption zones.").
	WhenUnset("the NameNode's").If(login.OnCluster)

// A fileCipher encrypts a file in an encryption zone, with AES in counter mode. The zero value is for any other file.
type fileCipher struct {
	key cipher.Block
	iv  []byte
}

// at returns the key stream from an offset on, or nil.
func (c fileCipher) at(offset int64) cipher.Stream {
	if c.key == nil {
		return nil
	}
	low, carry := bits.Add64(binary.BigEndian.Uint64(c.iv[8:]), uint64(offset/aes.BlockSize), 0)
	high := binary.BigEndian.Uint64(c.iv) + carry
	counter := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, high), low)
	stream, skipped := cipher.NewCTR(c.key, counter), make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream
}

// cipherFor has the key server decrypt a file's key. The info is nil for a file outside the encryption zones.
func (h *hdfsFS) cipherFor(ctx context.Context, info *hdfspb.FileEncryptionInfo) (fileCipher, error) {
	if info == nil {
		return fileCipher{}, nil
	}
	if info.Suite != hdfspb.AESCTRNoPadding || len(info.IV) != aes.BlockSize {
		return fileCipher{}, errors.New("its encryption zone has a cipher other than AES")
	}
	material, err := h.decryptKey(ctx, info)
	if err != nil {
		return fileCipher{}, fmt.Errorf("the key %s of its encryption zone is not to be had: %v", info.KeyName, err)
	}
	key, err := aes.NewCipher(material)
	return fileCipher{key, info.IV}, err
}

const keyServer = "key server"

// A keyProvider is a key server, which may run on several hosts.
type keyProvider struct {
	scheme, path string
	addresses    []string
}

func parseKeyProvider(uri string) (keyProvider, error) {
	m := regexp.MustCompile(`^kms://(https?)@([^:/]+)(:\d+)?(/.*?)?/?$`).FindStringSubmatch(uri)
	if m == nil {
		const example = "kms://https@HOST:9600/kms"
		return keyProvider{}, fmt.Errorf("%s is %q, and not a key server such as %s", keyProviderKey, uri, example)
	}
	provider, hosts, port := keyProvider{scheme: m[1], path: m[4]}, m[2], m[3]
	for host := range strings.SplitSeq(hosts, ";") {
		provider.addresses = append(provider.addresses, host+port)
	}
	return provider, nil
}

func (h *hdfsFS) decryptKey(ctx context.Context, info *hdfspb.FileEncryptionInfo) (key []byte, err error) {
	server, defaultsErr := h.defaults(ctx)
	user, userErr := h.User()
	r := h.Conf.Reader()
	uri := strings.TrimSpace(cmp.Or(server.KeyProviderURI, keyProviderKey.Read(r)))
	provider, providerErr := parseKeyProvider(uri)
	web := dfs.NewWeb(user, ipc.NewDialer(r, keyServer, h.DataTimeout))
	defer web.Close()
	if err := cmp.Or(defaultsErr, userErr, r.Err(), providerErr); err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	body, _ := json.Marshal(map[string]string{
		"name": info.KeyName, "iv": encode(info.IV), "material": encode(info.Key),
	})
	target := url.URL{
		Scheme: provider.scheme, RawQuery: "eek_op=decrypt",
		Path: provider.path + "/v1/keyversion/" + info.EZKeyVersionName + "/_eek",
	}
	failover := ipc.Failover{Daemon: keyServer, Addresses: provider.addresses}
	err = failover.Do(ctx, func(address string, _ bool) error {
		target.Host = address
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
		if err == nil {
			request.Header.Set("Content-Type", "application/json")
			err = web.Sign(request, user.Token("kms-dt", append(provider.addresses, uri)...))
		}
		if err == nil {
			key, err = askForKey(web, request)
		}
		return err
	})
	return key, err
}

func askForKey(web *login.Web, request *http.Request) ([]byte, error) {
	response, err := dfs.Send(web, keyServer, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct{ Material string }
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply); err != nil {
		return nil, err
	}
	return base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(reply.Material))
}
