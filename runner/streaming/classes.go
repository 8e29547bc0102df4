package streaming

import (
	"cmp"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/unsupported"
	"gomr/runner/format"
	"gomr/runner/internal/job/raw"
)

// The classes that gomr has code for, by the names that Hadoop Streaming takes.
const (
	hadoop = "org.apache.hadoop."
	lib    = hadoop + "mapred.lib."

	identityMapper      = lib + "IdentityMapper"
	identityReducer     = lib + "IdentityReducer"
	aggregateReducer    = lib + "aggregate.ValueAggregatorReducer"
	aggregateCombiner   = lib + "aggregate.ValueAggregatorCombiner"
	hashPartitioner     = lib + "HashPartitioner"
	keyFieldPartitioner = lib + "KeyFieldBasedPartitioner"
	keyFieldComparator  = lib + "KeyFieldBasedComparator"
	textComparator      = hadoop + "io.Text$Comparator"
	lazyOutput          = lib + "LazyOutputFormat"
)

func shortName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// classOf returns the known class that has the given mapred, mapreduce or short name, or "".
func classOf(name string) string {
	name = strings.TrimSpace(name)
	switch name {
	case hadoop + "mapreduce.Mapper":
		return identityMapper
	case hadoop + "mapreduce.Reducer":
		return identityReducer
	}
	for _, class := range []string{
		identityMapper, identityReducer, aggregateReducer, aggregateCombiner,
		hashPartitioner, keyFieldPartitioner, keyFieldComparator, textComparator, lazyOutput,
	} {
		if name == shortName(class) || strings.HasPrefix(name, hadoop) && shortName(name) == shortName(class) {
			return class
		}
	}
	return ""
}

// classAt returns which of the classes a key names. The first is the default.
func classAt(c *conf.Conf, key *conf.Key[string], classes ...string) (string, error) {
	name, err := key.Get(c)
	name = cmp.Or(classOf(name), strings.TrimSpace(name))
	if err != nil || name == "" {
		return classes[0], err
	}
	if !slices.Contains(classes, name) {
		return "", c.Store().Refuse(key.Name, noJava(classes...))
	}
	return name, nil
}

func noJava(known ...string) error {
	var names []string
	for _, class := range known {
		if class != "" && !strings.HasPrefix(class, hadoop+"streaming.") {
			names = append(names, shortName(class))
		}
	}
	return unsupported.Errorf("gomr runs no Java classes; here it has only %s", strings.Join(names, ", "))
}

// formatValue returns what a streaming job's key holds for a format: its class if Hadoop has one, else its name.
func formatValue(name format.Name, class string) (string, error) {
	if class != "" && !strings.HasPrefix(class, hadoop+"mapred.") {
		return "", conf.Errorf("a streaming job cannot use %s, whose rows are not lines", name)
	}
	return cmp.Or(class, string(name)), nil
}

func inputClass(name string) (string, error) {
	t, err := format.FindInput(name)
	if err != nil {
		return "", err
	}
	return formatValue(t.Name, t.Class)
}

func outputClass(name string) (string, error) {
	t, err := format.FindOutput(name)
	if err != nil {
		return "", err
	}
	return formatValue(t.Name, t.Class)
}

// refuseOthers refuses the keys that would bring in Java code or another protocol than lines.
func refuseOthers(c *conf.Conf) error {
	for _, key := range protocolKeys {
		if _, err := key.Get(c); err != nil {
			return err
		}
	}
	for _, key := range []string{
		"mapreduce.job.map.class", "mapreduce.job.combine.class", "mapreduce.job.reduce.class", raw.PartitionClassKey.Name,
		"mapreduce.input.pathFilter.class", "stream.recordreader.class", "stream.io.identifier.resolver.class",
	} {
		if class, err := c.String(key, ""); class != "" || err != nil {
			return c.Store().Refuse(key, unsupported.Errorf("a streaming job cannot take a class from this key"))
		}
	}
	// Streaming groups by Text's own comparison, whichever of these is named.
	_, err := classAt(c, raw.GroupClassKey, textComparator, keyFieldComparator)
	return err
}
