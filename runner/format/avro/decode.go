package avro

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/twmb/avro"

	"gomr/runner/internal/types/record"
)

// A decoder reads Avro's binary encoding from a block.
type decoder struct {
	rest    []byte
	damaged bool
	depth   int
	value   record.Value
}

func (d *decoder) fail() { d.rest, d.damaged = nil, true }

func (d *decoder) long() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// take returns nil if the block has too few bytes.
func (d *decoder) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(d.rest)) {
		d.fail()
		return nil
	}
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

func (d *decoder) littleEndian(size int64) uint64 {
	var word [8]byte
	copy(word[:], d.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

// each calls item for the items of an array or a map.
func (d *decoder) each(item func()) {
	const mostEmpty = 1 << 20 // items that take no bytes
	left := int64(len(d.rest)) + mostEmpty
	for count := d.long(); count != 0 && !d.damaged; count = d.long() {
		if count < 0 { // the size in bytes follows
			count = -count
			d.long()
		}
		left -= count
		if count < 0 || left < 0 {
			d.fail()
		}
		for ; count > 0 && !d.damaged; count-- {
			item()
		}
	}
}

// A compiler turns a schema into the function that reads one of its values into a Target.
type compiler struct {
	*decoder
	named map[string]*avro.SchemaNode
	open  map[*avro.SchemaNode]bool // the records that are being compiled
}

func newCompiler(d *decoder, root *avro.SchemaNode) *compiler {
	c := &compiler{decoder: d, named: map[string]*avro.SchemaNode{}, open: map[*avro.SchemaNode]bool{}}
	c.collect(root)
	return c
}

func (c *compiler) collect(n *avro.SchemaNode) {
	if n == nil {
		return
	}
	if n.Type == "record" || n.Type == "error" || n.Type == "enum" || n.Type == "fixed" {
		short := n.Name[strings.LastIndexByte(n.Name, '.')+1:]
		c.named[n.Name], c.named[strings.TrimPrefix(n.Namespace+"."+short, ".")] = n, n
	}
	for i := range n.Fields {
		c.collect(&n.Fields[i].Type)
	}
	for i := range n.Branches {
		c.collect(&n.Branches[i])
	}
	c.collect(n.Items)
	c.collect(n.Values)
}

// compile returns a function that only passes over the value if to is nil.
func (c *compiler) compile(n *avro.SchemaNode, to record.Target) (func(), error) {
	if named := c.named[n.Type]; named != nil {
		n = named
	}
	switch n.Type {
	case "record", "error":
		return c.compileRecord(n, to)
	case "array":
		return c.compileItems(n.Items, record.List, to)
	case "map":
		return c.compileItems(n.Values, record.Map, to)
	case "union":
		return c.compileUnion(n, to)
	}
	read := c.scalar(n)
	if to == nil {
		return read, nil
	}
	if n.OkLogicalType() {
		read = c.logical(n, read)
	}
	return func() {
		read()
		to.Set(&c.value)
	}, nil
}

// maxDepth bounds a record that holds others of its type.
const maxDepth = 10_000

func (c *compiler) compileRecord(n *avro.SchemaNode, to record.Target) (func(), error) {
	if c.open[n] { // it holds itself, so each level is compiled when it is first met
		var read func()
		return func() {
			if read == nil {
				read = c.orMisfit(to, func(to record.Target) (func(), error) { return c.compileRecord(n, to) })
			}
			c.depth++
			if c.depth > maxDepth {
				c.fail()
			} else {
				read()
			}
			c.depth--
		}, nil
	}
	c.open[n] = true
	defer delete(c.open, n)
	names, targets := make([]string, len(n.Fields)), make([]record.Target, len(n.Fields))
	for i := range n.Fields {
		names[i] = n.Fields[i].Name
	}
	var err error
	if to != nil {
		targets, err = to.Fields(names)
	}
	reads := make([]func(), len(n.Fields))
	for i := 0; i < len(reads) && err == nil; i++ {
		reads[i], err = c.compile(&n.Fields[i].Type, targets[i])
	}
	return within(record.Struct, to, func() {
		for i := 0; i < len(reads) && !c.damaged; i++ {
			reads[i]()
		}
	}), err
}

func within(shape record.Shape, to record.Target, read func()) func() {
	if to == nil {
		return read
	}
	return func() {
		to.Begin(shape)
		read()
		to.End(shape)
	}
}

func (c *compiler) compileItems(items *avro.SchemaNode, shape record.Shape, to record.Target) (_ func(), err error) {
	var key, element record.Target
	if to != nil {
		element, err = to.Element(shape)
	}
	if err != nil {
		return nil, err
	}
	readKey := func() {}
	if shape == record.Map {
		if to != nil {
			key = to.Key()
		}
		readKey, _ = c.compile(&avro.SchemaNode{Type: "string"}, key)
	}
	read, err := c.compile(items, element)
	item := func() {
		readKey()
		read()
		if to != nil {
			to.Add()
		}
	}
	return within(shape, to, func() { c.each(item) }), err
}

// compileUnion lets a branch that does not fit fail only the records that take it, unless the other is null.
func (c *compiler) compileUnion(n *avro.SchemaNode, to record.Target) (_ func(), err error) {
	branches := make([]func(), len(n.Branches))
	isOptional := len(branches) == 2 && (n.Branches[0].Type == "null" || n.Branches[1].Type == "null")
	for i := 0; i < len(branches) && err == nil; i++ {
		compile := func(to record.Target) (func(), error) { return c.compile(&n.Branches[i], to) }
		if isOptional {
			branches[i], err = compile(to)
		} else {
			branches[i] = c.orMisfit(to, compile)
		}
	}
	return func() {
		if i := c.long(); 0 <= i && i < int64(len(branches)) && !c.damaged {
			branches[i]()
		} else {
			c.fail()
		}
	}, err
}

// orMisfit returns what compile does, or else the function that passes over the value and fails its record.
func (c *compiler) orMisfit(to record.Target, compile func(record.Target) (func(), error)) func() {
	read, err := compile(to)
	if err == nil {
		return read
	}
	skip, _ := compile(nil)
	return func() {
		skip()
		to.(*record.Slot).Root().Fail(err) // no other Target refuses anything
	}
}

// scalar returns the function that reads a value into c.value.
func (c *compiler) scalar(n *avro.SchemaNode) func() {
	v := &c.value
	switch n.Type {
	case "null":
		return func() { v.Kind = record.Null }
	case "boolean":
		return func() { v.Kind, v.Int = record.Bool, int64(c.littleEndian(1)) }
	case "int", "long":
		return func() { v.Kind, v.Int = record.Int, c.long() }
	case "float":
		return func() { v.Kind, v.Float = record.Float32, float64(math.Float32frombits(uint32(c.littleEndian(4)))) }
	case "double":
		return func() { v.Kind, v.Float = record.Float64, math.Float64frombits(c.littleEndian(8)) }
	case "string":
		return func() { v.Kind, v.Bytes = record.Text, c.take(c.long()) }
	case "bytes":
		return func() { v.Kind, v.Bytes = record.Binary, c.take(c.long()) }
	case "fixed":
		return func() { v.Kind, v.Bytes = record.Binary, c.take(int64(n.Size)) }
	}
	symbols := make([][]byte, len(n.Symbols))
	for i, symbol := range n.Symbols {
		symbols[i] = []byte(symbol)
	}
	return func() {
		if i := c.long(); 0 <= i && i < int64(len(symbols)) {
			v.Kind, v.Bytes = record.Text, bytes.Clone(symbols[i])
		} else {
			c.fail()
		}
	}
}

var units = map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}

// logical gives a value that read has read the meaning of its logical type.
func (c *compiler) logical(n *avro.SchemaNode, read func()) func() {
	v := &c.value
	var convert func()
	var text []byte
	last := strings.LastIndexByte(n.LogicalType, '-')
	switch name, unit := n.LogicalType[:max(last, 0)], units[n.LogicalType[last+1:]]; {
	case n.LogicalType == "decimal" && n.Scale <= record.MaxScale:
		convert = func() {
			text = record.AppendDecimal(text[:0], v.Bytes, n.Scale)
			v.Kind, v.Bytes = record.Number, text
		}
	case n.LogicalType == "uuid" && n.Type == "fixed":
		convert = func() {
			text = record.AppendUUID(text[:0], v.Bytes)
			v.Kind, v.Bytes = record.Text, text
		}
	case n.LogicalType == "date":
		convert = func() { v.Kind, v.Time = record.Date, record.SinceEpoch(v.Int, 24*time.Hour) }
	case name == "timestamp":
		convert = func() { v.Kind, v.Time = record.Instant, record.SinceEpoch(v.Int, unit) }
	case name == "local-timestamp":
		convert = func() { v.Kind, v.Time = record.Civil, record.SinceEpoch(v.Int, unit) }
	case name == "time":
		convert = func() {
			text = record.AppendClock(text[:0], v.Int, unit)
			v.Kind, v.Bytes = record.Text, text
		}
	default:
		return read
	}
	return func() {
		read()
		convert()
	}
}
