package fsshell

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gomr/conf"
)

type result struct {
	Status   int
	Out, Err string
}

// want checks the status, and that the output or the messages hold each text.
func (r result) want(t *testing.T, status int, texts ...string) {
	t.Helper()
	if r.Status != status {
		t.Errorf("want status %d, got %+v", status, r)
	}
	for _, text := range texts {
		if !strings.Contains(r.Out+r.Err, text) {
			t.Errorf("want %q, got %+v", text, r)
		}
	}
}

func runWith(ctx context.Context, c *conf.Conf, stdin string, args ...string) result {
	var out, messages bytes.Buffer
	status := Run(ctx, args, Options{Conf: c, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &messages})
	return result{status, out.String(), messages.String()}
}

// run runs a command line on the local disk.
func run(line string) result {
	return runWith(context.Background(), conf.New(), "", strings.Fields(line)...)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	return string(data)
}

// files maps names to contents, or to "-> TARGET" for a link. An empty folder's name ends in a slash.
type files = map[string]string

func write(t *testing.T, content files) {
	t.Helper()
	for name, text := range content {
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			check(t, os.Symlink(target, name))
		} else if !strings.HasSuffix(name, "/") {
			check(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
}

// startIn moves to a new folder with the given files.
func startIn(t *testing.T, content files) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, content)
}

// wantFiles checks everything in the working folder, hidden files included.
func wantFiles(t *testing.T, want files) {
	t.Helper()
	got := files{}
	check(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if target, notLink := os.Readlink(name); notLink == nil {
			got[name] = "-> " + target
		} else if entry.Type().IsRegular() {
			got[name] = read(t, name)
		} else if entries, notDir := os.ReadDir(name); notDir == nil && len(entries) == 0 && name != "." {
			got[name+"/"] = ""
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

// startPut begins to copy standard input to target, and returns once some of it has been read.
func startPut(ctx context.Context, t *testing.T, c *conf.Conf, target string) (stdin io.WriteCloser, status chan int) {
	t.Helper()
	r, w := io.Pipe()
	t.Cleanup(func() { _ = w.Close() })
	status = make(chan int, 1)
	go func() {
		defer func() { _ = r.Close() }()
		status <- Run(ctx, []string{"-put", "-f", "-", target}, Options{
			Conf: c, Stdin: r, Stdout: io.Discard, Stderr: io.Discard,
		})
	}()
	for range 3 {
		_, err := io.WriteString(w, "unfinished ")
		check(t, err)
	}
	return w, status
}

func interruptedPut(t *testing.T, c *conf.Conf, target string) int {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	_, status := startPut(ctx, t, c, target)
	cancel()
	return <-status
}

const crc = "crc\x00sums"

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after files // a nil after means no change
		line          string
		status        int
		says          string
	}{
		{name: "a folder with a broken link is not copied in part", before: files{"d/a": "A", "d/z": "-> gone"},
			line: "-put d copy", status: 1, says: "`d/z'"},
		{name: "a link loop is refused", before: files{"d/a/l": "-> ../b", "d/b/l": "-> ../a"},
			line: "-cp d copy", status: 1, says: "link to a folder that holds it"},
		{name: "a copy follows links", before: files{"d/l": "-> ../a", "a": "A", "d/e/": ""}, line: "-cp d copy",
			after: files{"d/l": "-> ../a", "a": "A", "d/e/": "", "copy/l": "A", "copy/e/": ""}},
		{name: "a merge goes on past a taken name", before: files{"d/a": "new", "d/b": "B", "to/d/a": "old"},
			line:   "-put d to",
			status: 1, says: "`to/d/a': File exists", after: files{"d/a": "new", "d/b": "B", "to/d/a": "old", "to/d/b": "B"}},
		{name: "a folder is not copied into itself through a link", before: files{"d/a": "A", "l": "-> d"},
			line: "-cp d l", status: 1, says: "subdirectory of itself"},
		{name: "a file is not moved onto itself", before: files{"a": "A", "l": "-> a"},
			line: "-moveFromLocal -f a l", status: 1, says: "identical"},
		{name: "a move does not replace what it has just moved", before: files{"a/log": "A", "b/log": "B", "to/log": "old"},
			line: "-moveFromLocal -f a/log b/log to", status: 1, says: "`b/log': it would land on the same path as a/log",
			after: files{"a/": "", "b/log": "B", "to/log": "A"}},
		{name: "a merge is not merged again", before: files{"d/a": "A", "d/all": "A"},
			line: "-getmerge d d/all", status: 1, says: "`d/all': Is both a source and the target"},
		{name: "a file is not appended to itself", before: files{"a": "A"}, line: "-appendToFile a a", status: 1,
			says: "identical"},
		{name: "a missing source appends nothing", before: files{"a": "A", "log": "L"},
			line: "-appendToFile a gone log", status: 1},
		{name: "a missing source merges nothing", before: files{"a": "A", "out": "old"},
			line: "-getmerge a gone* out", status: 1},
		{name: "a source that cannot be read keeps the old merge", before: files{"d/a": "A", "d/z": "-> gone", "out": "old"},
			line: "-getmerge d out", status: 1, says: "`d/z'"},
		{name: "a replaced link stays a link", before: files{"a": "A", "l": "-> b", "b": "B"}, line: "-get -f a l",
			after: files{"a": "A", "l": "-> b", "b": "A"}},
		{name: "a move leaves what a link leads to", before: files{"d/l": "-> ../e", "e/a": "A"},
			line:  "-moveFromLocal d moved",
			after: files{"e/a": "A", "moved/l/a": "A"}},
		{name: "rm leaves what a link leads to", before: files{"l": "-> e", "d/l": "-> ../e", "e/a": "A"},
			line:  "-rm -r d l/",
			after: files{"e/a": "A"}},
		{name: "an existing name is no pattern", before: files{"a[1]": "", "a1": ""}, line: "-rm a[1]",
			after: files{"a1": ""}},
		{name: "a link is no staging folder", before: files{"a": "A", ".b._COPYING_": "-> d", "d/keep": ""},
			line: "-put a b", status: 1, says: "in the way"},
		{name: "only copies are cleared from a staging folder", before: files{"a": "A", ".b._COPYING_" + "/keep": ""},
			line: "-put a b", after: files{"a": "A", "b": "A", ".b._COPYING_" + "/keep": ""}},
		{name: "new parts do not stand under an old _SUCCESS", before: files{
			"s/part-0": "new", "d/part-0": "old", "d/_SUCCESS": "",
		},
			line: "-cp -f s/part-* d", says: "_SUCCESS is removed", after: files{"s/part-0": "new", "d/part-0": "new"}},
		{name: "no _SUCCESS without a missing source", before: files{"s/part-0": "A", "s/_SUCCESS": "", "d/": ""},
			line: "-cp s/* gone d", status: 1, after: files{"s/part-0": "A", "s/_SUCCESS": "", "d/part-0": "A"}},
		{name: "no _SUCCESS without a refused source", before: files{
			"s/x/l": "-> gone", "s/_SUCCESS": "", "s/a": "A", "d/": "",
		},
			line: "-cp s/* d", status: 1, after: files{"s/x/l": "-> gone", "s/_SUCCESS": "", "s/a": "A", "d/a": "A"}},
		{name: "no _SUCCESS over two results", before: files{
			"a/p": "A", "a/_SUCCESS": "", "b/q": "B", "b/_SUCCESS": "", "d/": "",
		},
			line: "-cp -f a/* b/* d", says: "gets no _SUCCESS",
			after: files{"a/p": "A", "a/_SUCCESS": "", "b/q": "B", "b/_SUCCESS": "", "d/p": "A", "d/q": "B"}},
		{name: "a link does not lead past a mark", before: files{"r/_PUBLISHING": "", "r/d/p": "A", "l": "-> r/d"},
			line: "-cp l copy", status: 1, says: "being published"},
		{name: "a long name", before: files{"a": "A"}, line: "-cp a " + strings.Repeat("n", 255),
			after: files{"a": "A", strings.Repeat("n", 255): "A"}},
		{name: "a name with a dash", before: files{"-f": ""}, line: "-rm -- -f", after: files{}},
		{name: "rm drops checksums", before: files{"a": "", ".a.crc": crc, "b": "", ".b.crc": "mine"}, line: "-rm a b",
			after: files{".b.crc": "mine"}},
		{name: "put drops checksums", before: files{"a": "A", "b": "", ".b.crc": crc}, line: "-put -f a b",
			after: files{"a": "A", "b": "A"}},
		{name: "append drops checksums", before: files{"a": "A", "b": "B", ".b.crc": crc}, line: "-appendToFile a b",
			after: files{"a": "A", "b": "BA"}},
		{name: "mv drops checksums", before: files{"a": "A", ".a.crc": crc, ".b.crc": crc}, line: "-mv a b",
			after: files{"b": "A"}},
		{name: "checksums are not data", before: files{"d/a": "A", "d/.a.crc": crc}, line: "-getmerge d d/* out",
			after: files{"d/a": "A", "d/.a.crc": crc, "out": "AA"}},
		{name: "an unknown scheme is no local path", before: files{"a": "A"}, line: "-put a gs://bucket/a", status: 1,
			says: `"gs"`},
		{name: "a number of threads", before: files{"a": "A"}, line: "-put -t a b", status: 255, says: "-t needs a number"},
	} {
		t.Run(c.name, func(t *testing.T) {
			startIn(t, c.before)
			run(c.line).want(t, c.status, c.says)
			if c.after == nil {
				c.after = c.before
			}
			wantFiles(t, c.after)
		})
	}
}

func TestAFileUnderTwoNamesIsOneFile(t *testing.T) {
	startIn(t, files{"a": "A"})
	check(t, os.Link("a", "b"))
	run("-moveFromLocal -f a b").want(t, 1, "identical")
	wantFiles(t, files{"a": "A", "b": "A"})
}

func TestInterruptedCopy(t *testing.T) {
	startIn(t, files{"target": "old"})
	if status := interruptedPut(t, conf.New(), "target"); status != exitInterrupted {
		t.Errorf("status %d", status)
	}
	wantFiles(t, files{"target": "old"})
}

// A copy that waits for its input stands for a killed one too.
func TestLaterCopyClearsAnEarlierOne(t *testing.T) {
	startIn(t, files{"a": "whole"})
	stdin, status := startPut(t.Context(), t, conf.New(), "target")
	if visible, _ := filepath.Glob("[^.]*"); len(visible) != 1 {
		t.Errorf("a job would see %v", visible)
	}
	run("-put a target").want(t, 0)
	wantFiles(t, files{"a": "whole", "target": "whole"})
	check(t, stdin.Close())
	if got := <-status; got != exitFailed {
		t.Errorf("the earlier copy ended with %d", got)
	}
	wantFiles(t, files{"a": "whole", "target": "whole"})
}
