package format_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	avrogo "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/runner/format"
	"gomr/runner/format/avro"
	"gomr/runner/format/parquet"
	"gomr/runner/fs"
)

// readLines returns the records of all of a file's splits, and how many of those had any.
func readLines(t testing.TB, name format.Name, content []byte, splitSize int) (lines string, busy int, err error) {
	c, path := conf.New(), filepath.Join(t.TempDir(), "in")
	c.Set(common.MaxSplitKey.Name, fmt.Sprint(splitSize))
	c.Set(format.MaxLineKey.Name, "1m")
	in, err := format.NewInput(c, name)
	if err != nil || os.WriteFile(path, content, 0o600) != nil {
		t.Fatal(err)
	}
	in.Paths = []string{path}
	splits, err := in.Splits(t.Context(), c, fs.NewSystems(c), format.SplitOptions{})
	var text bytes.Buffer
	for i := 0; i < len(splits) && err == nil; i++ {
		var r *format.Reader
		r, err = in.Open(t.Context(), splits[i], nil)
		if err != nil {
			break
		}
		before := text.Len()
		for line, ok := r.Next(); ok && text.Len() < 1<<20; line, ok = r.Next() {
			fmt.Fprintf(&text, "%s\n", line)
		}
		busy += min(text.Len()-before, 1)
		err = r.Err()
		r.Close()
	}
	return text.String(), busy, err
}

type item struct {
	ID   int64    `parquet:"id" avro:"id"`
	Tags []string `parquet:"tags" avro:"tags"`
}

// sampleFiles returns the same rows in both formats, in groups of seven, and as lines.
func sampleFiles(t testing.TB, rows int) (files map[format.Name][]byte, lines string) {
	var columns, blocks bytes.Buffer
	p := parquetgo.NewGenericWriter[item](&columns, parquetgo.MaxRowsPerRowGroup(7))
	a, err := ocf.NewWriter(&blocks, avrogo.MustSchemaFor[item](), ocf.WithBlockCount(7))
	for i := 0; i < rows && err == nil; i++ {
		row := item{int64(i), []string{"a", "b"}[:i%3]}
		lines += fmt.Sprintf(`{"id":%d,"tags":%s}`, i, strings.ReplaceAll(fmt.Sprintf("%q", row.Tags), " ", ",")) + "\n"
		_, err = p.Write([]item{row})
		if err == nil {
			err = a.Encode(&row)
		}
	}
	if err != nil || p.Close() != nil || a.Close() != nil {
		t.Fatal(err)
	}
	return map[format.Name][]byte{parquet.Format: columns.Bytes(), avro.Format: blocks.Bytes()}, lines
}

func TestEveryRowIsReadOnceAtAnySplitSize(t *testing.T) {
	files, want := sampleFiles(t, 30)
	for name, content := range files {
		for _, size := range []int{5, 16, 17, 50, 101, 1 << 20} {
			got, busy, err := readLines(t, name, content, size)
			if err != nil || got != want || size < 20 && busy != 5 {
				t.Errorf("%s in splits of %d: %d splits gave %s%v", name, size, busy, got, err)
			}
		}
	}
}

func TestATableThatIsCutShortFails(t *testing.T) {
	files, _ := sampleFiles(t, 30)
	for name, content := range files {
		for _, size := range []int{1, 3, 40, len(content) - 20, len(content) - 1} {
			if _, _, err := readLines(t, name, content[:size], 100); err == nil {
				t.Errorf("%s: %d of %d bytes passed", name, size, len(content))
			}
		}
	}
}

func TestHivesTimestamps(t *testing.T) {
	type row struct{ At deprecated.Int96 }
	var file bytes.Buffer
	if err := parquetgo.Write(&file, []row{{deprecated.Int96{1, 1, 2_440_589}}}); err != nil {
		t.Fatal(err)
	}
	if got, _, err := readLines(t, parquet.Format, file.Bytes(),
		1<<20); got != `{"At":"1970-01-02T00:00:04.294967297Z"}`+"\n" {
		t.Errorf("got %s%v", got, err)
	}
}

func FuzzTablesDoNotPanic(f *testing.F) {
	files, _ := sampleFiles(f, 9)
	for _, content := range files {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		name := avro.Format
		if bytes.HasPrefix(content, []byte("PAR1")) {
			name = parquet.Format
		}
		_, _, _ = readLines(t, name, content, 1<<20)
	})
}
