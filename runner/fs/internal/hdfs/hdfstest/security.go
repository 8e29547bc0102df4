package hdfstest

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"time"

	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
	"gomr/runner/internal/hadoop/pb"
)

// A dataLogin is what a DataNode demands under dfs.encrypt.data.transfer.
type dataLogin struct {
	key       hdfspb.DataEncryptionKey
	qualities string
	withAES   bool
}

// EncryptTransfers has the DataNodes demand a new data key, and forget any earlier one. They offer qualities such as
// "auth-conf". Clients learn of the demand when they first connect.
func (c *Cluster) EncryptTransfers(qualities string, withAES bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.defaults.EncryptDataTransfer = true
	login := &dataLogin{qualities: qualities, withAES: withAES, key: hdfspb.DataEncryptionKey{
		KeyID: -int32(c.nextID()), BlockPoolID: "pool", Nonce: []byte(rand.Text()), EncryptionKey: []byte(rand.Text()),
		ExpiryDate: time.Now().Add(time.Hour).UnixMilli(),
	}}
	for _, node := range c.DataNodes {
		node.login.Store(login)
	}
	reply := hdfspb.GetDataEncryptionKeyResponse{DataEncryptionKey: &login.key}
	ipctest.Answer(c.NameNode, hdfspb.GetDataEncryptionKey, reply)
}

// admit reports whether the client has logged in, and then encrypts the rest of the transfer.
func (l *dataLogin) admit(t *transfer) bool {
	type step = hdfspb.DataTransferEncryptorMessage
	var magic uint32
	if err := binary.Read(t.in, binary.BigEndian, &magic); err != nil || magic != 0xdeadbeef {
		return false
	}
	if _, err := pb.ReadDelimited[step](t.in); err != nil {
		return false
	}
	digest := &ipctest.Digest{Qualities: l.qualities}
	send(t, step{Payload: digest.Challenge()})
	response, err := pb.ReadDelimited[step](t.in)
	encode := base64.StdEncoding.EncodeToString
	user := fmt.Sprintf("%d %s %s", l.key.KeyID, l.key.BlockPoolID, encode(l.key.Nonce))
	proof, ok := digest.Check(response.Payload, user, encode(l.key.EncryptionKey))
	switch {
	case err != nil || !ok:
		send(t, step{Status: hdfspb.EncryptorErrorUnknownKey})
		return false
	case l.withAES && len(response.CipherOption) > 0:
		inKey, inIV, receiving := newStream()
		outKey, outIV, sending := newStream()
		send(t, step{Payload: proof, CipherOption: []hdfspb.CipherOption{{
			Suite: hdfspb.AESCTRNoPadding,
			InKey: digest.Wrap(inKey), InIV: inIV, OutKey: digest.Wrap(outKey), OutIV: outIV,
		}}})
		t.in = bufio.NewReader(cipher.StreamReader{S: receiving, R: t.in})
		t.out = cipher.StreamWriter{S: sending, W: t.out}
	default:
		send(t, step{Payload: proof})
		wrapped := &wrappedTransfer{plain: *t, digest: digest}
		t.in, t.out = bufio.NewReader(wrapped), wrapped
	}
	return true
}

func newStream() (key, iv []byte, stream cipher.Stream) {
	key, iv = []byte(rand.Text()[:aes.BlockSize]), []byte(rand.Text()[:aes.BlockSize])
	block, _ := aes.NewCipher(key) // its size is right
	return key, iv, cipher.NewCTR(block, iv)
}

type wrappedTransfer struct {
	plain   transfer
	digest  *ipctest.Digest
	pending bytes.Buffer
}

func (w *wrappedTransfer) Read(p []byte) (int, error) {
	for w.pending.Len() == 0 {
		text, err := ipctest.ReadSized(w.plain.in)
		if err == nil {
			text, err = w.digest.Unwrap(text)
		}
		if err != nil {
			return 0, err
		}
		w.pending.Write(text)
	}
	return w.pending.Read(p)
}

func (w *wrappedTransfer) Write(p []byte) (int, error) {
	_, err := w.plain.out.Write(ipctest.Sized(w.digest.Wrap(p)))
	return len(p), err
}
