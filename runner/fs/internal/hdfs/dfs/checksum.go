package dfs

import (
	"context"
	"hash/crc32"
	"io"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

// CompositeChecksum sums a file as dfs.checksum.combine.mode=COMPOSITE_CRC does, whatever its block size. WebHDFS
// cannot be asked for it, so the file is read.
func CompositeChecksum(ctx context.Context, p fs.Path) (storage.Checksum, error) {
	f, err := p.Open(ctx)
	if err != nil {
		return storage.Checksum{}, err
	}
	defer func() { _ = f.Close() }()
	hash, name := crc32.New(crc32.MakeTable(crc32.Castagnoli)), "COMPOSITE-CRC32C"
	size, err := io.Copy(hash, f)
	if size == 0 {
		name = "COMPOSITE-CRC32" // as Hadoop has it
	}
	return storage.Checksum{Algorithm: name, Bytes: hash.Sum(nil)}, err
}
