package fsshell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"gomr/conf"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

var trashKey = conf.FloatKey("fs.trash.interval", 0,
	"The minutes for which trash is kept. Above 0, `fs -rm` moves files there.").Only(0).BuiltIn()

// trashFor returns the user's trash for p, and whether it is in use. A NameNode that keeps
// trash overrules the client's setting.
func (s *shell) trashFor(p fs.Path) (trash fs.Path, on bool, err error) {
	if server, _, ok := fs.As[storage.Server](p); ok {
		interval, err := server.TrashInterval(s.ctx)
		if err != nil {
			return trash, false, err
		}
		on = interval > 0
	}
	if !on {
		if minutes, err := trashKey.Get(s.conf); err != nil || minutes <= 0 {
			return trash, false, err
		}
	}
	trash, err = homeTrash(p)
	if zones, _, ok := fs.As[storage.Zones](p); ok && err == nil { // nothing can be moved out of a zone
		root, err := zones.ZoneOf(s.ctx, p.Dir().Name)
		if root != "" || err != nil {
			return zoneTrash(fs.Path{FS: p.FS, Name: root}, trash), true, err
		}
	}
	return trash, true, err
}

func homeTrash(p fs.Path) (fs.Path, error) {
	home := os.UserHomeDir
	if own, ok := p.FS.(storage.Home); ok {
		home = own.Home
	}
	dir, err := home()
	return fs.Path{FS: p.FS, Name: dir}.Join(".Trash"), err
}

// zoneTrash is the trash in an encryption zone of the user who has the given one at home.
func zoneTrash(root, home fs.Path) fs.Path { return root.Join(".Trash", home.Dir().Base()) }

// moveToTrash reports false if the item is to be deleted instead: there is no trash, or it is in there.
func (s *shell) moveToTrash(it *item) (bool, error) {
	mounted := *it
	mounted.path, it = it.path.Unwrapped(), &mounted // each mounted file system has a trash of its own
	trash, on, err := s.trashFor(it.path)
	if err == nil && (!on || trash.Holds(it.path)) {
		return false, nil
	}
	var target fs.Path
	switch {
	case err != nil:
	case it.path.Holds(trash):
		err = errors.New("it contains the trash")
	default:
		target, err = trashName(s.ctx, trash, it.path)
		if err == nil {
			err = s.rename(it, &item{path: target, shown: target.String()})
		}
	}
	if err != nil {
		return false, pathError{
			it.shown, fmt.Errorf("cannot move it to the trash: %w. Consider using -skipTrash option", err),
		}
	}
	_, _ = fmt.Fprintf(s.stderr, "Moved: '%s' to trash at: %s\n", it.path.URI(), target.URI())
	return true, nil
}

// trashName returns a free name for p below the trash's Current, and makes the folders above it,
// for the user alone. As in Hadoop, a name that is taken gets the time appended.
func trashName(ctx context.Context, trash, p fs.Path) (fs.Path, error) {
	at := trash.Dir()
	if err := at.MkdirAll(ctx); err != nil {
		return at, err
	}
	names := strings.Split(trash.Base()+"/Current"+p.Name, "/")
	for i, name := range names {
		last := i == len(names)-1
		next := at.Join(name)
		info, err := next.Stat(ctx)
		for stamp := time.Now().UnixMilli(); err == nil && (last || !info.Dir || info.Link && i > 0); stamp++ {
			next = at.Join(name + strconv.FormatInt(stamp, 10))
			info, err = next.Stat(ctx)
		}
		at = next
		if errors.Is(err, os.ErrNotExist) && last {
			return at, nil
		}
		if errors.Is(err, os.ErrNotExist) {
			err = privateFolder(ctx, at)
		}
		if err != nil {
			return at, err
		}
	}
	return at, nil
}

func privateFolder(ctx context.Context, p fs.Path) error {
	if err := p.MkdirAll(ctx); err != nil {
		return err
	}
	return storage.Chmod(ctx, p, 0o700)
}
