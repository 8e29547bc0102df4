package fsshell

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gomr/internal/files/copier"
	"gomr/internal/unsupported"
	"gomr/runner/fs"
)

// DistcpUsage shows distcp's operands.
const DistcpUsage = "[-update|-overwrite] [-delete] [-p[rbugpcat]] [-m N] [-i] [-f LIST] [-bandwidth MB] SOURCE... " +
	"TARGET"

// DistcpHelp describes its options.
const DistcpHelp = `Options:
  -update        copy the files that differ, and a folder's content in place of the folder
  -overwrite     the same, but copy every file
  -delete        with either, remove from TARGET what the sources lack, if all went well
  -p[LETTERS]    keep replication, block size, user, group, permissions, ACLs, times; alone, all but ACLs
  -m N           copy so many files at once; 20 by default
  -i             go on after a file has failed
  -f LIST        read the sources from a file, one to a line
  -bandwidth MB  the most megabytes each second, for each of the files that are copied at once
  -skipcrccheck  with -update, go by sizes and times alone, except in a folder with _SUCCESS

Without -update or -overwrite, a file that exists is left as it is.
Exit status: 0 success, 1 a file failed (but 0 with -i), 255 wrong usage.`

const distcpName = "distcp"

var distcpCommand = &command{
	name: distcpName, usage: DistcpUsage, min: 1, max: many, kind: copies, run: (*shell).distcp,
	flags: "update overwrite delete i skipcrccheck direct v m= f= bandwidth= strategy= numListstatusThreads= p" +
		anyLetters,
}

// Distcp is Run for distcp.
func Distcp(ctx context.Context, args []string, o Options) int {
	return newShell(ctx, distcpCommand, o).runUntilSignal(args)
}

// keptAttributes reads -p and its letters.
func keptAttributes(flags options) (copier.Attributes, error) {
	letters, given := flags["p"]
	if given && letters == "" {
		letters = "rbugpct"
	}
	if rest := strings.Trim(letters, "rbugpcat"); rest != "" {
		return copier.Attributes{}, unsupported.Mark(usagef("-p has the letters rbugpcat, and not %.1s", rest))
	}
	has := func(letter string) bool { return strings.Contains(letters, letter) }
	return copier.Attributes{
		Times: has("t"), User: has("u"), Group: has("g"), Mode: has("p"), ACL: has("a"),
		Replication: has("r"), BlockSize: has("b") || has("c"),
	}, nil
}

func (s *shell) distcp() error {
	if s.conf.Store().NamesYARN() && s.fallback.Available() {
		s.decide(errYARN)
	}
	o, err := s.distcpOptions()
	if err != nil || s.stopped() {
		return err
	}
	last := len(s.operands) - 1
	names := s.operands[:last]
	if s.flags.has("f") == (len(names) > 0) {
		return usageError("Name the sources, or a list of them with -f, and then the target")
	}
	target, err := literal(s.ctx, s.systems.Resolve, s.operands[last])
	if err != nil {
		return err
	}
	if s.flags.has("f") {
		names, err = s.readList(s.flags["f"])
		if err != nil {
			return err
		}
	}
	o.Target, o.TargetShown = target.path, target.shown
	unpack := o.Existing != copier.Leave
	if target.exists && !target.Dir {
		o.Existing = copier.Replace
	}
	expand := s.expander(names)
	plan, err := copier.NewPlan(s.ctx, o, func() ([]copier.Source, error) { return s.arrange(expand(), target, unpack) })
	if err != nil {
		return err
	}
	for _, refusal := range plan.Refusals {
		s.report(refusal)
	}
	if s.status == 0 && s.begin() {
		s.finishDistcp(plan, target)
	}
	return nil
}

// arrange follows Hadoop's rules for where the sources land. With unpack, a folder's content stands in for it.
func (s *shell) arrange(items []*item, target *item, unpack bool) (sources []copier.Source, err error) {
	isFile, lone := target.exists && !target.Dir, len(items) == 1
	for _, it := range items {
		source := s.asSource(it)
		switch {
		case !it.exists:
			return nil, it.fail(errMissing)
		case isFile && (!lone || it.Dir):
			return nil, target.fail(errNotDir)
		case it.Dir && (unpack || it.path == it.path.Dir()):
			source.Unpacked = true
		case !lone || target.Dir:
			source.As = it.path.Base()
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func (s *shell) finishDistcp(plan *copier.Plan, target *item) {
	if s.dryRun {
		s.show(plan.Describe(
			func(from, to string) { s.printf("copy %s to %s\n", from, to) },
			func(shown string) { s.printf("delete %s\n", shown) }))
		return
	}
	r := s.carryOut(plan, target)
	if !s.quiet && !s.stopped() {
		_, _ = fmt.Fprintf(s.stderr, "Copied %d files of %d bytes, skipped %d, failed %d, deleted %d\n",
			r.Copied, r.Bytes, r.Skipped, len(r.Failures), r.Deleted)
	}
	if s.flags.has("i") { // as in Hadoop
		s.status = 0
	}
}

func (s *shell) distcpOptions() (o copier.Options, err error) {
	const usualMaps = 20
	o = copier.Options{
		Existing: copier.Leave, TrustTimes: s.flags.has("skipcrccheck"), Delete: s.flags.has("delete"),
		Follow: fs.FollowAll, Resumable: true, StopAtFailure: !s.flags.has("i"),
	}
	switch update, overwrite := s.flags.has("update"), s.flags.has("overwrite"); {
	case update && overwrite:
		return o, usageError("Update and overwrite options are mutually exclusive")
	case update:
		o.Existing = copier.Update
	case overwrite:
		o.Existing = copier.Replace
	case o.Delete:
		return o, usageError("Delete missing is applicable only with update or overwrite options")
	}
	if s.flags.has("bandwidth") {
		megabytes, err := strconv.ParseFloat(s.flags["bandwidth"], 64)
		if err != nil || !(megabytes > 0) {
			return o, usagef("-bandwidth needs a number above 0, not %q", s.flags["bandwidth"])
		}
		o.Filter = func(w io.Writer) io.Writer {
			return &throttle{ctx: s.ctx, to: w, rate: megabytes * (1 << 20), start: time.Now()}
		}
	}
	o.Keep, err = keptAttributes(s.flags)
	if err != nil {
		return o, err
	}
	o.Threads, err = s.flags.positive("m", usualMaps)
	return o, err
}

// readList returns the lines of a file that are not blank.
func (s *shell) readList(name string) (names []string, err error) {
	list, err := literal(s.ctx, s.systems.Resolve, name)
	if err != nil {
		return nil, err
	}
	err = existing(func(it *item) error {
		return it.read(s.ctx, func(r io.Reader) error {
			text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
			for line := range strings.Lines(string(text)) {
				line = strings.TrimSpace(line)
				if line != "" {
					names = append(names, line)
				}
			}
			return err
		})
	})(list)
	if err == nil && len(names) == 0 {
		err = message("Names no source")
	}
	return names, list.fail(err)
}
