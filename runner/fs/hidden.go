package fs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// IsHidden reports whether jobs pass over a file or folder of this name, as Hadoop's do.
func IsHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// A WorkKind is the ending of a hidden file or folder that gomr keeps beside a path while it writes that.
type WorkKind string

// The kinds.
const (
	LockWork  WorkKind = ".gomr-lock" // the claim on an output
	StageWork WorkKind = ".gomr-tmp"  // what is not published yet
	AsideWork WorkKind = ".gomr-old"  // a result that is being replaced
	CopyWork  WorkKind = "._COPYING_" // an unfinished copy
)

// Work returns the working file or folder of the given kind that belongs to p.
func (p Path) Work(kind WorkKind) Path { return p.Dir().Join(workName(p.Base(), kind)) }

func workName(name string, kind WorkKind) string {
	if len(name) > 200 { // a name may have 255 bytes
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return "." + name + string(kind)
}

// Owner returns the name that a working file of this kind belongs to, if name is one.
func (kind WorkKind) Owner(name string) (owner string, ok bool) {
	name, hasEnding := strings.CutSuffix(name, string(kind))
	owner, isHidden := strings.CutPrefix(name, ".")
	return owner, hasEnding && isHidden
}

// IsWork reports whether name is that of one of gomr's working files or folders, which never hold data.
func IsWork(name string) bool {
	return strings.HasPrefix(name, ".") && slices.ContainsFunc([]WorkKind{LockWork, StageWork, AsideWork, CopyWork},
		func(kind WorkKind) bool { return strings.HasSuffix(name, string(kind)) })
}

// Children lists a folder for a reader of data. It leaves out gomr's working files, and fails with ErrChanged if the
// folder is not the one that e describes. It also fails if an entry that wanted accepts is missing only because it
// is being replaced.
func (e Entry) Children(ctx context.Context, wanted func(name string) bool) ([]Entry, error) {
	entries, err := e.listWhole(ctx)
	if err != nil {
		return nil, err
	}
	isMark := func(child Entry) bool { return child.Name == PublishingName }
	if slices.ContainsFunc(entries, isMark) && !isShared(e.Info) {
		return nil, beingPublished(e.Path)
	}
	if err := checkSetAside(entries, wanted); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(entries, func(child Entry) bool { return IsWork(child.Name) }), nil
}

// listWhole checks the folder after listing it, since a replaced one loses its entries one by one.
func (e Entry) listWhole(ctx context.Context) ([]Entry, error) {
	entries, listErr := e.Path.List(ctx)
	if listErr != nil && !errors.Is(listErr, os.ErrNotExist) {
		return nil, listErr
	}
	if err := e.checkSame(ctx); err != nil {
		return nil, err
	}
	if listErr != nil { // it has been away for a moment
		return nil, changed(e.Path, "replaced")
	}
	return entries, nil
}

// checkSame fails with os.ErrNotExist if the folder has gone for good.
func (e Entry) checkSame(ctx context.Context) error {
	if e.ID == "" { // an object store's folders have no identity
		return nil
	}
	now, err := e.Path.Stat(ctx)
	if errors.Is(err, os.ErrNotExist) {
		if why := checkGone(ctx, e.Path); why != nil {
			return why
		}
	}
	if err == nil && now.ID != e.ID {
		return changed(e.Path, "replaced")
	}
	return err
}

// checkGone fails if p, which was just found missing, was only between two results.
func checkGone(ctx context.Context, p Path) error {
	if found, _ := p.Work(AsideWork).Exists(ctx); found {
		return setAside(p.Work(AsideWork))
	}
	if found, _ := p.Exists(ctx); found {
		return changed(p, "replaced")
	}
	return nil
}

func checkSetAside(entries []Entry, wanted func(name string) bool) error {
	for _, aside := range entries {
		if name, ok := AsideWork.Owner(aside.Name); !ok || !wanted(name) {
			continue
		}
		if !slices.ContainsFunc(entries, func(e Entry) bool { return workName(e.Name, AsideWork) == aside.Name }) {
			return setAside(aside.Path)
		}
	}
	return nil
}

func setAside(aside Path) error {
	return fmt.Errorf("a result is set aside in %s while a job replaces it; try again, or if that job was killed, run it again first", aside)
}
