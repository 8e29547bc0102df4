package confstore

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

//go:embed old-names.tsv
var oldNamesTable string

var newNames = sync.OnceValue(func() map[string]string {
	m := make(map[string]string, strings.Count(oldNamesTable, "\n"))
	for old, key := range rows(oldNamesTable) {
		m[old] = key
	}
	return m
})

var oldNames = sync.OnceValue(func() map[string][]string {
	m := map[string][]string{}
	for old, key := range rows(oldNamesTable) {
		m[key] = append(m[key], old)
	}
	return m
})

// rows yields the two columns of an embedded table.
func rows(table string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(table) {
			left, right, ok := strings.Cut(strings.TrimSpace(line), "\t")
			if ok && !yield(left, right) {
				return
			}
		}
	}
}

// NewName returns today's name for key, which is key itself unless Hadoop has renamed it.
func NewName(key string) string {
	key = strings.TrimSpace(key)
	if name, ok := newNames()[key]; ok {
		return name
	}
	return key
}

// OldNames returns the names that Hadoop once used for key.
func OldNames(key string) []string { return slices.Clone(oldNames()[NewName(key)]) }
