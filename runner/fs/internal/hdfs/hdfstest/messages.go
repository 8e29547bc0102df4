package hdfstest

import (
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/pb"
)

// These are the calls that gomr leaves to the library colinmarc/hdfs, as far as the Cluster serves them.

const getFileInfo pb.Method[getFileInfoRequest, getFileInfoResponse] = "getFileInfo"

type getFileInfoRequest struct {
	Src string `pb:"1"`
}

type getFileInfoResponse struct {
	Fs *hdfspb.HDFSFileStatus `pb:"1"`
}

const getListing pb.Method[getListingRequest, getListingResponse] = "getListing"

type getListingRequest struct {
	Src          string `pb:"1"`
	StartAfter   []byte `pb:"2"`
	NeedLocation bool   `pb:"3"`
}

type getListingResponse struct {
	DirList directoryListing `pb:"1"`
}

type directoryListing struct {
	PartialListing   []hdfspb.HDFSFileStatus `pb:"1"`
	RemainingEntries int32                   `pb:"2"`
}

const deleteName pb.Method[deleteRequest, deleteResponse] = "delete"

type deleteRequest struct {
	Src       string `pb:"1"`
	Recursive bool   `pb:"2"`
}

type deleteResponse struct {
	Result bool `pb:"1"`
}

const setPermission pb.Method[setPermissionRequest, pb.Empty] = "setPermission"

type setPermissionRequest struct {
	Src        string              `pb:"1"`
	Permission hdfspb.FsPermission `pb:"2"`
}

const setOwner pb.Method[setOwnerRequest, pb.Empty] = "setOwner"

type setOwnerRequest struct {
	Src       string `pb:"1"`
	Username  string `pb:"2"`
	Groupname string `pb:"3"`
}
