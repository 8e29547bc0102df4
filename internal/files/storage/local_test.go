package storage

import (
	"runtime"
	"testing"

	"gomr/conf"
	"gomr/runner/fs"
)

func TestTheLocalDiskHasItsAbilities(t *testing.T) {
	dir, err := fs.NewSystems(conf.New()).Local(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	type abilities interface {
		fs.Renamer
		Exchanger
		Editor
		Attributes
		Volume
	}
	if _, _, ok := fs.As[abilities](dir); !ok {
		t.Error("one of its methods does not fit its interface")
	}
	if _, _, ok := fs.As[VolumeSyncer](dir); ok != (runtime.GOOS == "linux") {
		t.Errorf("it syncs a volume: %v", ok)
	}
}
