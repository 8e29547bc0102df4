//go:build integration

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gomr/internal/hadooptest"
)

func (s *sandbox) duckDB(query string) string {
	s.Helper()
	return s.start(hadooptest.Peer(s, "duckdb"), "-init", os.DevNull, "-noheader", "-list", "-c",
		query).wait(0).stdout.String()
}

func TestTablesThatJavaWrote(t *testing.T) {
	const rows = 2000
	s := newSandbox(t)
	hadooptest.Output(t, hadooptest.Peers("tables", "write", s.dir, fmt.Sprint(rows)))
	want := s.gomr("fs", "-text", "null.avro").wait(0).stdout.String()
	lines := strings.Split(want, "\n")
	if second := `{"id":1,"note":"é\t1","price":-0.04,"at":"1970-01-01T00:00:01.001Z","day":"1970-01-02","state":"PAID","tags":["a"],` +
		`"counts":{"k":1},"home":{"x":0.5,"near":false},"stops":[{"x":0.5,"near":false},{"x":1.0,"near":true}]}`; len(lines) != rows+1 || lines[1] != second {
		t.Fatalf("%d lines, of which the second is %s", len(lines), lines[1])
	}
	names, _ := filepath.Glob(s.path("[a-z]*.*"))
	for _, name := range names {
		format := map[string]string{
			".avro": "org.apache.avro.mapred.AvroAsTextInputFormat", ".parquet": "parquet",
		}[filepath.Ext(name)]
		s.gomr("streaming", "-Dmapreduce.job.maps=7", "-inputformat", format, "-input", name, "-output", name+".out",
			"-mapper", "cat").wait(0)
		if got := s.shell("tr -d '\\t' <" + name + ".out/part-00000 | sort -t: -k2n").wait(0).stdout.String(); got != want {
			t.Errorf("%s gave %.500s", name, got)
		}
	}
	if len(names) != 10 {
		t.Errorf("Java wrote %q", names)
	}
}

func TestParquetThatDuckDBWrote(t *testing.T) {
	s := newSandbox(t)
	const want = `{"n":255,"u":18446744073709551615,"d4":-1.25,"d18":0.000000001,"d38":-12345678901234567890123.5,"day":"1969-12-31",` +
		`"local":"2026-01-12T09:30:00.5","nanos":"1960-01-12T09:30:00.000000001","at":"2026-01-12T08:30:00Z","clock":"09:30:00",` +
		`"id":"00000000-0000-0000-0000-0000000000ff","nan":"NaN","lists":[[1,null],null,[]],"map":{"1":{"a":null}},"none":null}` + "\n"
	for _, options := range []string{
		"compression snappy", "compression zstd, parquet_version v2", "compression gzip", "compression brotli",
		"compression lz4",
	} {
		s.duckDB(`copy (select 255::utinyint n, 18446744073709551615::ubigint u, -1.25::decimal(4,2) d4, 0.000000001::decimal(18,9) d18,
			-12345678901234567890123.5::decimal(38,1) d38, date '1969-12-31' "day", timestamp '2026-01-12 09:30:00.5' "local",
			'1960-01-12 09:30:00.000000001'::timestamp_ns nanos, timestamptz '2026-01-12 09:30:00+01' "at", time '09:30' clock,
			'00000000-0000-0000-0000-0000000000ff'::uuid id, 'nan'::double nan, [[1, null], null, []] lists,
			map {1: {a: null::int}} "map", null::struct(a int) "none" from range(5000)) to 'in.parquet' (row_group_size 2048, ` + options + ")")
		if got := s.gomr("fs", "-text", "in.parquet").wait(0).stdout.String(); got != strings.Repeat(want, 5000) {
			t.Errorf("with %s: %.600s", options, got)
		}
	}
}

func TestPeersReadWhatAJobWrote(t *testing.T) {
	s := newSandbox(t)
	s.follow("docs/tutorial.md", "./myjobs revenue")
	got := s.duckDB("select day, category, units, cents from read_parquet('myjobs/revenue/*/*/*.parquet', " +
		"hive_partitioning=true) order by all")
	if want := "2026-01-12|pots/pans|1|1900\n2026-01-12|tea|6|1500\n"; got != want {
		t.Errorf("DuckDB read %q", got)
	}

	s.buildOwnJobs()
	s.write("in",
		strings.Repeat(`{"id":1,"note":null,"at":"2026-01-12T09:30:00.5Z","tags":["a",""],"counts":{"k":2},"home":{"x":0.5}}`+"\n"+
			`{"id":2,"note":"é","at":"1960-01-01T00:00:00Z","tags":[],"counts":{},"home":null}`+"\n", 2000))
	s.start(s.path("ownjobs"), "convert", "-Dparquet.block.size=1k", "in", "out").wait(0)
	got = s.duckDB("select id, note, epoch_ms(\"at\"), tags, counts, home, count(*) from 'out/*.parquet' group by all " +
		"order by id")
	if want := "1|NULL|1768210200500|[a, '']|{k=2}|{'x': 0.5}|2000\n2|é|-315619200000|[]|{}|NULL|2000\n"; got != want {
		t.Errorf("DuckDB read %q", got)
	}
	got = hadooptest.Output(t, hadooptest.Peers("tables", "read", s.path("out/part-m-00000.parquet")))
	got = regexp.MustCompile(`"at": [^,]*, `).ReplaceAllString(got, "")
	if want := `{"id": 1, "note": null, "tags": ["a", ""], "counts": {"k": 2}, "home": {"x": 0.5}}` + "\n" +
		`{"id": 2, "note": "é", "tags": [], "counts": {}, "home": null}` + "\n"; got != strings.Repeat(want, 2000) {
		t.Errorf("parquet-java read %.500s", got)
	}
}

func TestFilesOfTheLzopCommand(t *testing.T) {
	s := newSandbox(t)
	s.env = append(s.env, "LZOP_PATH="+hadooptest.Peer(t, "lzop"))
	s.wantPrinted(`set -e; seq 200000 >a; head -c 300000 /dev/urandom >b; mkdir in
		{ $LZOP_PATH -c a; $LZOP_PATH -9 --crc32 -c a; $LZOP_PATH -F <b; } >all.lzo; gomr fs -text all.lzo | cmp - <(cat a a b)
		$LZOP_PATH -c a >in/a.lzo; echo junk >in/a.lzo.index; gomr wordcount --quiet in out; wc -l <out/part-r-00000`, "200000\n")
	s.shell("head -c -5 all.lzo >cut.lzo; gomr fs -text cut.lzo >/dev/null").wait(1, "cut short")
	s.shell("printf X | dd of=all.lzo bs=1 seek=5000 conv=notrunc; gomr fs -text all.lzo >/dev/null").wait(1,
		"cannot decompress")
}

// The git server is a folder, and the other modules come from this machine's cache.
func TestAModuleThatPinsGomr(t *testing.T) {
	s := newSandbox(t)
	s.useGo()
	page, err := os.ReadFile(filepath.Join(root, "docs/tutorial.md"))
	s.must(err)
	_, pin, _ := strings.Cut(string(page), "```sh\n")
	pin, _, _ = strings.Cut(pin, "go mod tidy")
	s.write("main.go", pageBlock.FindAllStringSubmatch(string(page), -1)[2][3])
	s.wantPrinted(`set -e; export GOPROXY=file://$GOMODCACHE/cache/download GOMODCACHE=$HOME/modules GOSUMDB=off GOFLAGS='-mod=mod -modcacherw -buildvcs=true -trimpath'
		git config --global user.name test; git config --global user.email test@example.com
		git config --global url."file://$PWD/gomr".insteadOf https://git.example.com/data/gomr
		release() { git init -q; git add -A; git commit -qm release; git tag $1; }
		mkdir gomr myjobs; tar -C "$GOMR" --exclude .git -cf - . | tar -C gomr -xf -; (cd gomr; release v0.1.0); ln -s gomr gomr.git
		cd myjobs; mv ../main.go .; go mod init example.com/myjobs
		`+pin+`
		export CGO_ENABLED=0; go list -deps . >/dev/null; release v1.2.3; go build -o ../bin/myjobs; cd ..
		bin/myjobs --version | sed 's/commit [0-9a-f]*/commit X/'; echo a a >in; bin/myjobs wordcount --quiet in out; cat out/part-*`,
		"myjobs v1.2.3 (commit X), with gomr v0.1.0\na\t2\n")
}
