package format

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"gomr/conf"
	"gomr/internal/files/storage"
	"gomr/runner/format/internal/codec"
	"gomr/runner/format/writable"
)

// A DataError says that a file's bytes are not what its format needs, so that reading it again will not help.
type DataError struct {
	Place string // the file, with the line or offset if that is known
	Err   error
}

func (e *DataError) Error() string { return fmt.Sprintf("%s: %v", e.Place, e.Err) }
func (e *DataError) Unwrap() error { return e.Err }

// A RecordError is a format's error about the record at an offset. The engine adds the file and the line.
type RecordError struct {
	Offset int64
	Err    error
}

func (e *RecordError) Error() string { return e.Err.Error() }
func (e *RecordError) Unwrap() error { return e.Err }

// A Reader is the Records of a split with the file that they come from.
type Reader struct {
	Records
	File *File

	pairs Pairs // nil for lines
	key   [8]byte
}

// Open returns a Reader of the split, which the caller closes. The reporter may be nil.
func (in *Input) Open(ctx context.Context, s Split, reporter Reporter) (*Reader, error) {
	f, err := in.openFile(ctx, s, reporter)
	if err != nil {
		return nil, err
	}
	r := &Reader{File: f}
	r.Records, err = in.Format.Open(f)
	if err != nil {
		defer f.close()
		return nil, f.blame(err)
	}
	r.pairs, _ = r.Records.(Pairs)
	return r, nil
}

// HasKeys reports whether the records have other keys than their offsets.
func (r *Reader) HasKeys() bool { return r.pairs != nil }

// Key returns the current record's key, which is lent until the next call of Next.
func (r *Reader) Key() []byte {
	if r.pairs != nil {
		return r.pairs.Key()
	}
	return binary.BigEndian.AppendUint64(r.key[:0], uint64(r.Offset()))
}

// Types says how to read the bytes of keys and values.
func (r *Reader) Types() (key, value writable.Type) {
	if r.pairs != nil {
		return r.pairs.Types()
	}
	return writable.Long, writable.Text
}

// Err returns the failure that stopped Next, or says that the file has changed since it was listed.
// Call it before Close.
func (r *Reader) Err() error {
	if err := r.Records.Err(); err != nil || r.File.stored == nil {
		return r.File.blame(err)
	}
	return r.File.stored.Check()
}

// blame puts a format's error down to the file system, a setting or the file's bytes.
func (f *File) blame(err error) error {
	if err == nil {
		return nil
	}
	if failure := f.failure.Load(); failure != nil {
		return *failure
	}
	if f.stored != nil {
		if changed := f.stored.Check(); errors.Is(changed, storage.ErrChanged) {
			return changed
		}
	}
	if _, isSetting := errors.AsType[*conf.Error](err); isSetting {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, codec.ErrCutShort) {
		err = fmt.Errorf("the file is cut short: %w", err)
	}
	return &DataError{f.Path.String(), err}
}

// Progress returns how much of the split's length has been read.
func (r *Reader) Progress() int64 {
	f := r.File
	if f.decoded {
		return min(max(f.position.Load()-f.Start, 0), f.Length)
	}
	return min(max(r.Offset()-f.Start, 0), f.Length)
}

// Close releases the file and ends the loan of the current record.
func (r *Reader) Close() {
	if closer, ok := r.Records.(interface{ Close() }); ok {
		closer.Close()
	}
	r.File.close()
}

// FromTop returns a Reader of all of the split's file.
func (in *Input) FromTop(ctx context.Context, s Split) (*Reader, error) {
	return in.Open(ctx, s.whole(), nil)
}

// Explain gives the line to an error of Open or of a Reader, if it is about one record. It reads the file from its
// top and prefers the first such error that it meets, since a later one may merely follow from that.
func (in *Input) Explain(ctx context.Context, s Split, err error) error {
	bad, ok := errors.AsType[*RecordError](err)
	if !ok {
		return err
	}
	if _, isText := in.Format.(LineFormat); isText && s.Start > 0 {
		if first, ok := errors.AsType[*RecordError](in.readUpTo(ctx, s, bad.Offset)); ok {
			bad = first
		}
	}
	return &DataError{in.Locate(ctx, s, bad.Offset), bad.Err}
}

func (in *Input) readUpTo(ctx context.Context, s Split, offset int64) error {
	r, err := in.FromTop(ctx, s)
	if err != nil {
		return err
	}
	defer r.Close()
	for ctx.Err() == nil {
		if _, ok := r.Next(); !ok || r.Offset() >= offset {
			break
		}
	}
	return r.Err()
}

// Here returns the function that names the current record, for an error. It may be called after Close.
func (r *Reader) Here() func() string {
	f := r.File
	if placer, ok := r.Records.(interface{ Place() string }); ok {
		place := placer.Place()
		return func() string { return fmt.Sprintf("%s, %s", f.Path, place) }
	}
	offset := r.Offset()
	return func() string { return f.input.Locate(f.ctx, f.Split, offset) }
}

// Locate names the record at offset as file:line. It counts from the top of the file, so it is for errors only.
func (in *Input) Locate(ctx context.Context, s Split, offset int64) string {
	if s.IsRange() {
		return fmt.Sprintf("row %d", offset)
	}
	line, err := in.lineAt(ctx, s, offset)
	if err != nil {
		return fmt.Sprintf("%s at offset %d", s.Path, offset)
	}
	return fmt.Sprintf("%s:%d", s.Path, line)
}

func (in *Input) lineAt(ctx context.Context, s Split, offset int64) (int, error) {
	text, ok := in.Format.(LineFormat)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	f, err := in.openFile(ctx, s.whole(), nil)
	if err != nil {
		return 0, err
	}
	defer f.close()
	if f.isBzip2() && s.Start > 0 {
		before, err := f.textBefore(s)
		if err != nil {
			return 0, err
		}
		offset += before - s.Start
	}
	return text.LineAt(ctx, f, offset)
}
