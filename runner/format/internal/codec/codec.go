// Package codec reads and writes compressed streams as Hadoop's codecs do: gzip, deflate (zlib),
// bzip2, zstd, and Snappy and LZ4 in Hadoop's block framing. It also reads LZO.
package codec

import (
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"gomr/internal/unsupported"
)

// Codec is one compression format. Its methods are safe for concurrent use.
type Codec struct {
	Name  string // the short name, such as "gzip"
	Class string // Hadoop's class
	Ext   string // the file name extension, with its dot

	aliases []string

	// compress appends one whole stream to dst.
	compress func(dst, src []byte) []byte
	// A large stream is compressed in chunks of chunkSize bytes, at least 32 KiB, which a joiner puts together.
	chunkSize int
	newJoiner func(*Codec) joiner
	// newWriter stands in for those two where the library compresses on several cores itself.
	newWriter func(w io.Writer, workers int) io.WriteCloser

	newDecoder func() decoder // nil for a format that gomr only recognises
	emptyIsOK  bool           // whether Hadoop reads a zero-byte file as empty, or fails
	inMemory   sync.Pool      // of *memoryDecoder
}

const hadoopPackage = "org.apache.hadoop.io.compress."

var codecs = []*Codec{
	{
		Name: "deflate", Class: hadoopPackage + "DefaultCodec", Ext: ".deflate",
		aliases:  []string{hadoopPackage + "DeflateCodec", "DefaultCodec", "DeflateCodec", "default"},
		compress: compressZlib, chunkSize: 512 << 10, newJoiner: newZlibJoiner,
		newDecoder: func() decoder { return new(zlibDecoder) },
	},
	{
		Name: "gzip", Class: hadoopPackage + "GzipCodec", Ext: ".gz",
		aliases:  []string{"GzipCodec"},
		compress: compressGzip, chunkSize: 512 << 10, newJoiner: newGzipJoiner,
		newDecoder: func() decoder { return new(gzipDecoder) },
	},
	{
		Name: "bzip2", Class: hadoopPackage + "BZip2Codec", Ext: ".bz2",
		aliases:  []string{"BZip2Codec"},
		compress: compressBzip2, chunkSize: bzip2Chunk, newJoiner: newBzip2Joiner,
		newDecoder: func() decoder { return new(bzip2Decoder) }, emptyIsOK: true,
	},
	{
		Name: "snappy", Class: hadoopPackage + "SnappyCodec", Ext: ".snappy",
		aliases:  []string{"SnappyCodec"},
		compress: snappyBlocks.compress, chunkSize: 4 * blockSize, newJoiner: newConcatenator,
		newDecoder: snappyBlocks.newDecoder, emptyIsOK: true,
	},
	{
		Name: "lz4", Class: hadoopPackage + "Lz4Codec", Ext: ".lz4",
		aliases:  []string{"Lz4Codec"},
		compress: lz4Blocks.compress, chunkSize: 4 * blockSize, newJoiner: newConcatenator,
		newDecoder: lz4Blocks.newDecoder, emptyIsOK: true,
	},
	{
		Name: "zstd", Class: hadoopPackage + "ZStandardCodec", Ext: ".zst",
		aliases:  []string{"ZStandardCodec", "zstandard"},
		compress: compressZstd, newWriter: newZstdWriter,
		newDecoder: newZstdDecoder,
	},
}

// Names lists the codecs for a message.
func Names() string {
	var names []string
	for _, c := range codecs {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}

// unwritten holds the formats that gomr does not write. One without a decoder is only kept from being read as text.
var unwritten = []*Codec{
	{Name: "lzop", Class: "com.hadoop.compression.lzo.LzopCodec", Ext: ".lzo", newDecoder: func() decoder {
		return new(lzopDecoder)
	}},
	{Name: "lzo", Class: "com.hadoop.compression.lzo.LzoCodec", Ext: ".lzo_deflate", newDecoder: lzoBlocks.newDecoder,
		emptyIsOK: true},
	{Name: "xz", Class: "io.sensesecure.hadoop.xz.XZCodec", Ext: ".xz"},
}

// ByName returns the codec with the given Hadoop class or short name, in any letter case.
func ByName(name string) (*Codec, error) {
	matches := func(s string) bool { return strings.EqualFold(s, strings.TrimSpace(name)) }
	for _, c := range codecs {
		if matches(c.Name) || matches(c.Class) || slices.ContainsFunc(c.aliases, matches) {
			return c, nil
		}
	}
	return nil, unsupported.Errorf("unknown codec %q: use one of %s, or its Hadoop class", name, Names())
}

// ForReading is ByName for the class that a file names, which may be one that gomr does not write.
func ForReading(class string) (*Codec, error) {
	for _, c := range unwritten {
		if c.Class == class {
			return c, c.Refusal()
		}
	}
	return ByName(class)
}

// ForFile returns the codec that a file name's extension selects, in any letter case, or nil for
// a plain file. For a format that gomr lacks it returns a codec that has a Refusal.
func ForFile(name string) *Codec {
	ext := path.Ext(name)
	for _, list := range [][]*Codec{codecs, unwritten} {
		for _, c := range list {
			if strings.EqualFold(c.Ext, ext) {
				return c
			}
		}
	}
	return nil
}

// Compress appends src to dst as one whole stream.
func (c *Codec) Compress(dst, src []byte) []byte { return c.compress(dst, src) }

// appender lets a library that wants an io.Writer append to a slice.
type appender struct{ buf []byte }

func (a *appender) Write(p []byte) (int, error) {
	a.buf = append(a.buf, p...)
	return len(p), nil
}

// take returns the slice and forgets it, so that a pooled appender does not keep it alive.
func (a *appender) take() []byte {
	buf := a.buf
	a.buf = nil
	return buf
}

// must stops on an error that only a bug can cause: bad constant options, or a failed write to memory.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
