package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/fs"
)

// A result is one version of an output.
type result struct {
	*output
	dir     fs.Path // zero if the run did not write it; for standard output, a file
	systems *fs.Systems

	all     sum            // of the lines, wherever they lie
	parts   map[string]sum // of each part's lines
	buckets *buckets
}

// at returns the same output as another run has left it in dir.
func (r *result) at(dir fs.Path) *result {
	return &result{output: r.output, dir: dir, systems: r.systems}
}

// scan shows each line to visit, which must not keep its head.
func (r *result) scan(ctx context.Context, visit func(line)) error {
	switch {
	case r.dir.FS == nil:
		return nil
	case r.output == printed:
		return scanPrinted(ctx, r.dir, visit)
	}
	return r.scanFolder(ctx, visit)
}

func scanPrinted(ctx context.Context, file fs.Path, visit func(line)) error {
	text, err := os.Open(file.Name)
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }() // only read from
	w := newLineWriter(ctx, "", visit)
	defer w.flush()
	_, err = io.Copy(w, text)
	return err
}

func (r *result) scanFolder(ctx context.Context, visit func(line)) error {
	root, err := r.dir.Entry(ctx)
	if err != nil {
		return err
	}
	return fs.Walker{Follow: fs.FollowAll, Visit: func(n *fs.Node) error {
		switch {
		case n.Parent != nil && fs.IsHidden(n.Name):
			return fs.SkipDir
		case n.Dir:
			return nil
		}
		return r.scanFile(ctx, n.Entry, path.Dir(n.Rel()), visit)
	}}.Walk(ctx, root)
}

func (r *result) scanFile(ctx context.Context, file fs.Entry, below string, visit func(line)) error {
	name, isPart := partName(file.Name, r.job.Reduces == 0)
	w := newLineWriter(ctx, path.Join(below, name), visit)
	defer w.flush()

	kind := formatOf(r.job.Conf)
	if kind == "csv" && isPart && strings.Contains(file.Name, ".csv") {
		w.skip = 1 // each part has a header, and the splits decide how many parts there are
	}
	var err error
	if _, unknown := format.FindInput(string(kind)); isPart && unknown == nil && !slices.Contains(printable, kind) {
		err = r.printRecords(ctx, w, file, kind)
	} else {
		err = format.Print(ctx, w, file)
	}
	if _, named := errors.AsType[*format.DataError](err); err != nil && !named {
		return fmt.Errorf("read %s: %w", file.Path, err)
	}
	return err
}

// printable are the formats that format.Print shows with a record to a line.
var printable = []format.Name{format.Text, format.Sequence, "csv", "jsonl", "parquet", "avro"}

// formatOf is the format in which a job wrote.
func formatOf(c *conf.Conf) format.Name {
	// A Go job has the first key. A streaming job has the second, unless that names the wrapper for the third.
	for _, key := range []string{
		format.OutputFormatKey.Name, "mapred.output.format.class", "mapreduce.output.lazyoutputformat.outputformat",
	} {
		name, _ := c.String(key, "") // the job has read it
		if found, err := format.FindOutput(name); err == nil {
			return found.Name
		}
	}
	return format.Text
}

// printRecords reads a file through the input format that has its output format's name.
func (r *result) printRecords(ctx context.Context, w io.Writer, file fs.Entry, kind format.Name) error {
	in, err := format.NewInput(r.job.Conf, kind)
	if err != nil {
		return err
	}
	in.Paths = []string{file.Path.URI()}
	splits, err := in.Splits(ctx, r.job.Conf, r.systems, format.SplitOptions{})
	for i := 0; i < len(splits) && err == nil; i++ {
		err = printSplit(ctx, w, in, splits[i])
	}
	return err
}

func printSplit(ctx context.Context, w io.Writer, in *format.Input, split format.Split) error {
	records, err := in.Open(ctx, split, nil)
	if err != nil {
		return err
	}
	defer records.Close()
	keyType, valueType := records.Types()
	var text []byte
	for value, ok := records.Next(); ok; value, ok = records.Next() {
		text = text[:0]
		if records.HasKeys() {
			text = append(keyType.AppendText(text, records.Key()), '\t')
		}
		text = append(valueType.AppendText(text, value), '\n')
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return records.Err()
}

var (
	// partFile matches a name's start, its kind of task if it says, its number and its suffix, before any extension.
	partFile = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(.+)-([mr])|(part))-(\d{5,})(-[^.]*)?(?:\.|$)`)
	})
	digits = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\d+`)
	})
)

// partName is the name under which a file's lines are compared. It drops what is not the job's doing: the codec, which
// of Hadoop's two ways names the parts, and the numbers of map tasks, which follow the splits.
func partName(file string, mapOnly bool) (name string, isPart bool) {
	m := partFile().FindStringSubmatch(file)
	if m == nil { // a task has written it by itself, and keeps it apart from the others' by a number or an id
		return digits().ReplaceAllString(file, "*"), false
	}
	start, task, number, suffix := m[1]+m[3], m[2], m[4], m[5]
	if mapOnly || task == "m" {
		number = "*"
	}
	return start + "-" + number + suffix, true
}
