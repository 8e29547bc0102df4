package sidefiles

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// A tree is a folder that an archive is unpacked into. Nothing can be written outside it, even through a link.
type tree struct {
	ctx  context.Context
	root *os.Root
}

func (t tree) write(name string, src io.Reader) error {
	dst, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	for err == nil {
		err = context.Cause(t.ctx)
		if err == nil {
			_, err = io.CopyN(dst, src, 8<<20)
		}
	}
	if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		err = nil
	}
	return errors.Join(err, dst.Close())
}

// place makes room for an archive's entry, which replaces an earlier one, and returns its name in the tree.
func (t tree) place(entry string, dir bool) (string, error) {
	name := inside(entry)
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("its entry %q would lie outside its folder", entry)
	}
	if dir {
		return name, t.root.MkdirAll(name, dirMode)
	}
	_ = t.root.Remove(name) // creating it reports what is in the way
	return name, t.root.MkdirAll(path.Dir(name), dirMode)
}

// inside drops a leading slash, as tar does.
func inside(entry string) string { return path.Clean(strings.TrimLeft(entry, "/")) }

// seekingReader gives one goroutine a ReaderAt, and seeks only when it must, since that is slow on HDFS.
type seekingReader struct {
	io.ReadSeeker
	at int64
}

func (r *seekingReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset != r.at {
		if _, err := r.Seek(offset, io.SeekStart); err != nil {
			return 0, err
		}
	}
	n, err := io.ReadFull(r, p)
	r.at = offset + int64(n)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

func (t tree) unzip(src io.ReadSeeker, size int64) error {
	archive, err := zip.NewReader(&seekingReader{ReadSeeker: src}, size)
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		if err := t.unzipEntry(entry); err != nil {
			return err
		}
	}
	return nil
}

func (t tree) unzipEntry(entry *zip.File) error {
	name, err := t.place(entry.Name, entry.Mode().IsDir())
	if err != nil || entry.Mode().IsDir() {
		return err
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return t.write(name, content)
}

func (t tree) untar(file io.ReadSeeker, _ int64) (err error) {
	buffered := bufio.NewReaderSize(file, 128<<10)
	var src io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		src, err = gzip.NewReader(buffered)
		if err != nil {
			return err
		}
	}
	for archive := tar.NewReader(src); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, src) // as far as gzip's checksum
			return err
		}
		if err == nil {
			err = t.untarEntry(entry, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (t tree) untarEntry(entry *tar.Header, content io.Reader) error {
	name, err := t.place(entry.Name, entry.Typeflag == tar.TypeDir)
	if err != nil {
		return err
	}
	switch entry.Typeflag {
	case tar.TypeSymlink: // it may point anywhere, as a virtual environment's python does
		return t.root.Symlink(entry.Linkname, name)
	case tar.TypeLink:
		return t.root.Link(inside(entry.Linkname), name)
	case tar.TypeReg, tar.TypeGNUSparse:
		if err := t.write(name, content); err != nil {
			return err
		}
		return t.root.Chtimes(name, entry.ModTime, entry.ModTime) // compiled Python is valid by these
	}
	return nil
}
