package hdfs_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"gomr/internal/files/storage"
	"gomr/runner/fs/internal/hdfs/hdfstest"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"

	. "gomr/runner/internal/fstest"
)

func TestFilesInAZoneAreEncrypted(t *testing.T) {
	key := []byte("\xfb\xff\xfe456789abcdef0")               // whose base64 differs in a URL
	iv := []byte("01234567\xff\xff\xff\xff\xff\xff\xff\xf0") // so that the counter carries
	kms := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Material []byte }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		if r.URL.Path != "/kms/v1/keyversion/payroll@0/_eek" || string(asked.Material) != "wrapped" {
			hdfstest.Refuse(w, ipctest.Refusef("AuthorizationException", "not authorized"))
			return
		}
		_, _ = fmt.Fprintf(w, `{"material": %q}`, base64.RawURLEncoding.EncodeToString(key))
	}))
	defer kms.Close()
	cluster := hdfstest.Start(t, 1)
	const providerKey = "hadoop.security.key.provider.path"
	zone := cluster.Root(t, providerKey, "kms://http@"+kms.Listener.Addr().String()+"/kms").Join("zone")
	Check(t, zone.Mkdir(ctx))
	info := hdfspb.FileEncryptionInfo{
		Suite: hdfspb.AESCTRNoPadding, CryptoProtocolVersion: hdfspb.EncryptionZones,
		Key: []byte("wrapped"), IV: iv, KeyName: "payroll", EZKeyVersionName: "payroll@0",
	}
	cluster.Encrypt(zone.Name, info)

	p, data := zone.Join("f"), Noise(200_000)
	Put(t, p, data[:1003])
	w := Must(storage.Append(ctx, p))
	Check(t, ErrOf(w.Write(data[1003:])))
	Check(t, w.Close())
	decrypting := cipher.NewCTR(Must(aes.NewCipher(key)), iv)
	WantRest(t, cipher.StreamReader{S: decrypting, R: bytes.NewReader(cluster.Stored(p.Name))}, data)
	r := Must(p.Open(ctx))
	Check(t, ErrOf(r.Seek(100_001, io.SeekStart)))
	WantRest(t, r, data[100_001:])
	Check(t, r.Close())

	WantOutage(t, ErrOf(cluster.Root(t).Join(p.Name).Open(ctx)), providerKey)
	info.EZKeyVersionName = "payroll@1"
	cluster.Encrypt(zone.Name, info)
	WantOutage(t, ErrOf(zone.Join("refused").Create(ctx)), "the key payroll", "not authorized")
	WantNames(t, zone, "f")
}

func TestZonesAreListedPageByPage(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	ipctest.Handle(cluster.NameNode, hdfspb.ListEncryptionZones,
		func(r hdfspb.ListEncryptionZonesRequest) (hdfspb.ListEncryptionZonesResponse, error) {
			next := hdfspb.EncryptionZone{ID: r.ID + 10, Path: fmt.Sprint("/after", r.ID)}
			return hdfspb.ListEncryptionZonesResponse{Zones: []hdfspb.EncryptionZone{next}, HasMore: r.ID < 20}, nil
		})
	got := Must(cluster.Root(t).FS.(storage.Zones).Zones(ctx))
	if !slices.Equal(got, []string{"/after0", "/after10", "/after20"}) {
		t.Errorf("the zones are %q", got)
	}
}
