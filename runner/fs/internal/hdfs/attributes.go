package hdfs

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"gomr/internal/files/storage"
	"gomr/runner/fs/internal/hdfs/dfs"
	"gomr/runner/internal/hadoop/hdfspb"
)

func (h *hdfsFS) Chmod(ctx context.Context, name string, mode os.FileMode) error {
	return h.do(ctx, "chmod", name, func(c *hdfs.Client) error { return c.Chmod(name, dfs.Permission(mode)) })
}

func (h *hdfsFS) Chown(ctx context.Context, name, owner, group string) error {
	return h.do(ctx, "chown", name, func(c *hdfs.Client) error { return c.Chown(name, owner, group) })
}

// Chtimes is gomr's own call, since the library's drops the milliseconds.
func (h *hdfsFS) Chtimes(ctx context.Context, name string, accessed, modified time.Time) error {
	request := hdfspb.SetTimesRequest{Src: name, MTime: dfs.Millis(modified), ATime: dfs.Millis(accessed)}
	_, err := call(ctx, h, "chtimes", name, hdfspb.SetTimes, request)
	return err
}

func (h *hdfsFS) CheckAccess(ctx context.Context, name string, right os.FileMode) error {
	request := hdfspb.CheckAccessRequest{Path: name, Mode: hdfspb.FsAction(right)}
	_, err := call(ctx, h, "access", name, hdfspb.CheckAccess, request)
	return err
}

func (h *hdfsFS) Mark(ctx context.Context, name string) (string, error) {
	attributes, err := ask(ctx, h, "read the attributes of", name, func(c *hdfs.Client) (map[string]string, error) {
		return c.GetXAttrs(name, dfs.MarkAttribute)
	})
	if err != nil && strings.Contains(err.Error(), "not found") {
		return "", nil
	}
	return attributes[dfs.MarkAttribute], err
}

func (h *hdfsFS) SetMark(ctx context.Context, name, text string) error {
	return h.do(ctx, "mark", name, func(c *hdfs.Client) error { return c.SetXAttr(name, dfs.MarkAttribute, text) })
}

var aclTypes = []string{
	hdfs.AclUserEntry: "user", hdfs.AclGroupEntry: "group", hdfs.AclMaskEntry: "mask", hdfs.AclOtherEntry: "other",
}

func (h *hdfsFS) ACL(ctx context.Context, name string) (string, error) {
	acl, err := ask(ctx, h, "getfacl", name, func(c *hdfs.Client) (*hdfs.AclStatus, error) {
		return c.GetAclStatus(name)
	})
	if err != nil {
		return "", err
	}
	var entries []string
	for _, e := range acl.Entries {
		entry := fmt.Sprintf("%s:%s:%s", aclTypes[e.Type], e.Name, dfs.Rights(e.Permissions))
		if e.Scope == hdfs.AclDefaultScope {
			entry = "default:" + entry
		}
		entries = append(entries, entry)
	}
	return dfs.WholeACL(entries, acl.Permissions), nil
}

func (h *hdfsFS) SetACL(ctx context.Context, name, acl string) error {
	return dfs.SetACL(ctx, h, name, acl)
}

func (h *hdfsFS) EditACL(ctx context.Context, name string, change storage.ACLChange, entries string) error {
	return h.do(ctx, "setfacl", name, func(c *hdfs.Client) error {
		switch change {
		case storage.ModifyEntries:
			return c.ModifyAclEntries(name, parseACL(entries))
		case storage.RemoveEntries:
			return c.RemoveAclEntries(name, parseACL(entries))
		case storage.ReplaceEntries:
			return c.SetAcl(name, parseACL(entries))
		case storage.RemoveDefaultACL:
			return c.RemoveDefaultAcl(name)
		}
		return c.RemoveAcl(name)
	})
}

func parseACL(acl string) (entries []hdfs.AclEntry) {
	for text := range strings.SplitSeq(acl, ",") {
		var e hdfs.AclEntry
		text, isDefault := strings.CutPrefix(text, "default:")
		if isDefault {
			e.Scope = hdfs.AclDefaultScope
		}
		kind, rest, _ := strings.Cut(text, ":")
		name, letters, _ := strings.Cut(rest, ":")
		e.Type, e.Name = hdfs.AclEntryType(slices.Index(aclTypes, kind)), name
		for i, letter := range letters {
			if letter != '-' {
				e.Permissions |= 4 >> i
			}
		}
		entries = append(entries, e)
	}
	return entries
}
