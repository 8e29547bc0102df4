package raw

import (
	"gomr/conf"
	"gomr/runner/format"
)

// The output formats that choose a file for each record.
const (
	NullFormat     format.Name = "null"     // no files
	suffixedFormat format.Name = "suffixed" // Text, in which a line that ends in #A to #Z goes to part-NNNNN-A and so on
)

func init() {
	format.RegisterOutput(format.OutputType{
		Name: NullFormat, Class: "org.apache.hadoop.mapred.lib.NullOutputFormat", New: routedText(routeNowhere),
	})
	format.RegisterOutput(format.OutputType{
		Name: suffixedFormat, Aliases: []string{"SuffixMultipleTextOutputFormat"}, New: routedText(routeBySuffix),
	})
}

// A Router is an output format that spreads a task's records over several files, each of which is made with its first
// record.
type Router interface {
	// Route says where a record goes, and what is left of it.
	Route(key, value []byte) Route
}

// A Route is a record on its way to one of a task's files.
type Route struct {
	Suffix     string // follows the task's number in the file's name
	Key, Value []byte
	Dropped    bool
}

type routed struct {
	format.OutputFormat
	route func(key, value []byte) Route
}

func (r routed) Route(key, value []byte) Route { return r.route(key, value) }

func routedText(route func(key, value []byte) Route) func(*conf.Conf, format.Schema) (format.OutputFormat, error) {
	return func(c *conf.Conf, schema format.Schema) (format.OutputFormat, error) {
		plain, _ := format.FindOutput(string(format.Text)) // it is built in
		text, err := plain.New(c, schema)
		return routed{text, route}, err
	}
}

func routeNowhere(_, _ []byte) Route { return Route{Dropped: true} }

func routeBySuffix(key, value []byte) Route {
	const suffixes = "-A-B-C-D-E-F-G-H-I-J-K-L-M-N-O-P-Q-R-S-T-U-V-W-X-Y-Z"
	r := Route{Key: key, Value: value}
	last := &r.Value
	if len(value) == 0 {
		last = &r.Key
	}
	text := *last
	if n := len(text); n >= 2 && text[n-2] == '#' && 'A' <= text[n-1] && text[n-1] <= 'Z' {
		*last, r.Suffix = text[:n-2], suffixes[2*(text[n-1]-'A'):][:2]
	}
	return r
}
