package storage

import "os"

// CreateNameless returns a private file on the disk of the local folder dir. It has no name, so that no kind of
// death leaves it behind.
func CreateNameless(dir string) (*os.File, error) {
	if f, err := openTmpfile(dir); err == nil { // not every file system can
		return f, nil
	}
	f, err := os.CreateTemp(dir, "gomr-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}
