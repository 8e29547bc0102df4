package hdfs_test

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"gomr/internal/files/filemode"
	"gomr/internal/files/storage"
	"gomr/runner/fs/internal/hdfs/hdfstest"
	"gomr/runner/internal/hadoop/hdfspb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
	"gomr/runner/internal/hadoop/pb"

	. "gomr/runner/internal/fstest"
)

// The library's own generated code reads and writes the other side of these messages.

type aclEntry struct {
	Type        int32  `pb:"1"`
	Scope       int32  `pb:"2"`
	Permissions int32  `pb:"3"`
	Name        string `pb:"4,omitempty"`
}

type aclRequest struct {
	ACLSpec []aclEntry `pb:"2"`
}

type aclResponse struct {
	Result struct {
		Owner      string              `pb:"1"`
		Group      string              `pb:"2"`
		Sticky     bool                `pb:"3"`
		Entries    []aclEntry          `pb:"4"`
		Permission hdfspb.FsPermission `pb:"5"`
	} `pb:"1"`
}

func TestACLsAreInHadoopsNotation(t *testing.T) {
	const user, group, mask, other, isDefault = 0, 1, 2, 3, 1
	cluster := hdfstest.Start(t, 1)
	attributes := cluster.Root(t).FS.(storage.Attributes)
	var status aclResponse
	status.Result.Permission.Perm = 0o750
	status.Result.Entries = []aclEntry{{user, 0, 6, "audit"}, {group, 0, 4, ""}, {other, isDefault, 1, ""}}
	ipctest.Answer(cluster.NameNode, pb.Method[pb.Empty, aclResponse]("getAclStatus"), status)
	acl := Must(attributes.ACL(ctx, "/"))
	if acl != "user::rwx,user:audit:rw-,group::r--,mask::r-x,other::---,default:other::--x" {
		t.Errorf("the list is %s", acl)
	}

	sent := make(chan []aclEntry, 1)
	ipctest.Answer(cluster.NameNode, pb.Method[pb.Empty, pb.Empty]("removeAcl"), pb.Empty{})
	ipctest.Handle(cluster.NameNode, pb.Method[aclRequest, pb.Empty]("setAcl"), func(r aclRequest) (pb.Empty, error) {
		sent <- r.ACLSpec
		return pb.Empty{}, nil
	})
	Check(t, attributes.SetACL(ctx, "/", acl))
	want := []aclEntry{
		{user, 0, 7, ""}, {user, 0, 6, "audit"}, {group, 0, 4, ""}, {mask, 0, 5, ""}, {other, 0, 0, ""},
		{other, isDefault, 1, ""},
	}
	if got := <-sent; !slices.Equal(got, want) || len(cluster.NameNode.Calls("removeAcl")) != 1 {
		t.Errorf("it sent %v, want %v after a removal", got, want)
	}
}

func TestWhatRefusalsBecome(t *testing.T) {
	cluster := hdfstest.Start(t, 1)
	root := cluster.Root(t)
	refuse := func(method, class, message string) {
		cluster.NameNode.FailNext(method, ipctest.Refusef("org.apache.hadoop."+class, "%s", message))
	}
	refuse("checkAccess", "security.AccessControlException", "Permission denied: user=ann")
	if Must(storage.Allows(ctx, root, storage.MayWrite)) {
		t.Error("a refused right is allowed")
	}
	refuse("mkdirs", "security.AccessControlException", "Permission denied: user=ann")
	WantErr(t, root.Join("a").MkdirAll(ctx), os.ErrPermission, "to user ann")
	refuse("create", "hdfs.protocol.AlreadyBeingCreatedException", "Failed to CREATE_FILE")
	WantErr(t, ErrOf(root.Join("a").Create(ctx)), os.ErrExist)
	refuse("setXAttr", "IOException", "Support for XAttrs has been disabled by setting dfs.namenode.xattrs.enabled")
	WantErr(t, root.FS.(storage.Attributes).SetMark(ctx, "/", "a"), errors.ErrUnsupported)
	refuse("getXAttrs", "IOException", "At least one of the attributes provided was not found.")
	if mark := Must(root.FS.(storage.Attributes).Mark(ctx, "/")); mark != "" {
		t.Errorf("a file without a mark has %q", mark)
	}
	WantErr(t, ErrOf(root.Join("10:30").Create(ctx)), nil, "colon")
	WantErr(t, root.RemoveAll(ctx), syscall.EINVAL)
}

func TestSettingsReachTheNameNode(t *testing.T) {
	cluster := hdfstest.Start(t, 3)
	p := cluster.Root(t, "dfs.blocksize", "4k", "dfs.replication", "2", filemode.UmaskKey.Name, "027").Join("d", "f")
	Put(t, p, Noise(5000))
	file, folder := Must(p.Stat(ctx)), Must(p.Dir().Stat(ctx))
	if file.Mode != 0o640 || folder.Mode.Perm() != 0o750 || file.BlockSize != 4096 {
		t.Errorf("the file is %+v, and its folder %+v", file, folder)
	}
	if copies := Must(p.FS.(storage.Replicas).LiveReplicas(ctx, p.Name)); !slices.Equal(copies, []int{2, 2}) {
		t.Errorf("the blocks have %d copies", copies)
	}
	if trash := Must(p.FS.(storage.Server).TrashInterval(ctx)); trash != time.Hour {
		t.Errorf("trash is kept for %v", trash)
	}
	odd := cluster.Root(t, "dfs.bytes-per-checksum", "1000").Join("odd")
	WantErr(t, ErrOf(odd.Create(ctx)), nil, "dfs.bytes-per-checksum", "must divide")
	WantErr(t, ErrOf(odd.Stat(ctx)), os.ErrNotExist)
}
