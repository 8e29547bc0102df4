package confstore

import (
	"crypto/rand"
	"regexp"
	"strings"
	"sync"

	"github.com/beevik/etree"
)

// entities are the general entities of one document.
//
// Go's XML decoder can replace a reference only with plain text, and without bound. So it is given
// a mark for each entity, and expandEntities replaces the marks in the tree, within the limits.
type entities struct {
	prefix string            // random, so that no text can pass for a mark
	marks  map[string]string // prefix + name + ";"
	byName map[string]entity
}

type entity struct {
	at       Source
	text     string // the replacement, or the name of its file
	external bool
}

// declaration matches <!ENTITY name "text">, and the forms with SYSTEM or PUBLIC "id" before the text.
var declaration = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `(?:"[^"]*"|'[^']*')`
	return regexp.MustCompile(`<!ENTITY\s+([^\s%;]+)\s+(SYSTEM\s+|PUBLIC\s+` + quoted + `\s+)?(` + quoted + `)`)
})

// declare adds the entities of a DOCTYPE. An external DTD is never read.
func (d *entities) declare(doctype string, at Source) {
	if d.prefix == "" {
		d.prefix, d.marks, d.byName = rand.Text(), map[string]string{}, map[string]entity{}
	}
	seen := 0
	for _, m := range declaration().FindAllStringSubmatchIndex(doctype, -1) {
		at.Line += strings.Count(doctype[seen:m[6]], "\n")
		seen = m[6]
		name := doctype[m[2]:m[3]]
		if _, ok := d.byName[name]; !ok { // the first declaration binds
			d.marks[name] = d.prefix + name + ";"
			d.byName[name] = entity{at: at, text: doctype[m[6]+1 : m[7]-1], external: m[4] >= 0}
		}
	}
}

// expandEntities replaces the marks below e. It leaves etree's parent links stale, so walk only downwards.
func (l *loader) expandEntities(e *etree.Element, d *entities) error {
	if len(d.marks) == 0 {
		return nil
	}
	for i, a := range e.Attr {
		nodes, err := l.expandText(a.Value, l.sources[e], d)
		if err != nil {
			return err
		}
		e.Attr[i].Value = textOf(&etree.Element{Child: nodes})
	}
	var children []etree.Token
	for _, child := range e.Child {
		nodes := []etree.Token{child}
		var err error
		switch child := child.(type) {
		case *etree.CharData:
			nodes, err = l.expandText(child.Data, l.sources[e], d)
		case *etree.Element:
			err = l.expandEntities(child, d)
		}
		if err != nil {
			return err
		}
		children = append(children, nodes...)
	}
	e.Child = children
	return nil
}

// expandText returns the nodes that text with marks stands for.
func (l *loader) expandText(text string, at Source, d *entities) ([]etree.Token, error) {
	var nodes []etree.Token
	for {
		plain, rest, found := strings.Cut(text, d.prefix)
		nodes = append(nodes, etree.NewText(plain))
		if !found {
			return nodes, nil
		}
		var name string
		name, text, _ = strings.Cut(rest, ";")
		data, start, err := d.byName[name].content()
		if err != nil {
			return nil, err
		}
		err = l.nested(at, len(data), func() error {
			top, err := l.parse(data, start, d)
			if err == nil {
				nodes = append(nodes, top.Child...)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
}

// content returns the entity's replacement and the place where that begins.
func (e entity) content() ([]byte, Source, error) {
	if !e.external {
		return []byte(e.text), e.at, nil
	}
	path, err := localPath(e.text, e.at)
	if err != nil {
		return nil, Source{}, err
	}
	data, err := readReferenced(path, e.at)
	return data, Source{Layer: e.at.Layer, File: path, Line: 1}, err
}
