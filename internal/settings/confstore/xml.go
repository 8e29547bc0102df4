package confstore

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/beevik/etree"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parseDocument returns the root element of a file, with its entities expanded.
func (l *loader) parseDocument(data []byte, path string) (*etree.Element, error) {
	start := Source{Layer: l.layer, File: path, Line: 1}
	top, err := l.parse(data, start, &entities{})
	if err != nil {
		return nil, err
	}
	roots := top.ChildElements()
	switch len(roots) {
	case 0:
		return nil, Errorf("%s holds no XML element; an empty configuration is <configuration/>", path)
	case 1:
		return roots[0], nil
	}
	return nil, Errorf("%s: <%s> stands after the end of <%s>; put everything inside one <configuration>",
		l.sources[roots[1]], roots[1].FullTag(), roots[0].FullTag())
}

// parse reads a file or an entity's text, which begins at start, and returns the parent of its top-level nodes.
func (l *loader) parse(data []byte, start Source, declared *entities) (*etree.Element, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Errorf("%s: %w", start, err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, Errorf("%s holds NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8", start.File)
	}
	marked := !bytes.Equal(text, data)
	text = l.asXML10(text)
	charset := func(label string, r io.Reader) (io.Reader, error) {
		// A byte order mark outranks the declaration, and text that was legible so far is not UTF-16.
		if marked || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil
		}
		enc, err := htmlindex.Get(label)
		if err != nil {
			return nil, errors.New("unknown encoding; save the file as UTF-8")
		}
		return enc.NewDecoder().Reader(r), nil
	}

	dec := xml.NewDecoder(bytes.NewReader(text))
	dec.CharsetReader, dec.Entity = charset, declared.marks
	sources, err := scan(dec, start, declared)
	if err != nil {
		return nil, err
	}
	doc := etree.NewDocument()
	doc.ReadSettings = etree.ReadSettings{CharsetReader: charset, Entity: declared.marks}
	if err := doc.ReadFromBytes(text); err != nil {
		return nil, Errorf("%s: %w", start, err)
	}
	l.sources[&doc.Element] = start
	l.locate(&doc.Element, sources)
	return &doc.Element, l.expandEntities(&doc.Element, declared)
}

// scan gets from the tokens what etree does not offer: the place of each element, the line of
// a syntax error, and the entities that a DOCTYPE declares.
func scan(dec *xml.Decoder, start Source, declared *entities) ([]Source, error) {
	here := func() Source {
		line, _ := dec.InputPos()
		return Source{Layer: start.Layer, File: start.File, Line: start.Line + line - 1}
	}
	var sources []Source
	for depth := 0; ; {
		at := here()
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return sources, nil
		}
		if err != nil {
			return nil, Errorf("%s: not well-formed XML: %s", here(), describe(err))
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if depth > maxElementDepth {
				return nil, Errorf("%s: elements nest more than %d deep; is an end tag missing?", at, maxElementDepth)
			}
			sources = append(sources, at)
		case xml.EndElement:
			depth--
		case xml.Directive:
			declared.declare(string(token), at)
			dec.Entity = declared.marks
		}
	}
}

// describe words a syntax error, with the remedy for those that people often meet.
func describe(err error) string {
	var syntax *xml.SyntaxError
	switch {
	case !errors.As(err, &syntax):
		return strings.TrimPrefix(err.Error(), "xml: ")
	case strings.HasPrefix(syntax.Msg, "invalid character entity"):
		// The decoder quotes what follows the '&', which may be part of a password.
		return "an & starts no known entity; write &amp; for the character itself"
	case strings.HasPrefix(syntax.Msg, "illegal character code"):
		return syntax.Msg + `; to write a control character such as &#1;, start the file with <?xml version="1.1"?>`
	case syntax.Msg == "invalid UTF-8":
		return `invalid UTF-8; save the file as UTF-8, or name its encoding in <?xml version="1.0" encoding="..."?>`
	}
	return syntax.Msg
}

// locate pairs the elements below e with sources, both in document order, and returns the sources left over.
func (l *loader) locate(e *etree.Element, sources []Source) []Source {
	for child := range e.ChildElementsSeq() {
		l.sources[child] = sources[0]
		sources = l.locate(child, sources[1:])
	}
	return sources
}
