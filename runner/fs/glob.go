package fs

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"gomr/conf"
)

const (
	globMeta = `*?[{\`
	// maxAlternatives bounds the patterns that braces around slashes multiply into.
	maxAlternatives = 10000
)

// Glob returns what p matches, once each and in name order; no match is no error.
// It takes Hadoop's patterns at any level: * ? [a-b] [^a] [!a] {a,b/c} and backslash.
// A path that exists as written is that path, and so is an existing leading part of it.
//
// A link to nothing on the way is an error.
func Glob(ctx context.Context, p Path) ([]Entry, error) { return Globber{}.Glob(ctx, p) }

// A Globber matches patterns, and looks into folders in a way of its own. Either function may be left out.
type Globber struct {
	// Wildcard returns the entries of a folder that an element of the pattern may match.
	Wildcard func(ctx context.Context, dir Entry, w Wildcard) ([]Entry, error)
	// Name describes the entry of a folder that an element names as it stands.
	Name func(ctx context.Context, dir Entry, name string) (Entry, error)
}

// A Wildcard is an element of a pattern that may match several names.
type Wildcard struct {
	Pattern string
	IsLast  bool
}

// Matches reports whether a name fits.
func (w Wildcard) Matches(name string) bool { return doublestar.MatchUnvalidated(w.Pattern, name) }

// List lists a folder. It spares an object store the listing of what starts otherwise than the pattern.
func (w Wildcard) List(ctx context.Context, dir Entry) (entries []Entry, err error) {
	store, name, ok := As[objectStore](dir.Path)
	if !ok {
		return dir.Path.List(ctx)
	}
	infos, err := store.ListPrefix(ctx, name, w.Pattern[:strings.IndexAny(w.Pattern, globMeta)])
	for _, info := range infos {
		entries = append(entries, Entry{dir.Path.Join(info.Name), info})
	}
	return entries, err
}

// Glob returns what p matches, as the function of that name describes.
func (g Globber) Glob(ctx context.Context, p Path) ([]Entry, error) {
	root, err := literalPart(ctx, p)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if root.Path == p {
		return []Entry{root}, nil
	}
	patterns, err := expandBraces(strings.TrimPrefix(p.Name, root.Path.Name))
	if err != nil {
		return nil, conf.Errorf("bad pattern %s: %v", p, err)
	}
	var found []Entry
	for _, pattern := range patterns {
		level, parts := []Entry{root}, strings.Split(strings.Trim(path.Clean(pattern), "/"), "/")
		for i, part := range parts {
			if !doublestar.ValidatePattern(part) {
				return nil, conf.Errorf("bad pattern %s: close each [ and {, or put a backslash before it", p)
			}
			level, err = g.matchBelow(ctx, level, part, i == len(parts)-1)
			if err != nil {
				return nil, err
			}
		}
		found = append(found, level...)
	}
	slices.SortFunc(found, func(a, b Entry) int { return strings.Compare(a.Path.Name, b.Path.Name) })
	return slices.CompactFunc(found, func(a, b Entry) bool { return a.Path == b.Path }), nil
}

// literalPart finds the longest leading part of p that exists as written,
// and fails if a part that is no pattern is missing.
func literalPart(ctx context.Context, p Path) (Entry, error) {
	for {
		info, err := p.Stat(ctx)
		if err == nil || !strings.ContainsAny(p.Name, globMeta) {
			return Entry{p, info}, err
		}
		// A pattern may be longer than a name can be.
		if !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENAMETOOLONG) {
			return Entry{}, err
		}
		p = p.Dir()
		if !strings.ContainsAny(p.Name, globMeta) && p.IsObjectStore() {
			// Only a listing could tell, and more than the pattern needs.
			return Entry{p, Info{Name: p.Base(), Dir: true, Mode: os.ModeDir}}, nil
		}
	}
}

// matchBelow returns the entries of the given folders that match one element of a pattern.
func (g Globber) matchBelow(ctx context.Context, parents []Entry, pattern string, isLast bool) ([]Entry, error) {
	match := g.matchName
	if strings.ContainsAny(pattern, globMeta) {
		match = func(ctx context.Context, parent Entry, pattern string) ([]Entry, error) {
			return g.matchWildcard(ctx, parent, Wildcard{pattern, isLast})
		}
	}
	var found []Entry
	for _, parent := range parents {
		if parent.Dangling() && !IsHidden(parent.Name) {
			return nil, conf.Errorf("%s is a link to nothing", parent.Path)
		}
		if !parent.Dir {
			continue
		}
		matches, err := match(ctx, parent, pattern)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		found = append(found, matches...)
	}
	return found, nil
}

func (g Globber) matchWildcard(ctx context.Context, parent Entry, w Wildcard) (entries []Entry, err error) {
	if g.Wildcard != nil {
		entries, err = g.Wildcard(ctx, parent, w)
	} else {
		entries, err = w.List(ctx, parent)
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return !w.Matches(e.Name) }), err
}

// matchName spares a listing when the element is a plain name.
func (g Globber) matchName(ctx context.Context, parent Entry, name string) (_ []Entry, err error) {
	var found Entry
	if g.Name != nil {
		found, err = g.Name(ctx, parent, name)
	} else {
		found, err = parent.Path.Join(name).Entry(ctx)
	}
	if errors.Is(err, errDangling) {
		return []Entry{{parent.Path.Join(name), Info{Name: name, Link: true, Mode: os.ModeSymlink}}}, nil
	}
	if err != nil {
		return nil, err
	}
	return []Entry{found}, nil
}

// expandBraces multiplies out the braces that hold a slash, so that each
// resulting pattern can be matched one element at a time.
func expandBraces(pattern string) ([]string, error) {
	var done []string
	for todo := []string{pattern}; len(todo) > 0; {
		next, marks := slashedBraces(todo[0])
		todo = todo[1:]
		if marks == nil {
			done = append(done, next)
			continue
		}
		before, after := next[:marks[0]], next[marks[len(marks)-1]+1:]
		for i := range len(marks) - 1 {
			todo = append(todo, before+next[marks[i]+1:marks[i+1]]+after)
		}
		if len(done)+len(todo) > maxAlternatives {
			return nil, errors.New("its braces give too many alternatives")
		}
	}
	return done, nil
}

// slashedBraces finds the first outer braces that hold a slash, and returns the
// offsets of the {, its own commas and the }. On the way it escapes a } that
// closes nothing, which Hadoop takes literally.
func slashedBraces(pattern string) (escaped string, marks []int) {
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			depth++
			if depth == 1 {
				marks = []int{i}
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth == 0:
			pattern = pattern[:i] + `\` + pattern[i:]
			i++
		case c == '}':
			depth--
			if depth == 0 && strings.Contains(pattern[marks[0]:i], "/") {
				return pattern, append(marks, i)
			}
		}
	}
	return pattern, nil
}

// SplitList cuts a list of paths at the commas that are outside a pattern's braces.
func SplitList(list string) (paths []string) {
	start, depth := 0, 0
	for i := range len(list) {
		switch list[i] {
		case '{':
			depth++
		case '}':
			depth = max(depth-1, 0)
		case ',':
			if depth == 0 {
				paths, start = append(paths, list[start:i]), i+1
			}
		}
	}
	return append(paths, list[start:])
}
