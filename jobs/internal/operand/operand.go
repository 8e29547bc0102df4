// Package operand reads the operands of the built-in programs.
package operand

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/driver"
	"gomr/runner/fs"
)

// Count checks that the call has from least to most arguments, of which the first two are not empty.
func Count(call *driver.Call, least, most int) error {
	switch n := len(call.Args); {
	case n < least:
		return driver.Usagef("an operand is missing")
	case n > most:
		return driver.Usagef("there are %d operands, and %d is the most", n, most)
	case slices.Contains(call.Args[:2], ""):
		return driver.Usagef("an operand is empty")
	}
	return nil
}

// Number reads the argument that the usage calls name.
func Number(name, arg string, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(arg, 10, 64)
	if err != nil || n < least || n > most {
		return 0, driver.Usagef("%s must be a whole number from %d to %d, not %q", name, least, most, arg)
	}
	return n, nil
}

// Paths cuts arg at the commas outside braces, as Hadoop does, unless it names something as it stands.
func Paths(ctx context.Context, c *conf.Conf, arg string) []string {
	systems := fs.NewSystems(c)
	defer systems.Close()
	if whole, err := systems.Resolve(arg); err == nil && strings.Contains(arg, ",") {
		if matches, _ := fs.Glob(ctx, whole); len(matches) > 0 { // the job reports a failure
			return []string{arg}
		}
	}
	return fs.SplitList(arg)
}

// MaxSample keeps a sample of keys within the memory.
const MaxSample = 1_000_000
