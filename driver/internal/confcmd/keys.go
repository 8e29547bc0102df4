package confcmd

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"gomr/conf"
	"gomr/internal/settings/confstore"
)

// hadoopKeys has a row for each key that Hadoop knows, with tabs between the columns:
//
//  1. its new name, in which * stands for any text
//  2. "cluster" if only a cluster acts on it, else "-"
//  3. its value in Hadoop's default files, if it has one
//
//go:embed hadoop-keys.tsv
var hadoopKeys string

type hadoopKey struct {
	name, value string
	clusterOnly bool
}

func parseRow(row string) hadoopKey {
	name, rest, _ := strings.Cut(strings.TrimSpace(row), "\t")
	scope, value, _ := strings.Cut(rest, "\t")
	return hadoopKey{name, value, scope == "cluster"}
}

var allHadoopKeys = sync.OnceValue(func() (keys []hadoopKey) {
	for row := range strings.Lines(hadoopKeys) {
		if !strings.HasPrefix(row, "#") {
			keys = append(keys, parseRow(row))
		}
	}
	return keys
})

// findRow searches the table's text, so that a job whose -D keys are all known never parses it.
func findRow(key string) (hadoopKey, bool) {
	i := strings.Index(hadoopKeys, "\n"+key+"\t")
	if i < 0 {
		return hadoopKey{}, false
	}
	row, _, _ := strings.Cut(hadoopKeys[i+1:], "\n")
	return parseRow(row), true
}

func findInHadoop(key string) (hadoopKey, bool) {
	if k, ok := findRow(key); ok {
		return k, true
	}
	for _, k := range allHadoopKeys() {
		if !strings.Contains(k.name, "*") {
			continue
		}
		if matches, _ := path.Match(k.name, key); matches {
			return k, true
		}
	}
	// HDFS and YARN add the ids of a name service and a node to a key, as in dfs.namenode.rpc-address.ns.nn1.
	if strings.HasPrefix(key, "dfs.") || strings.HasPrefix(key, "yarn.") {
		for range 2 {
			key = strings.TrimSuffix(key, path.Ext(key))
			if k, ok := findRow(key); ok {
				return k, true
			}
		}
	}
	return hadoopKey{}, false
}

func isKnown(key string) bool {
	if confstore.Find(key) != nil {
		return true
	}
	_, ok := findInHadoop(confstore.NewName(key))
	return ok
}

// knownNames returns the keys of this binary, and then Hadoop's.
func knownNames() (names []string) {
	for _, d := range confstore.Declared() {
		names = append(names, d.Name)
	}
	for _, k := range allHadoopKeys() {
		if !strings.Contains(k.name, "*") {
			names = append(names, k.name)
		}
	}
	return names
}

var separators = strings.NewReplacer("_", ".", "-", ".")

// spelling removes the differences that people make most: letter case, separators, and mapred for mapreduce.
func spelling(key string) string {
	key = separators.Replace(strings.ToLower(key))
	if rest, ok := strings.CutPrefix(key, "mapred."); ok {
		return "mapreduce." + rest
	}
	return key
}

// nearest returns the known key that an unknown one is probably meant to be. It allows so few
// edits that a user's own key has none.
func nearest(key string) (string, bool) {
	if isKnown(key) {
		return "", false
	}
	typed := spelling(key)
	limit := min(2, len(typed)/6)
	isHadoops := slices.Contains([]string{"dfs", "fs", "io", "ipc", "yarn"}, prefix(typed))
	best, fewest := "", limit+1
	for _, known := range knownNames() {
		for _, name := range append(confstore.OldNames(known), known) {
			if gap := len(name) - len(key); max(gap, -gap) > limit+len("uce") {
				continue
			}
			name = spelling(name)
			edits := levenshtein.ComputeDistance(typed, name)
			// Another service's prefix may be an edit or two from Hadoop's, as in db.replication and nfs3.server.port.
			ownPrefix := len(prefix(typed)) < 5 && prefix(typed) != prefix(name) &&
				(edits > 1 || len(prefix(typed)) != len(prefix(name))) && !isHadoops
			if edits < fewest && !ownPrefix {
				best, fewest = known, edits
			}
		}
	}
	return best, best != ""
}

// inHadoopNamespace reports whether key starts as the keys of MapReduce do, and so is hardly a user's own.
func inHadoopNamespace(key string) bool {
	return slices.Contains([]string{"mapreduce", "mapred", "stream"}, prefix(key))
}

func prefix(key string) string {
	first, _, _ := strings.Cut(key, ".")
	return first
}

// NearMisses returns a warning for each -D key that is unknown but close to a known one.
func NearMisses(c *conf.Conf) []string {
	var warnings []string
	for _, s := range c.Store().Defined() {
		if why, ok := misspelt(s.Name); ok {
			warnings = append(warnings, s.Source.String()+" "+why)
		}
	}
	return warnings
}

// misspelt says which known key an unknown one is close to.
func misspelt(key string) (string, bool) {
	name, ok := nearest(key)
	return fmt.Sprintf("%s is not a known key; did you mean %s?", oneLine(key), name), ok
}

// Describe returns the lines on a key that --help and `conf keys` show.
func Describe(d *confstore.Declaration) string {
	facts := []string{d.Type}
	if d.Range != "" {
		facts = append(facts, d.Range)
	}
	if d.Default != "" {
		facts = append(facts, "default "+oneLine(d.Default))
	} else if d.Fallback != "" {
		facts = append(facts, "default: "+d.Fallback)
	}
	if d.Engines == confstore.Local || d.Engines == confstore.YARN {
		facts = append(facts, d.Engines.String()+" engine only")
	}
	return fmt.Sprintf("  %s (%s)\n      %s\n", d.Name, strings.Join(facts, "; "), d.Help)
}
