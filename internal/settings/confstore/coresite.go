package confstore

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed mapred-default.txt
var mapredDefaultKeys string

// maskJobKeys runs after core-site.xml is loaded. Hadoop loads mapred-default.xml next, which overrides each key
// that it has a value for, unless that is final.
func (c *Store) maskJobKeys() {
	for _, key := range slices.Sorted(maps.Keys(c.files)) {
		settings := c.files[key]
		isFinal := slices.ContainsFunc(settings, func(s Setting) bool { return s.Final })
		if !isFinal && strings.Contains(mapredDefaultKeys, "\n"+key+"\n") {
			c.masked = append(c.masked, settings[len(settings)-1])
			delete(c.files, key)
		}
	}
}

// Masked returns the settings in core-site.xml that Hadoop's mapred-default.xml overrides. It leaves out those whose
// value applies anyway, and those that the command line or the job would beat in any case.
func (c *Store) Masked() (found []Ignored) {
	for _, s := range c.masked {
		inForce, _ := c.Winner(s.Name)
		if s.NoValue || inForce.Value == s.Value || inForce.Source.Layer > SiteFile {
			continue
		}
		why := fmt.Sprintf("%s does nothing in core-site.xml, as in Hadoop; move it to mapred-site.xml", s.Name)
		found = append(found, Ignored{s.Source, why})
	}
	return found
}
