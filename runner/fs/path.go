package fs

import (
	"path"
	"strings"
)

const localURI = localScheme + ":"

// Path is a name on a file system. Paths from one Systems compare with ==.
type Path struct {
	FS   FS
	Name string // absolute and clean
}

// IsLocal reports whether p is on the local disk, where Name is the operating system's name.
func (p Path) IsLocal() bool { return p.FS.URI() == localURI }

// String returns p as messages show it: a bare name if local, else a URI.
func (p Path) String() string {
	if p.FS == nil || p.IsLocal() {
		return p.Name
	}
	return p.URI()
}

// URI returns p as Hadoop prints it, such as file:/a/b, with nothing percent-encoded.
func (p Path) URI() string { return p.FS.URI() + p.Name }

// Join returns the path of elem below p.
func (p Path) Join(elem ...string) Path {
	return Path{p.FS, path.Join(p.Name, path.Join(elem...))}
}

// Dir returns the folder that holds p. The root holds itself.
func (p Path) Dir() Path { return Path{p.FS, path.Dir(p.Name)} }

// Base returns the last element of p.
func (p Path) Base() string { return path.Base(p.Name) }

// Holds reports whether inner is p or lies below it, by their names alone.
func (p Path) Holds(inner Path) bool {
	return p.FS == inner.FS && strings.HasPrefix(inner.Name+"/", strings.TrimSuffix(p.Name, "/")+"/")
}

// IsHidden reports whether jobs pass over a file or folder of this name, as Hadoop's do.
func IsHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }
