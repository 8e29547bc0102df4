package hdfs

import (
	"context"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
	"gomr/runner/fs/internal/hdfs/dfs"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/pb"
)

// defaults are what the NameNode says of its own settings.
type defaults struct {
	hdfspb.FsServerDefaults
	open bool // it asks for no proof of who a user is
}

func (h *hdfsFS) defaults(ctx context.Context) (defaults, error) {
	greeting, err := h.namenode.Greeting(ctx)
	if err != nil {
		return defaults{}, err
	}
	reply, err := pb.Decode[hdfspb.GetServerDefaultsResponse](greeting.Reply)
	return defaults{reply.ServerDefaults, greeting.Open}, err
}

func (h *hdfsFS) TrashInterval(ctx context.Context) (time.Duration, error) {
	server, err := h.defaults(ctx)
	return time.Duration(server.TrashInterval) * time.Minute, h.Fail("ask", "/", err)
}

func (h *hdfsFS) Summary(ctx context.Context, name string) (storage.Summary, error) {
	s, err := ask(ctx, h, "sum", name, func(c *hdfs.Client) (*hdfs.ContentSummary, error) {
		return c.GetContentSummary(name)
	})
	if err != nil {
		return storage.Summary{}, err
	}
	return storage.Summary{
		Folders: int64(s.DirectoryCount()), Files: int64(s.FileCount()),
		Size: s.Size(), Space: s.SizeAfterReplication(),
		NameQuota: int64(s.NameQuota()), SpaceQuota: s.SpaceQuota(),
	}, nil
}

func (h *hdfsFS) IsBeingWritten(ctx context.Context, name string) (bool, error) {
	closed, err := call(ctx, h, "stat", name, hdfspb.IsFileClosed, hdfspb.IsFileClosedRequest{Src: name})
	return err == nil && !closed.Result, err
}

func (h *hdfsFS) Space(ctx context.Context, name string) (size, used, free int64, err error) {
	s, err := ask(ctx, h, "df", name, (*hdfs.Client).StatFs)
	return int64(s.Capacity), int64(s.Used), int64(s.Remaining), err
}

func (h *hdfsFS) ZoneOf(ctx context.Context, name string) (string, error) {
	request := hdfspb.GetEZForPathRequest{Src: name}
	reply, err := call(ctx, h, "find the encryption zone of", name, hdfspb.GetEZForPath, request)
	return reply.Zone.Path, err
}

func (h *hdfsFS) Zones(ctx context.Context) (roots []string, err error) {
	var request hdfspb.ListEncryptionZonesRequest
	for {
		page, err := call(ctx, h, "list the encryption zones of", "/", hdfspb.ListEncryptionZones, request)
		if err != nil {
			return nil, err
		}
		for _, zone := range page.Zones {
			roots, request.ID = append(roots, zone.Path), zone.ID
		}
		if !page.HasMore {
			return roots, nil
		}
	}
}

func (h *hdfsFS) Checksum(ctx context.Context, name string) (storage.Checksum, error) {
	if h.CompositeChecksums {
		return dfs.CompositeChecksum(ctx, fs.Path{FS: h, Name: name})
	}
	web, _, err := h.webFor(ctx, name, "a checksum")
	if err != nil {
		return storage.Checksum{}, h.Fail("checksum", name, err)
	}
	sum, err := web.Checksum(ctx, name)
	return sum, h.Fail("checksum", name, err)
}
