package fs

import (
	"strconv"
	"strings"
)

// An Identity is the same for all names of one file or folder: through links, mounts, a volume that ignores letter
// case, several schemes of one store, or several addresses of one server.
type Identity struct {
	place  string
	device uint64
	id     string
}

// Identities returns what a file is known by. Two entries are one file if they share any.
func (e Entry) Identities() []Identity {
	p := e.Path.Unwrapped()
	if p.IsLocal() {
		return []Identity{{device: e.Device, id: e.ID}}
	}
	// The scheme is left out because s3, s3a and s3n name one store. A further store needs to be told apart here.
	_, place, _ := strings.Cut(p.URI(), ":")
	if p.IsObjectStore() || e.ID == "" {
		return []Identity{{place: place}}
	}
	// Two clusters may well give one number to folders of one name, but hardly in the same millisecond.
	changed := strconv.FormatInt(e.ModTime.UnixMilli(), 10)
	return []Identity{{place: place}, {place: p.Base() + "/" + changed, id: e.ID}}
}

// Is reports whether two entries describe one file or folder.
func (e Entry) Is(other Entry) bool {
	for _, own := range e.Identities() {
		for _, theirs := range other.Identities() {
			if own == theirs {
				return true
			}
		}
	}
	return false
}
