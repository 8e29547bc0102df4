package hdfspb

import (
	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/pb"
)

// These are from ClientDatanodeProtocol.proto and datatransfer.proto.

// DataNodeProtocol has the one method in this file. The other messages go to a DataNode's transfer port.
const DataNodeProtocol = "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol"

const GetReplicaVisibleLength pb.Method[
	GetReplicaVisibleLengthRequest, GetReplicaVisibleLengthResponse,
] = "getReplicaVisibleLength"

type GetReplicaVisibleLengthRequest struct {
	Block ExtendedBlock `pb:"1"`
}

type GetReplicaVisibleLengthResponse struct {
	Length int64 `pb:"1"`
}

// An operation starts with TransferVersion in two bytes, and its code in one.
const (
	TransferVersion = 28
	WriteBlockCode  = 80
	ReadBlockCode   = 81
)

type ClientOperationHeader struct {
	BaseHeader BaseHeader `pb:"1"`
	ClientName string     `pb:"2"`
}

type BaseHeader struct {
	Block ExtendedBlock  `pb:"1"`
	Token commonpb.Token `pb:"2"`
}

type OpReadBlock struct {
	Header ClientOperationHeader `pb:"1"`
	Offset int64                 `pb:"2"`
	Len    int64                 `pb:"3"`
}

// An OpWriteBlock goes to the first node of a pipeline. Its targets are the others.
type OpWriteBlock struct {
	Header                ClientOperationHeader  `pb:"1"`
	Targets               []DatanodeInfo         `pb:"2"`
	Stage                 BlockConstructionStage `pb:"4"`
	PipelineSize          int32                  `pb:"5"`
	MinBytesRcvd          int64                  `pb:"6"`
	MaxBytesRcvd          int64                  `pb:"7"`
	LatestGenerationStamp int64                  `pb:"8"`
	RequestedChecksum     Checksum               `pb:"9"`
	StorageType           StorageType            `pb:"11"`
	TargetStorageTypes    []StorageType          `pb:"12"`
	StorageID             string                 `pb:"16"`
	TargetStorageIDs      []string               `pb:"17"`
}

type BlockConstructionStage int32

const (
	PipelineSetupAppend            BlockConstructionStage = 0
	PipelineSetupAppendRecovery    BlockConstructionStage = 1
	PipelineSetupStreamingRecovery BlockConstructionStage = 3 // go on with a block on fewer nodes
	PipelineCloseRecovery          BlockConstructionStage = 5 // only close it there
	PipelineSetupCreate            BlockConstructionStage = 6
)

type Checksum struct {
	Type             ChecksumType `pb:"1"`
	BytesPerChecksum int32        `pb:"2"`
}

type BlockOpResponse struct {
	Status             Status             `pb:"1"`
	FirstBadLink       string             `pb:"2"` // the node further down a pipeline that is to blame
	ReadOpChecksumInfo ReadOpChecksumInfo `pb:"4"`
	Message            string             `pb:"5"`
}

type ReadOpChecksumInfo struct {
	Checksum    Checksum `pb:"1"`
	ChunkOffset int64    `pb:"2"`
}

type Status int32

const (
	StatusSuccess          Status = 0
	StatusError            Status = 1
	StatusErrorChecksum    Status = 2
	StatusErrorAccessToken Status = 5
	StatusChecksumOK       Status = 6
)

type PacketHeader struct {
	OffsetInBlock     int64 `pb:"1,fixed"`
	Seqno             int64 `pb:"2,fixed"`
	LastPacketInBlock bool  `pb:"3"`
	DataLen           int32 `pb:"4,fixed"`
}

type PipelineAck struct {
	Seqno int64    `pb:"1,zigzag"`
	Reply []Status `pb:"2"` // in the order of the nodes
}

type ClientReadStatus struct {
	Status Status `pb:"1"`
}

// A DataTransferEncryptorMessage is a step of the login at a DataNode, in either direction.
type DataTransferEncryptorMessage struct {
	Status       DataTransferEncryptorStatus `pb:"1"`
	Payload      []byte                      `pb:"2"`
	Message      string                      `pb:"3,omitempty"`
	CipherOption []CipherOption              `pb:"4"`
}

type DataTransferEncryptorStatus int32

const (
	EncryptorSuccess         DataTransferEncryptorStatus = 0
	EncryptorErrorUnknownKey DataTransferEncryptorStatus = 1
	EncryptorError           DataTransferEncryptorStatus = 2
)
