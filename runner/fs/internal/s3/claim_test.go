package s3_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gomr/internal/files/storage"
	"gomr/internal/host/process"
	"gomr/runner/fs/internal/s3/s3test"

	. "gomr/runner/internal/fstest"
)

// claimElsewhere writes the claim of a process that cannot be seen from here.
func claimElsewhere(server *s3test.Server) {
	ticket := strings.Replace(process.This().Ticket(), "system=", "system=other", 1)
	server.Put("claim", []byte(ticket), "gomr-ticket", ticket)
}

// A bubble's clock is decades behind that of the server, which runs outside it.
func TestAClaimLapsesByTheClockOfTheServer(t *testing.T) {
	inBubble(t, func(t *testing.T, server *s3test.Server) {
		p := server.Root(t).Join("claim")
		claimElsewhere(server)
		server.Advance(59 * time.Second)
		WantErr(t, ErrOf(storage.TakeClaim(ctx, p)), storage.ErrHeld, "lapses in 1s")
		server.Advance(time.Second)
		claim := Must(storage.TakeClaim(ctx, p))
		time.Sleep(time.Minute + time.Second)
		wantRequests(t, server, "PutObject", 1+6)
		Check(t, claim.Release(ctx))
		time.Sleep(time.Hour)
		wantRequests(t, server, "PutObject", 1+6+1)
		wantKeys(t, server)
	})
}

func TestWhoeverWritesFirstHasTheClaim(t *testing.T) {
	server := s3test.Start(t)
	p := server.Root(t).Join("claim")
	overtake := func(w http.ResponseWriter, _ s3test.Request, next func(http.ResponseWriter)) {
		claimElsewhere(server)
		next(w)
	}
	for range 2 { // with no claim there, and then with one that has lapsed
		server.InterceptNext("PutObject", overtake)
		WantErr(t, ErrOf(storage.TakeClaim(ctx, p)), storage.ErrHeld)
		server.Advance(time.Hour)
	}

	claim := Must(storage.TakeClaim(ctx, p))
	server.InterceptNext("PutObject", overtake)
	WantErr(t, claim.Check(ctx), storage.ErrClaimLost)
	Check(t, claim.Release(ctx))
	wantKeys(t, server, "claim")
}

func TestAClaimOutlivesLostReplies(t *testing.T) {
	inBubble(t, func(t *testing.T, server *s3test.Server) {
		server.InterceptNext("PutObject", s3test.LoseReply, nil, s3test.LoseReply, nil, s3test.LoseReply)
		claim := Must(storage.TakeClaim(ctx, server.Root(t).Join("claim")))
		Check(t, claim.Check(ctx))
		Check(t, claim.Release(ctx))
		wantKeys(t, server)
	})
}

func TestAClaimThatFailsIsNotLeftBehind(t *testing.T) {
	server := s3test.Start(t)
	server.InterceptNext("PutObject", s3test.LoseReply)
	p := server.Root(t, "fs.s3a.retry.throttle.limit", "0").Join("claim")
	WantOutage(t, ErrOf(storage.TakeClaim(ctx, p)), "does not answer")
	wantKeys(t, server)
}
