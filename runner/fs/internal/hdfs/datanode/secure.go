package datanode

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"

	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/pb"
)

// Security is what a cluster demands of connections to its DataNodes. The zero value is nothing.
type Security struct {
	// DataKey is set under dfs.encrypt.data.transfer.
	DataKey *hdfspb.DataEncryptionKey
	// Least is dfs.data.transfer.protection.
	Least ipc.Protection
}

var errStaleKey = errors.New("the data key has expired")

func (c *Client) connect(ctx context.Context, dialer ipc.Dialer, node Node, b *Block) (*conn, error) {
	conn, err := c.connectOnce(ctx, dialer, node, b)
	if errors.Is(err, errStaleKey) {
		c.Stale()
		conn, err = c.connectOnce(ctx, dialer, node, b)
	}
	return conn, err
}

func (c *Client) connectOnce(ctx context.Context, dialer ipc.Dialer, node Node, b *Block) (*conn, error) {
	security, err := c.Security(ctx)
	if err != nil {
		return nil, err
	}
	link, err := dialer.Dial(ctx, c.transferAddress(node))
	if err != nil {
		return nil, err
	}
	conn := &conn{in: bufio.NewReaderSize(link, 4<<10), out: link, link: link, unwatch: link.CloseOn(ctx)}
	encode := base64.StdEncoding.EncodeToString
	const firstUnprivileged = 1024 // only root can listen below it, which Hadoop takes for proof
	switch key := security.DataKey; {
	case key != nil:
		user := fmt.Sprint(key.KeyID, " ", key.BlockPoolID, " ", encode(key.Nonce))
		err = conn.logIn(user, encode(key.EncryptionKey), ipc.Privacy)
	case security.Least != 0 && node.Info.ID.XferPort >= firstUnprivileged:
		err = conn.logIn(encode(b.Token.Identifier), encode(b.Token.Password), security.Least)
	}
	if err == nil {
		return conn, nil
	}
	conn.close()
	if link.Failure() == nil {
		err = fmt.Errorf("%s %s refused the login: %w", Daemon, node, err)
	}
	return nil, err
}

func (c *conn) logIn(user, password string, least ipc.Protection) error {
	if _, err := c.out.Write([]byte{0xde, 0xad, 0xbe, 0xef}); err != nil {
		return err
	}
	challenge, err := c.exchange(nil)
	if err != nil {
		return err
	}
	digest := ipc.Digest{User: user, Password: password, URI: "hdfs/0"}
	response, err := digest.Respond(challenge.Payload)
	if err != nil {
		return err
	}
	if digest.Level < least {
		return fmt.Errorf("dfs.data.transfer.protection asks for %s, but it offers only %s", least, digest.Level)
	}
	proof, err := c.exchange(response, hdfspb.CipherOption{Suite: hdfspb.AESCTRNoPadding})
	if err != nil {
		return err
	}
	sealer, err := digest.Finish(proof.Payload)
	if sealer == nil {
		return err
	}
	if len(proof.CipherOption) > 0 && digest.Level == ipc.Privacy {
		return c.useAES(sealer, proof.CipherOption[0])
	}
	in, out := c.in, c.out
	c.in = bufio.NewReader(ipc.Unsealing(sealer, func() ([]byte, error) { return ipc.ReadSized(in) }))
	c.out = ipc.Sealing(sealer, func(wrapped []byte) error {
		_, err := out.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(wrapped))), wrapped...))
		return err
	})
	return nil
}

// exchange takes one step of the login.
func (c *conn) exchange(payload []byte, ciphers ...hdfspb.CipherOption) (hdfspb.DataTransferEncryptorMessage, error) {
	step := hdfspb.DataTransferEncryptorMessage{
		Status: hdfspb.EncryptorSuccess, Payload: payload, CipherOption: ciphers,
	}
	if _, err := c.out.Write(pb.AppendDelimited(nil, step)); err != nil {
		return hdfspb.DataTransferEncryptorMessage{}, err
	}
	reply, err := pb.ReadDelimited[hdfspb.DataTransferEncryptorMessage](c.in)
	switch {
	case err != nil || reply.Status == hdfspb.EncryptorSuccess:
		return reply, err
	case reply.Status == hdfspb.EncryptorErrorUnknownKey:
		return reply, errStaleKey
	}
	return reply, errors.New(reply.Message)
}

func (c *conn) useAES(sealer ipc.Sealer, option hdfspb.CipherOption) error {
	stream := func(wrappedKey, iv []byte) (cipher.Stream, error) {
		key, err := sealer.Unwrap(wrappedKey)
		if err != nil {
			return nil, err
		}
		block, err := aes.NewCipher(key)
		if err != nil || len(iv) != aes.BlockSize {
			return nil, errors.New("its cipher is not AES")
		}
		return cipher.NewCTR(block, iv), nil
	}
	sending, err := stream(option.InKey, option.InIV)
	if err != nil {
		return err
	}
	receiving, err := stream(option.OutKey, option.OutIV)
	if err != nil {
		return err
	}
	c.in = bufio.NewReader(cipher.StreamReader{S: receiving, R: c.in})
	c.out = cipher.StreamWriter{S: sending, W: c.out}
	return nil
}
