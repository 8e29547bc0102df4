package storage

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestChildrenDoNotInheritAClaim(t *testing.T) {
	name := filepath.Join(t.TempDir(), "claim")
	claim, err := lockFile(name)
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), "sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })
	_ = claim.(*localClaim).file.Close() // as the kernel does when the holder dies
	if _, err := lockFile(name); err != nil {
		t.Error(err)
	}
}
