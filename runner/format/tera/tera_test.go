package tera

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/internal/settings/confstore"
	"gomr/runner/format"
	"gomr/runner/fs"
)

// countRows lists a file with the first content, and reads its splits once it has the second.
func countRows(t *testing.T, listed, read, splitSize string) (rows int, err error) {
	name, c := filepath.Join(t.TempDir(), "in"), conf.New()
	c.SetLiteral(format.InputDirKey.Name, confstore.JoinList([]string{name}))
	c.Set(common.MaxSplitKey.Name, splitSize)
	in, err := format.NewInput(c, Format)
	if err := errors.Join(err, os.WriteFile(name, []byte(listed), 0o600)); err != nil {
		t.Fatal(err)
	}
	splits, err := in.Splits(t.Context(), c, fs.NewSystems(c), format.SplitOptions{})
	if err := errors.Join(err, os.WriteFile(name, []byte(read), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, split := range splits {
		r, err := in.Open(t.Context(), split, nil)
		if err != nil {
			return rows, err
		}
		for _, ok := r.Next(); ok; _, ok = r.Next() {
			rows++
		}
		err = r.Err()
		r.Close()
		if err != nil {
			return rows, err
		}
	}
	return rows, nil
}

func TestRows(t *testing.T) {
	row := strings.Repeat("k", keySize) + strings.Repeat("\n", rowSize-keySize)
	seven := strings.Repeat(row, 7)
	for _, size := range []string{"33", "100", "250"} {
		if got, err := countRows(t, seven, seven, size); err != nil || got != 7 {
			t.Errorf("splits of %s: %d rows, %v", size, got, err)
		}
	}
	if _, err := countRows(t, row+"cut", row+"cut", "1m"); err == nil ||
		!strings.Contains(err.Error(), "offset 100 has 3 bytes") {
		t.Errorf("a cut row gave %v", err)
	}
	if _, err := countRows(t, seven, row, "1m"); err == nil ||
		!strings.Contains(err.Error(), "cut short after it was listed") {
		t.Errorf("a file that shrank gave %v", err)
	}
}
