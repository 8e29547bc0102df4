package fsshell

import (
	"os"
	"regexp"
	"strings"
	"sync"

	"gomr/internal/files/copier"
	"gomr/internal/files/filemode"
	"gomr/internal/files/storage"
)

const stickyBit = 0o1000

func octalMode(mode os.FileMode) uint32 {
	if mode&os.ModeSticky != 0 {
		return uint32(mode.Perm()) | stickyBit
	}
	return uint32(mode.Perm())
}

// permissions returns the bits of mode that Hadoop knows.
func permissions(mode os.FileMode) os.FileMode { return mode & (os.ModePerm | os.ModeSticky) }

func (s *shell) chmod() error {
	change, err := filemode.Parse(s.operands[0])
	if err != nil {
		return usagef("chmod : mode '%s' does not match the expected pattern.", s.operands[0])
	}
	s.each(s.expandAll(s.operands[1:]), s.recursive(s.flags.has("R"), func(it *item) error {
		old := permissions(it.Mode)
		if mode := change(old, it.Dir); mode != old {
			return storage.Chmod(s.ctx, it.path, mode)
		}
		return nil
	}))
	return nil
}

var ownerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*([-+_./@a-zA-Z0-9]*)(?::([-+_./@a-zA-Z0-9]*))?\s*$`)
})

func (s *shell) chown() error {
	m := ownerPattern().FindStringSubmatch(s.operands[0])
	if m == nil {
		return usagef("'%s' does not match expected pattern for [owner][:group].", s.operands[0])
	}
	if m[1]+m[2] == "" {
		return usagef("'%s' does not specify owner or group.", s.operands[0])
	}
	s.setOwners(m[1], m[2])
	return nil
}

func (s *shell) chgrp() error {
	m := ownerPattern().FindStringSubmatch(s.operands[0])
	if m == nil || m[1] == "" || strings.Contains(m[0], ":") {
		return usagef("'%s' does not match expected pattern for group", s.operands[0])
	}
	s.setOwners("", m[1])
	return nil
}

func (s *shell) setOwners(owner, group string) {
	s.each(s.expandAll(s.operands[1:]), s.recursive(s.flags.has("R"), func(it *item) error {
		return copier.SetOwner(s.ctx, it.entry(), owner, group)
	}))
}
