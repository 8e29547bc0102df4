package format

import (
	"bytes"
	"context"
	"io"
	"math"
	"sync"
	"sync/atomic"

	"github.com/klauspost/readahead"
	"golang.org/x/text/encoding/unicode"

	"gomr/internal/files/storage"
	"gomr/runner/counters"
	"gomr/runner/format/internal/codec"
	"gomr/runner/fs"
)

// A Reporter takes what a format has to tell about the records that it reads.
type Reporter interface {
	// Counter returns one of the job's own counters.
	Counter(group, name string) *counters.Counter
	// Notice shows the user a line, once however many tasks give it.
	Notice(text string)
}

// silent is the Reporter of reading that is no part of a task.
type silent struct{}

func (silent) Counter(_, _ string) *counters.Counter { return new(counters.Counter) }
func (silent) Notice(string)                         {}

// A File is an input file that is open for one split. Read and Seek reach all of it, as it is stored.
type File struct {
	Split
	Reporter

	ctx          context.Context
	input        *Input
	stored       *storage.VersionReader
	decompressed io.Closer
	blocks       *codec.Bzip2Split // decompressed, if it is that
	decoded      bool              // offsets count the bytes that a decoder gives

	// A decompressor reads ahead on a goroutine of its own.
	position atomic.Int64
	failure  atomic.Pointer[error] // the file system's, which a retry may cure
}

func (in *Input) openFile(ctx context.Context, s Split, reporter Reporter) (*File, error) {
	if reporter == nil {
		reporter = silent{}
	}
	f := &File{Split: s, Reporter: reporter, ctx: ctx, input: in}
	if s.IsRange() {
		return f, nil
	}
	var err error
	f.stored, err = storage.OpenVersion(ctx, s.Path, s.Version)
	if err == nil {
		f.stored.ExpectEnd(s.Start + s.Length + blockSize) // for the rest of the last record
	}
	return f, err
}

// Read fails if the file ends before the size that it was listed with.
func (f *File) Read(p []byte) (int, error) {
	n, err := f.stored.Read(p)
	f.position.Add(int64(n))
	if err != nil && err != io.EOF {
		return n, f.fail(err)
	}
	return n, err
}

// Seek moves within the stored bytes. It costs nothing if the file is there already.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if whence == io.SeekStart && offset == f.position.Load() {
		return offset, nil
	}
	position, err := f.stored.Seek(offset, whence)
	if err != nil {
		return 0, f.fail(err)
	}
	f.position.Store(position)
	return position, nil
}

// ReadAt fetches just the given bytes of the file, as it is stored, for a format that reads a few parts of it. Unlike
// most such methods it serves one goroutine, and a format that calls it must not call Read.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n := int(max(min(int64(len(p)), f.FileSize()-offset), 0))
	if err := f.stored.Fill(p[:n], offset); err != nil {
		return 0, f.fail(err)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *File) fail(err error) error {
	f.failure.Store(&err)
	return err
}

// End is the offset at which the split ends. Once Content or Text has found that the file must be decoded, and for a
// file that reports no size, there is no such bound.
func (f *File) End() int64 {
	if f.decoded || f.FileSize() == 0 {
		return math.MaxInt64
	}
	return f.Start + f.Length
}

// Compressed reports whether the file's name selects a codec.
func (f *File) Compressed() bool { return codec.ForFile(f.Path.Name) != nil }

// Content returns the file's bytes from its top, decompressed if need be. It ends any earlier reader.
func (f *File) Content() (io.Reader, error) {
	f.stopDecompressing()
	if f.isBzip2() {
		return f.openBlocks(0)
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	c := codec.ForFile(f.Path.Name)
	if c == nil {
		return f, nil
	}
	r, err := decompress(c, f, f.FileSize())
	if err != nil {
		return nil, err
	}
	f.decompressed, f.decoded = r, true
	return r, nil
}

// leastAhead is the size from which a file is worth a second core. Smaller ones come in numbers that fill the cores.
const leastAhead = 2 << 20

// decompress works ahead of its reader on a second core, unless the file is small.
func decompress(c *codec.Codec, stored io.Reader, size int64) (io.ReadCloser, error) {
	r, err := c.NewReader(stored)
	if err != nil || size <= leastAhead {
		return r, err
	}
	return readahead.NewReadCloserSize(r, 4, 2*blockSize)
}

const byteOrderMark = "\ufeff"

// Text is Content for a text file: UTF-16 is decoded, and a byte order mark is left out. It also returns the offset
// of the text's first byte. It refuses a file that is plainly not text.
func (f *File) Text() (text io.Reader, offset int64, err error) {
	content, err := f.Content()
	if err != nil {
		return nil, 0, err
	}
	head, err := io.ReadAll(io.LimitReader(content, sniffSize))
	if err == nil {
		err = f.refuseBinary(head)
	}
	if err != nil {
		return nil, 0, err
	}
	if rest, ok := bytes.CutPrefix(head, []byte(byteOrderMark)); ok {
		return io.MultiReader(bytes.NewReader(rest), content), int64(len(byteOrderMark)), nil
	}
	text = io.MultiReader(bytes.NewReader(head), content)
	if isUTF16(head) {
		f.decoded = true
		text = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(text)
	}
	return text, 0, nil
}

// IsPlainText reports whether Text gives the bytes as they are stored, so that a reader can start in the middle.
func (f *File) IsPlainText() (bool, error) {
	if f.Compressed() {
		return false, nil
	}
	_, _, err := f.Text()
	return !f.decoded, err
}

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// FromTop calls read with the same file, opened again as a split that is all of it.
func (f *File) FromTop(read func(whole *File) error) error {
	whole, err := f.input.openFile(f.ctx, f.whole(), nil)
	if err != nil {
		return err
	}
	defer whole.close()
	err = read(whole)
	if failure := whole.failure.Load(); failure != nil {
		return f.fail(*failure)
	}
	return err
}

// Shared returns what find says about the whole of a file, such as its header. The splits of the file that one
// process reads mostly share a single successful call. There is one for each type T.
func Shared[T any](f *File, find func() (T, error)) (T, error) {
	if f.Split == f.whole() {
		return find()
	}
	stored, known := f.input.shared.LoadOrStore(sharedKey[T]{f.Path}, new(sharedValue[T]))
	if !known && f.input.sharedCount.Add(1)%mostShared == 0 {
		f.input.shared.Clear()
	}
	shared := stored.(*sharedValue[T])
	shared.Lock()
	defer shared.Unlock()
	if shared.found {
		return shared.value, nil
	}
	value, err := find()
	shared.value, shared.found = value, err == nil
	return value, err
}

// mostShared keeps memory from growing with the number of files. A file's splits are read at about the same time.
const mostShared = 256

type sharedKey[T any] struct{ path fs.Path }

type sharedValue[T any] struct {
	sync.Mutex
	value T
	found bool
}

func (f *File) stopDecompressing() {
	if f.decompressed != nil {
		_ = f.decompressed.Close() // only read from
		f.decompressed = nil
	}
}

func (f *File) close() {
	f.stopDecompressing()
	if f.stored != nil {
		_ = f.stored.Close() // only read from
	}
}
