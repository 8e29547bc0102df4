//go:build integration

package e2e

import (
	"strings"
	"testing"
)

// It builds a binary at each step, which is too slow for the quick tests.
func TestTutorial(t *testing.T) {
	s := newSandbox(t)
	s.follow("docs/tutorial.md", "./myjobs toporders", "./myjobs topwords", "./myjobs revenue", "./myjobs groups",
		"from-code", "go test")
	list := s.start(s.path("myjobs/myjobs"), "--help").wait(0).stdout.String()
	for _, name := range []string{"toporders", "conf", "fs", "streaming"} {
		if !strings.Contains(list, "\n  "+name+" ") {
			t.Errorf("the tutorial's binary lacks %s:\n%s", name, list)
		}
	}
}
