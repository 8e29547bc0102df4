package hdfstest

import (
	"cmp"
	"slices"

	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
	"gomr/runner/internal/hadoop/pb"
)

// AddNameNode starts another one on the same namespace. It is active until the test has it fail.
func (c *Cluster) AddNameNode() (*ipctest.Server, *WebServer) {
	s := ipctest.Start(c.t, hdfspb.NameNodeProtocol)
	handle(c, s, hdfspb.GetServerDefaults, func(pb.Empty) (hdfspb.GetServerDefaultsResponse, error) {
		return hdfspb.GetServerDefaultsResponse{ServerDefaults: c.defaults}, nil
	})
	c.serveNames(s)
	c.serveAttributes(s)
	c.serveReaders(s)
	c.serveWriters(s)
	c.servePipelines(s)
	return s, c.startWeb(c.answerAsNameNode)
}

// handle runs a handler under the Cluster's lock.
func handle[Request, Response any](
	c *Cluster, s *ipctest.Server, method pb.Method[Request, Response], handler func(Request) (Response, error),
) {
	ipctest.Handle(s, method, func(request Request) (Response, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		return handler(request)
	})
}

// with calls use if a name exists.
func (c *Cluster) with(name string, use func(*inode)) error {
	n, err := c.find(name)
	if err == nil {
		use(n)
	}
	return err
}

func (n *inode) status(name string) hdfspb.HDFSFileStatus {
	status := hdfspb.HDFSFileStatus{
		FileType: hdfspb.IsFile, Path: []byte(name), Length: n.size(), Permission: hdfspb.FsPermission{Perm: n.perm},
		Owner: n.owner, Group: n.group, ModificationTime: n.mtime, AccessTime: n.atime, FileID: n.id,
		BlockReplication: n.replication, BlockSize: n.blockSize, FileEncryptionInfo: n.encryption, ECPolicy: n.striped,
	}
	if n.isDir() {
		status.FileType, status.FileEncryptionInfo = hdfspb.IsDir, nil
	}
	return status
}

func (b *block) located(offset int64) hdfspb.LocatedBlock {
	id := hdfspb.ExtendedBlock{PoolID: "pool", BlockID: b.id, GenerationStamp: b.stamp, NumBytes: b.size}
	located := hdfspb.LocatedBlock{B: id, Offset: offset}
	for _, node := range b.nodes {
		located.Locs = append(located.Locs, hdfspb.DatanodeInfo{ID: node.id})
	}
	return located
}

func (n *inode) lastBlock() *hdfspb.LocatedBlock {
	if len(n.blocks) == 0 {
		return nil
	}
	last := n.blocks[len(n.blocks)-1]
	return new(last.located(n.size() - last.size))
}

func (n *inode) locate(offset, length int64) hdfspb.LocatedBlocks {
	located := hdfspb.LocatedBlocks{
		FileLength: n.size(), UnderConstruction: n.open, LastBlock: n.lastBlock(), IsLastBlockComplete: !n.open,
		FileEncryptionInfo: n.encryption, ECPolicy: n.striped,
	}
	var start int64
	for _, b := range n.blocks {
		if start+b.size > offset && start < offset+length {
			located.Blocks = append(located.Blocks, b.located(start))
		}
		start += b.size
	}
	return located
}

func (c *Cluster) serveNames(s *ipctest.Server) {
	handle(c, s, getFileInfo, func(r getFileInfoRequest) (reply getFileInfoResponse, err error) {
		n, err := c.lookUp(r.Src)
		if n != nil {
			reply.Fs = new(n.status(""))
		}
		return reply, err
	})
	handle(c, s, getListing, func(r getListingRequest) (reply getListingResponse, err error) {
		err = c.with(r.Src, func(dir *inode) {
			names, remaining := dir.page(string(r.StartAfter))
			for _, name := range names {
				reply.DirList.PartialListing = append(reply.DirList.PartialListing, dir.children[name].status(name))
			}
			reply.DirList.RemainingEntries = int32(remaining)
		})
		return reply, err
	})
	handle(c, s, hdfspb.Mkdirs, func(r hdfspb.MkdirsRequest) (pb.Empty, error) {
		return pb.Empty{}, c.mkdirs(r.Src, r.Masked.Perm, r.CreateParent)
	})
	handle(c, s, hdfspb.Rename2, func(r hdfspb.Rename2Request) (pb.Empty, error) {
		return pb.Empty{}, c.rename(r.Src, r.Dst, r.OverwriteDest)
	})
	handle(c, s, deleteName, func(r deleteRequest) (deleteResponse, error) {
		found, err := c.remove(r.Src, r.Recursive)
		return deleteResponse{Result: found}, err
	})
}

func (c *Cluster) serveAttributes(s *ipctest.Server) {
	handle(c, s, setPermission, func(r setPermissionRequest) (pb.Empty, error) {
		return pb.Empty{}, c.with(r.Src, func(n *inode) { n.perm = r.Permission.Perm })
	})
	handle(c, s, setOwner, func(r setOwnerRequest) (pb.Empty, error) {
		return pb.Empty{}, c.with(r.Src, func(n *inode) { n.setOwner(r.Username, r.Groupname) })
	})
	handle(c, s, hdfspb.SetTimes, func(r hdfspb.SetTimesRequest) (pb.Empty, error) {
		return pb.Empty{}, c.with(r.Src, func(n *inode) { n.setTimes(r.MTime, r.ATime) })
	})
}

func (c *Cluster) serveReaders(s *ipctest.Server) {
	handle(c, s, hdfspb.GetBlockLocations,
		func(r hdfspb.GetBlockLocationsRequest) (reply hdfspb.GetBlockLocationsResponse, err error) {
			err = c.with(r.Src, func(n *inode) { reply.Locations = n.locate(r.Offset, r.Length) })
			return reply, err
		})
	handle(c, s, hdfspb.IsFileClosed,
		func(r hdfspb.IsFileClosedRequest) (reply hdfspb.IsFileClosedResponse, err error) {
			err = c.with(r.Src, func(n *inode) { reply.Result = !n.open })
			return reply, err
		})
}

func (c *Cluster) serveWriters(s *ipctest.Server) {
	handle(c, s, hdfspb.Create, func(r hdfspb.CreateRequest) (reply hdfspb.CreateResponse, err error) {
		n, err := c.create(r.Src, r.Masked.Perm, r.BlockSize, r.Replication)
		if err == nil {
			n.open, reply.Fs = true, n.status("")
		}
		return reply, err
	})
	handle(c, s, hdfspb.Append, func(r hdfspb.AppendRequest) (reply hdfspb.AppendResponse, err error) {
		err = c.with(r.Src, func(n *inode) {
			n.open, reply.Stat = true, n.status("")
			if n.size()%n.blockSize != 0 {
				reply.Block = n.lastBlock()
			}
		})
		return reply, err
	})
	handle(c, s, hdfspb.AddBlock, func(r hdfspb.AddBlockRequest) (reply hdfspb.AddBlockResponse, err error) {
		n, err := c.find(r.Src)
		if err := cmp.Or(err, c.commit(r.Previous)); err != nil {
			return reply, err
		}
		b, err := c.addBlock(n, r.ExcludeNodes)
		if err == nil {
			reply.Block = b.located(n.size())
		}
		return reply, err
	})
	handle(c, s, hdfspb.AbandonBlock, func(r hdfspb.AbandonBlockRequest) (pb.Empty, error) {
		return pb.Empty{}, c.with(r.Src, func(n *inode) {
			n.blocks = slices.DeleteFunc(n.blocks, func(b *block) bool { return b.id == r.B.BlockID })
		})
	})
	handle(c, s, hdfspb.Complete, func(r hdfspb.CompleteRequest) (hdfspb.CompleteResponse, error) {
		err := cmp.Or(c.commit(r.Last), c.with(r.Src, func(n *inode) { n.open = false }))
		return hdfspb.CompleteResponse{Result: true}, err
	})
	handle(c, s, hdfspb.RecoverLease, func(r hdfspb.RecoverLeaseRequest) (pb.Empty, error) {
		return pb.Empty{}, c.with(r.Src, func(n *inode) { n.open = false })
	})
	ipctest.Answer(s, hdfspb.RenewLease, pb.Empty{})
}

// commit takes a writer's word for a block that it has finished, if all the block's nodes agree.
func (c *Cluster) commit(said *hdfspb.ExtendedBlock) error {
	if said == nil {
		return nil
	}
	b := c.blocks[said.BlockID]
	for _, node := range b.nodes {
		r := node.replicas[b.id]
		if said.GenerationStamp != b.stamp || r.stamp != b.stamp || int64(len(r.data)) != said.NumBytes {
			return ipctest.Refusef(ioException, "%+v has the stamp %d, and a replica of %d bytes with the stamp %d",
				said, b.stamp, len(r.data), r.stamp)
		}
	}
	b.size = said.NumBytes
	return nil
}

func (c *Cluster) servePipelines(s *ipctest.Server) {
	handle(c, s, hdfspb.UpdateBlockForPipeline,
		func(r hdfspb.UpdateBlockForPipelineRequest) (reply hdfspb.UpdateBlockForPipelineResponse, err error) {
			reply.Block.B = r.Block
			reply.Block.B.GenerationStamp = c.nextID()
			return reply, nil
		})
	handle(c, s, hdfspb.UpdatePipeline, func(r hdfspb.UpdatePipelineRequest) (pb.Empty, error) {
		b := c.blocks[r.OldBlock.BlockID]
		b.stamp, b.nodes = r.NewBlock.GenerationStamp, nil
		for _, id := range r.NewNodes {
			b.nodes = append(b.nodes, c.nodeOf(id))
		}
		return pb.Empty{}, nil
	})
}
