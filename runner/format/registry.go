package format

import (
	"fmt"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/unsupported"
)

// A Name is the short name that selects a format, such as "text".
type Name string

// A Content says what a format's records are. With it, a run can refuse two steps that do not fit before any work.
// A format may leave it out.
type Content int

// The kinds of record.
const (
	PlainLines    Content = iota + 1 // lines that have no columns
	WritablePairs                    // keys and values of Hadoop's types
	TextRows                         // rows of cells, below a header
	TextRecords                      // nested records, one to a line
	BinaryRecords                    // nested records, in files that no other format reads
)

// An InputType is an input format as the registry knows it.
type InputType struct {
	Name Name
	// Class is Hadoop's class that reads the same records, if there is one.
	Class string
	// New reads the format's keys. It runs before any work, and again in every process that takes part in the job.
	New func(c *conf.Conf) (InputFormat, error)
	// Tag is the one that names a struct's fields for this format, if it is not the Name.
	Tag string
	// Aliases are the classes of other projects that it stands in for, without their packages.
	Aliases []string
	Content Content
}

// An OutputType is an output format as the registry knows it.
type OutputType struct {
	Name Name
	// Class is Hadoop's class that writes the same files, if there is one.
	Class string
	// New reads the format's keys, for part files that hold the given types.
	New func(c *conf.Conf, schema Schema) (OutputFormat, error)
	// Aliases are the classes of other projects that it stands in for, without their packages.
	Aliases []string
	Content Content
}

var (
	inputs  = registry[InputType]{suffix: "InputFormat"}
	outputs = registry[OutputType]{suffix: "OutputFormat"}
)

// RegisterInput adds an input format and returns its name, for Mapping.ReadAs. Call it while the program starts, as
// in a package-level variable. It panics if the name is taken.
func RegisterInput(t InputType) Name { return inputs.add(t.Name, t, append(t.Aliases, t.Class)...) }

// RegisterOutput is RegisterInput for an output format, whose name is for Job.WriteAs.
func RegisterOutput(t OutputType) Name { return outputs.add(t.Name, t, append(t.Aliases, t.Class)...) }

// FindInput returns the input format with the given short name or Hadoop class.
func FindInput(name string) (InputType, error) { return inputs.find(name) }

// FindOutput returns the output format with the given short name or Hadoop class.
func FindOutput(name string) (OutputType, error) { return outputs.find(name) }

// A registry is filled while the program starts, and only read afterwards.
type registry[T InputType | OutputType] struct {
	suffix  string // of Hadoop's classes
	entries []registered[T]
}

type registered[T InputType | OutputType] struct {
	name    Name
	classes []string
	format  T
}

func (r *registry[T]) add(name Name, format T, classes ...string) Name {
	if _, err := r.find(string(name)); err == nil || name == "" {
		panic(fmt.Sprintf("gomr: the format %q needs a name of its own", name))
	}
	r.entries = append(r.entries, registered[T]{name, classes, format})
	return name
}

// find takes a class in any of Hadoop's packages, since the mapred and mapreduce APIs each have their own. A class of
// the same name in someone else's package is another format.
func (r *registry[T]) find(name string) (T, error) {
	name = strings.TrimSpace(name)
	base := name
	if strings.HasPrefix(name, "org.apache.") {
		base = withoutPackage(name)
	}
	var names []string
	for _, e := range r.entries {
		isClass := slices.ContainsFunc(e.classes, func(class string) bool {
			class = withoutPackage(class)
			return class != "" && (base == class || strings.EqualFold(base+r.suffix, class))
		})
		if isClass || strings.EqualFold(base, string(e.name)) {
			return e.format, nil
		}
		if e.name != Internal {
			names = append(names, string(e.name))
		}
	}
	slices.Sort(names)
	var none T
	return none, unsupported.Mark(conf.Errorf("gomr has no format %s and runs no Java classes; use one of %s, or its "+
		"Hadoop class",
		name, strings.Join(names, ", ")))
}

func withoutPackage(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }
