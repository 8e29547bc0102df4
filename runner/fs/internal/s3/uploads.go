package s3

import (
	"context"
	"net/http"
	"syscall"

	"gomr/internal/files/storage"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

func (b *bucket) Complete(ctx context.Context, name string, upload storage.Upload) error {
	err := b.complete(ctx, name, upload, nil)
	if codeOf(err) == "InvalidPart" { // MinIO has lost the parts of a request that was cut off
		err = syscall.ENOENT
	}
	return b.fail("publish", name, err)
}

func (b *bucket) complete(ctx context.Context, name string, upload storage.Upload, ifNoneMatch *string) error {
	client, err := b.client(ctx)
	if err != nil {
		return err
	}
	parts := make([]types.CompletedPart, len(upload.Parts))
	for i := range parts {
		parts[i] = types.CompletedPart{ETag: &upload.Parts[i], PartNumber: aws.Int32(int32(i + 1))}
	}
	key := b.customerKey
	_, err = client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &b.name, Key: keyOf(name), UploadId: &upload.ID,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts}, IfNoneMatch: ifNoneMatch,
		SSECustomerAlgorithm: key.algorithm, SSECustomerKey: key.key, SSECustomerKeyMD5: key.digest,
	})
	return err
}

func (b *bucket) CheckStaged(ctx context.Context, name string, upload storage.Upload) error {
	client, err := b.client(ctx)
	if err == nil {
		key := b.customerKey
		_, err = client.ListParts(ctx, &s3.ListPartsInput{
			Bucket: &b.name, Key: keyOf(name), UploadId: &upload.ID, MaxParts: aws.Int32(1),
			SSECustomerAlgorithm: key.algorithm, SSECustomerKey: key.key, SSECustomerKeyMD5: key.digest,
		})
	}
	return b.fail("check the upload of", name, err)
}

// AbortStaged asks for one name at a time, since MinIO lists the uploads of no shorter prefix.
func (b *bucket) AbortStaged(ctx context.Context, name string) error {
	client, err := b.client(ctx)
	if err != nil {
		return b.fail("abort the uploads of", name, err)
	}
	request := &s3.ListMultipartUploadsInput{Bucket: &b.name, Prefix: keyOf(name)}
	pages := s3.NewListMultipartUploadsPaginator(client, request)
	for pages.HasMorePages() && err == nil {
		var page *s3.ListMultipartUploadsOutput
		page, err = pages.NextPage(ctx)
		for i := 0; err == nil && i < len(page.Uploads); i++ {
			if aws.ToString(page.Uploads[i].Key) == name[1:] {
				err = b.abort(ctx, name, page.Uploads[i].UploadId)
			}
		}
	}
	return b.fail("abort the uploads of", name, err)
}

func (b *bucket) abort(ctx context.Context, name string, id *string) error {
	request := &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: keyOf(name), UploadId: id}
	_, err := b.connected.AbortMultipartUpload(ctx, request)
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}

func (b *bucket) StagedBy(ctx context.Context, name string) (string, error) {
	reply, err := b.head(ctx, name)
	if err != nil {
		return "", b.fail("stat", name, err)
	}
	return reply.Metadata[runField], nil
}
