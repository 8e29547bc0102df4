package hdfs

import (
	"context"
	"sync"
	"time"

	"gomr/conf"
	"gomr/runner/fs/internal/hdfs/datanode"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/login"
	"gomr/runner/internal/hadoop/pb"
)

var (
	dataProtectionKey = ipc.ProtectionKey("dfs.data.transfer.protection", "",
		"The least protection that a DataNode must offer for blocks.")
	encryptKey = conf.BoolKey("dfs.encrypt.data.transfer", false,
		"Whether to demand privacy of DataNodes, as a NameNode that has it set does.").If(conf.IsOn(login.KerberosKey))
)

// A dataKey is the NameNode's key for encrypting blocks on their way.
type dataKey struct {
	mu  sync.Mutex
	key *hdfspb.DataEncryptionKey // nil until it is fetched
}

func (d *dataKey) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.key = nil
}

func (d *dataKey) get(ctx context.Context, namenode *ipc.Client) (*hdfspb.DataEncryptionKey, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.key != nil && time.Now().Before(time.UnixMilli(d.key.ExpiryDate)) {
		return d.key, nil
	}
	reply, err := ipc.Call(ctx, namenode, hdfspb.GetDataEncryptionKey, pb.Empty{})
	d.key = reply.DataEncryptionKey
	return d.key, err
}

// leastProtection is for a cluster with Kerberos. Without it, Hadoop ignores dfs.data.transfer.protection.
func leastProtection(r *conf.Reader) ipc.Protection {
	if encryptKey.Read(r) {
		return ipc.Privacy
	}
	return dataProtectionKey.Read(r)
}

// dataSecurity says how to log in to DataNodes.
func (h *hdfsFS) dataSecurity(ctx context.Context) (s datanode.Security, err error) {
	server, err := h.defaults(ctx)
	if err == nil && server.EncryptDataTransfer {
		s.DataKey, err = h.dataKey.get(ctx, h.namenode)
	}
	if !server.open {
		s.Least = h.protection
	}
	return s, err
}
