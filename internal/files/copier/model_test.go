package copier_test

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gomr/internal/files/commit/published"
	"gomr/internal/files/copier"
	"gomr/runner/fs"
)

func TestModelOnTheLocalDisk(t *testing.T) { testModel(t, localDir(t), 400) }

// testModel copies random trees, with a random fault, and checks the copier's promises after each.
func testModel(t *testing.T, dir fs.Path, seeds uint64) {
	var mu sync.Mutex
	outcomes := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				m := &model{T: t, Rand: rand.New(rand.NewPCG(seed, 23)), dir: dir.Join(fmt.Sprint(seed))}
				outcome := m.play()
				mu.Lock()
				defer mu.Unlock()
				outcomes[outcome]++
			})
		}
	})
	t.Log(outcomes)
	if len(outcomes) < 4 {
		t.Errorf("the seeds reach only these outcomes: %v", outcomes)
	}
}

// A model is one copy from the folder src to dst, beside a folder that it must not touch.
type model struct {
	*testing.T
	*rand.Rand
	dir      fs.Path
	src, dst string
	options  copier.Options

	mu       sync.Mutex
	versions []tree // of the source
}

// randomTree returns files whose contents name them and the version. Two versions share some, and all have one size.
func (m *model) randomTree(version string, depth int) tree {
	content := tree{}
	files := m.IntN(4)
	if m.dir.IsLocal() && m.IntN(12) == 0 { // enough for batches, and for a folder that is not staged whole
		files = []int{40, 300}[m.IntN(2)]
	}
	for i := range files {
		content[fmt.Sprint("part-", i)] = fmt.Sprint([]string{version, version, "--"}[m.IntN(3)], " ", depth, " ", i)
	}
	if m.IntN(2) == 0 {
		content[published.SuccessName] = ""
	}
	for i := range m.IntN(4 - depth) {
		content.add(fmt.Sprint("d=", i), m.randomTree(version, depth+1))
	}
	if len(content) == 0 {
		content["empty/"] = ""
	}
	return content
}

func (m *model) arrange() {
	m.src, m.dst = "src", "dst"
	source := m.randomTree("v1", 1)
	all := tree{"outside/file": "precious", "outside/d=0/part-0": "precious"}
	var old tree
	switch m.IntN(6) {
	case 0:
	case 1:
		old = m.randomTree("v0", 1)
	default: // an earlier version with the same names
		old = tree{}
		for name, text := range source {
			old[name] = strings.Replace(text, "v1", "v0", 1)
		}
	}
	switch m.IntN(16) {
	case 0:
		m.src = "dst/d=9"
	case 1:
		m.dst = "src/d=9"
	}
	all.add(m.src, source).add(m.dst, old)
	if m.dir.IsLocal() && m.IntN(3) == 0 {
		m.addLinks(all)
	}
	all.write(m, m.dir)
}

func (m *model) addLinks(all tree) {
	targets := []string{
		"outside", "outside/file", "outside/d=0", "src/d=0", "src/part-0", "dst/d=0", "dst/part-0", "dst/link", "dst",
	}
	for range 1 + m.IntN(2) {
		name := path.Join([]string{m.src, m.dst}[m.IntN(2)], []string{"d=0", "d=1", "part-0", "part-1", "link"}[m.IntN(5)])
		maps.DeleteFunc(all, func(other, _ string) bool { return strings.HasPrefix(other+"/", name+"/") })
		all[name] = "-> " + m.dir.Join(targets[m.IntN(len(targets))]).Name
	}
}

func (m *model) copy(dir fs.Path, o copier.Options) (copier.Report, error) {
	o.Target = dir.Join(m.dst)
	plan, err := copier.NewPlan(context.Background(), o, func() ([]copier.Source, error) {
		entry, err := dir.Join(m.src).Entry(m.Context())
		return []copier.Source{{Entry: entry, Unpacked: true}}, err
	})
	if err != nil {
		return copier.Report{}, err
	}
	if len(plan.Refusals) > 0 {
		return copier.Report{}, plan.Refusals[0]
	}
	return plan.Run(context.Background()), nil
}

// replaceSource publishes another version as a job would.
func (m *model) replaceSource() {
	ctx, src := m.Context(), m.dir.Join(m.src)
	next := tree{"d=5/part-0": "v2 new", published.SuccessName: ""}
	for name, text := range m.versions[0] {
		next[name] = strings.Replace(text, "v1", "v2", 1)
	}
	m.versions = append(m.versions, next)
	if src.IsObjectStore() {
		check(m, src.RemoveAll(ctx))
		next.write(m, src)
		return
	}
	fresh, aside := published.Work(src, published.StageWork), published.Work(src, published.AsideWork)
	next.write(m, fresh)
	check(m, src.Rename(ctx, aside))
	check(m, fresh.Rename(ctx, src))
	check(m, aside.RemoveAll(ctx))
}

// fault returns what comes before each of the copy's operations.
func (m *model) fault(kind string) (before func() error, happened func() bool) {
	left := m.IntN(1 + min(6*len(m.versions[0]), 10+m.IntN(900)))
	before = func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		left--
		switch {
		case kind == "failure" && left == -1, kind == "kill" && left < 0:
			return errInjected
		case kind == "job" && left == -1:
			m.replaceSource()
		}
		return nil
	}
	return before, func() bool { return kind != "none" && left < 0 }
}

// play returns how the copy went.
func (m *model) play() string {
	m.arrange()
	before := mustRead(m, m.dir)
	source, loop := readTree(m, m.dir.Join(m.src), true)
	m.versions = []tree{source}
	existing := copier.Existing(m.IntN(4))
	m.options = copier.Options{
		Existing: existing, Delete: existing >= copier.Update && m.IntN(2) == 0, Follow: fs.FollowAll,
		Resumable: m.IntN(2) == 0, StopAtFailure: m.IntN(2) == 0, Threads: 1 + m.IntN(4),
	}
	kind := []string{"none", "failure", "kill", "kill", "job"}[m.IntN(5)]
	_, isResult := source[published.SuccessName]
	isPlain := m.src+m.dst == "srcdst" && !slices.ContainsFunc(slices.Collect(maps.Values(before)), isLink)
	if kind == "job" && (!isResult || !isPlain) {
		kind = "kill"
	}
	fault, happened := m.fault(kind)
	faulty, system := withFaults(m.dir, fault)
	report, refusal := m.copy(faulty, m.options)
	m.Logf("%+v with %s: %+v, %v\nbefore: %q", m.options, kind, report, refusal, before)

	after := mustRead(m, m.dir)
	if refusal != nil && kind != "job" {
		m.want("all after a refusal", before, after)
	}
	m.checkBounds(before, after, loop)
	old, now := before.below(m.dst), after.below(m.dst).without(isUnpublished)
	if m.src != "dst/d=9" {
		m.checkFiles(old, now)
		m.checkResults(old, now, len(report.Warnings) > 0)
	}
	succeeded := refusal == nil && len(report.Failures) == 0
	if succeeded && !happened() {
		m.checkCopied(old, after.below(m.dst), len(report.Warnings) > 0)
	}
	if m.dir.IsLocal() {
		m.checkDurable(system, succeeded)
	}
	if isPlain {
		m.checkSecondCopy()
	}
	switch {
	case happened():
		return kind
	case succeeded:
		return "success"
	}
	return "refusal"
}

func isLink(text string) bool { return strings.HasPrefix(text, "-> ") }

func (m *model) want(what string, want, got tree) {
	m.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		m.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// checkBounds wants no change outside the target, and none in what the source leads to.
func (m *model) checkBounds(before, after tree, loop error) {
	mayChange := func(name string) bool {
		isReplaced := len(m.versions) > 1 && strings.HasPrefix(name, m.src+"/")
		return strings.HasPrefix(name, m.dst+"/") || isUnpublished(name) || isReplaced
	}
	m.want("outside the target", before.without(mayChange), after.without(mayChange))
	if source, err := readTree(m, m.dir.Join(m.src), true); loop == nil {
		check(m, err)
		m.want("the source", m.versions[len(m.versions)-1], source)
	}
}

// checkFiles wants every file whole, and none gone that the copy may not delete.
func (m *model) checkFiles(old, now tree) {
	for name, text := range now.data() {
		isKnown := func(version tree) bool { return version[name] == text }
		if !isKnown(old) && !slices.ContainsFunc(m.versions, isKnown) {
			m.Fatalf("%s holds %q, which no version has", name, text)
		}
	}
	for name, text := range old.data() {
		_, inSource := m.versions[0][name]
		kept, stays := now[name]
		if !stays && (inSource || !m.options.Delete) || m.options.Existing <= copier.Leave && kept != text {
			m.Fatalf("%s was %q and is %q", name, text, kept)
		}
	}
}

// checkResults wants each result in the target to be one whole version, or to be refused by readers.
func (m *model) checkResults(old, now tree, warned bool) {
	for name := range m.versions[0] {
		if path.Base(name) != published.SuccessName {
			continue
		}
		dir := path.Dir(name)
		copied := now.below(dir).data()
		isCopy := func(version tree) bool { return maps.Equal(copied, version.below(dir).data()) }
		_, marked := now[name]
		_, wasMarked := old[name]
		switch {
		case slices.ContainsFunc(m.versions, isCopy) || isCopy(old) && (wasMarked || !marked):
		case marked:
			m.Fatalf("%s stands over %q", name, copied)
		case !warned && m.isReadable(dir):
			m.Fatalf("a reader takes %s, which holds only %q", dir, copied)
		}
	}
}

func (m *model) isReadable(dir string) bool {
	entry, err := m.dir.Join(m.dst, dir).Entry(m.Context())
	check(m, err)
	return published.Settled(m.Context(), func() (iter.Seq[fs.Entry], error) {
		return slices.Values([]fs.Entry{entry}), nil
	}) == nil
}

// checkCopied is for a copy that has succeeded.
func (m *model) checkCopied(old, now tree, warned bool) {
	for name, text := range m.versions[0] {
		if _, wasThere := old[name]; wasThere && m.options.Existing == copier.Leave {
			continue
		}
		isWithheld := warned && path.Base(name) == published.SuccessName
		if got, found := now[name]; got != text || !found && !isWithheld && len(now.below(path.Clean(name))) == 0 {
			m.Fatalf("%s is %q, want %q", name, got, text)
		}
	}
	for name := range now {
		if isUnpublished(name) || path.Base(name) == published.PublishingName {
			m.Fatalf("%s is left", name)
		}
	}
}

func (m *model) checkDurable(system *faultyFS, succeeded bool) {
	if len(system.exposed) > 0 {
		m.Fatalf("these appeared before they were synced: %q", system.exposed)
	}
	for name := range system.unsynced {
		if succeeded && !isUnpublished(name) {
			m.Fatalf("%s is not synced", name)
		}
	}
}

// checkSecondCopy wants a further copy to mend whatever the first has left.
func (m *model) checkSecondCopy() {
	dir, _ := withFaults(m.dir, func() error { return nil })
	o := copier.Options{Existing: copier.Update, Delete: true, Resumable: true, StopAtFailure: true}
	report, err := m.copy(dir, o)
	if err != nil || len(report.Failures)+len(report.Warnings) > 0 {
		m.Fatalf("the second copy: %+v, %v", report, err)
	}
	m.want("after a second copy", m.versions[len(m.versions)-1], mustRead(m, m.dir.Join(m.dst)))
	if report, err := m.copy(dir, o); err != nil || report.Copied+report.Deleted > 0 {
		m.Fatalf("a third copy: %+v, %v", report, err)
	}
}
