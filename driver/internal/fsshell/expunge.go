package fsshell

import (
	"errors"
	"fmt"
	"os"
	"time"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// checkpointLayout names the folders into which Current is rolled, in local time.
const checkpointLayout = "060102150405"

// expunge deletes the trash's checkpoints that are old enough, and makes Current a new one.
func (s *shell) expunge() error {
	root, err := s.systems.Resolve("/")
	if err != nil || !s.begin() {
		return err
	}
	for _, mounted := range root.Mounts() {
		trashes, err := s.trashesOf(mounted.Target)
		if err != nil {
			return err
		}
		for _, trash := range trashes {
			s.report(s.empty(trash))
		}
	}
	return nil
}

// trashesOf returns the user's trash on a file system, and those in its encryption zones.
func (s *shell) trashesOf(p fs.Path) ([]fs.Path, error) {
	home, err := homeTrash(p)
	if err != nil {
		return nil, err
	}
	trashes := []fs.Path{home}
	if zones, _, ok := fs.As[storage.Zones](p); ok {
		roots, _ := zones.Zones(s.ctx) // only the superuser may list them
		for _, root := range roots {
			trashes = append(trashes, zoneTrash(fs.Path{FS: p.FS, Name: root}, home))
		}
	}
	return trashes, nil
}

func (s *shell) empty(trash fs.Path) error {
	minutes, err := trashKey.Get(s.conf)
	if err != nil {
		return err
	}
	keep := time.Duration(minutes * float64(time.Minute))
	if s.flags.has("immediate") {
		if err := s.checkpoint(trash); err != nil {
			return err
		}
		keep = -time.Hour
	}
	entries, err := trash.List(s.ctx)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if made, ok := checkpointTime(entries[i].Name); ok && time.Since(made) > keep {
			err = entries[i].Path.RemoveAll(s.ctx)
		}
	}
	if err != nil {
		return err
	}
	return s.checkpoint(trash)
}

func checkpointTime(name string) (time.Time, bool) {
	for _, layout := range []string{checkpointLayout, checkpointLayout[:10]} { // old ones have no seconds
		if made, err := time.ParseInLocation(layout, name[:min(len(name), len(layout))], time.Local); err == nil {
			return made, true
		}
	}
	return time.Time{}, false
}

func (s *shell) checkpoint(trash fs.Path) error {
	stamp := time.Now().Format(checkpointLayout)
	for name, taken := stamp, 1; ; name, taken = fmt.Sprint(stamp, "-", taken), taken+1 {
		switch err := trash.Join("Current").Rename(s.ctx, trash.Join(name)); {
		case errors.Is(err, os.ErrNotExist):
			return nil
		case !errors.Is(err, os.ErrExist):
			return err
		}
	}
}
