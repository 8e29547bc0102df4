package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gomr/conf"
	"gomr/runner/fs"
	"gomr/runner/status"
)

func TestPartNames(t *testing.T) {
	for _, c := range []struct {
		file    string
		mapOnly bool
		want    string
	}{
		{"part-r-00003.gz", false, "part-00003"},
		{"part-00003.deflate", false, "part-00003"},
		{"part-00003-A.bz2", false, "part-00003-A"},
		{"part-00003", true, "part-*"},
		{"errors-m-00003.snappy.parquet", false, "errors-*"},
		{"my.sums-r-00001", false, "my.sums-00001"},
		{"attempt_local17_0001_m_000002_0.log", false, "attempt_local*_*_m_*_*.log"},
	} {
		if got, _ := partName(c.file, c.mapOnly); got != c.want {
			t.Errorf("%s is compared as %s, want %s", c.file, got, c.want)
		}
	}
}

// resultOf has one part with the text.
func resultOf(t *testing.T, text string) *result {
	t.Helper()
	dir, err := fs.NewSystems(conf.New()).Local(t.TempDir())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir.Name, "part-00000"), []byte(text), 0o644)
	}
	r := &result{output: &output{name: "out", job: &status.Job{Conf: conf.New(), Reduces: 1}}, dir: dir}
	if err == nil {
		err = r.digest(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOrderDoesNotCountButCopiesDo(t *testing.T) {
	a := resultOf(t, "a\nb\nb\n\n")
	for text, want := range map[string]bool{
		"b\n\nb\na": true, "a\na\nb\n\n": false, "a\nb\nb\n": false, "a\nc\nc\n\n": false,
	} {
		if got := a.equal(resultOf(t, text)); got != want {
			t.Errorf("%q: equal is %v", text, got)
		}
	}
}

func TestDifferencesAreFoundAmongManyLines(t *testing.T) {
	var hot, changed strings.Builder
	for i := range 3 * maxHeld {
		fmt.Fprintf(&hot, "hot\t%d\n", i)
		fmt.Fprintf(&changed, "hot\t%d!\n", i)
	}
	copies, long := strings.Repeat("same\n", 3*maxHeld), strings.Repeat("x", 1000)
	for name, c := range map[string]struct{ a, b, want string }{
		"one line of a hot key": {hot.String(), hot.String() + "hot\tnew\n", `+ out/part-00000: "hot\tnew"` + "\n"},
		"every line":            {hot.String(), changed.String(), `!"` + "\n"},
		"copies":                {copies + "same\nsame\n", copies, `- out/part-00000: "same" (2 times)`},
		"late in a line":        {long + "1", long + "2", `+ out/part-00000: ..."` + long[:shownWidth/2] + `2"`},
		"beyond a line's head":  {long + long + long + "1", long + long + long + "2", `"... (3001 bytes)`},
	} {
		a, b := resultOf(t, c.a), resultOf(t, c.b)
		found, _ := differences(t.Context(), a, b)
		got, err := describe(t.Context(), a, b, "a", "b")
		if err != nil || !strings.Contains(got, c.want) || len(found) > maxHeld || strings.Count(got, "\n") > 2+2*shownLines {
			t.Errorf("%s: %d lines were held, with error %v:\n%s", name, len(found), err, got)
		}
	}
}
