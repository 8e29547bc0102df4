package driver

import (
	"slices"
	"strings"
	"testing"
)

// FuzzCommandLines checks that a program's arguments are words of the command line, in their order.
func FuzzCommandLines(f *testing.F) {
	f.Add("--quiet -Da=b orders -top 3 -input a b -D c=d -fs=x in -1 -- -out")
	f.Add("verify --against x fs -help -conf")
	d := driver{programs: []Program{
		{Name: "orders", Options: map[string]int{"top": 1, "tally": 0, "input": -1}},
		{Name: "fs", command: true},
		{Name: "verify", verifies: true},
	}}
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		var o options
		if o.parse(words, d.find) != nil || len(o.args) == 0 {
			return
		}
		rest := words[o.programAt+1:]
		for _, arg := range o.args {
			at := slices.Index(rest, arg)
			if at < 0 {
				t.Fatalf("%q has the arguments %q", words, o.args)
			}
			rest = rest[at+1:]
		}
	})
}
