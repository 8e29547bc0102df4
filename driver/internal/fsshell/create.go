package fsshell

import (
	"cmp"
	"errors"
	"os"
	"time"

	"gomr/internal/files/copier"
	"gomr/internal/files/storage"
)

func (s *shell) mkdir() error {
	s.each(s.expandAll(s.operands), func(it *item) error {
		switch {
		case it.exists && !it.Dir:
			return errNotDir
		case s.flags.has("p"):
			return it.path.MkdirAll(s.ctx)
		case it.exists:
			return errExists
		}
		err := it.path.Mkdir(s.ctx)
		if errors.Is(err, os.ErrNotExist) {
			return pathError{it.path.Dir().URI(), errMissing}
		}
		return err
	})
	return nil
}

func (s *shell) touchz() error {
	s.each(s.expandAll(s.operands), func(it *item) error {
		switch {
		case it.Dir:
			return errIsDir
		case it.Size > 0:
			return message("Not a zero-length file")
		case it.exists:
			now := time.Now()
			return storage.Chtimes(s.ctx, it.path, now, now)
		}
		return s.createEmpty(it)
	})
	return nil
}

func (s *shell) createEmpty(it *item) error {
	if ok, err := it.parentExists(s.ctx); !ok {
		return cmp.Or(err, it.noParent())
	}
	if err := it.path.WriteFile(s.ctx, nil); err != nil {
		return err
	}
	return copier.DropChecksum(s.ctx, it.path)
}

func (s *shell) touch() (err error) {
	stamp := time.Now()
	if s.flags.has("t") {
		stamp, err = time.ParseInLocation("20060102:150405", s.flags["t"], time.Local)
		if err != nil {
			return usagef("Unable to parse the specified timestamp %s. The expected format is yyyyMMdd:HHmmss", s.flags["t"])
		}
	}
	accessed, modified := stamp, stamp
	switch {
	case s.flags.has("a") && !s.flags.has("m"):
		modified = time.Time{}
	case s.flags.has("m") && !s.flags.has("a"):
		accessed = time.Time{}
	}
	s.each(s.expandAll(s.operands), func(it *item) error {
		if !it.exists && s.flags.has("c") {
			return nil
		}
		if !it.exists {
			if err := s.createEmpty(it); err != nil || !s.flags.has("t") {
				return err
			}
		}
		return storage.Chtimes(s.ctx, it.path, accessed, modified)
	})
	return nil
}
