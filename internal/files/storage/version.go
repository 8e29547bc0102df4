package storage

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"time"

	"gomr/runner/fs"
)

// ErrChanged says that a file or folder is no longer the one that was listed. A file that has only grown still is.
var ErrChanged = errors.New("after it was listed")

// Changed returns an ErrChanged that says what was done to p, such as "replaced".
func Changed(p fs.Path, how string) error { return fmt.Errorf("%s was %s %w", p, how, ErrChanged) }

// A Version is what a file was when it was listed. It can be stored.
type Version struct {
	ID                string
	Size              int64
	Modified, Changed int64 // in nanoseconds

	// Sample is a checksum of some of the file's bytes. It tells a file that has grown from one that was written
	// anew in place. It is 0 if none was taken.
	Sample uint32
	// Final says that the file may not grow either.
	Final bool
}

// VersionOf returns a listed file's version, without a sample.
func VersionOf(i fs.Info) Version {
	v := Version{ID: i.ID, Size: i.Size, Modified: i.ModTime.UnixNano()}
	if !i.ChangeTime.IsZero() {
		v.Changed = i.ChangeTime.UnixNano()
	}
	return v
}

// SampledVersion is VersionOf with a sample, where files can be rewritten in place. It describes the file as it is
// now, which may be longer than when it was listed.
func SampledVersion(ctx context.Context, e fs.Entry) (Version, error) {
	if e.Path.IsObjectStore() || e.Size == 0 {
		return VersionOf(e.Info), nil
	}
	r, err := OpenVersion(ctx, e.Path, VersionOf(e.Info))
	if err != nil {
		return Version{}, err
	}
	defer func() { _ = r.Close() }() // only read from
	version := VersionOf(r.opened)
	version.Sample, err = sample(r.file, version.Size)
	return version, err
}

const (
	samplePlaces = 8
	sampleSize   = 4 << 10
	// wholeSample is the size up to which a sample is all of a file.
	wholeSample = samplePlaces * sampleSize
)

// sample sums pieces of a file that are spread from its start to size. It moves a remote file's offset.
func sample(file fs.Reader, size int64) (uint32, error) {
	bytes, places := make([]byte, min(size, wholeSample)), 1
	if size > wholeSample {
		places = samplePlaces
	}
	each := len(bytes) / places
	for i := range places {
		offset := int64(i) * (size - int64(each)) / max(int64(places-1), 1) // the last ends at size
		err := readAt(file, bytes[i*each:][:each], offset)
		if err != nil && err != io.EOF { // a file that has shrunk gives another sum
			return 0, err
		}
	}
	if blocks, ok := file.(interface{ BlockID(offset int64) int64 }); ok && size > 0 {
		// Cutting a file short drops its later blocks, and the new ones have other numbers.
		bytes = binary.BigEndian.AppendUint64(bytes, uint64(blocks.BlockID(size-1)))
	}
	return crc32.ChecksumIEEE(bytes) | 1, nil
}

func readAt(file fs.Reader, p []byte, offset int64) (err error) {
	if local, ok := file.(io.ReaderAt); ok {
		_, err = local.ReadAt(p, offset)
	} else if _, err = file.Seek(offset, io.SeekStart); err == nil {
		_, err = io.ReadFull(file, p)
	}
	return err
}

// A VersionReader reads a file that must stay the Version that was listed.
type VersionReader struct {
	ctx     context.Context
	path    fs.Path
	version Version
	file    fs.Reader
	opened  fs.Info
	offset  int64
	sum     hash.Hash32 // of the bytes before offset; nil unless a remote file with no sample is read from its start
}

// OpenVersion is Open that fails with ErrChanged unless p is still that version.
func OpenVersion(ctx context.Context, p fs.Path, v Version) (*VersionReader, error) {
	file, err := p.Open(ctx)
	if errors.Is(err, os.ErrNotExist) {
		return nil, Changed(p, "removed")
	}
	if err != nil {
		return nil, err
	}
	r := &VersionReader{ctx: ctx, path: p, version: v, file: file}
	if err := r.start(); err != nil {
		_ = file.Close()
		return nil, err
	}
	return r, nil
}

// isRemoteFile reports whether the file can be changed in place without its Reader noticing, as on HDFS.
func (r *VersionReader) isRemoteFile() bool { return !r.path.IsLocal() && !r.path.IsObjectStore() }

func (r *VersionReader) start() (err error) {
	if !r.isRemoteFile() {
		return r.Check()
	}
	r.opened, err = r.file.Stat()
	if err != nil {
		return err
	}
	isPinned := r.version.Sample != 0 || r.version.Final
	if isPinned || r.opened.ID != r.version.ID || r.opened.Size < r.version.Size {
		err = r.compare(r.file, r.opened)
	} else {
		// This reader alone reads the file, so the version that it has opened will do.
		r.version, r.sum = VersionOf(r.opened), crc32.NewIEEE()
	}
	if err == nil {
		_, err = r.file.Seek(0, io.SeekStart)
	}
	return err
}

// Read fails with ErrChanged if the file ends before the size that it was listed with.
func (r *VersionReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	r.offset += int64(n)
	if r.sum != nil {
		_, _ = r.sum.Write(p[:n]) // it never fails
	}
	if err == io.EOF && r.offset < r.version.Size {
		err = Changed(r.path, "cut short")
	}
	return n, err
}

// Seek moves within the file.
func (r *VersionReader) Seek(offset int64, whence int) (int64, error) {
	at, err := r.file.Seek(offset, whence)
	if err == nil && at != r.offset {
		r.offset, r.sum = at, nil
	}
	return at, err
}

// Close closes the file without a Check.
func (r *VersionReader) Close() error { return r.file.Close() }

// Check fails with ErrChanged if what has been read may not be that version. Call it after the last Read.
func (r *VersionReader) Check() error {
	if r.isRemoteFile() {
		return r.checkByName()
	}
	err := r.checkHandle()
	if errors.Is(err, ErrChanged) && r.opened.Size == r.version.Size && r.opened.ID == r.version.ID {
		// An append sets the time before the size, so one that is under way looks like a rewrite.
		time.Sleep(20 * time.Millisecond)
		err = r.checkHandle()
	}
	return err
}

func (r *VersionReader) checkHandle() (err error) {
	r.opened, err = r.file.Stat()
	if err != nil {
		return err
	}
	return r.compare(r.file, r.opened)
}

// checkByName asks the server what has become of the file. Its blocks are read by their own numbers, so that it does
// no harm if the name has passed to another file.
func (r *VersionReader) checkByName() error {
	now, err := r.path.Stat(r.ctx)
	if errors.Is(err, os.ErrNotExist) || err == nil && (now.ID != r.opened.ID || now.ModTime.Equal(r.opened.ModTime)) {
		return nil
	}
	if err != nil {
		return err
	}
	again, err := r.path.Open(r.ctx)
	if err != nil {
		return err
	}
	defer func() { _ = again.Close() }() // only read from
	if r.sum != nil {
		return r.compareSums(again)
	}
	now, err = again.Stat()
	if err != nil {
		return err
	}
	return r.compare(again, now)
}

// compareSums fails unless a file still starts with the bytes that have been read.
func (r *VersionReader) compareSums(file fs.Reader) error {
	sum := crc32.NewIEEE()
	_, err := io.CopyN(sum, file, r.offset)
	if err == io.EOF || err == nil && sum.Sum32() != r.sum.Sum32() {
		return Changed(r.path, "rewritten")
	}
	return err
}

// compare fails unless the open file that info describes is the version, or has only grown since.
func (r *VersionReader) compare(file fs.Reader, info fs.Info) error {
	then, now := r.version, VersionOf(info)
	touched := now.Modified != then.Modified
	switch {
	case now.ID != then.ID:
		return Changed(r.path, "replaced")
	case now.Size < then.Size:
		return Changed(r.path, "cut short")
	case r.path.IsObjectStore():
		return nil
	case touched && then.Sample == 0 && (then.Final || r.isRemoteFile()):
		return Changed(r.path, "written to")
	case then.Size == 0 || !touched && now.Changed == then.Changed && (now.Size == then.Size || r.isRemoteFile()):
		return nil
	case r.path.IsLocal() && touched && now.Size == then.Size && (then.Sample == 0 || then.Size > wholeSample):
		return Changed(r.path, "rewritten")
	case then.Sample == 0:
		return nil
	}
	sum, err := sample(file, then.Size)
	if err == nil && sum != then.Sample {
		return Changed(r.path, "rewritten")
	}
	return err
}
