// Package hdfspb has the messages of HDFS that gomr sends itself, and not through the library colinmarc/hdfs. Package
// pb says how to add one.
package hdfspb

import (
	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/pb"
)

// These are from hdfs.proto and acl.proto.

type HDFSFileStatus struct {
	FileType           FileType             `pb:"1"`
	Path               []byte               `pb:"2"` // the last part of the name, in a listing
	Length             int64                `pb:"3"`
	Permission         FsPermission         `pb:"4"`
	Owner              string               `pb:"5"`
	Group              string               `pb:"6"`
	ModificationTime   int64                `pb:"7"`
	AccessTime         int64                `pb:"8"`
	BlockReplication   int32                `pb:"10"`
	BlockSize          int64                `pb:"11"`
	FileID             int64                `pb:"13"`
	FileEncryptionInfo *FileEncryptionInfo  `pb:"15"`
	ECPolicy           *ErasureCodingPolicy `pb:"17"`
}

type FileType int32

const (
	IsDir  FileType = 1
	IsFile FileType = 2
)

type FsPermission struct {
	Perm uint32 `pb:"1"`
}

// An FsAction is a right, as its bit in a mode.
type FsAction int32

type ErasureCodingPolicy struct {
	ID int32 `pb:"4"`
}

// LocatedBlocks are some of a file's blocks, and always its last.
type LocatedBlocks struct {
	FileLength          int64                `pb:"1"`
	Blocks              []LocatedBlock       `pb:"2"`
	UnderConstruction   bool                 `pb:"3"`
	LastBlock           *LocatedBlock        `pb:"4"`
	IsLastBlockComplete bool                 `pb:"5"`
	FileEncryptionInfo  *FileEncryptionInfo  `pb:"6"`
	ECPolicy            *ErasureCodingPolicy `pb:"7"`
}

// A LocatedBlock has a storage type and a storage id for each of its Locs, if the NameNode is new enough.
type LocatedBlock struct {
	B            ExtendedBlock  `pb:"1"`
	Offset       int64          `pb:"2"` // in the file
	Locs         []DatanodeInfo `pb:"3"`
	Corrupt      bool           `pb:"4"`
	BlockToken   commonpb.Token `pb:"5"`
	StorageTypes []StorageType  `pb:"7"`
	StorageIDs   []string       `pb:"8"`
}

type ExtendedBlock struct {
	PoolID          string `pb:"1"`
	BlockID         int64  `pb:"2"`
	GenerationStamp int64  `pb:"3"`
	NumBytes        int64  `pb:"4"`
}

type StorageType int32

const Disk StorageType = 1

type DatanodeInfo struct {
	ID      DatanodeID `pb:"1"`
	Unknown pb.Unknown
}

type DatanodeID struct {
	IPAddr       string `pb:"1"`
	HostName     string `pb:"2"`
	DatanodeUUID string `pb:"3"`
	XferPort     int32  `pb:"4"`
	InfoPort     int32  `pb:"5"`
	IPCPort      int32  `pb:"6"`
	Unknown      pb.Unknown
}

type ChecksumType int32

const (
	ChecksumNull   ChecksumType = 0
	ChecksumCRC32  ChecksumType = 1
	ChecksumCRC32C ChecksumType = 2
)

type FsServerDefaults struct {
	BlockSize           int64  `pb:"1"`
	BytesPerChecksum    int32  `pb:"2"`
	WritePacketSize     int32  `pb:"3"`
	Replication         int32  `pb:"4"`
	FileBufferSize      int32  `pb:"5"`
	EncryptDataTransfer bool   `pb:"6"`
	TrashInterval       int64  `pb:"7"` // in minutes
	KeyProviderURI      string `pb:"9"`
}

// A FileEncryptionInfo has the key of a file in an encryption zone, which only the key server can decrypt.
type FileEncryptionInfo struct {
	Suite                 CipherSuite           `pb:"1"`
	CryptoProtocolVersion CryptoProtocolVersion `pb:"2"`
	Key                   []byte                `pb:"3"`
	IV                    []byte                `pb:"4"`
	KeyName               string                `pb:"5"`
	EZKeyVersionName      string                `pb:"6"`
}

type CipherSuite int32

const AESCTRNoPadding CipherSuite = 2

type CryptoProtocolVersion int32

const EncryptionZones CryptoProtocolVersion = 2

// A CipherOption is offered by its Suite alone. The DataNode fills in the rest, and "in" and "out" are from its side.
type CipherOption struct {
	Suite  CipherSuite `pb:"1"`
	InKey  []byte      `pb:"2,omitempty"`
	InIV   []byte      `pb:"3,omitempty"`
	OutKey []byte      `pb:"4,omitempty"`
	OutIV  []byte      `pb:"5,omitempty"`
}

// A DataEncryptionKey logs in to DataNodes under dfs.encrypt.data.transfer.
type DataEncryptionKey struct {
	KeyID         int32  `pb:"1"`
	BlockPoolID   string `pb:"2"`
	Nonce         []byte `pb:"3"`
	EncryptionKey []byte `pb:"4"`
	ExpiryDate    int64  `pb:"5"`
}
