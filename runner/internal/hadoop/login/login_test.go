package login

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gomr/conf"
	"gomr/runner/format/writable"
	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/pb"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return name
}

func clearEnvironment(t *testing.T) {
	for _, name := range []string{
		"HADOOP_USER_NAME", "HADOOP_PROXY_USER", "HADOOP_OPTS", "HADOOP_CLIENT_OPTS", tokenFilesVariable,
	} {
		t.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	t.Setenv("HOME", t.TempDir())
}

func TestTheUserIsTheLaunchers(t *testing.T) {
	clearEnvironment(t)
	account, err := accountName()
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ variable, script, want string }{
		{"", "# export HADOOP_USER_NAME=nobody", account},
		{"HADOOP_USER_NAME=etl@corp.test", "", "etl"},
		{"HADOOP_OPTS=-Xmx1g -DHADOOP_USER_NAME=a -DHADOOP_USER_NAME=b", "", "b"},
		{"HADOOP_CLIENT_OPTS=-DHADOOP_PROXY_USER=ann", "", "ann for " + account},
		{"HADOOP_USER_NAME=early", "echo noise; export HADOOP_USER_NAME=late", "late"},
		{"", "HADOOP_USER_NAME=unexported", account},
		{"", `HADOOP_OPTS="$HADOOP_OPTS -DHADOOP_USER_NAME=${WHO:-etl}"`, "etl"},
		{"", `[ -f "$HADOOP_CONF_DIR/more" ] && . "$HADOOP_CONF_DIR/more"`, "ann for more"},
	} {
		t.Run(test.variable+test.script, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir+"/hadoop-env.sh", test.script+"\n")
			write(t, dir+"/more", "export HADOOP_USER_NAME=more HADOOP_PROXY_USER=ann\n")
			if name, value, ok := strings.Cut(test.variable, "="); ok {
				t.Setenv(name, value)
			}
			c, _ := conf.Load(dir)
			u, err := Current(c)
			if err != nil {
				t.Fatal(err)
			}
			got := u.ShortName()
			if u.ProxyFor != "" {
				got += " for " + u.Name
			}
			if got != test.want {
				t.Errorf("the user is %s, want %s", got, test.want)
			}
		})
	}
}

func TestAScriptThatExitsIsRefused(t *testing.T) {
	clearEnvironment(t)
	c, _ := conf.Load(filepath.Dir(write(t, t.TempDir()+"/hadoop-env.sh", "export HADOOP_USER_NAME=etl; exit 0")))
	if _, err := Current(c); err == nil || !strings.Contains(err.Error(), "hadoop-env.sh") {
		t.Errorf("got %v", err)
	}
}

func TestAnAccountOutsidePasswdIsAskedOfID(t *testing.T) {
	t.Setenv("USER", "stale")
	t.Setenv("LOGNAME", "from-cron")
	t.Setenv("PATH", filepath.Dir(write(t, t.TempDir()+"/id", "#!/bin/sh\necho from-ldap\n")))
	if name, err := foreignAccountName(); name != "from-ldap" {
		t.Errorf("with id it is %q, %v", name, err)
	}
	t.Setenv("PATH", "")
	if name, err := foreignAccountName(); name != "from-cron" {
		t.Errorf("without id it is %q, %v", name, err)
	}
}

func TestShortNames(t *testing.T) {
	rules, err := parseNameRules(`
		RULE:[2:$1@$0]([nd]n@CORP\.TEST)s/.*/hdfs/
		RULE:[1:$1@$0](.*@AD\.TEST)s/@.*///L
		RULE:[2:$1-$2](etl-.*)s/(etl)-(.)[^-]*/$2_$1/ RULE:[1:$1](a.*)s/a/o/g
		DEFAULT`)
	if err != nil {
		t.Fatal(err)
	}
	for principal, want := range map[string]string{
		"nn/host@CORP.TEST": "hdfs", "Ann.Lee@AD.TEST": "ann.lee", "etl/prod@X": "p_etl",
		"anna@X": "onno", "anna": "anna", "bob/host@X": "bob",
	} {
		if got := shortName(rules, principal); got != want {
			t.Errorf("%s is %s, want %s", principal, got, want)
		}
	}
	if _, err := parseNameRules("RULE:[one]"); err == nil {
		t.Error("a broken rule passes")
	}
}

func TestKrb5ConfAsMITReadsIt(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/more/a.conf", "[libdefaults]\n default_realm = LATER\n[realms]\n B.TEST =\n {\n kdc = b\n }*\n")
	write(t, dir+"/more/a.conf.bak", "[realms]\n OLD.TEST = {\n kdc = old\n }\n")
	first := write(t, dir+"/krb5.conf", "\ufeff; note\r\n"+
		"[libdefaults]\r\n default_realm = A.TEST\r\n rdns = off\n dns_canonicalize_hostname = fallback\n"+
		" permitted_enctypes = aes256-cts-hmac-sha384-192, camellia256-cts-cmac,aes128-cts\n ticket_lifetime = 1d 2h\n"+
		"includedir "+dir+"/more/\n"+
		"[realms]\n A.TEST = {\n auth_to_local_names = {\n  kdc = no\n }\n kdc = one:750\n kdc = tcp/two\n }\n"+
		"[domain_realm]\n .A.test = A.TEST\n")
	c, err := loadKrb5Conf(dir + "/missing:" + first)
	if err != nil {
		t.Fatal(err)
	}
	var kdcs []string
	for _, realm := range c.Realms {
		kdcs = append(kdcs, realm.KDC...)
	}
	slices.Sort(kdcs)
	defaults := c.LibDefaults
	if !slices.Equal(kdcs, []string{"b:88", "one:750", "two:88"}) {
		t.Errorf("the KDCs are %q", kdcs)
	}
	if defaults.DefaultRealm != "A.TEST" || c.ResolveRealm("h.a.test") != "A.TEST" {
		t.Errorf("the realm is %s, and the domains are %v", defaults.DefaultRealm, c.DomainRealm)
	}
	if !defaults.DNSLookupKDC || !slices.Equal(defaults.DefaultTktEnctypeIDs, []int32{20, 17}) {
		t.Errorf("DNS is asked: %v; the ciphers are %v", defaults.DNSLookupKDC, defaults.DefaultTktEnctypeIDs)
	}
	if _, err := loadKrb5Conf(write(t, dir+"/loop", "include "+dir+"/loop\n")); err == nil {
		t.Error("a file that includes itself passes")
	}
}

func FuzzKrb5Conf(f *testing.F) {
	f.Add("[libdefaults]\n default_realm = A\n[realms]\n A = {\n kdc = a\n x = {\n }\n}\n}\n" +
		"[domain_realm]\na=A\ninclude x\n")
	f.Fuzz(func(t *testing.T, text string) {
		p := profile{}
		if err := p.parse(text, func(string) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if len(p.config().LibDefaults.DefaultTktEnctypeIDs) == 0 {
			t.Error("no cipher is left")
		}
	})
}

func FuzzNameRules(f *testing.F) {
	f.Add("RULE:[2:$1@$0](.*@CORP)s/@.*//g/L\nRULE:[1:$1]s/(a)/$1$2/ DEFAULT", "Ann/host@CORP")
	f.Fuzz(func(t *testing.T, text, principal string) {
		rules, err := parseNameRules(text)
		if err != nil || len(text)+len(principal) > 200 { // a rule can square a name's length
			return
		}
		// No rule is for a name without a realm.
		first, _, _ := strings.Cut(principal, "/")
		if got := shortName(rules, principal); !strings.Contains(principal, "@") && got != first {
			t.Errorf("%q became %q", principal, got)
		}
	})
}

func tokenFiles() (old, new []byte) {
	old = []byte("HDTS\x00\x01")
	for _, field := range []string{"alias", "\x00\x03ann", "secret", "HDFS_DELEGATION_TOKEN", "127.0.0.1:8020"} {
		old = writable.Text.Append(old, []byte(field))
	}
	token := commonpb.Token{
		Identifier: []byte("\x00\x03ann"), Password: []byte("secret"),
		Kind: "HDFS_DELEGATION_TOKEN", Service: "127.0.0.1:8020",
	}
	credentials := commonpb.Credentials{Tokens: []commonpb.CredentialsKV{{Alias: "alias", Token: token}}}
	return append(old, 0), pb.AppendDelimited([]byte("HDTS\x01"), credentials)
}

func TestATokenFileThatIsCutShortIsRefused(t *testing.T) {
	old, current := tokenFiles()
	for _, content := range [][]byte{old, current} {
		if tokens, err := parseTokens(content[:len(content)-5]); !errors.Is(err, errNoTokenFile) {
			t.Errorf("got %v, %v", tokens, err)
		}
	}
}

func TestTokensStandInForATicket(t *testing.T) {
	clearEnvironment(t)
	t.Setenv("KRB5CCNAME", t.TempDir()+"/none")
	c := conf.New()
	c.Set(KerberosKey.Name, "kerberos")
	old, current := tokenFiles()
	for _, content := range [][]byte{old, current} {
		t.Setenv(tokenFilesVariable, "missing,"+write(t, t.TempDir()+"/tokens", string(content)))
		u, err := Current(c)
		if err != nil {
			t.Fatal(err)
		}
		token := u.Token("HDFS_DELEGATION_TOKEN", "localhost:8020")
		if u.Name != "ann" || token == nil || string(token.Password) != "secret" {
			t.Errorf("%s has the token %+v", u.Name, token)
		}
		if other := u.Token("HDFS_DELEGATION_TOKEN", "localhost:9000"); other != nil {
			t.Errorf("another port gets the token %+v", other)
		}
	}
}

func FuzzTokens(f *testing.F) {
	old, current := tokenFiles()
	f.Add(old)
	f.Add(current)
	f.Fuzz(func(t *testing.T, data []byte) {
		tokens, _ := parseTokens(data)
		for _, token := range tokens {
			if len(token.owner()) > len(data) {
				t.Errorf("%q has an owner that is not in it", data)
			}
		}
	})
}
