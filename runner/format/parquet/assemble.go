package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"gomr/runner/internal/types/record"
)

// A column steps through the values of one leaf in a row group.
type column struct {
	leaf   *node
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	values []parquet.Value
	at     int
	err    error
}

// valuesAtOnce keeps the values of a wide table's columns in the cache.
const valuesAtOnce = 128

var errShortColumn = errors.New("a column has fewer values than the rows need")

func (c *column) open(group parquet.RowGroup) error {
	c.close()
	chunk := group.ColumnChunks()[c.leaf.column]
	// The library decodes by the annotation, and would make nonsense of values that are stored as another type.
	if chunk.Type().Kind() != parquet.Kind(c.leaf.Type.V) && !has[*meta.NullType](c.leaf) {
		return fmt.Errorf("%w: the column %q is stored as %s, but annotated as %s", errSchema, c.leaf.Name, c.leaf.Type.V,
			chunk.Type())
	}
	c.pages, c.values, c.at = chunk.Pages(), c.values[:0], 0
	return nil
}

func (c *column) close() {
	if c.page != nil {
		parquet.Release(c.page)
	}
	if c.pages != nil {
		_ = c.pages.Close() // only read from
	}
	c.pages, c.page, c.reader = nil, nil, nil
}

// more reports whether there is a further value. It ends the loan of the last one's bytes.
func (c *column) more() bool { return c.at < len(c.values) || c.refill() }

func (c *column) refill() bool {
	if c.values == nil {
		c.values = make([]parquet.Value, 0, valuesAtOnce)
	}
	c.values, c.at = c.values[:0], 0
	var err error
	for len(c.values) == 0 && err == nil && c.err == nil {
		err = protect(c.readMore)
	}
	if err != nil && err != io.EOF {
		c.err = err
	}
	return len(c.values) > 0
}

// readMore reads values from the page, or moves to the next. It returns io.EOF after the last.
func (c *column) readMore() (err error) {
	if c.reader == nil {
		if c.page != nil {
			parquet.Release(c.page)
		}
		c.page, err = c.pages.ReadPage()
		if err != nil {
			c.page = nil
			return err
		}
		c.reader = c.page.Values()
	}
	n, err := c.reader.ReadValues(c.values[:valuesAtOnce])
	c.values = c.values[:n]
	if err == io.EOF {
		c.reader, err = nil, nil
	}
	return err
}

// protect returns a panic of the library over damaged bytes as an error.
func protect(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it is damaged: %v", p)
		}
	}()
	return f()
}

// noValue is what a column gives once it has failed.
var noValue parquet.Value

func (c *column) peek() *parquet.Value {
	if c.more() {
		return &c.values[c.at]
	}
	if c.err == nil {
		c.err = errShortColumn
	}
	return &noValue
}

// An assembler compiles the function that puts a row together from its columns, by their definition and repetition
// levels. It opens only the columns that a Target wants.
type assembler struct {
	columns []*column
	value   record.Value
}

var null record.Value

// field returns the function that reads n, which may be optional or repeated.
func (a *assembler) field(n *node, to record.Target) (func(), error) {
	if n.is(meta.Repeated) {
		return a.repeated(n, record.List, to, func(element record.Target) (func(), error) { return a.present(n, element) })
	}
	first := len(a.columns)
	read, err := a.present(n, to)
	if err != nil || n.is(meta.Required) || n.isLeaf() {
		return read, err
	}
	leaves := a.columns[first:len(a.columns):len(a.columns)]
	return func() {
		if leaves[0].peek().DefinitionLevel() >= n.defined {
			read()
			return
		}
		skip(leaves)
		to.Set(&null)
	}, nil
}

// skip passes over the one value that each leaf has for something that is absent or empty.
func skip(leaves []*column) {
	for _, leaf := range leaves {
		leaf.peek()
		leaf.at++
	}
}

// present returns the function that reads one value of n that is known to be there. A leaf finds that out itself.
func (a *assembler) present(n *node, to record.Target) (func(), error) {
	switch items := n.items(); {
	case n.isLeaf():
		return a.leaf(n, to), nil
	case n.isMap():
		return a.repeated(items, record.Map, to, func(value record.Target) (func(), error) {
			readKey := a.leaf(items.children[0], to.Key())
			readValue, err := a.field(items.children[1], value)
			return func() {
				readKey()
				readValue()
			}, err
		})
	case n.isList():
		return a.repeated(items, record.List, to, func(element record.Target) (func(), error) {
			if n.isOldList() {
				return a.present(items, element)
			}
			return a.field(items.children[0], element)
		})
	}
	return a.group(n, to)
}

func (a *assembler) leaf(n *node, to record.Target) func() {
	c, convert := &column{leaf: n}, n.converter()
	a.columns = append(a.columns, c)
	return func() {
		stored := c.peek()
		c.at++
		if stored.IsNull() {
			to.Set(&null)
			return
		}
		convert(stored, &a.value)
		to.Set(&a.value)
	}
}

func (a *assembler) group(n *node, to record.Target) (func(), error) {
	names := make([]string, len(n.children))
	for i, child := range n.children {
		names[i] = child.Name
	}
	targets, err := to.Fields(names)
	var reads []func()
	for i := 0; i < len(names) && err == nil; i++ {
		if targets[i] != nil {
			var read func()
			read, err = a.field(n.children[i], targets[i])
			reads = append(reads, read)
		}
	}
	if len(reads) == 0 && n.defined > 0 && err == nil { // some column must tell whether it is there
		if len(n.children) == 0 {
			return nil, errSchema
		}
		unused := record.NewJSON()
		var read func()
		read, err = a.field(n.children[0], unused)
		reads = append(reads, read, func() { unused.Take() })
	}
	return func() {
		to.Begin(record.Struct)
		for _, read := range reads {
			read()
		}
		to.End(record.Struct)
	}, err
}

// repeated returns the function that reads all values of a repeated node as a list or a map.
func (a *assembler) repeated(
	n *node, shape record.Shape, to record.Target, compile func(element record.Target) (func(), error),
) (func(), error) {
	element, err := to.Element(shape)
	if err != nil {
		return nil, err
	}
	first := len(a.columns)
	read, err := compile(element)
	leaves := a.columns[first:len(a.columns):len(a.columns)]
	return func() {
		to.Begin(shape)
		more := leaves[0].peek().DefinitionLevel() >= n.defined
		if !more {
			skip(leaves)
		}
		for more {
			read()
			to.Add()
			more = leaves[0].more() && leaves[0].peek().RepetitionLevel() >= n.repeats
		}
		to.End(shape)
	}, err
}
