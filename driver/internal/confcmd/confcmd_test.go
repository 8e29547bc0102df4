package confcmd

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gomr/conf"
	_ "gomr/driver/internal/history"
	"gomr/internal/settings/secret"
	_ "gomr/runner"
	_ "gomr/runner/streaming" // for its keys, and those of the engines below
)

// load returns a configuration from a.xml, whose nth part stands in line n+1.
func load(t *testing.T, parts ...string) *conf.Conf {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a.xml", []byte("<configuration>\n"+strings.Join(parts, "\n")+"</configuration>"),
		0o644); err != nil {
		t.Fatal(err)
	}
	c, err := conf.Load("", "a.xml")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func property(name, value string, more ...string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value>" + strings.Join(more, "") + "</property>"
}

// run returns the command's output and exit status.
func run(c *conf.Conf, args ...string) (string, int) {
	var out strings.Builder
	err := Run(c, args, &out)
	if _, ok := errors.AsType[*conf.Error](err); ok {
		return out.String(), 2
	} else if err != nil {
		return out.String(), 1
	}
	return out.String(), 0
}

func expect(t *testing.T, c *conf.Conf, command string, status int, want string) {
	t.Helper()
	got, gotStatus := run(c, strings.Fields(command)...)
	if diff := cmp.Diff(want, got); diff != "" || gotStatus != status {
		t.Errorf("conf %s: status %d, want %d; (-want +got):\n%s", command, gotStatus, status, diff)
	}
}

func TestGetAndUsage(t *testing.T) {
	c := load(t, property("db.password", "hunter2"), property("a", "${b}"), property("b", "${a}"))
	expect(t, c, "get io.sort.mb", 0, "100\n")
	expect(t, c, "get db.password", 0, "hunter2\n")
	expect(t, c, "get shop.a", 1, "")
	expect(t, c, "explain shop.a", 1, "")
	for _, command := range []string{"get a", "", "get", "get a b", "list a", "check a", "show"} {
		expect(t, c, command, 2, "")
	}
}

func TestList(t *testing.T) {
	c := load(t, property("a.password", "hunter2"), property("a.url", "me:${a.password}"),
		property("b.lines", "x\ny"), property("b.size", "${io.sort.mb}"))
	got, status := run(c, "list")
	want := "a.password=<redacted>\na.url=<redacted>\nb.lines=\"x\\ny\"\nb.size=100\nfs.defaultFS=file:///\n"
	if !strings.HasPrefix(got, want) || status != 0 {
		t.Errorf("status %d, output:\n%s", status, got)
	}
}

func TestExplain(t *testing.T) {
	c := load(t, property("mapred.reduce.tasks", "${n}", "<final>true</final>"), property("db.password", "hunter2"))
	c.Define("n", "2")
	c.Define("mapreduce.job.reduces", "5")
	c.Define("db.password", "hunter3")
	expect(t, c, "explain mapred.reduce.tasks", 0, `mapreduce.job.reduces=2
  overridden  built-in default  1
  wins        a.xml:2           ${n}  (final)  (as mapred.reduce.tasks)
  blocked     -D                5
`)
	expect(t, c, "explain db.password", 0, `db.password=<redacted>
  overridden  a.xml:3  <redacted>
  wins        -D       <redacted>
`)
}

func TestCheck(t *testing.T) {
	c := load(t,
		property("mapred.job.reduces", "2"),
		property("mapreduce.map.output.compress", "yes"),
		property("mapreduce.task.io.sort.mb", "1"),
		property("io.sort.mb", "2", "<final>true</final>"),
		property("shop.dir", "${shop.root}"),
		property("hadoop.tmp.dir", "/tmp", "<final>yes</final>"),
		property("mapreduce.output.textoutputformat.separator", `\t`),
		property("mapreduce.map.memory.mb", "1024"),
		property("shop.empty", ""),
		"<property><name>shop.b</name><vaule>1</vaule></property>",
		"<Property><name>shop.c</name></Property>",
		property("mapreduce.no.such.thing", "1"),
		property("mapreduce.cluster.local.dir", "${scratch}"),
		property("mapreduce.output.fileoutputformat.compress.type", "gzip"),
	)
	c.Define("mapreduce.task.io.sort.mb", "3")
	expect(t, c, "check", 1, `a.xml:2: warning: mapred.job.reduces is not a known key; did you mean mapreduce.job.reduces?
a.xml:3: error: mapreduce.map.output.compress="yes": must be true or false
a.xml:5: note: io.sort.mb is an old name for mapreduce.task.io.sort.mb
a.xml:5: warning: io.sort.mb is a duplicate and replaces the value in line 4
a.xml:6: warning: shop.dir: ${shop.root} is not defined and stays as written
a.xml:7: warning: hadoop.tmp.dir: <final>yes</final> locks nothing; write true or false
a.xml:8: warning: mapreduce.output.textoutputformat.separator="\\t": \t is two characters here, a backslash and a letter; write &#9; in XML or $'\t' in bash
a.xml:9: note: only a cluster acts on mapreduce.map.memory.mb, and the engine is local
a.xml:10: warning: shop.empty has no value, so it sets nothing
a.xml:11: warning: <vaule> means nothing in a <property>, which takes <name>, <value> and <final>
a.xml:11: warning: shop.b has no value, so it sets nothing
a.xml:12: warning: <Property> is not a <property> and sets nothing
a.xml:13: warning: mapreduce.no.such.thing is not a key that gomr or Hadoop 3.4.2 knows
a.xml:14: error: mapreduce.cluster.local.dir="${scratch}": ${scratch} is not defined; set it, or take it out of the path
a.xml:15: warning: mapreduce.output.fileoutputformat.compress.type="gzip": unknown SequenceFile compression "gzip": use NONE, RECORD or BLOCK
-D: warning: mapreduce.task.io.sort.mb has no effect: it is final in a.xml:5
`)
}

func TestCheckRefusesAnEngineThatJobsRefuse(t *testing.T) {
	c := load(t, property("mapreduce.framework.name", "LOCAL"))
	expect(t, c, "check", 1, "a.xml:2: error: mapreduce.framework.name=\"LOCAL\": it must be local or yarn; pass -jt "+
		"local to run on this machine\n")
}

var _ = conf.IntKey("yeartemp.top", 3, "A program's own key.")

func TestStrictCheckFailsOnAWarning(t *testing.T) {
	const finding = "a.xml:2: warning: mapred.job.reduces is not a known key; did you mean mapreduce.job.reduces?\n"
	c := load(t, property("mapred.job.reduces", "2"))
	expect(t, c, "check", 0, finding+"errors: 0, warnings: 1, notes: 0\n")
	expect(t, c, "check --strict", 1, finding)
}

func TestHadoopsOrdinaryKeysStayReadable(t *testing.T) {
	var hidden []string
	for _, key := range allHadoopKeys() {
		if secret.IsName(key.name) && key.value != "" {
			hidden = append(hidden, key.name)
		}
	}
	if want := []string{}; !slices.Equal(hidden, want) {
		t.Errorf("these keys with a default value are hidden: %q", hidden)
	}
}

func TestShippedFilesPassTheCheck(t *testing.T) {
	const clean = "errors: 0, warnings: 0, notes: 0\n"
	c, err := conf.Load("", "../../../testdata/cluster-mapred-site.xml")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, c, "check", 0, clean)

	text, err := os.ReadFile("../../../etc/mapred-site.xml")
	if err != nil {
		t.Fatal(err)
	}
	withComments := regexp.MustCompile(`(?s)<property>.*?</property>`).FindAllString(string(text), -1)
	expect(t, load(t, withComments...), "check", 0, clean)
}

func TestNearMisses(t *testing.T) {
	for key, meant := range map[string]string{
		"mapred.job.reduces":     "mapreduce.job.reduces",
		"mapreduce.job.reducers": "mapreduce.job.reduces",
		"mapreduce.reduce.tasks": "mapreduce.job.reduces",
		"mapred.reduce.task":     "mapreduce.job.reduces",
		"mapredcue.job.reduces":  "mapreduce.job.reduces",
		"MAPREDUCE_JOB_REDUCES":  "mapreduce.job.reduces",
		"fs.defaultfs":           "fs.defaultFS",
		"dfs.defaultFS":          "fs.defaultFS",
		"yeartemp.tpo":           "yeartemp.top",

		"mapreduce.job.reduces": "", "mapred.reduce.tasks": "", "yeartemp.top": "",
		"shop.a": "", "n": "", "db.replication": "", "my.file.buffer.size": "", "job.name": "",
		"mapreduce.map.env.A": "", "fs.oss.impl": "", "yarn.resourcemanager.hostname.1": "",
	} {
		c := conf.New()
		c.Define(key, "1")
		var want []string
		if meant != "" {
			want = []string{"-D " + key + " is not a known key; did you mean " + meant + "?"}
		}
		if got := NearMisses(c); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}
