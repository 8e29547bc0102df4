package hdfs

import (
	"cmp"
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"gomr/conf"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
	"gomr/runner/fs/internal/hdfs/datanode"
	"gomr/runner/fs/internal/hdfs/dfs"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/login"
	"gomr/runner/internal/wait"
)

var (
	chunkSizeKey = conf.IntKey("dfs.bytes-per-checksum", 512,
		"The bytes under each checksum of a new block.").Between(1, 1<<20).If(login.OnCluster)
	checksumTypeKey = conf.ParsedKey("dfs.checksum.type", "CRC32C",
		"The kind of those checksums.", parseChecksumType).Accepts("CRC32C, CRC32 or NULL").If(login.OnCluster)
)

func parseChecksumType(name string) (hdfspb.ChecksumType, error) {
	switch strings.TrimSpace(name) {
	case "NULL":
		return hdfspb.ChecksumNull, nil
	case "CRC32":
		return hdfspb.ChecksumCRC32, nil
	}
	return hdfspb.ChecksumCRC32C, nil // for any other name too, as in Hadoop
}

// packetSize is about how much of a block is sent at a time.
const packetSize = 128 << 10

// A writer writes a replicated file.
type writer struct {
	ctx     context.Context
	fs      *hdfsFS
	name    string
	release func()

	id, blockSize int64
	checksum      datanode.Checksum
	cipher        cipher.Stream // may be nil
	appending     bool

	start, offset int64                 // the file's size before, and with what has been sent
	partial       *datanode.Block       // the last block of a file that is appended to, until it is reopened
	block         *datanode.Writer      // nil between blocks
	previous      *hdfspb.ExtendedBlock // the last block that is whole
	pending       []byte
	err           error // the first failure, or os.ErrClosed
}

func (h *hdfsFS) Create(ctx context.Context, name string) (fs.Writer, error) {
	return h.CreateWith(ctx, name, h.BlockSize)
}

func (h *hdfsFS) CreateWith(ctx context.Context, name string, blockSize int64) (fs.Writer, error) {
	server, err := h.defaults(ctx)
	if err != nil {
		return nil, h.Fail("create", name, err)
	}
	reply, err := call(ctx, h, "create", name, hdfspb.Create, hdfspb.CreateRequest{
		Src:                   name,
		Masked:                permissionOf(0o666 &^ h.Umask),
		Unmasked:              permissionOf(0o666),
		ClientName:            h.datanodes.Name,
		CreateFlag:            uint32(hdfspb.FlagCreate),
		Replication:           cmp.Or(int32(h.Replication), server.Replication),
		BlockSize:             cmp.Or(blockSize, server.BlockSize),
		CryptoProtocolVersion: []hdfspb.CryptoProtocolVersion{hdfspb.EncryptionZones},
	})
	if dfs.IsBelowFile(ctx, h, name, err) {
		err = h.Fail("create", name, syscall.ENOTDIR)
	}
	if err != nil {
		return nil, err
	}
	w, err := h.newWriter(ctx, name, reply.Fs)
	switch {
	case err != nil:
		_ = h.Remove(ctx, name) // the first error says more
		return nil, err
	case reply.Fs.ECPolicy != nil:
		return h.fillStriped(ctx, name), w.Close()
	}
	return w, nil
}

func (h *hdfsFS) Append(ctx context.Context, name string) (fs.Writer, error) {
	if info, err := h.Stat(ctx, name); err != nil || info.Dir {
		return nil, h.Fail("append", name, cmp.Or(err, error(syscall.EISDIR)))
	}
	request := hdfspb.AppendRequest{Src: name, ClientName: h.datanodes.Name, Flag: uint32(hdfspb.FlagAppend)}
	reply, err := call(ctx, h, "append", name, hdfspb.Append, request)
	if err != nil {
		return nil, err
	}
	w, err := h.newWriter(ctx, name, reply.Stat)
	if err != nil {
		return nil, err
	}
	w.appending = true
	if last := reply.Block; last != nil {
		w.partial, w.previous = new(datanode.Located(*last)), &last.B
	}
	return w, nil
}

// newWriter takes the status of a file that has just been opened.
func (h *hdfsFS) newWriter(ctx context.Context, name string, status hdfspb.HDFSFileStatus) (*writer, error) {
	r := h.Conf.Reader()
	w := &writer{
		fs: h, name: name, id: status.FileID, blockSize: status.BlockSize, start: status.Length, offset: status.Length,
		checksum: datanode.Checksum{Type: checksumTypeKey.Read(r), ChunkSize: chunkSizeKey.Read(r)},
	}
	fileCipher, err := h.cipherFor(ctx, status.FileEncryptionInfo)
	if err := cmp.Or(r.Err(), err); err != nil {
		return nil, h.Fail("write", name, err)
	}
	if w.blockSize%int64(w.checksum.ChunkSize) != 0 {
		return nil, h.Conf.Invalid(chunkSizeKey.Name, fmt.Sprint("it must divide the block size ", w.blockSize))
	}
	w.cipher = fileCipher.at(w.offset)
	var cancel context.CancelFunc
	w.ctx, cancel = h.namenode.Bound(ctx)
	releaseLease := h.holdLease()
	w.release = func() {
		cancel()
		releaseLease()
	}
	return w, nil
}

// nextPacket is the size of the next packet, which ends with a chunk and lies within a block.
func (w *writer) nextPacket() int {
	chunk := int64(w.checksum.ChunkSize)
	if begun := w.offset % chunk; begun > 0 {
		return int(chunk - begun)
	}
	return int(min(max(packetSize/chunk, 1)*chunk, w.blockSize-w.offset%w.blockSize))
}

func (w *writer) Write(p []byte) (written int, err error) {
	for w.err == nil && written < len(p) {
		size, had := w.nextPacket(), len(w.pending)
		n := min(size-had, len(p)-written)
		w.pending = append(w.pending, p[written:][:n]...)
		written += n
		if w.cipher != nil {
			w.cipher.XORKeyStream(w.pending[had:], w.pending[had:])
		}
		if len(w.pending) == size {
			w.err = w.fs.Fail("write", w.name, w.flush())
		}
	}
	return written, w.err
}

func (w *writer) flush() (err error) {
	if len(w.pending) == 0 {
		return nil
	}
	switch {
	case w.partial != nil:
		w.block, err = w.fs.datanodes.Append(w.ctx, *w.partial, w.checksum, w.fs)
		w.partial = nil
	case w.block == nil:
		w.block, err = w.addBlock()
	}
	if err == nil {
		err = w.block.Send(w.pending)
	}
	w.offset, w.pending = w.offset+int64(len(w.pending)), w.pending[:0]
	if err != nil || w.offset%w.blockSize != 0 {
		return err
	}
	return w.endBlock()
}

func (w *writer) endBlock() error {
	if w.block == nil {
		return nil
	}
	err := w.block.Finish()
	w.previous, w.block = new(w.block.Block.Extended()), nil
	return err
}

// addBlock asks for blocks until one's nodes all answer, and has the NameNode leave out those that do not.
func (w *writer) addBlock() (*datanode.Writer, error) {
	nodes, cleared := w.fs.datanodes, false
	var failure error // the last of a node
	for {
		avoided := nodes.Suspected()
		block, err := w.allocate(avoided)
		mayBeBack := len(avoided) > 0 && failure == nil // they have failed earlier blocks, and not this one
		if isOutOfNodes(err) && mayBeBack && !cleared {
			cleared = true
			nodes.ClearSuspects()
			continue
		}
		if isOutOfNodes(err) && failure != nil {
			return nil, fmt.Errorf("no %s takes a block: %w", datanode.Daemon, failure)
		}
		if err != nil {
			return nil, err
		}
		writer, err := nodes.Create(w.ctx, block, w.checksum, w.fs)
		if _, isNode := errors.AsType[*datanode.NodeError](err); !isNode {
			return writer, err
		}
		failure = err
		request := hdfspb.AbandonBlockRequest{B: block.Extended(), Src: w.name, Holder: nodes.Name, FileID: w.id}
		if _, err := ipc.Call(w.ctx, w.fs.namenode, hdfspb.AbandonBlock, request); err != nil {
			return nil, err
		}
	}
}

func isOutOfNodes(err error) bool {
	return err != nil && strings.Contains(err.Error(), "minReplication")
}

func (w *writer) allocate(avoided []datanode.Node) (block datanode.Block, err error) {
	request := hdfspb.AddBlockRequest{Src: w.name, ClientName: w.fs.datanodes.Name, Previous: w.previous, FileID: w.id}
	for _, node := range avoided {
		request.ExcludeNodes = append(request.ExcludeNodes, node.Info)
	}
	err = w.poll(func() (again bool, err error) {
		reply, err := ipc.Call(w.ctx, w.fs.namenode, hdfspb.AddBlock, request)
		block = datanode.Located(reply.Block)
		// After a restart the NameNode may be up before the nodes that took the earlier blocks have reported.
		restarted := isOutOfNodes(err) && w.previous != nil && strings.Contains(err.Error(), "There are 0 datanode")
		return restarted || ipc.IsException(err, "NotReplicatedYetException"), err
	})
	return block, err
}

// poll repeats a call with growing pauses while it asks for that, which it does until the nodes have told the
// NameNode of a block.
func (w *writer) poll(call func() (again bool, err error)) error {
	pause := backoff.ExponentialBackOff{InitialInterval: time.Millisecond, Multiplier: 1.5, MaxInterval: time.Second}
	for limit := time.Now().Add(w.fs.RetryWindow); ; {
		again, err := call()
		if !again {
			return err
		}
		if time.Now().After(limit) {
			return cmp.Or(err, errors.New("no DataNode has reported its last block to the NameNode"))
		}
		if err := wait.Sleep(w.ctx, pause.NextBackOff()); err != nil {
			return err
		}
	}
}

func (w *writer) Close() error {
	if w.err == nil {
		w.err = w.fs.Fail("write", w.name, w.complete())
	}
	err := w.err
	firstBlock, lastBlock := w.start/w.blockSize, (w.offset-1)/w.blockSize
	if err == nil && firstBlock < lastBlock { // an earlier block's DataNodes may have died since
		err = w.fs.probe(w.ctx, w.name, w.start)
	}
	w.end()
	return err
}

func (w *writer) complete() error {
	if err := w.flush(); err != nil {
		return err
	}
	if err := w.endBlock(); err != nil {
		return err
	}
	request := hdfspb.CompleteRequest{Src: w.name, ClientName: w.fs.datanodes.Name, Last: w.previous, FileID: w.id}
	return w.poll(func() (again bool, err error) {
		closed, err := ipc.Call(w.ctx, w.fs.namenode, hdfspb.Complete, request)
		return err == nil && !closed.Result, err
	})
}

func (w *writer) Abort() {
	if w.appending {
		_ = w.Close() // as on a local disk, what was written stays
	}
	w.end()
}

// end drops the connections. After a failed append it has the NameNode close the file, so that others may use it.
func (w *writer) end() {
	if w.block != nil {
		w.block.Abort()
	}
	if w.appending && w.err != nil && !errors.Is(w.err, os.ErrClosed) {
		ctx, release := storage.CleanUpContext(w.ctx)
		defer release()
		request := hdfspb.RecoverLeaseRequest{Src: w.name, ClientName: w.fs.datanodes.Name}
		_, _ = ipc.Call(ctx, w.fs.namenode, hdfspb.RecoverLease, request) // else the lease expires
	}
	w.block, w.err = nil, w.fs.Fail("write", w.name, os.ErrClosed)
	w.release()
}
