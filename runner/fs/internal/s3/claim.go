package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"gomr/internal/files/storage"
	"gomr/internal/host/process"
	"gomr/runner/internal/wait"
)

// ticketField is the metadata that names a claim's holder.
const ticketField = "gomr-ticket"

// A claim is an object that is only ever written on a condition: that there is none, or that it is still the one
// which was seen. Its holder writes it anew as a heartbeat.
type claim struct {
	bucket *bucket
	name   string
	ticket string
	stop   context.CancelFunc

	mu       sync.Mutex
	writes   int // makes each content, and so each ETag, a new one
	released bool
}

func (b *bucket) Claim(ctx context.Context, name string) (storage.Claim, error) {
	heartbeats, stop := context.WithCancel(context.WithoutCancel(ctx))
	c := &claim{bucket: b, name: name, ticket: process.This().Ticket(), stop: stop}
	if err := c.take(ctx); err != nil {
		if !errors.Is(err, storage.ErrHeld) { // a write may have lost only its reply
			cleanUp, release := storage.CleanUpContext(ctx)
			defer release()
			_ = c.Release(cleanUp)
		}
		stop()
		return nil, b.fail("claim", name, err)
	}
	go func() {
		for wait.Sleep(heartbeats, process.HeartbeatEvery) == nil {
			_ = c.Check(heartbeats) // a loss is reported by the holder's own Check
		}
	}()
	return c, nil
}

func (c *claim) take(ctx context.Context) error {
	for {
		seen, err := c.bucket.head(ctx, c.name)
		switch {
		case errors.Is(err, os.ErrNotExist):
			err = c.write(ctx, nil)
		case err != nil || seen.Metadata[ticketField] == c.ticket:
			return err
		default:
			now, _ := middleware.GetServerTime(seen.ResultMetadata) // without it, the holder counts as alive
			holder := process.ParseTicket(seen.Metadata[ticketField])
			if err := holder.CheckGone(now.Sub(aws.ToTime(seen.LastModified))); err != nil {
				return fmt.Errorf("%w (%v)", storage.ErrHeld, err)
			}
			err = c.write(ctx, seen.ETag)
		}
		if err != nil && !lostRace(err) { // either way, the next look tells who has won
			return err
		}
	}
}

func lostRace(err error) bool {
	return statusOf(err) == http.StatusPreconditionFailed || codeOf(err) == "NoSuchKey"
}

// write replaces the object that has the given ETag, or with nil makes one.
func (c *claim) write(ctx context.Context, etag *string) error {
	c.writes++
	_, err := c.bucket.put(ctx, c.name, fmt.Appendln(nil, c.ticket, c.writes), func(request *s3.PutObjectInput) {
		request.Metadata, request.IfMatch = map[string]string{ticketField: c.ticket}, etag
		if etag == nil {
			request.IfNoneMatch = aws.String("*")
		}
	})
	return err
}

// own returns the object's ETag, or storage.ErrClaimLost unless the object still names this claim.
func (c *claim) own(ctx context.Context) (*string, error) {
	seen, err := c.bucket.head(ctx, c.name)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, storage.ErrClaimLost
	case err != nil:
		return nil, err
	case seen.Metadata[ticketField] != c.ticket:
		return nil, storage.ErrClaimLost
	}
	return seen.ETag, nil
}

// Check is also a heartbeat, so that the hold lasts through whatever comes next.
func (c *claim) Check(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bucket.fail("claim", c.name, c.renew(ctx))
}

func (c *claim) renew(ctx context.Context) error {
	etag, err := c.own(ctx)
	if err == nil {
		err = c.write(ctx, etag)
	}
	if lostRace(err) { // perhaps by its own first try
		_, err = c.own(ctx)
	}
	return err
}

// Release renews the hold first, so that nobody can take it over just before the object is removed.
func (c *claim) Release(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stop()
	if c.released {
		return nil
	}
	c.released = true
	err := c.renew(ctx)
	if err == nil {
		err = c.bucket.delete(ctx, []string{c.name[1:]})
	}
	if errors.Is(err, storage.ErrClaimLost) {
		return nil
	}
	return c.bucket.fail("release", c.name, err)
}
