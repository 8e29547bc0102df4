package login

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/spnego"
)

// Web calls the HTTP services of a cluster as one user. It follows no redirect.
type Web struct {
	// Timeout is how long it waits for a reply.
	Timeout   time.Duration
	user      *User
	transport *http.Transport
}

// NewWeb returns a client whose connections come from dial.
func NewWeb(u *User, dial func(ctx context.Context, address string) (net.Conn, error), timeout time.Duration) *Web {
	trusted := sync.OnceValues(func() (*tls.Config, error) { return trustedByCluster(u.conf) })
	return &Web{Timeout: timeout, user: u, transport: &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) },
		DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			config, err := trusted()
			if err != nil {
				return nil, fmt.Errorf("%w: %w", ErrUntrusted, err)
			}
			conn, err := dial(ctx, address)
			if err != nil {
				return nil, err
			}
			config = config.Clone()
			config.ServerName, _, _ = net.SplitHostPort(address)
			return handshake(ctx, tls.Client(conn, config), timeout)
		},
		ResponseHeaderTimeout: timeout, ExpectContinueTimeout: 24 * time.Hour,
		MaxIdleConnsPerHost: 8, IdleConnTimeout: 5 * time.Second, DisableCompression: true,
		WriteBufferSize: 64 << 10, ReadBufferSize: 64 << 10,
	}}
}

// ErrUntrusted marks the error for a daemon's certificate that cannot be checked.
var ErrUntrusted = errors.New("HTTPS failed")

func handshake(ctx context.Context, conn *tls.Conn, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := conn.HandshakeContext(ctx)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = fmt.Errorf("%w: %w; check %s in %s", ErrUntrusted, err, trustStoreKey, sslClientFile)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// Sign adds the user's proof to a request: the token if there is one, or else a ticket or the bare name.
func (w *Web) Sign(request *http.Request, token *Token) error {
	query := request.URL.Query()
	defer func() { request.URL.RawQuery = query.Encode() }()
	if token != nil {
		query.Set("delegation", token.Encoded())
		return nil
	}
	if w.user.ProxyFor != "" {
		query.Set("doas", w.user.ShortName())
	}
	if !w.user.Secure {
		query.Set("user.name", shortName(w.user.rules, w.user.Name))
		return nil
	}
	service := "HTTP/" + CanonicalHost(request.Context(), request.URL.Hostname())
	ticket, err := w.user.Ticket(request.Context(), service)
	if err != nil {
		return err
	}
	// The library finds the ticket in its cache.
	if err := spnego.SetSPNEGOHeader(ticket.client, request, service); err != nil {
		return fmt.Errorf("Kerberos failed: %v", err) //nolint:staticcheck // a name
	}
	return nil
}

// Do sends a request. Its error never shows the URL, which may hold a token.
func (w *Web) Do(request *http.Request) (*http.Response, error) {
	response, err := w.transport.RoundTrip(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(request.Context()), err)
	}
	return response, nil
}

// Close ends the idle connections.
func (w *Web) Close() { w.transport.CloseIdleConnections() }
