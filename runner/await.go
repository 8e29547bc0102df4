package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/ready"
)

// awaitInputs waits for the inputs that are known before any job is defined.
func (g *graph) awaitInputs(ctx context.Context) error {
	g.start = time.Now()
	for _, n := range g.nodes {
		n.awaited = map[string]bool{}
		var err error
		if len(n.inputs) == 0 && n.Prepare == nil {
			err = n.awaitConfigured(ctx, cmp.Or(n.Conf, g.Conf))
		} else {
			err = n.await(ctx, n.namedInputs())
		}
		if err != nil {
			return err
		}
	}
	for _, n := range g.nodes {
		if n.rules.Wait > 0 {
			n.Status.Start = time.Now()
		}
	}
	return nil
}

// awaitConfigured waits for the inputs that c names, apart from the results of this run.
func (n *node) awaitConfigured(ctx context.Context, c *conf.Conf) error {
	if !n.rules.RequireSuccess {
		return nil
	}
	names, _ := format.InputDirKey.Get(c) // the job reports a bad value
	return n.await(ctx, slices.DeleteFunc(names, n.isOfRun))
}

// await waits for those of the inputs that it has not seen yet, if the node's rules ask for that.
func (n *node) await(ctx context.Context, names []string) error {
	if !n.rules.RequireSuccess {
		return nil
	}
	g, deadline := n.graph, n.graph.start.Add(n.rules.Wait)
	if g.DryRun {
		deadline = g.start
	}
	for _, name := range names {
		if n.awaited[name] {
			continue
		}
		n.awaited[name] = true
		pattern, err := g.systems.Resolve(name)
		if err != nil {
			return err
		}
		amiss, err := ready.Await(ctx, pattern, deadline, func(amiss string) {
			left := time.Until(deadline).Round(time.Second)
			g.watcher.Notice(n.Status, fmt.Sprintf("Waiting for up to %v: %s", left, amiss))
		})
		switch {
		case err != nil:
			return err
		case amiss != "" && deadline != g.start:
			return fmt.Errorf("%w after %v: %s", ErrNotReady, n.rules.Wait, amiss)
		case amiss != "":
			return fmt.Errorf("%w: %s", ErrNotReady, amiss)
		}
	}
	return nil
}

// namedInputs returns the step's Inputs that are neither pipes nor results of this run.
func (n *node) namedInputs() (names []string) {
	for _, in := range n.inputs {
		if in.producer == nil && in.pipe == nil {
			names = append(names, in.name)
		}
	}
	return names
}

// outerInputs returns the paths that the defined job reads, apart from the results of this run.
func (n *node) outerInputs() (names []string) {
	for _, in := range n.plan.Job.Inputs {
		names = append(names, slices.DeleteFunc(slices.Clone(in.Paths), n.isOfRun)...)
	}
	return names
}

// isOfRun reports whether a path lies in the results of one of the steps.
func (n *node) isOfRun(name string) bool {
	p, err := n.graph.systems.Resolve(name)
	return err == nil && slices.ContainsFunc(n.graph.scratches, func(dir fs.Path) bool { return dir.Holds(p) })
}
