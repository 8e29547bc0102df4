package fsshell

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

func (s *shell) stat() error {
	format, paths := "%y", s.operands
	if strings.Contains(paths[0], "%") {
		format, paths = paths[0], paths[1:]
	}
	if len(paths) == 0 {
		return usageError("Not enough arguments: expected 1 but got 0")
	}
	s.each(s.expandAll(paths), s.recursive(s.flags.has("R"), func(it *item) error {
		s.printf("%s\n", describe(it, format))
		return nil
	}))
	return nil
}

func describe(it *item, format string) string {
	var b strings.Builder
	for {
		before, after, _ := strings.Cut(format, "%")
		b.WriteString(before)
		if after == "" {
			return b.String()
		}
		b.WriteString(field(it, after[:1]))
		format = after[1:]
	}
}

func field(it *item, letter string) string {
	switch letter {
	case "a":
		return strconv.FormatUint(uint64(octalMode(it.Mode)), 8)
	case "A":
		return modeLetters(it.Mode)
	case "b":
		return strconv.FormatInt(it.Size, 10)
	case "F":
		if it.Dir {
			return "directory"
		}
		return "regular file"
	case "g":
		return it.Group
	case "n":
		return strings.TrimPrefix(it.path.Base(), "/")
	case "o":
		return strconv.FormatInt(it.BlockSize, 10)
	case "r":
		return strconv.Itoa(it.Replication)
	case "u":
		return it.Owner
	case "x":
		return it.AccessTime.UTC().Format(time.DateTime)
	case "X":
		return strconv.FormatInt(it.AccessTime.UnixMilli(), 10)
	case "y":
		return it.ModTime.UTC().Format(time.DateTime)
	case "Y":
		return strconv.FormatInt(it.ModTime.UnixMilli(), 10)
	}
	return letter
}

// test answers yes if every match does. Any error gives status 255, so that an outage does not
// look like absence.
func (s *shell) test() error {
	if len(s.flags) == 0 {
		return usageError("No test flag given")
	}
	if len(s.flags) > 1 {
		return usageError("Only one test flag is allowed")
	}
	items, err := s.expand(s.operands[0])
	if err != nil {
		return err
	}
	if len(items) == 0 {
		s.warn(pathError{s.operands[0], errMissing}.Error())
		s.status = exitFailed
	}
	for _, it := range items {
		yes, err := s.ask(it)
		if err != nil {
			return it.fail(err)
		}
		if !yes {
			s.status = exitFailed
		}
	}
	return nil
}

func (s *shell) ask(it *item) (bool, error) {
	switch is := s.flags.has; {
	case !it.exists || is("e"):
		return it.exists, nil
	case is("d"), is("f"):
		return it.Dir == is("d"), nil
	case is("s"), is("z"):
		return (it.Size > 0) == is("s"), nil
	case is("r"):
		return storage.Allows(s.ctx, it.path, storage.MayRead)
	}
	return storage.Allows(s.ctx, it.path, storage.MayWrite)
}

func (s *shell) checksum() error {
	s.each(s.expandAll(s.operands), existing(func(it *item) error {
		if it.Dir {
			return errIsDir
		}
		text := "NONE"
		if system, name, ok := fs.As[storage.Checksummer](it.path); ok {
			sum, err := system.Checksum(s.ctx, name)
			if err != nil {
				return err
			}
			text = fmt.Sprintf("%s\t%x", sum.Algorithm, sum.Bytes)
		}
		s.printf("%s\t%s", it.shown, text)
		if s.flags.has("v") {
			s.printf("\tBlockSize=%d", it.BlockSize)
		}
		s.printf("\n")
		return nil
	}))
	return nil
}
