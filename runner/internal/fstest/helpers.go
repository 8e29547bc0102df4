package fstest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gomr/conf"
	"gomr/runner/fs"
)

// Check ends the test if a step has failed.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must unwraps a result in a test's set-up.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ErrOf drops a result, and keeps its error.
func ErrOf[T any](_ T, err error) error { return err }

// WantErr wants an error that has the words, and is of the kind unless that is nil.
func WantErr(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v %q", err, kind, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q lacks %q", err, word)
		}
	}
}

// WantOutage wants an error that has the words, and cannot be taken for an answer about the file.
func WantOutage(t *testing.T, err error, words ...string) {
	t.Helper()
	WantErr(t, err, nil, words...)
	for _, answer := range []error{os.ErrNotExist, os.ErrExist, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(err, answer) {
			t.Errorf("%q passes for %q", err, answer)
		}
	}
	t.Log(err)
}

// Configured sets pairs of a key and a value on a copy of c, and returns its file systems until the test ends.
func Configured(t *testing.T, c *conf.Conf, pairs ...string) *fs.Systems {
	c = c.Clone()
	for pair := range slices.Chunk(pairs, 2) {
		c.Set(pair[0], pair[1])
	}
	s := fs.NewSystems(c)
	t.Cleanup(s.Close)
	return s
}

// Put writes a new file, and makes its folder.
func Put(t *testing.T, p fs.Path, data []byte) {
	t.Helper()
	Check(t, p.Dir().MkdirAll(ctx))
	w, err := p.Create(ctx)
	Check(t, err)
	Check(t, ErrOf(w.Write(data)))
	Check(t, w.Close())
}

// Read returns a whole file.
func Read(p fs.Path) ([]byte, error) {
	r, err := p.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return io.ReadAll(r)
}

// WantRest reads to the end, and compares.
func WantRest(t *testing.T, r io.Reader, want []byte) {
	t.Helper()
	got, err := io.ReadAll(r)
	Check(t, err)
	if !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes %.20q, want %d bytes %.20q", len(got), got, len(want), want)
	}
}

// WantFile compares a whole file.
func WantFile(t *testing.T, p fs.Path, want []byte) {
	t.Helper()
	got, err := Read(p)
	Check(t, err)
	WantRest(t, bytes.NewReader(got), want)
}

// WantNames compares a folder's listing.
func WantNames(t *testing.T, dir fs.Path, want ...string) {
	t.Helper()
	var got []string
	for _, info := range Must(dir.List(ctx)) {
		got = append(got, info.Name)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s holds %q, want %q", dir, got, want)
	}
}

// Noise returns random bytes, which are the same for the same size.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}
