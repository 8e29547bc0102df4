package conf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gomr/internal/settings/confstore"
	"gomr/internal/settings/secret"

	"github.com/google/go-cmp/cmp"
)

var (
	intKey   = IntKey("test.int", 9, "")
	int64Key = Int64Key("test.int64", 9, "")
	rangeKey = IntKey("test.range", 9, "").Between(1, 5)
	sizeKey  = SizeKey("test.size", 9, "")
	floatKey = FloatKey("test.float", 9, "")
	boolKey  = BoolKey("test.bool", false, "")
	listKey  = ListKey("test.list", "")
	pathsKey = PathsKey("test.paths", "")

	_ = IntKey("mapreduce.job.reduces", 1, "").BuiltIn()
	_ = IntKey("mapreduce.task.io.sort.mb", 100, "").BuiltIn()
)

// folder writes files, given as name and content in turn, into a new working folder.
func folder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		if err := os.MkdirAll(filepath.Dir(files[i]), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// site returns a file whose nth part stands in line n+1.
func site(parts ...string) string {
	return "<configuration>\n" + strings.Join(parts, "\n") + "\n</configuration>\n"
}

func property(name, value string, more ...string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value>" + strings.Join(more, "") + "</property>"
}

const final = "<final>true</final>"

func mustLoad(t *testing.T, dir string, files ...string) *Conf {
	t.Helper()
	c, err := Load(dir, files...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantValue(t *testing.T, c *Conf, key, want string) {
	t.Helper()
	if got, ok, err := c.Lookup(key); got != want || !ok || err != nil {
		t.Errorf("%s = %q, %v, %v; want %q", key, got, ok, err, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok {
		t.Errorf("got %v; want an *Error with %q", err, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPrecedence(t *testing.T) {
	const key = "mapreduce.job.reduces"
	files := []string{"etc/mapred-site.xml", "etc/yarn-site.xml", "etc/hdfs-site.xml", "z.xml", "a.xml"}
	var contents, want []string
	for _, name := range files {
		contents = append(contents, name, site(property(key, name)))
		want = append(want, name+":2")
	}
	folder(t, contents...)
	c := mustLoad(t, "etc", "z.xml", "a.xml")
	c.SetDefault(key, "job")
	wantValue(t, c, key, "a.xml")
	c.Set("mapred.reduce.tasks", "code")
	c.Define(key, "option")
	wantValue(t, c, key, "code")

	settings, winner := c.Store().Settings(key)
	var got []string
	for _, s := range settings {
		got = append(got, s.Source.String())
	}
	wantEqual(t, got, append(append([]string{"built-in default", "the job's default"}, want...), "-D", "the job's code"))
	wantEqual(t, winner, len(settings)-1)
	wantEqual(t, c.Store().Warnings(), []string{
		`-D mapreduce.job.reduces is ignored: the job's code sets it, so its value is "code"`,
	})
}

func TestMapReduceKeyInCoreSiteFollowsHadoop(t *testing.T) {
	folder(t, "etc/core-site.xml", site(
		property("mapred.reduce.tasks", "7"),
		property("mapreduce.job.maps", "7", final),
		property("mapreduce.job.name", "has no default"),
	))
	c := mustLoad(t, "etc")
	wantValue(t, c, "mapreduce.job.reduces", "1")
	wantValue(t, c, "mapreduce.job.maps", "7")
	wantValue(t, c, "mapreduce.job.name", "has no default")
	wantEqual(t, fmt.Sprint(c.Store().Masked()),
		"[etc/core-site.xml:2: mapred.reduce.tasks does nothing in core-site.xml, as in Hadoop; move it to mapred-site.xml]")
}

func TestFinal(t *testing.T) {
	folder(t, "a.xml", site(
		property("shop.a", "locked", "<final> TRUE </final>"),
		property("shop.same", "1", final),
		property("mapred.reduce.tasks", "", final),
		property("shop.none", "", final),
	))
	c := mustLoad(t, "", "a.xml")
	for _, key := range []string{"shop.a", "mapreduce.job.reduces", "shop.none"} {
		c.Define(key, "option")
		c.Set(key, "code")
	}
	c.Define("shop.same", "1")
	c.Define("shop.free", "1")
	wantValue(t, c, "shop.a", "locked")
	wantEqual(t, c.Store().Warnings(), []string{
		`-D mapreduce.job.reduces is ignored: it is final in a.xml:4, so its value is "1"`,
		`-D shop.a is ignored: it is final in a.xml:2, so its value is "locked"`,
		`-D shop.none is ignored: it is final in a.xml:5`,
	})
}

func TestTypedValues(t *testing.T) {
	get := map[string]func(*Reader) float64{
		"int":   func(r *Reader) float64 { return float64(intKey.At("k").Read(r)) },
		"int64": func(r *Reader) float64 { return float64(int64Key.At("k").Read(r)) },
		"range": func(r *Reader) float64 { return float64(rangeKey.At("k").Read(r)) },
		"size":  func(r *Reader) float64 { return float64(sizeKey.At("k").Read(r)) },
		"float": func(r *Reader) float64 { return floatKey.At("k").Read(r) },
	}
	for _, tc := range []struct {
		kind, value string
		want        float64 // 9 for a refusal
	}{
		{"int", " 010\n", 10}, {"int", "+3", 3}, {"int", "-0X1f", -31}, {"int", "2147483647", math.MaxInt32},
		{"int", "2147483648", 9}, {"int", "", 9}, {"int", "1_000", 9}, {"int", "1,000", 9}, {"int", "2.0", 9},
		{"int64", "2147483648", 1 << 31}, {"int64", "1k", 9},
		{"range", "1", 1}, {"range", "5", 5}, {"range", "0", 9}, {"range", "6", 9},
		{"size", "128m", 128 << 20}, {"size", "2G", 2 << 30}, {"size", "-1", -1}, {"size", "0x1e", 30},
		{"size", "8e", 9}, {"size", "128MB", 9}, {"size", "1.5g", 9}, {"size", "k", 9},
		{"float", ".8", 0.8}, {"float", "0.8f", 0.8}, {"float", "0,8", 9}, {"float", "80%", 9}, {"float", "NaN", 9},
		{"float", "Infinity", 9},
	} {
		c := New()
		r := c.Reader()
		if got := get[tc.kind](r); got != 9 || r.Err() != nil {
			t.Errorf("unset %s = %v, %v", tc.kind, got, r.Err())
		}
		c.Define("k", tc.value)
		if got := get[tc.kind](r); got != tc.want || (r.Err() != nil) != (tc.want == 9) {
			t.Errorf("%s %q = %v, %v; want %v", tc.kind, tc.value, got, r.Err(), tc.want)
		}
	}
}

func TestYesIsNoBoolean(t *testing.T) {
	folder(t, "a.xml", site(property("shop.on", " True "), property("mapred.output.compress", "yes")))
	r := mustLoad(t, "", "a.xml").Reader()
	wantEqual(t, boolKey.At("shop.on").Read(r), true)
	boolKey.At("mapreduce.output.fileoutputformat.compress").Read(r)
	intKey.At("shop.on").Read(r) // a later error leaves the first in place
	wantError(t, r.Err(), `mapred.output.compress="yes" (from a.xml:3): must be true or false`)
}

func TestLists(t *testing.T) {
	c := New()
	paths := []string{" a,b ", `c\`, `\,`, "", "${user.name}", "${nothing}", "\xff"}
	c.SetLiteral("paths", confstore.JoinList(paths))
	c.Define("typed", `a\,b,c\*`)
	c.Define("list", " a , b\n c,,")
	r := c.Reader()
	wantEqual(t, pathsKey.At("paths").Read(r), paths)
	wantEqual(t, pathsKey.At("typed").Read(r), []string{"a,b", `c\*`})
	wantEqual(t, listKey.At("list").Read(r), []string{"a", "b", "c"})
	wantEqual(t, len(listKey.At("unset").Read(r))+len(pathsKey.At("unset").Read(r)), 0)
	if r.Err() != nil {
		t.Error(r.Err())
	}
}

func TestClonesAreIndependent(t *testing.T) {
	c := New()
	c.Set("shop.a", "${shop.b}")
	c.Set("shop.b", "base")
	var wg sync.WaitGroup
	for _, value := range []string{"1", "2", "3", "4"} {
		wg.Go(func() {
			clone := c.Clone()
			clone.Set("shop.b", value)
			wantValue(t, clone, "shop.a", value)
			wantValue(t, c, "shop.a", "base")
			wantEqual(t, c.Store().Sensitive("shop.a"), false)
		})
	}
	wg.Wait()
}

func TestSensitiveValuesStayOutOfMessages(t *testing.T) {
	t.Setenv("DB_PASSWORD", "hunter2")
	folder(t, "a.xml", site(property("db.password", "hunter2", final)))
	c := mustLoad(t, "", "a.xml")
	c.Define("db.password", "hunter3")
	c.Define("db.url", "db://me:${db.password}@host")
	c.Define("db.env", "${env.DB_PASSWORD:-none}")
	c.Define("db.secret", "${hunter4}")
	messages := c.Store().Warnings()
	for _, key := range []string{"db.password", "db.url", "db.env"} {
		_, err := c.Int(key, 0)
		messages = append(messages, err.Error())
	}
	_, err := c.Path("db.secret", "")
	for _, message := range append(messages, err.Error()) {
		if strings.Contains(message, "hunter") || !strings.Contains(message, secret.Redacted) {
			t.Errorf("message %q", message)
		}
	}
	wantEqual(t, c.Store().Sensitive("shop.a"), false)
	c.Define(confstore.SensitiveKey, "^shop\\.\n pin$")
	wantEqual(t, []bool{c.Store().Sensitive("shop.a"), c.Store().Sensitive("card.pin"), c.Store().Sensitive("other")},
		[]bool{true, true, false})
	c.Define(confstore.SensitiveKey, "(")
	wantEqual(t, c.Store().Sensitive("other"), true)
}

func TestSnapshot(t *testing.T) {
	t.Setenv("SHOP_WHICH", "SHOP_DIR")
	t.Setenv("SHOP_DIR", "north\xff")
	folder(t, "etc/core-site.xml", site(property("shop.a", "one"), property("shop.a", "two", final),
		property("shop.none", "")))
	c := mustLoad(t, "etc")
	c.SetDefault("io.sort.mb", "5")
	c.Define("shop.a", "lost")
	c.Define("shop.\xfe", "\xb0C \"\\ \x00 °\n")
	c.Define("shop.env", "${env.${env.SHOP_WHICH}} ${env.SHOP_LATER} ${env.SHOP_LATER:-none} ${user.name} ${user.dir}")
	c.SetLiteral("shop.list", confstore.JoinList([]string{"${user.name}"}))
	values := map[string]string{}
	for _, key := range c.Keys() {
		values[key], _, _ = c.Lookup(key)
	}
	data, err := json.Marshal(c.Store())
	if err != nil {
		t.Fatal(err)
	}

	t.Setenv("SHOP_DIR", "south")
	t.Setenv("SHOP_LATER", "set")
	t.Chdir("etc")
	var task Conf
	if err := json.Unmarshal(data, task.Store()); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, task.Store().Dir(), "etc")
	wantEqual(t, task.Store().Mentioned(), c.Store().Mentioned())
	for _, key := range c.Store().Mentioned() {
		got, _ := task.Store().Settings(key)
		want, _ := c.Store().Settings(key)
		wantEqual(t, got, want)
	}
	for key, want := range values {
		wantValue(t, task.Clone(), key, want)
	}
	again, _ := json.Marshal(task.Store())
	wantEqual(t, string(again), string(data))
	wantError(t, task.Store().UnmarshalJSON([]byte(`{"settings":[{"name":"a","layer":9}]}`)), "unknown layer")
}

func TestFindDir(t *testing.T) {
	folder(t, "flag/x", "", "env/x", "", "home/etc/hadoop/x", "")
	t.Setenv("HADOOP_HOME", "home")
	for _, tc := range []struct{ flag, env, want string }{
		{"flag", "env", "flag"}, {"", "env", "env"}, {"", "", "home/etc/hadoop"}, {"", "gone", "home/etc/hadoop"},
	} {
		t.Setenv("HADOOP_CONF_DIR", tc.env)
		if got, err := FindDir(tc.flag); got != tc.want || err != nil {
			t.Errorf("%+v: got %q, %v", tc, got, err)
		}
	}
	for _, flag := range []string{"gone", "flag/x"} {
		_, err := FindDir(flag)
		wantError(t, err, "--config "+flag)
	}
}

func TestMissingConfFile(t *testing.T) {
	folder(t)
	_, err := Load("", "gone.xml")
	wantError(t, err, "-conf", "gone.xml")
	wantEqual(t, errors.Is(err, fs.ErrNotExist), true)
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := Load("", "../testdata/cluster-mapred-site.xml"); err != nil {
			b.Fatal(err)
		}
	}
}

func TestCensor(t *testing.T) {
	t.Setenv("API_SECRET", "from-env")
	t.Setenv("DATABASE_URL", "postgres://etl:in-a-url@db/x")
	folder(t, "a.xml", site(property("db.password", "overridden")))
	c := mustLoad(t, "", "a.xml")
	c.Define("db.password", "second")
	c.Define("url", "jdbc://h?x=${db.password}")
	c.Define("mapreduce.map.env", "A=plain,B_PASSWORD=listed")
	c.Define("my.pin", "1234")
	const text = "overridden second from-env in-a-url listed typed; jdbc://h?x=second plain 1234 a password"
	hide := func() string {
		return strings.ReplaceAll(c.Store().Censor([]string{"-cmdenv", "TOKEN=typed"}).Hide(text), secret.Redacted, "*")
	}
	wantEqual(t, hide(), "* * * * * *; * plain 1234 a password")
	c.Define(confstore.SensitiveKey, "pin$")
	wantEqual(t, hide(), "* * * * * *; * plain * a password")
	c.Define(confstore.SensitiveKey, "(")
	wantEqual(t, c.Store().Sensitive("any"), true)
}
