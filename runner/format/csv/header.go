package csv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gomr/conf"
)

// A Header is the names of a file's columns. In a file that has none, they are empty.
type Header struct {
	Names []string
	// Width is the number of fields that each row must have. Some programs end the header alone, or all rows but
	// the header, with a separator, so it may differ from the number of names.
	Width int
}

// NewHeader returns the Header for the fields of a header row and of the first row below it, which may be nil.
func NewHeader(names, first []string) Header {
	h := Header{Names: make([]string, len(names)), Width: len(names)}
	for i, name := range names {
		h.Names[i] = strings.TrimSpace(name)
	}
	switch {
	case len(first) == len(names)+1 && first[len(names)] == "":
		h.Width++
	case len(first) == len(names)-1 && len(first) > 0 && names[len(first)] == "":
		h.Names, h.Width = h.Names[:len(first)], len(first)
	}
	return h
}

// Find returns the index of a column, which goes by its name in any letter case or else by its number from 1.
func (h Header) Find(column string) (int, error) {
	column = strings.TrimSpace(column)
	found := h.matching(func(name string) bool { return name == column })
	if len(found) == 0 {
		found = h.matching(func(name string) bool { return strings.EqualFold(name, column) })
	}
	number, err := strconv.Atoi(column)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return 0, conf.Errorf("columns %d and %d are both named %q; give the number of the right one", found[0]+1,
			found[1]+1, column)
	case err == nil && 1 <= number && number <= len(h.Names):
		return number - 1, nil
	}
	return 0, conf.Errorf("there is no column %q; the columns are %s", column, h)
}

func (h Header) matching(matches func(name string) bool) (found []int) {
	for i, name := range h.Names {
		if name != "" && matches(name) {
			found = append(found, i)
		}
	}
	return found
}

// maxListed is the most columns that a message lists.
const maxListed = 150

// String lists the columns with their numbers.
func (h Header) String() string {
	if !slices.ContainsFunc(h.Names, func(name string) bool { return name != "" }) {
		return fmt.Sprintf("numbered 1 to %d and have no names", len(h.Names))
	}
	var list []string
	for i, name := range h.Names[:min(len(h.Names), maxListed)] {
		list = append(list, fmt.Sprintf("%d %.60q", i+1, name))
	}
	if len(h.Names) > maxListed {
		list = append(list, "...")
	}
	return strings.Join(list, ", ")
}

// Fits reports whether the Scanner's row has a field for each column, and no other.
func (h *Header) Fits(s *Scanner) bool {
	return s.Len() == h.Width && (h.Width == len(h.Names) || len(s.Field(h.Width-1)) == 0)
}

// Misfit is the error for a row that does not fit.
func (h *Header) Misfit(s *Scanner) error {
	if s.Len() == len(h.Names) {
		return fmt.Errorf("the row has %d fields, and the first row has one more", s.Len())
	}
	return fmt.Errorf("the row has %d fields, where the table has %d columns", s.Len(), len(h.Names))
}
