package confstore

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// Load reads the site files that dir holds ("" for no folder), and then each of files as -conf does.
func Load(dir string, files ...string) (*Store, error) {
	c := &Store{dir: dir}
	for _, name := range siteFiles {
		if path := filepath.Join(dir, name); dir != "" && exists(path) {
			if err := c.load(path, SiteFile); err != nil {
				return nil, err
			}
		}
		if name == coreSite {
			c.maskJobKeys()
		}
	}
	if err := c.AddFiles(ConfFile, files...); err != nil {
		return nil, err
	}
	return c, nil
}

// AddFiles loads further files into a layer. Call it before the first Clone.
func (c *Store) AddFiles(layer Layer, files ...string) error {
	for _, path := range files {
		if err := c.load(path, layer); err != nil {
			return err
		}
	}
	return nil
}

// Ignored is a setting, or markup that looks like one, which has no effect.
type Ignored struct {
	Source Source
	Why    string
}

// String returns the place and the reason.
func (i Ignored) String() string { return fmt.Sprintf("%s: %s", i.Source, i.Why) }

// IgnoredMarkup returns the markup in the loaded files that sets nothing, in the order of reading.
func (c *Store) IgnoredMarkup() []Ignored { return slices.Clone(c.ignored) }

func (c *Store) addFromFile(s Setting) {
	if c.files == nil {
		c.files = map[string][]Setting{}
	}
	key := NewName(s.Name)
	c.files[key] = append(c.files[key], s)
}

func (c *Store) load(path string, layer Layer) error {
	l := loader{c: c, layer: layer, sources: map[*etree.Element]Source{}}
	data, err := readFile(path)
	if err != nil {
		return Errorf("%s: %w", layer, err)
	}
	return l.document(data, path)
}

// loader reads one file with all that it includes.
type loader struct {
	c       *Store
	layer   Layer
	sources map[*etree.Element]Source
	xml11   bool // see asXML10

	depth, references, bytes int // spent on includes and entities
}

func (l *loader) document(data []byte, path string) error {
	root, err := l.parseDocument(data, path)
	if err != nil {
		return err
	}
	return l.element(root)
}

// element loads the properties at or below e. Like Hadoop, it finds them at any depth under any root.
func (l *loader) element(e *etree.Element) error {
	switch e.Tag {
	case "property":
		return l.property(e)
	case "include":
		return l.include(e)
	case "configuration":
	default:
		if e.SelectElement("property") == nil {
			l.ignore(e, "<%s> is not a <property> and sets nothing", e.FullTag())
			if !holds(e, "property") && !holds(e, "include") {
				return nil
			}
		}
	}
	return l.children(e)
}

func (l *loader) children(e *etree.Element) error {
	for child := range e.ChildElementsSeq() {
		if err := l.element(child); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) ignore(e *etree.Element, format string, args ...any) {
	l.c.ignored = append(l.c.ignored, Ignored{l.sources[e], fmt.Sprintf(format, args...)})
}

func (l *loader) property(e *etree.Element) error {
	for _, tag := range []string{"property", "include"} {
		if holds(e, tag) {
			return Errorf("%s: <%s> stands inside this <property>; move it out", l.sources[e], tag)
		}
	}
	fields := map[string]string{}
	for _, a := range e.Attr {
		fields[a.Key] = a.Value
	}
	_, hasValue := fields["value"] // value="" sets the empty string, unlike <value/>
	for child := range e.ChildElementsSeq() {
		switch child.Tag {
		case "name", "value", "final":
			if _, twice := fields[child.Tag]; twice {
				l.ignore(child, "a second <%s> in one <property> replaces the first", child.Tag)
			}
			if text := textOf(child); text != "" {
				fields[child.Tag] = text
			}
		case "description", "source", "tag":
		default:
			l.ignore(child, "<%s> means nothing in a <property>, which takes <name>, <value> and <final>", child.FullTag())
		}
	}
	name, final := strings.TrimSpace(fields["name"]), strings.ToLower(strings.TrimSpace(fields["final"]))
	if name == "" {
		l.ignore(e, "a <property> without a <name> sets nothing")
		return nil
	}
	if final != "" && final != "true" && final != "false" {
		l.ignore(e, "%s: <final>%s</final> locks nothing; write true or false", name, final)
	}
	l.c.addFromFile(Setting{
		Source: l.sources[e], Name: name, Value: l.restoreControls(fields["value"]),
		Final: final == "true", NoValue: !hasValue && fields["value"] == "",
	})
	return nil
}

// include loads the file that an xi:include names, or its xi:fallback when the file is missing.
func (l *loader) include(e *etree.Element) error {
	at := l.sources[e]
	href := e.SelectAttrValue("href", "")
	if href == "" {
		return Errorf("%s: <%s> needs an href that names a file", at, e.FullTag())
	}
	path, err := localPath(href, at)
	if err != nil {
		return err
	}
	// Hadoop looks on its class path first, and that starts with the configuration folder.
	if inDir := filepath.Join(l.c.dir, href); l.c.dir != "" && filepath.IsLocal(href) && exists(inDir) {
		path = inDir
	}
	if fallback := e.SelectElement("fallback"); fallback != nil && !exists(path) {
		return l.children(fallback)
	}
	data, err := readReferenced(path, at)
	if err != nil {
		return err
	}
	return l.nested(at, len(data), func() error { return l.document(data, path) })
}

// localPath resolves a reference that stands at a place in a file. It refuses anything but a local file.
func localPath(ref string, at Source) (string, error) {
	if u, err := url.Parse(ref); err == nil && u.Scheme != "" {
		if u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
			return "", Errorf("%s: %s is not a local file; includes and entities reach only those, so copy it here", at,
				u.Redacted())
		}
		ref = u.Path + u.Opaque
	}
	if filepath.IsAbs(ref) {
		return ref, nil
	}
	return filepath.Join(filepath.Dir(at.File), ref), nil
}

// readReferenced reads the file of an include or entity. A pipe or device could block for ever.
func readReferenced(path string, at Source) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, Errorf("%s: %s is not a regular file", at, path)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, Errorf("%s: %w", at, err)
	}
	return data, nil
}

// holds reports whether an element with tag lies anywhere below e.
func holds(e *etree.Element, tag string) bool {
	for child := range e.ChildElementsSeq() {
		if child.Tag == tag || holds(child, tag) {
			return true
		}
	}
	return false
}

// textOf joins all the text below e.
func textOf(e *etree.Element) string {
	var text strings.Builder
	for _, child := range e.Child {
		switch child := child.(type) {
		case *etree.CharData:
			text.WriteString(child.Data)
		case *etree.Element:
			text.WriteString(textOf(child))
		}
	}
	return text.String()
}
