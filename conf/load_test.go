package conf

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gomr/internal/settings/confstore"

	"golang.org/x/text/encoding/unicode"
)

func doctype(declarations ...string) string {
	return "<!DOCTYPE configuration [" + strings.Join(declarations, "\n") + "]>"
}

func include(href string) string { return `<xi:include href="` + href + `"/>` }

func header(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = "31°C"
	plain := site(property("k", want))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(header("UTF-8") + plain)
	for name, text := range map[string]string{
		"blank lines before the declaration": "\n\r\n  " + header("UTF-8") + plain,
		"byte order mark and CRLF":           "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"mark outranks the declaration":      "\ufeff" + header("GBK") + plain,
		"saved again as UTF-16":              utf16,
		"saved again as UTF-8":               header("UTF-16") + plain,
		"Latin-1":                            header("iso-8859-1") + site(property("k", "31\xb0C")),
		"GB2312":                             header("gb2312") + site(property("k", "31\xa1\xe3C")),
		"undeclared GBK in a comment":        "<!-- \xce\xc2\xb6\xc8 -->" + plain,
		"no-break space by the name":         site(property("\u00a0k\n", want)),
		"attributes":                         site(`<property name="k" value="31&#176;C"/>`),
		"entity in an attribute":             doctype(`<!ENTITY d "&#176;">`) + site(`<property name="k" value="31&d;C"/>`),
		"entity with markup": doctype(`<!ENTITY p '`+property("k", want)+`'>`, `<!ENTITY p "later">`) +
			site("&p;"),
		"external DTD, not read": `<!DOCTYPE configuration SYSTEM "gone.dtd">` + plain,
		"another root":           "<settings><group>" + property("k", want) + "</group></settings>",
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, "a.xml", text)
			wantValue(t, mustLoad(t, "", "a.xml"), "k", want)
		})
	}
}

func TestShippedFilesLoad(t *testing.T) {
	c := mustLoad(t, "../etc")
	source, _ := c.Store().Source("mapreduce.framework.name")
	wantEqual(t, source.Layer, confstore.SiteFile)
	wantValue(t, c, "mapreduce.framework.name", "local")
	c = mustLoad(t, "../etc", "../testdata/cluster-mapred-site.xml")
	wantValue(t, c, "mapreduce.framework.name", "yarn")
	wantValue(t, c, "mapreduce.job.userlog.retain.hours", "48")
}

func TestSourcesFollowIncludesAndEntities(t *testing.T) {
	folder(t,
		"etc/shared.xml", site(property("shared", "from the folder")),
		"jobs/shared.xml", site(property("shared", "from beside")),
		"jobs/sub/more.xml", site("", property("included", "1")),
		"jobs/part.ent", "\n\n\n\n"+property("external", "&word;"),
		"jobs/a.xml", doctype(`<!ENTITY word "hi">`, `<!ENTITY part SYSTEM "part.ent">`)+site(
			"&part;", include("sub/more.xml"), include("shared.xml"),
			`<xi:include href="gone.xml"><xi:fallback>`+property("fallback", "1")+`</xi:fallback></xi:include>`,
			property("own", "<![CDATA[&word;]]>")),
	)
	c := mustLoad(t, "etc", "jobs/a.xml")
	wantValue(t, c, "external", "hi")
	wantValue(t, c, "own", "&word;")
	for key, want := range map[string]string{
		"external": "jobs/part.ent:5", "included": "jobs/sub/more.xml:3", "shared": "etc/shared.xml:2",
		"fallback": "jobs/a.xml:6", "own": "jobs/a.xml:7",
	} {
		source, _ := c.Store().Source(key)
		wantEqual(t, source.String(), want)
	}
}

func TestIncludeByFileURI(t *testing.T) {
	folder(t, "b.xml", site(property("k", "v")))
	dir, _ := os.Getwd()
	folder(t, "a.xml", site(include("file://"+dir+"/b.xml")))
	wantValue(t, mustLoad(t, "", "a.xml"), "k", "v")
}

func TestRefusedFiles(t *testing.T) {
	laughs := []string{`<!ENTITY e0 "ha">`}
	for i := 1; i < 10; i++ {
		laughs = append(laughs, fmt.Sprintf(`<!ENTITY e%d "%s">`, i, strings.Repeat(fmt.Sprintf("&e%d;", i-1), 10)))
	}
	for _, tc := range []struct{ text, want string }{
		{"", "a.xml holds no XML element"},
		{site("", "<property><value>1</property>"), "a.xml:3: not well-formed XML: element <value> closed by </property>"},
		{"<configuration>\n" + property("k", "v"), "a.xml:2: not well-formed XML: unexpected EOF"},
		{site(property("k", "a&b=c")), "a.xml:2: not well-formed XML: an & starts no known entity; write &amp;"},
		{site(property("k", "\xb0")), "a.xml:2: not well-formed XML: invalid UTF-8; save the file as UTF-8"},
		{"<\x00a\x00/\x00>\x00", "a.xml holds NUL bytes, as UTF-16 without a byte order mark does"},
		{"\x00<\x00a\x00/\x00>", "a.xml holds NUL bytes"},
		{header("klingon") + site(), "unknown encoding"},
		{site() + property("k", "v"), "a.xml:4: <property> stands after the end of <configuration>"},
		{site(property("k", "v", property("j", "w"))), "a.xml:2: <property> stands inside"},
		{site(property("k", include("b.xml"))), "a.xml:2: <include> stands inside"},
		{site("<xi:include/>"), "a.xml:2: <xi:include> needs an href"},
		{site(include("gone.xml")), "a.xml:2: open gone.xml"},
		{site(include(".")), "not a regular file"},
		{site(include("http://conf.invalid/a.xml")), "is not a local file"},
		{site(include("file://conf.invalid/a.xml")), "is not a local file"},
		{doctype(`<!ENTITY e SYSTEM "https://conf.invalid/e">`) + site("&e;"), "is not a local file"},
		{site(include("a.xml")), "nest more than 16 deep"},
		{doctype(`<!ENTITY e "&e;">`) + site("&e;"), "nest more than 16 deep"},
		{doctype(laughs...) + site(property("k", "&e9;")), "more than 10000 times"},
		{doctype(`<!ENTITY e "`+strings.Repeat("x", 1<<20)+`">`) + site(strings.Repeat("&e;", 9)), "limit of 8 MiB"},
		{site(strings.Repeat(" ", 4<<20)), "limit of 4 MiB"},
		{strings.Repeat("<configuration>", 33), "nest more than 32 deep"},
	} {
		folder(t, "a.xml", tc.text)
		_, err := Load("", "a.xml")
		wantError(t, err, tc.want)
	}
}
