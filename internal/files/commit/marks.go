package commit

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/storage"
	"gomr/runner/format"
	"gomr/runner/fs"
)

// --overwrite replaces only what a job published. Part files are known by their names. Everything else that a run
// publishes gets a mark with the run's name, which is an extended attribute and so adds no file to the output.

// A mark is the name of a run. That of a folder goes on with the entries that cannot bear their own, such as links.
type mark struct {
	run     string
	entries []string
}

// readMark returns the zero mark for a path that has none, and fails with errors.ErrUnsupported where none can.
func readMark(ctx context.Context, p fs.Path) (mark, error) {
	attributes, name, ok := fs.As[storage.Attributes](p)
	if !ok {
		return mark{}, errors.ErrUnsupported
	}
	text, err := attributes.Mark(ctx, name)
	fields := strings.Split(text, "/")
	return mark{fields[0], fields[1:]}, err
}

func (m mark) write(ctx context.Context, p fs.Path) error {
	attributes, name, ok := fs.As[storage.Attributes](p)
	if !ok {
		return errors.ErrUnsupported
	}
	return attributes.SetMark(ctx, name, strings.Join(append([]string{m.run}, m.entries...), "/"))
}

// vouchesFor reports whether the run that marked a folder also published the entry in it.
func (m mark) vouchesFor(ctx context.Context, entry fs.Entry) bool {
	if m.run == "" {
		return false
	}
	if slices.Contains(m.entries, entry.Name) {
		return true
	}
	own, _ := readMark(ctx, entry.Path) // one that cannot be read vouches for nothing
	return own.run == m.run && !entry.Link
}

// wasUploaded stands in for a mark on an object store.
func wasUploaded(ctx context.Context, entry fs.Entry) bool {
	store, name, ok := fs.As[storage.ObjectStore](entry.Path)
	if !ok || entry.Dir {
		return false
	}
	run, _ := store.StagedBy(ctx, name) // one that cannot be read vouches for nothing
	return run != ""
}

// taskFile matches what Hadoop's tasks write: NAME-m-NNNNN, NAME-r-NNNNN and part-NNNNN, with what follows.
var taskFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(part)|(.+)-[mr])-(\d{5}|[1-9]\d{5,})([-.].*)?$`)
})

// A fileName is the parts of a name that taskFile matches.
type fileName struct {
	base   string
	task   int
	ending string // without that of a codec
}

func parseFileName(name string) (parsed fileName, ok bool) {
	if format.CompressionOf(name).Ext() != "" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	match := taskFile().FindStringSubmatch(name)
	if match == nil {
		return parsed, false
	}
	task, _ := strconv.Atoi(match[3]) // too large a number gives the largest
	return fileName{match[1] + match[2], task, match[4]}, true
}

// withoutChecksum returns the name of the file that one of Hadoop's .NAME.crc is for, or else name.
func withoutChecksum(name string) string {
	if inner, ok := strings.CutSuffix(name, ".crc"); ok && strings.HasPrefix(inner, ".") {
		return inner[1:]
	}
	return name
}

// isStandard reports whether only a job would give a file this name.
func isStandard(name string) bool {
	name = withoutChecksum(name)
	switch name {
	case successName, emptyName, published.PublishingName:
		return true
	case "part-00000", "part-r-00000": // spares a small job the pattern
		return true
	}
	parsed, ok := parseFileName(name)
	return ok && parsed.base == "part" && parsed.ending == ""
}

// isNamedOutput reports whether a file in an unmarked result of so many files is named like errors-r-00000. Where
// no marks can be kept, it may also have the ending of a format.
func isNamedOutput(name string, files int, anyEnding bool) bool {
	parsed, ok := parseFileName(withoutChecksum(name))
	return ok && parsed.task < max(10_000, files) && (parsed.ending == "" || anyEnding) // in sales-m-20240 it is no task
}
