package avro

import (
	"compress/flate"

	"github.com/twmb/avro/ocf"

	"gomr/conf"
	"gomr/runner/format/internal/codec"
)

// A blockCodec returns a block's contents, of at most limit bytes.
type blockCodec func(stored []byte, limit int) ([]byte, error)

func codecOf(name string) (blockCodec, error) {
	var library ocf.Codec
	switch name {
	case "null":
		return func(stored []byte, _ int) ([]byte, error) { return stored, nil }, nil
	case "deflate":
		library = ocf.DeflateCodec(flate.DefaultCompression)
	case "snappy":
		library = ocf.SnappyCodec()
	case "bzip2", "zstandard":
		c, err := codec.ByName(name)
		var contents []byte
		return func(stored []byte, limit int) (_ []byte, err error) {
			contents, err = c.Decompress(contents[:0], stored, limit)
			return contents, err
		}, err
	default:
		return nil, conf.Errorf("gomr cannot read Avro's codec %q; rewrite the file with deflate, snappy, zstandard or bzip2",
			name)
	}
	return func(stored []byte, limit int) ([]byte, error) {
		return library.(ocf.BoundedDecompressor).DecompressBounded(stored, int64(limit))
	}, nil
}
