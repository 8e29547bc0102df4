package aggregate

import (
	"regexp"
	"testing"
)

func TestReports(t *testing.T) {
	var fold Fold
	for _, c := range []struct {
		key    string
		values []string
		want   string // or "" for an error
	}{
		{"longvaluesum:k", []string{"+2", "-5"}, "-3"},
		{"LongValueSum:k", []string{"1 "}, ""},
		{"LongValueMax:k", []string{"-2", "-5"}, "-2"},
		{"LongValueMin:k", []string{"7", "5"}, "5"},
		{"DoubleValueSum:k", []string{" 1e7 ", "2d"}, "1.0000002E7"},
		{"DoubleValueSum:k", []string{"-Infinity"}, "-Infinity"},
		{"DoubleValueSum:k", []string{"nan"}, ""},
		{"StringValueMax:k", []string{"😀", "\uff21", "z"}, "\uff21"},
		{"StringValueMin:k", []string{"b", "ab", "c"}, "ab"},
		{"UniqValueCount:k", []string{"", "a", "a", "b"}, "3"},
		{"ValueHistogram:k", []string{"a", "a\t3", "b\tc\t2"}, "2\t2\t4\t4\t3.0\t1.0"},
	} {
		function, _, err := Cut([]byte(c.key))
		fold.Reset(function)
		for _, value := range c.values {
			if err == nil {
				err = fold.Add(function.Split([]byte(value)))
			}
		}
		got := ""
		if err == nil {
			got = string(fold.AppendReport(nil))
		}
		if got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

// FuzzDoubles compares parseDouble with the grammar in the documentation of Java's Double.valueOf.
func FuzzDoubles(f *testing.F) {
	for _, seed := range []string{
		" -1.5e3d ", "+NaN", "-Infinity", "inf", "0x1.8p1", "1_0", "1e999", ".5", "NaNd", "\x011\u00a0", "1_0e999",
	} {
		f.Add(seed)
	}
	java := regexp.MustCompile(`^[\x00-\x20]*[+-]?(NaN|Infinity|((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|` +
		`0[xX]([[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+)[fFdD]?)[\x00-\x20]*$`)
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := parseDouble([]byte(text)); (err == nil) != java.MatchString(text) {
			t.Errorf("%q gives %v, %v", text, n, err)
		}
	})
}
