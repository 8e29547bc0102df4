package fs

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func (*localFS) Chmod(_ context.Context, name string, mode os.FileMode) error {
	return os.Chmod(name, mode)
}

func (*localFS) Chown(_ context.Context, name, owner, group string) error {
	uid, gid, err := localIDs(owner, group)
	if err != nil {
		return pathError("chown", name, err)
	}
	return os.Chown(name, uid, gid)
}

func (*localFS) Chtimes(_ context.Context, name string, accessed, modified time.Time) error {
	return os.Chtimes(name, accessed, modified)
}

func (*localFS) CheckAccess(_ context.Context, name string, right os.FileMode) error {
	return pathError("access", name, unix.Access(name, uint32(right)))
}

func (*localFS) Space(_ context.Context, name string) (size, used, free int64, err error) {
	var st unix.Statfs_t
	err = unix.Statfs(name, &st)
	block := int64(st.Bsize) //nolint:unconvert // it has other types elsewhere
	size, free = int64(st.Blocks)*block, int64(st.Bfree)*block
	return size, size - free, free, pathError("df", name, err)
}

// aclSeparator joins the lists of aclAttributes. It is in none of them, since their entries have no such tag.
const aclSeparator = "\xff\xfe\xfd\xfc\xfb\xfa\xf9\xf8"

func (*localFS) ACL(_ context.Context, name string) (string, error) {
	lists := make([]string, len(aclAttributes))
	for i, attribute := range aclAttributes {
		list, err := getAttribute(name, attribute)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return "", err
		}
		lists[i] = list
	}
	if strings.Join(lists, "") == "" {
		return "", nil
	}
	return strings.Join(lists, aclSeparator), nil
}

func (*localFS) SetACL(_ context.Context, name, acl string) error {
	for _, attribute := range aclAttributes {
		var list string
		list, acl, _ = strings.Cut(acl, aclSeparator)
		if list != "" {
			if err := unix.Setxattr(name, attribute, []byte(list), 0); err != nil {
				return pathError("setfacl", name, err)
			}
			continue
		}
		err := unix.Removexattr(name, attribute)
		if err != nil && !errors.Is(err, errNoAttribute) && !errors.Is(err, errors.ErrUnsupported) {
			return pathError("setfacl", name, err)
		}
	}
	return nil
}

const markAttribute = "user.gomr"

func (*localFS) Mark(_ context.Context, name string) (string, error) {
	return getAttribute(name, markAttribute)
}

func (*localFS) SetMark(_ context.Context, name, text string) error {
	return pathError("mark", name, unix.Setxattr(name, markAttribute, []byte(text), 0))
}

// getAttribute returns "" for an extended attribute that the file does not have.
func getAttribute(name, attribute string) (string, error) {
	for size := 256; ; size *= 16 {
		value := make([]byte, size)
		n, err := unix.Getxattr(name, attribute, value)
		switch {
		case err == nil:
			return string(value[:n]), nil
		case errors.Is(err, errNoAttribute):
			return "", nil
		case !errors.Is(err, unix.ERANGE):
			return "", pathError("read "+attribute+" of", name, err)
		}
	}
}
