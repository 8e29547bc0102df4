package login

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"gomr/conf"
)

var loginRemedy = "run kinit, or set " + keytabKey.Name

// kerberos gets tickets with a keytab, or with the ticket cache as it is at the time.
type kerberos struct {
	realms            string // the names of the files
	keytab, principal string
	cache             string

	mu       sync.Mutex
	tickets  *krb.Client
	modified time.Time // of the cache, when tickets was read from it
}

func newKerberos(c *conf.Conf, env environment) (*kerberos, error) {
	r := c.Reader()
	text := func(key *conf.Key[string]) string { return strings.TrimSpace(key.Read(r)) }
	cache := cmp.Or(text(ticketCacheKey), env["KRB5CCNAME"], fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	k := &kerberos{
		realms:    cmp.Or(env.property("java.security.krb5.conf"), env["KRB5_CONFIG"], "/etc/krb5.conf"),
		keytab:    text(keytabKey),
		principal: text(principalKey),
		cache:     strings.TrimPrefix(cache, "FILE:"),
	}
	if fixedName != "" { // a task has only its tokens
		k.keytab, k.principal, k.cache = "", "", os.DevNull
	}
	if r.Err() == nil && k.principal != "" && k.keytab == "" {
		return nil, c.Invalid(principalKey.Name, "it needs "+keytabKey.Name+" too")
	}
	return k, r.Err()
}

// client reads the credentials, without asking the KDC yet. It reads the cache again after a kinit.
func (k *kerberos) client() (*krb.Client, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	load, modified := k.fromKeytab, time.Time{}
	if k.keytab == "" {
		load, modified = k.fromCache, k.modified
		if info, err := os.Stat(k.cache); err == nil {
			modified = info.ModTime()
		}
	}
	if k.tickets != nil && modified.Equal(k.modified) {
		return k.tickets, nil
	}
	realms, err := loadKrb5Conf(k.realms)
	if err != nil {
		return nil, err
	}
	fresh, err := load(realms)
	switch {
	case err != nil && k.tickets == nil:
		return nil, err
	case err != nil: // the cache is being rewritten
	case k.tickets == nil || fresh.Credentials.CName().Equal(k.tickets.Credentials.CName()):
		k.tickets, k.modified = fresh, modified
	}
	return k.tickets, nil // a cache that has passed to another user changes nothing
}

// A Ticket opens one service to the user.
type Ticket struct {
	// Key is the secret that the two share.
	Key types.EncryptionKey

	client *krb.Client
	ticket messages.Ticket
}

// Proof returns the first token of a GSSAPI exchange.
func (t *Ticket) Proof() ([]byte, error) {
	token, err := spnego.NewNegTokenInitKRB5(t.client, t.ticket, t.Key)
	return token.MechTokenBytes, err
}

// Ticket gets one for a principal without its realm. The KDC's calls cannot be interrupted, so they are left behind
// when ctx ends.
func (u *User) Ticket(ctx context.Context, service string) (*Ticket, error) {
	type result struct {
		ticket *Ticket
		err    error
	}
	done := make(chan result, 1)
	go func() {
		ticket, err := u.kerberos.ticket(service)
		done <- result{ticket, err}
	}()
	select {
	case r := <-done:
		return r.ticket, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (k *kerberos) ticket(service string) (*Ticket, error) {
	client, err := k.client()
	if err != nil {
		return nil, err
	}
	k.mu.Lock() // the library's login is not safe for concurrent use
	defer k.mu.Unlock()
	if err := client.AffirmLogin(); err != nil {
		name := client.Credentials.UserName()
		return nil, fmt.Errorf("cannot log in to Kerberos as %s: %v; %s", name, err, loginRemedy)
	}
	ticket, key, err := client.GetServiceTicket(service)
	if err != nil {
		return nil, fmt.Errorf("Kerberos failed for %s: %v", service, err) //nolint:staticcheck // a name
	}
	return &Ticket{Key: key, client: client, ticket: ticket}, nil
}

// These errors wrap nothing: a missing keytab or cache must not look like a missing file on HDFS.

func (k *kerberos) fromKeytab(realms *config.Config) (*krb.Client, error) {
	data, err := os.ReadFile(k.keytab)
	if err != nil {
		return nil, conf.Errorf("%s: %v", keytabKey, err)
	}
	keys := keytab.New()
	// The library's error would quote the keys.
	if !parses(keys.Unmarshal, data) || len(keys.Entries) == 0 {
		return nil, conf.Errorf("%s: %s is not a keytab", keytabKey, k.keytab)
	}
	var holders []string
	for _, entry := range keys.Entries {
		holder := entry.Principal.String()
		isNamed := holder == k.principal || strings.HasPrefix(holder, k.principal+"@")
		if isNamed || k.principal == "" {
			holders = append(holders, holder)
		}
	}
	slices.Sort(holders)
	holders = slices.Compact(holders)
	switch {
	case len(holders) == 0:
		return nil, conf.Errorf("%s has no key for %s; check %s", k.keytab, k.principal, principalKey)
	case len(holders) > 1:
		return nil, conf.Errorf("%s has keys for %s; choose one with %s",
			k.keytab, strings.Join(holders, " and "), principalKey)
	}
	name, realm, _ := strings.Cut(holders[0], "@")
	// The KDC answers under the first cipher that it has a key for, so the keytab's come first. The others stay,
	// since the session's key may need one.
	var held, others []int32
	principal := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name)
	for _, id := range realms.LibDefaults.DefaultTktEnctypeIDs {
		if _, _, err := keys.GetEncryptionKey(principal, realm, 0, id); err == nil {
			held = append(held, id)
		} else {
			others = append(others, id)
		}
	}
	if len(held) == 0 {
		return nil, conf.Errorf("%s has no key of a cipher that krb5.conf allows", k.keytab)
	}
	realms.LibDefaults.DefaultTktEnctypeIDs = append(held, others...)
	// Active Directory does not answer the library's offer of FAST as it expects.
	return krb.NewWithKeytab(name, realm, keys, realms, krb.DisablePAFXFAST(true)), nil
}

func (k *kerberos) fromCache(realms *config.Config) (*krb.Client, error) {
	name := k.cache
	if kind, _, found := strings.Cut(name, ":"); found && !strings.Contains(kind, "/") {
		return nil, fmt.Errorf("cannot read a Kerberos ticket cache of type %s; set KRB5CCNAME=FILE:/some/file and %s",
			kind, loginRemedy)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("no Kerberos ticket (%v); %s", err, loginRemedy)
	}
	var cache credentials.CCache
	if !parses(cache.Unmarshal, data) {
		return nil, fmt.Errorf("%s is not a Kerberos ticket cache; %s", name, loginRemedy)
	}
	ticket, ok := cache.GetEntry(types.PrincipalName{NameString: []string{"krbtgt", cache.GetClientRealm()}})
	if !ok || ticket.EndTime.Before(time.Now()) {
		return nil, fmt.Errorf("the Kerberos ticket in %s has expired; %s", name, loginRemedy)
	}
	return krb.NewFromCCache(&cache, realms)
}

// parses runs one of the library's parsers, which panic on a file that is cut short.
func parses(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(slices.Clip(data)) == nil
}
