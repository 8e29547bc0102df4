package fsshell

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"slices"
	"strings"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/copier"
	"gomr/runner/fs"
)

// splitOperands separates the sources from the destination, which is the working folder if only
// one path is given.
func (s *shell) splitOperands() (sources []string, destination string) {
	if last := len(s.operands) - 1; last > 0 {
		return s.operands[:last], s.operands[last]
	}
	return s.operands, "."
}

// destination finds the one path that arg stands for.
func (s *shell) destination(arg string) (*item, error) {
	items, err := s.expand(arg)
	switch {
	case err != nil:
		return nil, err
	case len(items) == 0:
		return nil, pathError{arg, errMissing}
	case len(items) > 1:
		return nil, pathError{arg, message("Too many matches")}
	}
	return items[0], nil
}

// localSources describes local paths, which are no patterns: the user's shell has expanded those.
func (s *shell) localSources(args []string) ([]*item, error) {
	items := make([]*item, len(args))
	for i, arg := range args {
		if arg == stdinName {
			if len(args) > 1 {
				return nil, message("stdin (-) must be the sole input argument when present")
			}
			return []*item{{shown: stdinName, exists: true}}, nil
		}
		var err error
		items[i], err = s.localSource(arg)
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

// localSource decodes escapes such as %20, as Hadoop does, unless a file has that very name.
func (s *shell) localSource(arg string) (*item, error) {
	typed, err := literal(s.ctx, s.systems.Local, arg)
	name, notEscaped := url.PathUnescape(arg)
	if err != nil || typed.exists || notEscaped != nil || name == arg {
		return typed, err
	}
	if decoded, err := literal(s.ctx, s.systems.Local, name); err == nil && decoded.exists {
		return decoded, nil
	}
	return typed, nil
}

func (s *shell) put() error           { return s.fromLocal(false) }
func (s *shell) moveFromLocal() error { return s.fromLocal(true) }

func (s *shell) fromLocal(move bool) error {
	args, last := s.splitOperands()
	destination, err := s.destination(last)
	if err != nil {
		return err
	}
	return s.transfer(func() ([]*item, error) { return s.localSources(args) }, destination, move)
}

func (s *shell) get() error {
	args, last := s.splitOperands()
	destination, err := literal(s.ctx, s.systems.Local, last)
	if err != nil {
		return err
	}
	return s.copyMatches(args, destination)
}

func (s *shell) cp() error {
	args, last := s.splitOperands()
	destination, err := s.destination(last)
	if err != nil {
		return err
	}
	return s.copyMatches(args, destination)
}

func (s *shell) copyMatches(patterns []string, destination *item) error {
	expand := s.expander(patterns)
	return s.transfer(func() ([]*item, error) { return expand(), nil }, destination, false)
}

// defaultOptions are those of every copy that the shell makes.
func defaultOptions(target *item) copier.Options {
	return copier.Options{Target: target.path, TargetShown: target.shown, Follow: fs.FollowAll}
}

// copyOptions reads -f, -p and -t.
func (s *shell) copyOptions(target *item) (o copier.Options, err error) {
	o = defaultOptions(target)
	if s.flags.has("f") {
		o.Existing, o.LastWins = copier.Replace, true
	}
	for flag := range s.flags {
		if letters, ok := strings.CutPrefix(flag, "p"); ok {
			has := func(letter string) bool { return letters == "" || strings.Contains(letters, letter) }
			o.Keep = copier.Attributes{Times: has("t"), User: has("o"), Group: has("o"), Mode: has("p")}
		}
	}
	o.Threads, err = s.flags.positive("t", copier.DefaultThreads)
	return o, err
}

// transfer copies the sources to the destination, or into it if it is a folder.
func (s *shell) transfer(list func() ([]*item, error), destination *item, move bool) error {
	o, err := s.copyOptions(destination)
	if err != nil {
		return err
	}
	o.Move = move
	if destination.isStream() && o.Existing == copier.Replace && !move {
		return s.copyToStream(list, destination)
	}
	var failures []error
	plan, err := copier.NewPlan(s.ctx, o, func() (sources []copier.Source, err error) {
		items, err := list()
		if err != nil {
			return nil, err
		}
		isPartial := s.status != 0 || slices.ContainsFunc(items, func(it *item) bool { return !it.exists })
		failures = nil
		for _, it := range items {
			if !it.exists {
				failures = append(failures, it.fail(errMissing))
				continue
			}
			if isPartial && it.Name == published.SuccessName {
				failures = append(failures, it.fail(errNotWhole))
				continue
			}
			source := s.asSource(it)
			source.As = nameIn(destination, it)
			source.Unpacked = destination.Dir && source.As == ""
			sources = append(sources, source)
		}
		return sources, s.checkDestination(items, destination)
	})
	if err != nil {
		return err
	}
	for _, err := range failures {
		s.report(err)
	}
	s.carryOut(plan, destination)
	return nil
}

// nameIn returns the name that a source gets in a destination, or "" if that is no folder.
func nameIn(destination, source *item) string {
	switch {
	case !destination.Dir:
		return ""
	case source.isStdin():
		return stdinName
	}
	return strings.TrimPrefix(source.path.Base(), "/")
}

func (s *shell) checkDestination(sources []*item, destination *item) error {
	switch {
	case destination.Dir:
		return nil
	case len(sources) > 1 && destination.exists:
		return destination.fail(errNotDir)
	case len(sources) > 1:
		return destination.fail(errMissing)
	case destination.exists && !s.flags.has("f"):
		return destination.fail(errExists)
	case destination.exists || len(sources) == 1 && sources[0].isStdin():
		return nil
	}
	if ok, err := destination.parentExists(s.ctx); !ok {
		return cmp.Or(err, destination.noParent())
	}
	return nil
}

func (s *shell) asSource(it *item) copier.Source {
	source := copier.Source{Entry: it.entry(), Shown: it.shown}
	if !it.Dir && (it.isStdin() || !it.Regular()) {
		source.Content = func(ctx context.Context, w io.Writer) error { return s.send(ctx, w, it) }
	}
	return source
}

// carryOut runs a plan behind a progress bar, and reports its failures.
func (s *shell) carryOut(plan *copier.Plan, target *item) (report copier.Report) {
	if !s.begin() {
		return report
	}
	bar := s.showProgress(target, plan.Bytes())
	filter := plan.Filter
	plan.Filter = func(w io.Writer) io.Writer {
		if filter != nil {
			w = filter(w)
		}
		return bar.follow(w)
	}
	report = plan.Run(s.ctx)
	bar.end()
	s.show(report)
	return report
}

func (s *shell) show(report copier.Report) {
	for _, err := range report.Failures {
		s.report(err)
	}
	for _, warning := range report.Warnings {
		s.warn("warning: " + warning.Error())
	}
}

// copyOne copies one source to be the target, and returns the first failure.
func (s *shell) copyOne(source copier.Source, target *item, o copier.Options) error {
	plan, err := copier.NewPlan(s.ctx, o, func() ([]copier.Source, error) { return []copier.Source{source}, nil })
	if err != nil || !s.begin() {
		return err
	}
	bar := s.showProgress(target, plan.Bytes())
	defer bar.end()
	plan.Filter = bar.follow
	return cmp.Or(append(plan.Run(s.ctx).Failures, s.ctx.Err())...)
}
