package history

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sys/unix"

	"gomr/conf"
	"gomr/internal/settings/secret"
)

// A writer turns snapshots into files.
type writer struct {
	Run
	store    *Store
	dir      string   // the one that took the first record
	written  []string // the ids of the jobs that have ended
	censor   *secret.Censor
	censored *conf.Conf // what censor was made from
}

// files is what has been written for a job.
type files struct {
	locked *os.File // the record, while the job runs
	logs   int      // how many attempts had logs
}

func (w *writer) write(f *files, s *snapshot) (err error) {
	defer func() {
		if !active(s.State) && f.locked != nil {
			_ = f.locked.Close()
			w.written = append(w.written, s.ID)
			if err != nil { // it would pass for that of a run which died
				_ = os.Remove(filepath.Join(w.dir, s.ID+recordSuffix))
			}
		}
	}()
	if s.Conf != w.censored {
		w.censor, w.censored = s.Conf.Store().Censor(w.Command), s.Conf
	}
	d := describer{s, w.censor}
	if w.dir != "" {
		return w.writeIn(w.dir, f, d)
	}
	for _, dir := range w.store.Dirs {
		failure := os.MkdirAll(dir, 0o700)
		if failure == nil {
			failure = w.writeIn(dir, f, d)
		}
		if failure == nil {
			w.dir = dir
			return nil
		}
		err = cmp.Or(err, failure)
	}
	return fmt.Errorf("%w; set %s to a folder that can be written", cmp.Or(err, errors.New("there is no home folder")),
		DirKey)
}

func (w *writer) writeIn(dir string, f *files, d describer) error {
	base := filepath.Join(dir, d.ID)
	if logged := d.logged(); len(logged) > 0 && (len(logged) != f.logs || !active(d.State)) {
		// On a disk that is nearly full, the record matters more than its logs.
		file, err := replace(base, logsSuffix, func(lines *json.Encoder) error { return d.writeLogs(lines, logged) })
		if err == nil {
			f.logs = len(logged)
			_ = file.Close()
		}
	}
	file, err := replace(base, recordSuffix, func(lines *json.Encoder) error {
		return errors.Join(lines.Encode(d.summary()), lines.Encode(d.details(w.Run)), d.writeAttempts(lines))
	})
	if err != nil {
		return err
	}
	if f.locked != nil {
		_ = f.locked.Close()
	}
	f.locked = file
	return nil
}

// replace puts a new file in place by a rename, and returns it open and locked. Nothing is synced: a record is
// not worth the wait.
func replace(base, suffix string, encode func(lines *json.Encoder) error) (*os.File, error) {
	file, err := create(base + draftSuffix)
	if err != nil {
		return nil, err
	}
	// Without it the job merely shows as dead until it ends.
	_ = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	zip, _ := gzip.NewWriterLevel(file, gzip.StatelessCompression) // which has no tables to set up
	buffer := bufio.NewWriterSize(zip, 32<<10)
	lines := json.NewEncoder(buffer)
	lines.SetEscapeHTML(false)
	err = cmp.Or(encode(lines), buffer.Flush(), zip.Close())
	if err == nil {
		err = os.Rename(file.Name(), base+suffix)
	}
	if err != nil {
		_ = file.Close()
		_ = os.Remove(file.Name())
		return nil, err
	}
	return file, nil
}
