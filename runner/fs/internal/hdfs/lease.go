package hdfs

import (
	"context"
	"sync"
	"time"

	"gomr/runner/fs/internal/hdfs/datanode"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/wait"
)

// renewEvery is half of the time after which another client may take a file over.
const renewEvery = 30 * time.Second

// A lease is this client's hold on the files that it writes. It is renewed only while some are open.
type lease struct {
	mu   sync.Mutex
	open int
	stop context.CancelFunc
}

// holdLease keeps the lease until release is called.
func (h *hdfsFS) holdLease() (release func()) {
	l := &h.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == 0 {
		var ctx context.Context
		ctx, l.stop = h.namenode.Bound(context.Background())
		go h.renew(ctx)
	}
	l.open++
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.open--
		if l.open == 0 {
			l.stop()
		}
	})
}

func (h *hdfsFS) renew(ctx context.Context) {
	request := hdfspb.RenewLeaseRequest{ClientName: h.datanodes.Name}
	for wait.Sleep(ctx, renewEvery) == nil {
		_, _ = ipc.Call(ctx, h.namenode, hdfspb.RenewLease, request) // a writer finds out if it is lost
	}
}

func (h *hdfsFS) NewStamp(ctx context.Context, b *datanode.Block) (datanode.Block, error) {
	request := hdfspb.UpdateBlockForPipelineRequest{Block: b.Extended(), ClientName: h.datanodes.Name}
	reply, err := ipc.Call(ctx, h.namenode, hdfspb.UpdateBlockForPipeline, request)
	return datanode.Located(reply.Block), err
}

func (h *hdfsFS) Moved(ctx context.Context, old, now *datanode.Block) error {
	request := hdfspb.UpdatePipelineRequest{
		ClientName: h.datanodes.Name, OldBlock: old.Extended(), NewBlock: now.Extended(),
	}
	for _, node := range now.Nodes {
		request.NewNodes = append(request.NewNodes, node.Info.ID)
		request.StorageIDs = append(request.StorageIDs, node.StorageID)
	}
	_, err := ipc.Call(ctx, h.namenode, hdfspb.UpdatePipeline, request)
	return err
}
