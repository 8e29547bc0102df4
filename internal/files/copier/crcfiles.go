package copier

import (
	"context"
	"io"
	"slices"
	"strings"

	"gomr/internal/files/commit/published"
	"gomr/runner/fs"
)

// Hadoop keeps the checksums of a local file NAME in .NAME.crc. It hides that file from listings,
// and refuses to read NAME once the two disagree.
const checksumMagic = "crc\x00"

// IsChecksum reports whether p is such a file. It also looks inside, so
// that a user's file with such a name is neither hidden nor deleted.
func IsChecksum(ctx context.Context, p fs.Path) bool {
	if !strings.HasSuffix(p.Name, ".crc") || !strings.HasPrefix(p.Base(), ".") || !p.IsLocal() {
		return false
	}
	if info, err := p.Stat(ctx); err != nil || !info.Regular() {
		return false
	}
	f, err := p.Open(ctx)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	start, _ := io.ReadAll(io.LimitReader(f, int64(len(checksumMagic))))
	return string(start) == checksumMagic
}

// DropChecksum removes the checksums of a file that has changed or gone.
func DropChecksum(ctx context.Context, p fs.Path) error {
	if side := p.Dir().Join("." + p.Base() + ".crc"); IsChecksum(ctx, side) {
		return side.Remove(ctx)
	}
	return nil
}

// ListData lists a folder for a copy or another reader of data: without checksums and unpublished files.
func ListData(ctx context.Context, dir fs.Entry) ([]fs.Entry, error) {
	entries, err := published.Children(ctx, dir, func(string) bool { return true })
	return WithoutChecksums(ctx, entries), err
}

// WithoutChecksums takes those files out of a listing.
func WithoutChecksums(ctx context.Context, entries []fs.Entry) []fs.Entry {
	return slices.DeleteFunc(entries, func(e fs.Entry) bool { return IsChecksum(ctx, e.Path) })
}
