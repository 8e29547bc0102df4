package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the module's folders from the top down. A package stands with the nearest listed folder, and may
// import what stands there or in a later row.
var layers = [][]string{
	{"."},
	{"jobs"},
	{"driver"},
	{"runner/format/tera"},
	{"runner/mrtest", "runner/streaming"},
	{"runner"},
	{"runner/internal/engine/local", "runner/internal/engine/yarn"},
	{"runner/internal"},
	{"runner/mr"},
	{"runner/internal/job/raw", "runner/status"},
	{"runner/format/csv", "runner/format/jsonl", "runner/format/parquet", "runner/format/avro"},
	{"runner/internal/types/enc"},
	{"runner/format", "runner/internal/types/record"},
	{"runner/format/internal/seqfile"},
	{"runner/format/internal/codec", "runner/fs", "runner/format/writable"},
	{"runner/counters", "runner/internal/mem", "runner/format/internal/inorder", "internal/host/process", "runner/internal/types/hive"},
	{"internal/settings/variation"},
	{"conf"},
	{"internal"},
}

func layerOf(dir string) (row int, folder string) {
	for ; ; dir = path.Dir(dir) {
		if row := slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, dir) }); row >= 0 {
			return row, dir
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	eachImport(t, func(file, imported string) {
		dir, ours := strings.CutPrefix(imported, "gomr/")
		if !ours || strings.HasSuffix(file, "_test.go") {
			return
		}
		fromRow, from := layerOf(path.Dir(file))
		if toRow, to := layerOf(dir); to != from && toRow <= fromRow {
			t.Errorf("%s imports %s, but %s is not below %s", file, imported, to, from)
		}
	})
}

func TestUnsafeStaysInOneFile(t *testing.T) {
	const home = "runner/internal/mem/unsafe.go"
	var files []string
	eachImport(t, func(file, imported string) {
		if imported == "unsafe" {
			files = append(files, file)
		}
	})
	if !slices.Equal(files, []string{home}) {
		t.Errorf("unsafe is imported by %v; only %s may", files, home)
	}
}

// eachImport reads the source, so that it also sees files for other systems and build tags.
func eachImport(t *testing.T, visit func(file, imported string)) {
	t.Helper()
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			visit(name, imported)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
