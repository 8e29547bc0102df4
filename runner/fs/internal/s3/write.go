package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"sync"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

const (
	// firstPartSize doubles after every partsPerSize parts, so that the 10,000 which S3 allows hold its largest object.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
	// partsAtOnce is how many of a file's parts are on their way while the next is filled.
	partsAtOnce = 2
)

// The metadata that says who wrote an object.
const runField, writerField = "gomr-run", "gomr-writer"

// A writer sends a small file in one request, and any other in parts.
type writer struct {
	ctx      context.Context
	bucket   *bucket
	name     string
	metadata map[string]string
	staged   bool // Close leaves the upload incomplete
	replace  bool

	pending []byte
	sending *errgroup.Group
	failed  context.Context // ends with the first part that fails
	stop    context.CancelFunc
	err     error // the first failure, or os.ErrClosed

	mu     sync.Mutex
	upload storage.Upload
	spare  [][]byte
}

func (b *bucket) newWriter(ctx context.Context, name string) (*writer, error) {
	if _, err := b.client(ctx); err != nil {
		return nil, b.fail("create", name, err)
	}
	w := &writer{ctx: ctx, bucket: b, name: name, metadata: map[string]string{writerField: rand.Text()}}
	ctx, w.stop = context.WithCancel(ctx)
	w.sending, w.failed = errgroup.WithContext(ctx)
	w.sending.SetLimit(partsAtOnce)
	return w, nil
}

func (b *bucket) Create(ctx context.Context, name string) (fs.Writer, error) {
	if _, err := b.stat(ctx, name); !errors.Is(err, os.ErrNotExist) {
		return nil, b.fail("create", name, cmp.Or(err, error(syscall.EEXIST)))
	}
	w, err := b.newWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (b *bucket) Overwrite(ctx context.Context, name string) (fs.Writer, error) {
	w, err := b.newWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	w.replace = true
	return w, nil
}

func (b *bucket) Stage(ctx context.Context, name, run string) (storage.StagedWriter, error) {
	w, err := b.newWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	w.staged, w.metadata[runField] = true, run
	return w, nil
}

func (w *writer) Upload() storage.Upload { return w.upload }

func (w *writer) Write(p []byte) (written int, err error) {
	for w.err == nil && written < len(p) {
		size := firstPartSize << (len(w.upload.Parts) / partsPerSize)
		n := min(size-len(w.pending), len(p)-written)
		if len(w.pending)+n > max(cap(w.pending), 1<<20) { // it is a large file, so spare it the copies of growing
			w.pending = append(make([]byte, 0, size), w.pending...)
		}
		w.pending = append(w.pending, p[written:][:n]...)
		written += n
		if len(w.pending) == size {
			w.err = w.bucket.fail("write", w.name, w.sendPart())
		}
	}
	return written, w.err
}

func (w *writer) begin() error {
	b, key := w.bucket, w.bucket.customerKey
	if !w.staged {
		_ = b.AbortStaged(w.ctx, w.name) // what a killed copy has left; some users may not list it
	}
	reply, err := b.connected.CreateMultipartUpload(w.ctx, &s3.CreateMultipartUploadInput{
		Bucket: &b.name, Key: keyOf(w.name), Metadata: w.metadata,
		ACL: b.acl, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.kmsKey,
		SSECustomerAlgorithm: key.algorithm, SSECustomerKey: key.key, SSECustomerKeyMD5: key.digest,
	})
	if err == nil {
		w.upload.ID = aws.ToString(reply.UploadId)
	}
	return err
}

func (w *writer) sendPart() error {
	if w.upload.ID == "" {
		if err := w.begin(); err != nil {
			return err
		}
	}
	w.mu.Lock()
	w.upload.Parts = append(w.upload.Parts, "")
	part, number, id := w.pending, len(w.upload.Parts), w.upload.ID
	w.mu.Unlock()
	w.sending.Go(func() error {
		b, key := w.bucket, w.bucket.customerKey
		reply, err := b.connected.UploadPart(w.failed, &s3.UploadPartInput{
			Bucket: &b.name, Key: keyOf(w.name), UploadId: &id,
			PartNumber: aws.Int32(int32(number)), Body: bytes.NewReader(part),
			SSECustomerAlgorithm: key.algorithm, SSECustomerKey: key.key, SSECustomerKeyMD5: key.digest,
		})
		if err != nil {
			return lostUpload(err)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.upload.Parts[number-1], w.spare = aws.ToString(reply.ETag), append(w.spare, part[:0])
		return nil
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = nil
	if n := len(w.spare); n > 0 {
		w.pending, w.spare = w.spare[n-1], w.spare[:n-1]
	}
	return context.Cause(w.failed)
}

func lostUpload(err error) error {
	if codeOf(err) == "NoSuchUpload" {
		return errors.New("the upload was aborted, perhaps by a later one to the same path")
	}
	return err
}

func (w *writer) Close() error {
	err := w.err
	if err == nil {
		err = w.bucket.fail("write", w.name, w.finish())
	}
	if err != nil {
		w.Abort()
	}
	w.end()
	return err
}

func (w *writer) finish() error {
	if w.upload.ID == "" && !w.staged {
		_, err := w.bucket.put(w.ctx, w.name, w.pending, func(request *s3.PutObjectInput) {
			request.Metadata, request.IfNoneMatch = w.metadata, w.condition()
		})
		return w.checkOwn(err)
	}
	if len(w.pending) > 0 || w.upload.ID == "" {
		if err := w.sendPart(); err != nil {
			return err
		}
	}
	if err := w.sending.Wait(); err != nil || w.staged {
		return err
	}
	return w.checkOwn(w.bucket.complete(w.ctx, w.name, w.upload, w.condition()))
}

// condition keeps a new file from replacing one that has come meanwhile.
func (w *writer) condition() *string {
	if w.replace {
		return nil
	}
	return aws.String("*")
}

// checkOwn forgives the failure of a request's retry, if its first try wrote the file and lost the reply.
func (w *writer) checkOwn(err error) error {
	if status := statusOf(err); status != http.StatusPreconditionFailed && status != http.StatusNotFound {
		return err
	}
	reply, headErr := w.bucket.head(w.ctx, w.name)
	if headErr == nil && reply.Metadata[writerField] == w.metadata[writerField] {
		return nil
	}
	if statusOf(err) == http.StatusPreconditionFailed {
		return syscall.EEXIST
	}
	return lostUpload(err)
}

func (w *writer) Abort() {
	if errors.Is(w.err, os.ErrClosed) {
		return
	}
	w.end()
	if w.upload.ID != "" {
		ctx, release := storage.CleanUpContext(w.ctx)
		defer release()
		_ = w.bucket.abort(ctx, w.name, &w.upload.ID) // else the next run or copy does
	}
}

func (w *writer) end() {
	w.stop()
	_ = w.sending.Wait()
	w.pending, w.spare, w.err = nil, nil, w.bucket.fail("write", w.name, os.ErrClosed)
}
