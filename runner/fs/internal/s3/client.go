package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"gomr/internal/files/storage"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

// client connects on its first call that succeeds.
func (b *bucket) client(ctx context.Context) (*s3.Client, error) {
	b.connecting.Lock()
	defer b.connecting.Unlock()
	if b.connected != nil {
		return b.connected, nil
	}
	options := []func(*config.LoadOptions) error{
		config.WithHTTPClient(b.httpClient()), config.WithRegion(b.region), config.WithLogger(logging.Nop{}),
	}
	switch {
	case b.anonymous:
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	case b.credentials.HasKeys():
		keys := credentials.StaticCredentialsProvider{Value: b.credentials}
		options = append(options, config.WithCredentialsProvider(keys))
	}
	shared, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("cannot read AWS's settings: %v", err)
	}
	if !b.anonymous {
		if _, err := shared.Credentials.Retrieve(ctx); err != nil {
			return nil, fmt.Errorf("there are no credentials for S3; set %s and %s, or give the AWS SDK its own (%v)",
				accessKey, secretKey, err)
		}
	}
	client := s3.NewFromConfig(shared, func(o *s3.Options) {
		o.Region, o.UsePathStyle, o.Retryer = cmp.Or(o.Region, "us-east-1"), b.pathStyle, b.retryer()
		o.BaseEndpoint = cmp.Or(optional(b.endpoint), o.BaseEndpoint)
		// Many servers other than AWS's refuse the checksums that it would add.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	b.connected = b.inRegion(ctx, client)
	return b.connected, nil
}

// inRegion asks AWS where the bucket is, unless a key says so. Even a refusal tells.
func (b *bucket) inRegion(ctx context.Context, client *s3.Client) *s3.Client {
	endpoint := aws.ToString(client.Options().BaseEndpoint)
	isAWS := endpoint == "" || strings.Contains(endpoint, "amazonaws.com")
	if b.region != "" || !isAWS {
		return client
	}
	var region string
	reply, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.name})
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok && refusal.Response != nil {
		region = refusal.Response.Header.Get("X-Amz-Bucket-Region")
	} else if err == nil {
		region = aws.ToString(reply.BucketRegion)
	}
	return s3.New(client.Options(), func(o *s3.Options) { o.Region = cmp.Or(region, o.Region) })
}

func (b *bucket) httpClient() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost, t.ForceAttemptHTTP2, t.DisableCompression = 4*storage.RequestsAtOnce, false, true
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: min(b.timeout, 30*time.Second)}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			b.reached.Store(true)
			return &timedConn{conn, b.timeout}, nil
		}
	})
}

// A timedConn fails once nothing has passed in either direction for a while.
type timedConn struct {
	net.Conn
	idle time.Duration
}

func (c *timedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.idle))
	return c.Conn.Read(p)
}

func (c *timedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.idle))
	return c.Conn.Write(p)
}

// pause is the wait before a retry: twice as long each time, up to ten seconds, and at random so that tasks spread out.
func pause(tries int) time.Duration {
	most := min(50*time.Millisecond<<min(tries, 10), 10*time.Second)
	return most/2 + rand.N(most/2)
}

func (b *bucket) retryer() aws.Retryer {
	delay := func(tries int, _ error) (time.Duration, error) { return pause(tries), nil }
	judge := func(err error) aws.Ternary { return isTransient(err, &b.reached) }
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = b.retries+1, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(delay)
		o.Retryables = append([]retry.IsErrorRetryable{retry.IsErrorRetryableFunc(judge)}, o.Retryables...)
	})
}

// isTransient adds to what the SDK retries. A server that was never reached is more likely mistyped than busy.
func isTransient(err error, reached *atomic.Bool) aws.Ternary {
	switch {
	case !reached.Load():
		return aws.FalseTernary
	case statusOf(err) == http.StatusTooManyRequests, codeOf(err) == "ConditionalRequestConflict",
		errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok && refusal.Response != nil {
		return refusal.HTTPStatusCode()
	}
	return 0
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// fail gives an error the shape of a local one.
func (b *bucket) fail(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*os.PathError](err); ok {
		err = named.Err
	}
	refusal, refused := errors.AsType[smithy.APIError](err)
	switch {
	case codeOf(err) == "NoSuchBucket":
		err = fmt.Errorf("there is no bucket %s", b.name)
	case statusOf(err) == http.StatusNotFound:
		err = syscall.ENOENT
	case statusOf(err) == http.StatusForbidden && refused:
		err = fmt.Errorf("%w (%s)", syscall.EACCES, refusal.ErrorCode())
	case refused:
		err = fmt.Errorf("%s: %s", refusal.ErrorCode(), refusal.ErrorMessage())
	case errors.Is(err, context.Canceled):
		err = context.Canceled
	case errors.As(err, new(*smithy.OperationError)):
		server := cmp.Or(b.endpoint, "AWS")
		err = fmt.Errorf("S3 at %s does not answer: %v; check %s", server, innermost(err), endpointKey)
	}
	return &os.PathError{Op: op, Path: b.uri + name, Err: err}
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
