package copier

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// compare finds the old files that are already the sources'. A time proves little: a part is written long before it
// is published, and an older version can be moved back into place.
func (p *Plan) compare(ctx context.Context) {
	var comparing errgroup.Group
	comparing.SetLimit(p.Threads)
	var visit func(s *step, inResult bool)
	visit = func(s *step, inResult bool) {
		switch {
		case s.err != nil || s.old == nil:
		case s.kind == folder:
			inResult = inResult || s.entry(published.SuccessName) != nil
			for _, entry := range s.entries {
				visit(entry, inResult)
			}
		case p.Existing == Update && !s.skipped:
			comparing.Go(func() error {
				s.skipped = p.isUpToDate(ctx, s, inResult)
				return nil
			})
		case p.Existing == Leave && inResult:
			comparing.Go(func() error {
				s.differs = !sameBytes(ctx, s.source.Entry, *s.old)
				return nil
			})
		}
	}
	visit(p.root, false)
	_ = comparing.Wait() // a file that cannot be read differs, and its copy says why
}

func (p *Plan) isUpToDate(ctx context.Context, s *step, inResult bool) bool {
	source, old := s.source.Entry, *s.old
	_, _, hasBlocks := fs.As[storage.Replicas](old.Path)
	switch {
	case old.Link || source.Size != old.Size:
		return false
	case hasBlocks && p.Keep.BlockSize && source.Size > 0 && source.BlockSize != old.BlockSize:
		return false
	case p.TrustTimes && !inResult:
		return source.ModTime.UnixMilli() <= old.ModTime.UnixMilli()
	}
	return sameBytes(ctx, source, old)
}

// sameBytes compares two files, and reads them only if their servers cannot tell.
func sameBytes(ctx context.Context, a, b fs.Entry) bool {
	switch {
	case !a.Regular() || !b.Regular() || a.Size != b.Size:
		return false
	case a.Size == 0 || matchesETag(ctx, a, b) || matchesETag(ctx, b, a):
		return true
	}
	if same, err := sameChecksums(ctx, a.Path, b.Path); err == nil {
		return same
	}
	err := read(ctx, a, false, func(first io.Reader) error {
		return read(ctx, b, false, func(second io.Reader) error { return compareStreams(first, second) })
	})
	return err == nil
}

// matchesETag reports whether an object's ETag proves that it is a copy of the file. That of an object which was sent
// in one piece is mostly its MD5. A mismatch proves nothing.
func matchesETag(ctx context.Context, object, file fs.Entry) bool {
	if !object.Path.IsObjectStore() {
		return false
	}
	sum, err := hex.DecodeString(strings.Trim(object.ID, `"`))
	switch {
	case file.Path.IsObjectStore():
		return object.ID == file.ID && (err == nil || strings.Contains(object.ID, "-")) && len(object.ID) >= 2*md5.Size
	case err != nil || len(sum) != md5.Size:
		return false
	}
	hash := md5.New()
	return Send(ctx, hash, file) == nil && bytes.Equal(hash.Sum(nil), sum)
}

func sameChecksums(ctx context.Context, a, b fs.Path) (bool, error) {
	first, firstName, ok1 := fs.As[storage.Checksummer](a)
	second, secondName, ok2 := fs.As[storage.Checksummer](b)
	if !ok1 || !ok2 {
		return false, errors.ErrUnsupported
	}
	one, err1 := first.Checksum(ctx, firstName)
	other, err2 := second.Checksum(ctx, secondName)
	if err1 != nil || err2 != nil || one.Algorithm != other.Algorithm { // as with other block sizes
		return false, errors.ErrUnsupported
	}
	return bytes.Equal(one.Bytes, other.Bytes), nil
}

var errDiffers = errors.New("the files differ")

func compareStreams(first, second io.Reader) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	a, b := buffer[:bufferSize/2], buffer[bufferSize/2:]
	for {
		n, err1 := io.ReadFull(first, a)
		m, err2 := io.ReadFull(second, b)
		isEnd := err1 == io.EOF || err1 == io.ErrUnexpectedEOF //nolint:errorlint // a wrapped one is a failure
		switch {
		case !bytes.Equal(a[:n], b[:m]) || err1 != err2: //nolint:errorlint // likewise
			return errDiffers
		case isEnd:
			return nil
		case err1 != nil:
			return err1
		}
	}
}
