package format

import (
	"gomr/conf"
	"gomr/runner/format/internal/codec"
)

// Compression is one of Hadoop's codecs. The zero value leaves data as it is.
type Compression struct{ codec *codec.Codec }

// NewCompression reads the keys that compress a job's output.
func NewCompression(c *conf.Conf) (Compression, error) {
	compress, err := CompressKey.Get(c)
	if !compress {
		return Compression{}, err
	}
	found, err := CodecKey.Get(c)
	return Compression{found}, err
}

// Ext is the ending of a file that is compressed as a whole.
func (c Compression) Ext() string {
	if c.codec == nil {
		return ""
	}
	return c.codec.Ext
}

// FindCompression returns the codec with the given short name or Hadoop class.
func FindCompression(name string) (Compression, error) {
	found, err := codec.ByName(name)
	return Compression{found}, err
}

// CompressionOf returns the codec that a file's name selects, or the zero Compression.
func CompressionOf(file string) Compression { return Compression{codec.ForFile(file)} }

// Class is Hadoop's class for the codec, which must not be the zero value.
func (c Compression) Class() string { return c.codec.Class }

// Compress appends src to dst as one whole stream of the codec, which must not be the zero value.
func (c Compression) Compress(dst, src []byte) []byte { return c.codec.Compress(dst, src) }

// Decompress undoes Compress. It fails if that would append more than limit bytes.
func (c Compression) Decompress(dst, src []byte, limit int) ([]byte, error) {
	return c.codec.Decompress(dst, src, limit)
}
