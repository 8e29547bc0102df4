package storage

import (
	"errors"
	"os"
)

func openTmpfile(dir string) (*os.File, error) {
	return nil, errors.ErrUnsupported
}
