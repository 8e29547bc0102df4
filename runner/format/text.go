package format

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/runner/format/writable"
	"gomr/runner/internal/mem"
)

// The formats of lines.
const (
	Text        Name = "text"        // lines, each keyed by its offset; as an output, a key and a value to a line
	KeyValue    Name = "keyvalue"    // lines, cut at their first separator
	NLine       Name = "nline"       // Text, with a fixed number of lines to a task
	CombineText Name = "combinetext" // Text, with several small files to a task
	Partitioned Name = "partitioned" // as an output, Text in the folders that the keys name
)

const mapred = "org.apache.hadoop.mapred."

var (
	keyValueSeparatorKey = common.SeparatorKey("mapreduce.input.keyvaluelinerecordreader.key.value.separator",
		"What ends a key of the keyvalue format. Only its first character counts, as one Latin-1 byte.")
	outputSeparatorKey = common.SeparatorKey("mapreduce.output.textoutputformat.separator",
		"What stands between a key and its value in text output.")
)

func init() {
	RegisterInput(InputType{
		Name: Text, Content: PlainLines, Class: mapred + "TextInputFormat", New: func(c *conf.Conf) (InputFormat, error) {
			return delimitedLines(c)
		},
	})
	RegisterInput(InputType{
		Name: KeyValue, Content: PlainLines, Class: mapred + "KeyValueTextInputFormat", New: newKeyValue,
	})
	RegisterInput(InputType{Name: NLine, Content: PlainLines, Class: mapred + "lib.NLineInputFormat", New: newNLine})
	RegisterInput(InputType{
		Name: CombineText, Content: PlainLines, Class: mapred + "lib.CombineTextInputFormat", New: newCombineText,
	})
	RegisterOutput(OutputType{Name: Partitioned, New: func(c *conf.Conf, schema Schema) (OutputFormat, error) {
		schema.Key = writable.Null
		return newTextOutput(c, schema)
	}})
	RegisterOutput(OutputType{Name: Text, Content: PlainLines, Class: mapred + "TextOutputFormat", New: newTextOutput})
}

// Lines is the LineFormat whose records are a text file's lines. A format of your own can build on it.
type Lines struct {
	// Delimiter ends a line. If it is empty, each of LF, CR and CRLF does.
	Delimiter []byte
	// MaxLength is the longest line that is no error.
	MaxLength int
}

// NewLines returns Lines with the usual endings.
func NewLines(c *conf.Conf) (Lines, error) {
	longest, err := MaxLineKey.Get(c)
	return Lines{MaxLength: int(longest)}, err
}

// delimitedLines is NewLines for the formats that heed textinputformat.record.delimiter. In Hadoop the others do not.
func delimitedLines(c *conf.Conf) (Lines, error) {
	l, err := NewLines(c)
	if err != nil {
		return l, err
	}
	delimiter, err := DelimiterKey.Get(c)
	l.Delimiter = []byte(delimiter)
	return l, err
}

// Splits cuts plain text and bzip2 by size, and leaves other files whole.
func (l Lines) Splits(s *Splitter) ([]Split, error) {
	if !s.splitsBzip2() {
		return s.Text()
	}
	if err := s.CheckCodecs(); err != nil {
		return nil, err
	}
	return s.BySize(l.canCut)
}

// Open returns a split's lines. As in Hadoop, a line belongs to the split in which the ending before it starts.
func (l Lines) Open(f *File) (Records, error) { return l.open(f, 0) }

// Types says, with no look at a file, that a line is keyed by its offset.
func (Lines) Types() (key, value writable.Type) { return writable.Long, writable.Text }

// LineAt counts the lines up to an offset.
func (l Lines) LineAt(ctx context.Context, f *File, offset int64) (int, error) {
	lines, err := l.open(f, 0)
	if err != nil {
		return 0, err
	}
	defer lines.Close()
	number := 0
	for ctx.Err() == nil {
		if _, ok := lines.Next(); !ok || lines.offset > offset {
			break
		}
		number++
	}
	return max(number, 1), cmp.Or(ctx.Err(), lines.err)
}

// A Line is a copy of a record from the top of a file.
type Line struct {
	Offset int64
	Text   []byte
}

// maxHead is the size after which Head takes no further line.
const maxHead = 4 << 20

// Head returns up to n records from the top of f's file, as the given format reads them, wherever f's split starts.
// It also returns the offset of the record after them, or math.MaxInt64 if there is none.
func Head(f *File, lines InputFormat, n int) (head []Line, next int64, err error) {
	next = math.MaxInt64
	err = f.FromTop(func(whole *File) error {
		records, err := lines.Open(whole)
		if err != nil {
			return err
		}
		defer (&Reader{Records: records, File: whole}).Close()
		for size := 0; ; {
			text, ok := records.Next()
			if !ok {
				return records.Err()
			}
			if len(head) == n || size > maxHead {
				next = records.Offset()
				return nil
			}
			head = append(head, Line{records.Offset(), bytes.Clone(text)})
			size += len(text)
		}
	})
	return head, next, err
}

type keyValueFormat struct {
	Lines
	separator byte
}

func newKeyValue(c *conf.Conf) (InputFormat, error) {
	separator, err := keyValueSeparatorKey.Get(c)
	if err != nil {
		return nil, err
	}
	lines, err := NewLines(c)
	return keyValueFormat{lines, firstByte(separator)}, err
}

// firstByte is Java's (byte) s.charAt(0), by which þ stands for its byte in Latin-1.
func firstByte(s string) byte {
	if r, size := utf8.DecodeRuneInString(s); size > 1 {
		return byte(utf16.AppendRune(nil, r)[0])
	}
	return s[0]
}

func (keyValueFormat) Types() (key, value writable.Type) { return writable.Text, writable.Text }

func (kv keyValueFormat) Open(f *File) (Records, error) {
	lines, err := kv.open(f, 0)
	return &keyValues{lineReader: lines, separator: kv.separator}, err
}

type keyValues struct {
	*lineReader
	separator byte
	key       []byte
}

func (kv *keyValues) Next() ([]byte, bool) {
	line, ok := kv.lineReader.Next()
	i := bytes.IndexByte(line, kv.separator)
	if i < 0 {
		kv.key = line
		return nil, ok
	}
	kv.key = line[:i:i]
	return line[i+1:], ok
}

func (kv *keyValues) Key() []byte                       { return kv.key }
func (kv *keyValues) Types() (key, value writable.Type) { return writable.Text, writable.Text }

// textOutput is Hadoop's TextOutputFormat, which leaves out a key or a value that is Null, and the separator with it.
type textOutput struct {
	Compression
	separator []byte
	empty     bool
	bareKeys  bool // no separator comes before an empty value
}

func newTextOutput(c *conf.Conf, schema Schema) (OutputFormat, error) {
	r := c.Reader()
	out := &textOutput{
		separator: []byte(outputSeparatorKey.Read(r)),
		bareKeys:  common.IgnoreSeparatorKey.Read(r),
		empty:     schema.Key == writable.Null && schema.Value == writable.Null,
	}
	if schema.Key == writable.Null || schema.Value == writable.Null {
		out.separator = nil
	}
	var err error
	out.Compression, err = NewCompression(c)
	return out, cmp.Or(r.Err(), err)
}

func (t *textOutput) NewWriter(w io.Writer, cores int) (RecordWriter, error) {
	return NewAppendWriter(t.Append, w, t.Compression, cores), nil
}

func (t *textOutput) MaxSize(key, value []byte) int {
	return len(key) + len(t.separator) + len(value) + 1
}

func (t *textOutput) Append(dst, key, value []byte) []byte {
	if t.empty {
		return dst
	}
	dst = mem.Append(dst, key)
	switch {
	case t.bareKeys && len(value) == 0:
	case len(t.separator) == 1: // spares the call that copies
		dst = append(dst, t.separator[0])
	default:
		dst = append(dst, t.separator...)
	}
	return append(mem.Append(dst, value), '\n')
}
