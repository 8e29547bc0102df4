package confstore

import (
	"fmt"
	"io"
	"os"
)

// Limits on one site or -conf file. docs/configuration.md states them.
const (
	maxFileBytes    = 4 << 20
	maxElementDepth = 32
	// The rest count includes and entities together.
	maxNesting         = 16
	maxReferences      = 10_000
	maxReferencedBytes = 8 << 20
)

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a configuration file", path, maxFileBytes>>20)
	}
	return data, err
}

// nested runs load, which reads an include or entity of size bytes, if the limits allow it.
func (l *loader) nested(at Source, size int, load func() error) error {
	l.references++
	l.bytes += size
	switch {
	case l.depth == maxNesting:
		return Errorf("%s: includes and entities nest more than %d deep; does one refer to itself?", at, maxNesting)
	case l.references > maxReferences:
		return Errorf("%s: includes and entities are used more than %d times; write some of them out", at, maxReferences)
	case l.bytes > maxReferencedBytes:
		return Errorf("%s: includes and entities expand to more than the limit of %d MiB", at, maxReferencedBytes>>20)
	}
	l.depth++
	defer func() { l.depth-- }()
	return load()
}
