package csv

import (
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/internal/settings/confstore"
	"gomr/runner/format"
	"gomr/runner/format/internal/codec"
	"gomr/runner/fs"
)

// open writes the files into a folder, and returns their splits.
func open(t testing.TB, files map[string]string, settings ...string) (*format.Input, []format.Split, error) {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := conf.New()
	c.SetLiteral(format.InputDirKey.Name, confstore.JoinList([]string{dir}))
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		c.SetLiteral(key, value)
	}
	in, err := format.NewInput(c, Format)
	if err != nil {
		return nil, nil, err
	}
	splits, err := in.Splits(t.Context(), c, fs.NewSystems(c), format.SplitOptions{})
	return in, splits, err
}

// readLines returns the rows as a streaming mapper gets them, or the error without the folder's name. It reads the last
// split first, so that none learns its start from the one before.
func readLines(t testing.TB, files map[string]string, settings ...string) string {
	in, splits, err := open(t, files, settings...)
	if err != nil {
		return err.Error()
	}
	texts := make([]string, len(splits))
	for i := len(splits) - 1; i >= 0; i-- {
		r, err := in.Open(t.Context(), splits[i], nil)
		if err == nil {
			var text []byte
			for line, ok := r.Next(); ok; line, ok = r.Next() {
				text = append(append(text, line...), '\n')
			}
			texts[i], err = string(text), r.Err()
			r.Close()
		}
		if err != nil {
			return strings.TrimPrefix(in.Explain(t.Context(), splits[i], err).Error(), splits[i].Path.Dir().Name+"/")
		}
	}
	return strings.Join(texts, "")
}

func splitSize(n int) string { return fmt.Sprint(common.MaxSplitKey, "=", n) }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean, want = "name,note\nann,\"a, \"\"b\"\"\nc\"\nbo,5\" pipe\n", "ann\ta, \"b\"\\nc\nbo\t5\" pipe\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	with := func(separator string) string {
		return strings.NewReplacer("name,", "name"+separator, "ann,", "ann"+separator, "bo,", "bo"+separator).Replace(clean)
	}
	for name, content := range map[string]string{
		"clean": clean, "semicolons": with(";"), "tabs": with("\t"), "bars": with("|"), "padding": with("  , "),
		"mark": "\ufeff" + clean, "CRLF": strings.NewReplacer("\nc", "\nc", "\n", "\r\n").Replace(clean),
		"no last ending":   strings.TrimSuffix(clean, "\n"),
		"blank rows":       "\n \n" + strings.Replace(clean, "\nbo", "\n\n,\n \t\nbo", 1) + ",\n\n",
		"stated separator": "sep=:\n" + with(":"), "UTF-16": utf16,
		"a.gz":                       string(codec.ForFile("a.gz").Compress(nil, []byte(clean))),
		"rows end in a separator":    strings.NewReplacer("c\"\n", "c\",\n", "pipe\n", "pipe,\n").Replace(clean),
		"header ends in a separator": strings.Replace(clean, "note", "note,", 1),
	} {
		for _, size := range []int{1, 5, 1000} {
			if got := readLines(t, map[string]string{name: content}, splitSize(size)); got != want {
				t.Errorf("%s, in splits of %d: got %q", name, size, got)
			}
		}
	}
}

func TestHeadersAndKeys(t *testing.T) {
	two := map[string]string{"a": "x,y\n1,2\n", "b": "Z;Y;X\n9;4;3\n", "c": "", "d": "x,y\n"}
	for _, c := range []struct {
		files    map[string]string
		settings []string
		want     string
	}{
		{two, nil, "1\t2\n3\t4\t9\n"},
		{two, []string{columnsKey.Name + "=y,1"}, "2\t1\n4\t9\n"},
		{two, []string{columnsKey.Name + "=z"}, `d: there is no column "z"; the columns are 1 "x", 2 "y"`},
		{map[string]string{"a": "x,y\n1,2\n", "b": "q,x\n3,4\n"}, nil, "1\t2\n3\t4\n"},
		{map[string]string{"a": "x,X,2\n1,2,3\n"}, []string{columnsKey.Name + "=X,2"}, "2\t3\n"},
		{map[string]string{"a": "x,x\n1,2\n"}, []string{columnsKey.Name + "=x"},
			`a: columns 1 and 2 are both named "x"; give the number of the right one`},
		{map[string]string{"a": "\ufeff1,2\n3,4\n"}, []string{headerKey.Name + "=0", splitSize(1)}, "1\t2\n3\t4\n"},
		{map[string]string{"a": "\"Title\n\nx,y\n1,2\n"}, []string{headerKey.Name + "=3"}, "1\t2\n"},
		{map[string]string{"a": "x\n\"\"\n\\\ty\n"}, nil, "\n\\\\\\ty\n"},
		{map[string]string{"a": "x;y, z\n1;2\n"}, nil, "1\t2\n"},
		{map[string]string{"a": "x;y, z\n1;2,5\n"}, nil, `a: either ',' or ';' could separate its fields; say which with -D` +
			separatorKey.Name},
		{map[string]string{"a": "x;y, z\n1;2,5\n"}, []string{separatorKey.Name + "=semicolon"}, "1\t2,5\n"},
		{map[string]string{"a": "x\ty\n\"Hi\" she said\t\"\n"}, []string{quotesKey.Name + "=false", splitSize(2)},
			"\"Hi\" she said\t\"\n"},
	} {
		if got := readLines(t, c.files, c.settings...); got != c.want {
			t.Errorf("%q with %q: got %q, want %q", c.files, c.settings, got, c.want)
		}
	}
}

func TestTitlesEscapesAndUnnamedColumns(t *testing.T) {
	const doubt = "a: its first line may be a title; say which line is the header, as with -Dgomr.csv.header.line="
	const bare = "a: its header may be a row of bare separators; if so pass -Dgomr.csv.header.line=0, and if not " +
		"-Dgomr.csv.header.line=2"
	long := strings.Repeat("\nmore", headLines)
	late := "x,y\n" + strings.Repeat("1,2\n", headLines) + `3,"\"a\""` + "\n"
	for content, want := range map[string]string{
		"Sales\nid;city\n1;Oslo\n":                   "1\tOslo\n",
		"Sales,,\nMade:,\n,,\nid,city,n\n1,Oslo,2\n": "1\tOslo\t2\n",
		"\"Sales, 2026\"\n\nid\tcity\n1\tOslo\n":     "1\tOslo\n",
		"Sales,\nid,city\n1,Oslo\n":                  doubt + "2, or 1",
		"Towns\n\nname;land\nOslo;no\n":              doubt + "3, or 1",
		"Sales\ncity;2025\nOslo;2\n":                 doubt + "2, or 1",
		"Sales,,\ncity,2025,2026\nOslo,1,2\n":        doubt + "2, or 1",
		"Sales\nMade;2026-01-12\na;b;c;d\n1;2;3;4\n": "1\t2\t3\t4\n",
		"id,\n1,Oslo\n2,Rome\n":                      "1\tOslo\n2\tRome\n",
		",\nid,city\n1,Oslo\n":                       "1\tOslo\n",
		",\n1,Oslo\n2,Rome\n":                        bare,
		"x,y\n" + `1,"\""` + long + `"`:              `1` + "\t" + `\\"` + strings.ReplaceAll(long, "\n", `\n`) + "\n",
		"id,city,\n1,Oslo,\n2,Rome,x\n":              "1\tOslo\t\n2\tRome\tx\n",
		",city\nx,Oslo\ny,Rome\n":                    "x\tOslo\ny\tRome\n",
		"x,y\n" + `"a \"b\", c\\",d\e` + "\n":        `a "b", c\\` + "\t" + `d\\e` + "\n",
		"x,y\n" + `"C:\dir\","\\host"` + "\n":        `C:\\dir\\` + "\t" + `\\\\host` + "\n",
		late:                                         "a:52: " + errBackslash.Error(),
		"x\n" + strings.Repeat(",", 200_000) + "y\n": "a:2: " + errTooWide.Error(),
	} {
		for _, size := range []int{len(content) / 5, 1 << 20} {
			if got := readLines(t, map[string]string{"a": content}, splitSize(size)); got != want {
				t.Errorf("%.60q, in splits of %d: got %.200q", content, size, got)
			}
		}
	}
	if got := readLines(t, map[string]string{"a": late}, escapeKey.Name+"=backslash"); !strings.HasSuffix(got, "3\t\"a\"\n") {
		t.Errorf("with the key: got %q", got)
	}
	if got := readLines(t, map[string]string{"a": "x,\na,b\n1,2\n"}, headerKey.Name+"=1"); got != "a\tb\n1\t2\n" {
		t.Errorf("with a stated header: got %q", got)
	}
}

func TestAFirstRowOfDataIsNotTakenForAHeader(t *testing.T) {
	const doubt = "a: its first line may be a row of data; if so pass -Dgomr.csv.header.line=0, and if it is the header, " +
		"-Dgomr.csv.header.line=1"
	for _, c := range []struct{ content, setting, want string }{
		{"ann,5\nbob,4\n", "", doubt},
		{"2026-01-12;x\n2026-01-13;y\n", "", doubt},
		{"ann,5\n", "", doubt},
		{"ann,\nbob,4\n", "", doubt},
		{"ann,NULL\nbob,4\n", "", doubt},
		{",city\n0,Oslo\n", "", "0\tOslo\n"},
		{"ann,,1.5\nbob,4,2\n", "", doubt},
		{"ann,5\nbob,4\n", columnsKey.Name + "=2", doubt},
		{"ann,5\nbob,4\n", headerKey.Name + "=0", "ann\t5\nbob\t4\n"},
		{"city,2026\nOslo,4\n", headerKey.Name + "=1", "Oslo\t4\n"},
		{"city,2026\nOslo,4\n", columnsKey.Name + "=2026", "4\n"},
		{"id,2026\n1,4\n", "", "1\t4\n"},
	} {
		got := readLines(t, map[string]string{"a": c.content}, strings.Fields(c.setting)...)
		if got != c.want {
			t.Errorf("%q with %q: got %q", c.content, c.setting, got)
		}
	}
}

func TestANameWithSpacesAroundItSettlesTheHeader(t *testing.T) {
	in, splits, err := open(t, map[string]string{"a": "city,2026\nOslo,4\n"})
	if err != nil {
		t.Fatal(err)
	}
	r, err := in.Open(t.Context(), splits[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if err := r.Records.(format.Table).Select([]string{" city "}); err != nil {
		t.Fatal(err)
	}
	for _, ok := r.Next(); ok; _, ok = r.Next() {
	}
	if r.Err() != nil {
		t.Error(r.Err())
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	const top = "x,y\n\"a\nb\",1\n"
	rest := strings.Repeat("c,\"d\"\n", 30)
	for content, want := range map[string]string{
		top + "1\n" + rest:                              "a:4: the row has 1 fields, where the table has 2 columns",
		top + "1,2,\n" + rest:                           "a:4: the row has 3 fields",
		top + "1,\"2\n":                                 "a:4: a quote is not closed",
		top + "1,\"2\n" + rest:                          "a:4: a quote is not closed",
		top + "1,\"2\"3\n" + rest:                       "a:4: a quoted field has text after its closing quote",
		top + "1,\"2\n" + strings.Repeat("3,4\n", 1000): "a:4: a quote is not closed",
		"\n\"x,y\n":                                     "a:2: a quote is not closed",
	} {
		for _, size := range []int{len(content) / 9, 1 << 20} {
			if got := readLines(t, map[string]string{"a": content}, splitSize(size),
				maxQuotedKey.Name+"=100"); !strings.HasPrefix(got, want) {
				t.Errorf("%.40q, in splits of %d: got %.100q", content, size, got)
			}
		}
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = "a,b\n"[(e.read+i)%4]
	}
	e.read += len(p)
	return len(p), nil
}

func TestAnUnclosedQuoteStopsAtTheLimit(t *testing.T) {
	const limit = 1 << 20
	rest := new(endless)
	s := newScanner(Dialect{Separator: ',', MaxRow: 1 << 30, MaxQuoted: limit},
		io.MultiReader(strings.NewReader(`"`), rest), 0, math.MaxInt64)
	if s.Scan() || !errors.Is(s.Err(), errUnclosed) || rest.read > 3*limit {
		t.Errorf("got %v after %d bytes", s.Err(), rest.read)
	}
}

// The fields look like rows and like the ends of fields, and are long enough to defeat the first look back.
func TestEveryRowIsReadOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		pieces, size := []string{"a", ",", "\n", "\"", "\",\"", "x,y\n", "\r"}, 1+r.IntN(40)
		if round%4 == 0 {
			pieces = append(pieces, strings.Repeat("1,2\n", 9000), strings.Repeat("\n,", 300), strings.Repeat("z", blockSize))
			size = 20_000 + r.IntN(50_000)
		}
		if round%8 == 0 {
			pieces = []string{"\n", ",\n,", strings.Repeat(",\n", 3000)} // either reading of the quotes is without error
		}
		content, want := []byte("x,y\n"), []byte(nil)
		for range r.IntN(40) {
			for _, ends := range []string{",\t", "\n\n"} {
				field := ""
				for range r.IntN(4) {
					field += pieces[r.IntN(len(pieces))]
				}
				content = fmt.Appendf(content, `"%s"%c`, strings.ReplaceAll(field, `"`, `""`), ends[0])
				want = append(appendEscaped(want, []byte(field)), ends[1])
			}
		}
		if got := readLines(t, map[string]string{"a": string(content)}, splitSize(size),
			separatorKey.Name+"=,"); got != string(want) {
			t.Fatalf("round %d, in splits of %d: got %.200q, want %.200q", round, size, got, want)
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	in, splits, err := open(t, map[string]string{"a": "x,y\n" + strings.Repeat("1, \"a\"\"b\"\n", 50_000)})
	if err != nil {
		t.Fatal(err)
	}
	r, err := in.Open(t.Context(), splits[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	table := r.Records.(format.Table)
	allocations := testing.AllocsPerRun(4, func() {
		for range 10_000 {
			if row, _ := table.NextRecord(); string(row[1]) != `a"b` {
				t.Fatalf("got %q", row)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("10,000 rows took %v allocations", allocations)
	}
}

// FuzzAgreesWithEncodingCSV leaves out where the two differ on purpose: padding, a lone CR, rows of bare
// separators, and a quoted CR LF, whose CR encoding/csv drops.
func FuzzAgreesWithEncodingCSV(f *testing.F) {
	for _, seed := range []string{
		"a,b\r\n\"c\"\"\r\nd\",\n\n\"\"", "\"a\"b", "\"a\n", "a\"b,\"\",\"\"\"\"", strings.Repeat("\"ab\",", 40),
	} {
		f.Add(seed)
	}
	f.Fuzz(compareWithEncodingCSV)
}

func TestRandomTextsAgreeWithEncodingCSV(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", ",", ",", "\n", "\r\n", `"`, `""`, `,"`, `",`, `\`, `,"a,""b""\n"`, strings.Repeat("x", 50)}
	for range 20_000 {
		var text string
		for range r.IntN(30) {
			text += pieces[r.IntN(len(pieces))]
		}
		compareWithEncodingCSV(t, text)
	}
}

func compareWithEncodingCSV(t *testing.T, text string) {
	if strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), " \t\r") {
		return
	}
	peer := stdcsv.NewReader(strings.NewReader(text))
	peer.FieldsPerRecord = -1
	s := newScanner(Dialect{Separator: ',', MaxRow: 1 << 20, MaxQuoted: 1 << 20}, strings.NewReader(text), 0,
		math.MaxInt64)
	defer s.Close()
	for {
		from := peer.InputOffset()
		want, err := peer.Read()
		if errors.Is(err, stdcsv.ErrBareQuote) { // which is text to the Scanner
			return
		}
		if err == nil && strings.Trim(text[from:peer.InputOffset()], ",\r\n") == "" {
			continue
		}
		found := s.Scan()
		if found != (err == nil) || (s.Err() != nil) != errors.Is(err, stdcsv.ErrQuote) {
			t.Fatalf("got %v, %v; encoding/csv gave %q, %v", found, s.Err(), want, err)
		}
		if !found {
			return
		}
		var got []string
		for i := range s.Len() {
			got = append(got, strings.ReplaceAll(string(s.Field(i)), "\r\n", "\n"))
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q; encoding/csv gave %q", got, want)
		}
	}
}

func BenchmarkScanner(b *testing.B) {
	for name, row := range map[string]string{
		"narrow": "2020-07-01,14:00:00,31\n", "quoted": strings.Repeat(`"12.5","a, b",`, 7) + "\"\"\n",
	} {
		text := strings.Repeat(row, 1<<22/len(row))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				s := newScanner(Dialect{Separator: ',', MaxRow: 1 << 20, MaxQuoted: 1 << 20}, strings.NewReader(text), 0,
					math.MaxInt64)
				for s.Scan() {
				}
				s.Close()
			}
		})
	}
}
