// Package s3 is the file system of s3a:, s3: and s3n: paths.
//
// A folder exists if a key starts with its name and a slash. An empty one is kept by a marker: the key NAME/, or as
// older tools write it, NAME_$folder$.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"gomr/conf"
	"gomr/internal/files/commit/published"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
	"gomr/runner/internal/hadoop/login"
)

func init() {
	for _, scheme := range []string{"s3a", "s3", "s3n"} {
		opener := func(systems *fs.Systems, name string) (fs.FS, error) { return open(systems.Conf(), scheme, name) }
		fs.Register(scheme, fs.Scheme{CheckName: checkName, Open: opener})
	}
}

const oldMarker = "_$folder$"

// A bucket is one file system.
type bucket struct {
	settings
	name, uri string
	user      func() string // who seems to own everything, as in Hadoop

	connecting sync.Mutex
	connected  *s3.Client
	reached    atomic.Bool
}

var _ interface {
	storage.ObjectStore
	storage.Claimer
	storage.Home
} = (*bucket)(nil)

func open(c *conf.Conf, scheme, name string) (fs.FS, error) {
	if strings.Contains(name, "@") {
		return nil, conf.Errorf("an %s: URI must not hold keys; set %s and %s", scheme, accessKey, secretKey)
	}
	s, err := readSettings(c, name)
	return &bucket{settings: s, name: name, uri: scheme + "://" + name, user: sync.OnceValue(func() string {
		user, err := login.Current(c)
		if err != nil {
			return "nobody"
		}
		return user.ShortName()
	})}, err
}

func checkName(name string) error {
	if !utf8.ValidString(name) {
		return errors.New("a name on S3 must be UTF-8")
	}
	return nil
}

func (b *bucket) URI() string { return b.uri }

func (b *bucket) Home() (string, error) { return "/user/" + b.user(), nil }

func keyOf(name string) *string { return aws.String(name[1:]) }

// prefixOf is what the keys in a folder start with.
func prefixOf(dir string) string { return strings.TrimPrefix(dir[1:]+"/", "/") }

func (b *bucket) fileInfo(name string, size *int64, etag *string, modified *time.Time) fs.Info {
	return fs.Info{
		Name: name, ID: aws.ToString(etag), Size: aws.ToInt64(size), Mode: 0o666, Owner: b.user(), Group: b.user(),
		ModTime: aws.ToTime(modified), AccessTime: time.Unix(0, 0), BlockSize: b.blockSize, Replication: 1,
	}
}

func (b *bucket) folderInfo(name string) fs.Info {
	return fs.Info{
		Name: name, Dir: true, Mode: os.ModeDir | 0o777, Owner: b.user(), Group: b.user(),
		ModTime: time.Now(), AccessTime: time.Unix(0, 0),
	}
}

func (b *bucket) head(ctx context.Context, name string) (*s3.HeadObjectOutput, error) {
	client, err := b.client(ctx)
	if err != nil {
		return nil, err
	}
	const longestKey = 1024
	if name == "/" || len(name)-1 > longestKey {
		return nil, syscall.ENOENT
	}
	key := b.customerKey
	reply, err := client.HeadObject(ctx, &s3.HeadObjectInput{
		Bucket: &b.name, Key: keyOf(name),
		SSECustomerAlgorithm: key.algorithm, SSECustomerKey: key.key, SSECustomerKeyMD5: key.digest,
	})
	status := statusOf(err)
	isTooLong := status == http.StatusBadRequest && isLongForADisk(name)
	if status == http.StatusNotFound || isTooLong {
		return nil, syscall.ENOENT
	}
	return reply, err
}

// isLongForADisk tells the names that MinIO cannot store, and calls a bad request.
func isLongForADisk(name string) bool {
	return len(path.Base(name)) > 255
}

func (b *bucket) Stat(ctx context.Context, name string) (fs.Info, error) {
	info, err := b.stat(ctx, name)
	return info, b.fail("stat", name, err)
}

func (b *bucket) stat(ctx context.Context, name string) (file fs.Info, err error) {
	reply, headErr := b.head(ctx, name)
	if headErr == nil {
		file = b.fileInfo(path.Base(name), reply.ContentLength, reply.ETag, reply.LastModified)
	}
	// An empty object beside keys below its name is some tools' marker. A refusal of HEAD has no reason with it.
	isEmptyFile := headErr == nil && file.Size == 0
	mayBeMissing := errors.Is(headErr, os.ErrNotExist) || statusOf(headErr) == http.StatusForbidden
	if !isEmptyFile && !mayBeMissing {
		return file, headErr
	}
	isFolder, err := b.hasKeys(ctx, prefixOf(name))
	switch {
	case isFolder, name == "/" && err == nil:
		return b.folderInfo(path.Base(name)), nil
	case isEmptyFile:
		return file, nil
	case err != nil && !isLongForADisk(name):
		return file, err
	}
	if _, err := b.head(ctx, name+oldMarker); err == nil {
		return b.folderInfo(path.Base(name)), nil
	}
	return file, headErr
}

func (b *bucket) MkdirAll(ctx context.Context, name string) error {
	for above := name; ; above = path.Dir(above) {
		info, err := b.stat(ctx, above)
		isFile := err == nil && !info.Dir
		switch {
		case errors.Is(err, os.ErrNotExist):
			continue
		case isFile && above == name:
			err = syscall.EEXIST
		case isFile:
			err = syscall.ENOTDIR
		case above == name: // it exists, or cannot be looked at
		case err == nil, statusOf(err) == http.StatusForbidden:
			_, err = b.put(ctx, name+"/", nil, nil)
		}
		return b.fail("mkdir", name, err)
	}
}

// put writes a small object. Change may add to the request.
func (b *bucket) put(
	ctx context.Context, name string, content []byte, change func(*s3.PutObjectInput),
) (etag string, err error) {
	client, err := b.client(ctx)
	if err != nil {
		return "", err
	}
	key := b.customerKey
	request := &s3.PutObjectInput{
		Bucket: &b.name, Key: keyOf(name), Body: bytes.NewReader(content),
		ACL: b.acl, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.kmsKey,
		SSECustomerAlgorithm: key.algorithm, SSECustomerKey: key.key, SSECustomerKeyMD5: key.digest,
	}
	if change != nil {
		change(request)
	}
	reply, err := client.PutObject(ctx, request)
	if err != nil {
		return "", err
	}
	return aws.ToString(reply.ETag), nil
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	info, err := b.stat(ctx, name)
	keys := []string{name[1:]}
	if err == nil && info.Dir {
		var entries []fs.Info
		entries, err = b.ListPrefix(ctx, name, "")
		if len(entries) > 0 {
			err = syscall.ENOTEMPTY
		}
		keys = append(keys, name[1:]+"/", name[1:]+oldMarker)
	}
	if err == nil {
		err = b.delete(ctx, keys)
	}
	return b.fail("remove", name, err)
}

func (b *bucket) RemoveAll(ctx context.Context, name string) error {
	if name == "/" {
		return b.fail("remove", name, syscall.EINVAL)
	}
	// A folder that is half gone must not pass for a whole result.
	var successes, others []string
	err := b.listKeys(ctx, prefixOf(name), "", 0, func(page *s3.ListObjectsV2Output) bool {
		for _, object := range page.Contents {
			if path.Base(*object.Key) == published.SuccessName {
				successes = append(successes, *object.Key)
			} else {
				others = append(others, *object.Key)
			}
		}
		return true
	})
	if err == nil {
		err = b.delete(ctx, successes)
	}
	if err == nil {
		err = b.delete(ctx, append(others, name[1:], name[1:]+oldMarker))
	}
	return b.fail("remove", name, err)
}

// delete removes objects, of which any may be missing.
func (b *bucket) delete(ctx context.Context, keys []string) error {
	client, err := b.client(ctx)
	if err != nil {
		return err
	}
	const mostInOne = 1000
	var requests errgroup.Group
	requests.SetLimit(4)
	for batch := range slices.Chunk(keys, mostInOne) {
		requests.Go(func() error {
			objects := make([]types.ObjectIdentifier, len(batch))
			for i := range batch {
				objects[i].Key = &batch[i]
			}
			list := &types.Delete{Objects: objects, Quiet: aws.Bool(true)}
			request := &s3.DeleteObjectsInput{Bucket: &b.name, Delete: list}
			reply, err := client.DeleteObjects(ctx, request, withContentMD5)
			if err == nil && len(reply.Errors) > 0 {
				first := reply.Errors[0]
				reason := cmp.Or(aws.ToString(first.Message), aws.ToString(first.Code))
				err = errors.New(aws.ToString(first.Key) + ": " + reason)
			}
			return err
		})
	}
	return requests.Wait()
}

// withContentMD5 adds the checksum that servers other than AWS's want for a list of deletions.
func withContentMD5(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, smithyhttp.AddContentChecksumMiddleware)
}
