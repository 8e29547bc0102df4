package sidefiles_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gomr/conf"
	"gomr/runner"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/job/raw"
	"gomr/runner/mr"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tarOf(t *testing.T, entries ...tar.Header) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, entry := range entries {
		content := ""
		if entry.Linkname == "" {
			content, entry.Size = "data", 4
		}
		must(t, w.WriteHeader(&entry))
		_, err := w.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	return b.Bytes()
}

func zipOf(t *testing.T, name string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	entry, err := w.Create(name)
	must(t, err)
	_, err = entry.Write([]byte("data"))
	must(t, err)
	must(t, w.Close())
	return b.Bytes()
}

// unpack returns the folder that a task gets for an archive.
func unpack(t *testing.T, name string, content []byte) (string, error) {
	dir, c := t.TempDir(), conf.New()
	must(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	c.Set(raw.ArchivesKey.Name, filepath.Join(dir, name)+"#ref")
	systems := fs.NewSystems(c)
	files, err := sidefiles.List(t.Context(), c, systems)
	must(t, err)
	parent, err := systems.Local(dir)
	must(t, err)
	store, err := sidefiles.Open(t.Context(), parent, files)
	if err != nil {
		if left, _ := os.ReadDir(dir); len(left) != 1 {
			t.Errorf("a failure left %v", left)
		}
		return "", err
	}
	t.Cleanup(store.Close)
	folder, _ := store.Folder(raw.ID{})
	return folder()
}

func TestArchiveWithLinks(t *testing.T) {
	dir, err := unpack(t, "a#1.TAR", tarOf(t,
		tar.Header{Name: "/lib/a"}, tar.Header{Name: "./lib/a"},
		tar.Header{Name: "soft", Typeflag: tar.TypeSymlink, Linkname: "lib"},
		tar.Header{Name: "hard", Typeflag: tar.TypeLink, Linkname: "lib/a"},
		tar.Header{Name: "python", Typeflag: tar.TypeSymlink, Linkname: "/usr/bin/python3"}))
	must(t, err)
	for _, name := range []string{"ref/soft/a", "ref/hard"} {
		if content, err := os.ReadFile(filepath.Join(dir, name)); string(content) != "data" {
			t.Errorf("%s holds %q: %v", name, content, err)
		}
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	outside := t.TempDir()
	up := strings.Repeat("../", 20) + outside[1:]
	for name, content := range map[string][]byte{
		"up.zip":    zipOf(t, up+"/x"),
		"up.tar":    tarOf(t, tar.Header{Name: up + "/x"}),
		"link.tar":  tarOf(t, tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: outside}, tar.Header{Name: "l/x"}),
		"hard.tar":  tarOf(t, tar.Header{Name: "l", Typeflag: tar.TypeLink, Linkname: "../../../hard.tar"}),
		"short.tar": tarOf(t, tar.Header{Name: "x"})[:514],
		"short.zip": zipOf(t, "x")[:40],
	} {
		if _, err := unpack(t, name, content); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Errorf("an archive wrote %v", written)
	}
}

func tagLines(t *mr.Task, lines iter.Seq[[]byte], emit func([]byte, []byte)) error {
	name, err := t.SideFile("ref/tag")
	if err != nil {
		return err
	}
	tag, err := os.ReadFile(name)
	for line := range lines {
		emit(line, tag)
	}
	return err
}

// tagged samples its input, so that its map function also runs before the job does.
var tagged = mr.Register("tagged", mr.Map(tagLines).TotalOrder(mr.Sampling{}).Sort())

func TestGoJobReadsSideFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("in", []byte("b\na\n"), 0o644))
	must(t, os.WriteFile("pack.zip", zipOf(t, "tag"), 0o644))
	c := conf.New()
	c.Set("mapreduce.cluster.local.dir", "local")
	c.Set(raw.ReducersKey.Name, "2")
	run := func(archives string) error {
		c.Set(raw.ArchivesKey.Name, archives)
		return (&runner.Runner{Conf: c}).Run(t.Context(), &runner.Step{Job: tagged, Inputs: []string{"in"}, Output: "out"})
	}
	for archives, want := range map[string]string{
		"pack.zip": `no side file named "ref/tag"`, "absent.zip": "absent.zip does not exist",
	} {
		if err := run(archives); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", archives, err)
		}
	}
	must(t, run("pack.zip#ref"))
	first, _ := os.ReadFile("out/part-r-00000")
	second, _ := os.ReadFile("out/part-r-00001")
	if got := string(first) + string(second); got != "a\tdata\nb\tdata\n" {
		t.Errorf("got %q", got)
	}
	if left, _ := os.ReadDir("local"); len(left) > 0 {
		t.Errorf("the run left %v", left)
	}
}
