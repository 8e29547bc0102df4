package historyserver

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
)

// A guard lets through only requests that are meant for this server, and on loopback only its user's.
type guard struct {
	next     http.Handler
	name     string // as the user gave it
	bound    netip.AddrPort
	ownerOf  func(local, remote netip.AddrPort) (uid int, found bool)
	checkUID bool
	anyHost  bool // requests may name the server as they like
	// token is required where the system cannot tell which user a connection is from. Only the user has seen it.
	token string
}

// newOpenGuard lets in every user. Beyond loopback it also takes any host name, since a scraper may use an alias.
func newOpenGuard(next http.Handler, address string, bound netip.AddrPort) *guard {
	g := newHostGuard(next, address, bound)
	g.anyHost = !g.bound.Addr().IsLoopback()
	return g
}

// newHostGuard checks only the host name.
func newHostGuard(next http.Handler, address string, bound netip.AddrPort) *guard {
	g := &guard{next: next, bound: netip.AddrPortFrom(bound.Addr().Unmap(), bound.Port()), ownerOf: socketOwner}
	g.name, _, _ = net.SplitHostPort(address)
	if g.bound.Addr().IsUnspecified() {
		g.name, _ = os.Hostname()
	}
	return g
}

// newGuard is the guard of the pages.
func newGuard(next http.Handler, address string, bound netip.AddrPort) *guard {
	g := newHostGuard(next, address, bound)
	if g.bound.Addr().IsLoopback() {
		_, g.checkUID = socketOwner(g.bound, netip.AddrPort{}) // whether this system tells
		if !g.checkUID {
			g.token = rand.Text()
		}
	}
	return g
}

// query is what the first address that the user opens must end in.
func (g *guard) query() string {
	if g.token == "" {
		return ""
	}
	return "?token=" + g.token
}

// hasToken finds the token in the address, or in the cookie that an earlier request with it has set.
func (g *guard) hasToken(w http.ResponseWriter, r *http.Request) bool {
	name := fmt.Sprint("gomr-", g.bound.Port())
	matches := func(text string) bool { return subtle.ConstantTimeCompare([]byte(text), []byte(g.token)) == 1 }
	if matches(r.URL.Query().Get("token")) {
		http.SetCookie(w, &http.Cookie{
			Name: name, Value: g.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		})
		return true
	}
	cookie, err := r.Cookie(name)
	return err == nil && matches(cookie.Value)
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy",
		"default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "+
			"base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	switch {
	case !g.anyHost && !g.serves(r.Host):
		http.Error(w, "This server does not answer to that host name. Use its address.", http.StatusMisdirectedRequest)
	case g.checkUID && !g.fromOwner(r.RemoteAddr):
		http.Error(w, "These records belong to another user.", http.StatusForbidden)
	case g.token != "" && !g.hasToken(w, r):
		http.Error(w, "Open the address that the server printed when it started.", http.StatusForbidden)
	default:
		g.next.ServeHTTP(w, r)
	}
}

// serves refuses other host names, against DNS rebinding. The port may differ, through a tunnel.
func (g *guard) serves(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ip.IsLoopback() || ip == g.bound.Addr() || g.bound.Addr().IsUnspecified()
	}
	return strings.EqualFold(host, "localhost") || strings.EqualFold(host, g.name)
}

func (g *guard) fromOwner(peer string) bool {
	client, _ := netip.ParseAddrPort(peer)
	for range 3 { // the kernel's list can skip a socket while others come and go
		if uid, found := g.ownerOf(client, g.bound); found {
			return uid == os.Geteuid() || uid == 0
		}
	}
	return false
}
