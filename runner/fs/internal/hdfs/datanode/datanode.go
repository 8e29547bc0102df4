// Package datanode reads and writes the blocks of HDFS's replicated files. The library's own reader and writer cannot
// get past a node that fails.
package datanode

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"strconv"
	"strings"

	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/pb"
)

// Daemon is what messages call a DataNode.
const Daemon = "DataNode"

// A Node is a DataNode, and the storage that a block has there.
type Node struct {
	Info        hdfspb.DatanodeInfo
	StorageID   string
	storageType hdfspb.StorageType
}

// String returns the node's address as the NameNode has it.
func (n Node) String() string { return n.address(false, n.Info.ID.XferPort) }

// Is reports whether two descriptions are of the same node.
func (n Node) Is(other Node) bool { return n.String() == other.String() }

func (n Node) address(byName bool, port int32) string {
	host := n.Info.ID.IPAddr
	if byName {
		host = n.Info.ID.HostName
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// A Block is a part of a file, with the nodes that hold it.
type Block struct {
	Pool            string
	ID, Stamp, Size int64
	Offset          int64 // in the file
	Nodes           []Node
	Token           commonpb.Token
}

// Located takes a block as the NameNode describes it.
func Located(located hdfspb.LocatedBlock) Block {
	id := located.B
	b := Block{
		Pool: id.PoolID, ID: id.BlockID, Stamp: id.GenerationStamp, Size: id.NumBytes,
		Offset: located.Offset, Token: located.BlockToken,
	}
	for i, info := range located.Locs {
		node := Node{Info: info, storageType: hdfspb.Disk}
		if i < len(located.StorageTypes) && i < len(located.StorageIDs) {
			node.storageType, node.StorageID = located.StorageTypes[i], located.StorageIDs[i]
		}
		b.Nodes = append(b.Nodes, node)
	}
	return b
}

// Extended returns the block as a request names it.
func (b *Block) Extended() hdfspb.ExtendedBlock {
	return hdfspb.ExtendedBlock{PoolID: b.Pool, BlockID: b.ID, GenerationStamp: b.Stamp, NumBytes: b.Size}
}

// A Checksum says how a block's chunks are summed.
type Checksum struct {
	Type      hdfspb.ChecksumType
	ChunkSize int
}

// size is the bytes of the sums for so much data.
func (c Checksum) size(data int) int {
	if c.Type == hdfspb.ChecksumNull {
		return 0
	}
	return (data + c.ChunkSize - 1) / c.ChunkSize * crc32.Size
}

func (c Checksum) append(sums, data []byte) []byte {
	table := crc32.IEEETable
	switch c.Type {
	case hdfspb.ChecksumNull:
		return sums
	case hdfspb.ChecksumCRC32C:
		table = crc32.MakeTable(crc32.Castagnoli) // which is made once
	}
	for len(data) > 0 {
		n := min(len(data), c.ChunkSize)
		sums, data = binary.BigEndian.AppendUint32(sums, crc32.Checksum(data[:n], table)), data[n:]
	}
	return sums
}

// A Client connects to the DataNodes of one file system. It is safe for concurrent use.
type Client struct {
	Name   string // by which the NameNode knows its leases
	Dialer ipc.Dialer
	ByName bool // nodes are reached by their host names
	// Security says how to log in to a node. After Stale it must not return the same data key.
	Security func(ctx context.Context) (Security, error)
	Stale    func()

	Suspects
}

// IPCAddress is where a node takes calls.
func (c *Client) IPCAddress(n Node) string { return n.address(c.ByName, n.Info.ID.IPCPort) }

func (c *Client) transferAddress(n Node) string { return n.address(c.ByName, n.Info.ID.XferPort) }

// A conn carries one operation.
type conn struct {
	in      *bufio.Reader
	out     io.Writer
	link    *ipc.Link
	unwatch func() bool
}

func (c *conn) close() {
	c.unwatch()
	_ = c.link.Close()
}

func (c *Client) header(b *Block) hdfspb.ClientOperationHeader {
	base := hdfspb.BaseHeader{Block: b.Extended(), Token: b.Token}
	return hdfspb.ClientOperationHeader{BaseHeader: base, ClientName: c.Name}
}

// operation frames the message that follows an operation's code.
func operation[Op hdfspb.OpReadBlock | hdfspb.OpWriteBlock](code byte, op Op) []byte {
	return pb.AppendDelimited([]byte{0, hdfspb.TransferVersion, code}, op)
}

// begin connects, and sends an operation on a block. The connection ends with ctx.
func (c *Client) begin(
	ctx context.Context, dialer ipc.Dialer, node Node, b *Block, operation []byte,
) (_ *conn, reply hdfspb.BlockOpResponse, err error) {
	conn, err := c.connect(ctx, dialer, node, b)
	if err != nil {
		return nil, reply, err
	}
	_, err = conn.out.Write(operation)
	if err == nil {
		reply, err = pb.ReadDelimited[hdfspb.BlockOpResponse](conn.in)
	}
	if err == nil && reply.Status != hdfspb.StatusSuccess {
		err = &refusal{node: node.String(), reply: reply}
	}
	if err != nil {
		conn.close()
		return nil, reply, err
	}
	return conn, reply, nil
}

// A refusal is a node's answer other than success.
type refusal struct {
	node  string
	reply hdfspb.BlockOpResponse
}

func (r *refusal) Error() string {
	switch badLink := r.reply.FirstBadLink; {
	case badLink != "" && badLink != r.node:
		return fmt.Sprintf("%s %s failed, as %s reports", Daemon, badLink, r.node)
	case r.reply.Status == hdfspb.StatusErrorAccessToken:
		return fmt.Sprintf("%s %s refused the block's token", Daemon, r.node)
	}
	firstLine, _, _ := strings.Cut(r.reply.Message, "\n")
	return fmt.Sprintf("%s %s refused with status %d: %s", Daemon, r.node, r.reply.Status, firstLine)
}
