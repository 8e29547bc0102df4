package runner

import (
	"cmp"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/runner/format"
	"gomr/runner/internal/job/link"
	"gomr/runner/internal/job/raw"
)

// A reader is an input of one node that another node writes.
type reader struct {
	node *node
	*input
	index int
}

// connect settles the formats in which the nodes hand their records on.
func (g *graph) connect() error {
	readers := map[*node][]reader{}
	for _, n := range g.nodes {
		for i := range n.inputs {
			if producer := n.inputs[i].producer; producer != nil {
				readers[producer] = append(readers[producer], reader{n, &n.inputs[i], i})
				producer.unread.Add(1)
			}
		}
		if n.While == nil {
			continue
		}
		if n.Output != "" || len(n.inputs) == 0 {
			return conf.Errorf("job %s has While, so it needs an input and no Output; let a further step write the result",
				n.Job.Name())
		}
		n.again = input{producer: n, emitted: true}
		readers[n] = append(readers[n], reader{n, &n.again, len(n.inputs) - 1})
	}
	for _, n := range g.nodes {
		if err := n.handTo(readers[n]); err != nil {
			return err
		}
	}
	return nil
}

var formatOf = map[link.Form]format.Name{link.AsWritables: format.Sequence, link.AsEncodings: format.Internal}

func (n *node) signature() *raw.Signature { return n.Job.Signature(cmp.Or(n.Conf, n.graph.Conf)) }

func (n *node) handTo(readers []reader) error {
	if len(readers) == 0 {
		return nil
	}
	own := n.signature()
	if own == nil {
		return nil
	}
	readings, known := make([]raw.Reading, len(readers)), make([]bool, len(readers))
	for i, r := range readers {
		if signature := r.node.signature(); signature != nil {
			readings[i], known[i] = signature.Reading(r.index), true
		}
	}
	w := own.Writing
	wantsText := n.Read != nil && !slices.ContainsFunc(readings, func(r raw.Reading) bool {
		return link.Check(w, format.Text, r) != nil
	})
	if n.Output == "" && !w.Fixed && !wantsText {
		n.format = formatOf[link.Choose(w, readings)]
	}
	written := cmp.Or(n.format, w.Format, format.Text)
	for i, r := range readers {
		if !known[i] {
			continue
		}
		r.format = link.Pass(written, readings[i])
		if r.name != "" && strings.Trim(r.name, "/*") != "" { // it may be a named output, of other types
			continue
		}
		if err := link.Check(w, written, readings[i]); err != nil {
			return conf.Errorf("job %s cannot feed job %s: %w", n.Job.Name(), r.node.Job.Name(), err)
		}
	}
	return nil
}

// setFormats gives the job what connect has settled.
func (n *node) setFormats(c *conf.Conf) {
	if n.format != "" {
		setByRun(c, format.OutputFormatKey.Name, string(n.format))
	}
	if !slices.ContainsFunc(n.inputs, func(in input) bool { return in.format != "" }) {
		return
	}
	var formats []string
	for _, in := range n.inputs {
		formats = append(formats, cmp.Or(string(in.format), raw.NoFormat))
	}
	setByRun(c, raw.InputFormatsKey.Name, strings.Join(formats, ","))
}
