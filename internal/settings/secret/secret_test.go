package secret

import (
	"net/url"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for want, names := range map[bool]string{
		true: `passwd pwd db.pass token api_key AWS_SECRET_ACCESS_KEY password.prod PGPASSWORD MYSQL_PWD clientSecret dbPass
			db.password2 --api-key fs.s3a.bucket.logs.secret.key file.server.password GITHUB_TOKEN`,
		false: `dfs.block.access.token.enable PWD OLDPWD db.password.file bypass.cache passenger.column tokenizer sort.key
			HADOOP_TOKEN_FILE_LOCATION token.separator max.tokens mapreduce.job.output.key.class`,
	} {
		for _, name := range strings.Fields(names) {
			if IsName(name) != want {
				t.Errorf("%s: got %v", name, !want)
			}
		}
	}
}

func TestSecretsInsideAText(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://etl:p@ss:w/rd@db:5432/x":            "postgres://etl:*@db:5432/x",
		"s3n://ID:a/b+c@one/x,s3n://ID:other@two/y":     "s3n://ID:*@one/x,s3n://ID:*@two/y",
		"redis://:hunter2@cache and hunter2":            "redis://:*@cache and *",
		"ftp://u:a%40b2@h says a@b2":                    "ftp://u:*@h says *",
		"jdbc:oracle:thin:scott/tiger@db":               "jdbc:oracle:thin:scott/*@db",
		"jdbc:mysql://db/x?user=etl&password=abcd&ssl=": "jdbc:mysql://db/x?user=etl&password=*&ssl=",
		"A=plain,B_PASSWORD=listed,C=open":              "A=plain,B_PASSWORD=*,C=open",
		"run --password='in quotes' --user=bob":         "run --password='*' --user=bob",
		"run --token abcd --user bob --pass -v":         "run --token * --user bob --pass -v",
		`{"user": "bob", "apiKey": "a b c"}`:            `{"user": "bob", "apiKey": "*"}`,
		url.QueryEscape("run --pwd=x@!"):                "run+--pwd%3D*",
		"hdfs://nn:8020/user/ann@corp/x":                "hdfs://nn:8020/user/ann@corp/x",
		"abfs://box@store/a:b@c":                        "abfs://box@store/a:b@c",
	} {
		c := NewCensor(IsName)
		c.Scan(text)
		if got := strings.ReplaceAll(c.Hide(text), Redacted, "*"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestHide(t *testing.T) {
	c := NewCensor(IsName)
	for _, secret := range []string{`sec"ond`, "42", "abcdef", "defghi", "line one\nline two", "true", "a@b,c d"} {
		c.Learn(secret)
	}
	c.ScanArguments([]string{
		"-Dx.password=with space", "--token", "next word", "-cmdenv", "DB_PASSWORD=cmdenv", "-D", " w.password =padded",
	})
	for text, want := range map[string]string{
		`sec"ond and "sec\"ond"`:             `* and "*"`,
		`a%40b%2Cc+d a@b\,c d`:               "* *",
		"with space,next word,cmdenv,padded": "*,*,*,*",
		"42 in 1423, pin=42, true":           "* in 1423, pin=*, true",
		"-abcdefghi-":                        "-*-",
		"only line two":                      "only *",
	} {
		if got := strings.ReplaceAll(c.Hide(text), Redacted, "*"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := c.HideTail("xt word was cut"); got != Redacted+" was cut" {
		t.Errorf("a log that starts inside a secret became %q", got)
	}
}

// FuzzScan checks that no text around a password keeps it from being hidden.
func FuzzScan(f *testing.F) {
	f.Add("run --token 'a b' x://u:p@h/", `{"apiKey": "a%20b"} jdbc:oracle:thin:a/b@c`)
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + " password=hunter2 " + after
		c := NewCensor(IsName)
		c.Scan(text)
		for _, hidden := range []string{c.Hide(text), c.HideTail(text)} {
			if strings.Contains(hidden, "hunter2") {
				t.Errorf("%q became %q", text, hidden)
			}
		}
	})
}

func TestASecretThatIsCutStaysHidden(t *testing.T) {
	for setting, printed := range map[string]string{
		"DB_PASSWORD=Tr0ub&adour99 horse":                     "Tr0ub&adour99",
		"DB_PASSWORD=it's;here then":                          "it's;here",
		"A=1 DB_PASSWORD=Tr0ub horse":                         "horse",
		"DB_URL=postgres://u:horse staple@db/x":               "horse",
		"DB_URL=jdbc:mysql://db?user=u&password=horse staple": "staple",
		"env=A=1,DB_PASSWORD=Tr0ub,horse":                     "horse",
		"env=DB_PASSWORD=horse$abc":                           "horse",
		"DB_PASSWORD=first&half,second":                       "first&half",
		"LOGGER= DB_PASSWORD=Tr0ub&adour,99 B=1":              "Tr0ub&adour,99",
		"A=1, DB_PASSWORD=Tr0ub&adour horse,B=2":              "Tr0ub&adour horse",
		"Server=db;Password=Tr0ub,adour horse;User=a":         "Tr0ub,adour horse",
	} {
		c := NewCensor(IsName)
		c.Scan(setting)
		if got := c.Hide(printed); got != Redacted {
			t.Errorf("after %q, %q became %q", setting, printed, got)
		}
	}
}

func TestTheNeighboursOfASecretAreNone(t *testing.T) {
	c := NewCensor(IsName)
	c.Scan("env=DB_PASSWORD=abcdefgh,MODE=fast,DIR=/data/in")
	if got := c.Hide("MODE=fast in /data/in with abcdefgh"); got != "MODE=fast in /data/in with "+Redacted {
		t.Errorf("got %q", got)
	}
}
