package yarn

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gomr/internal/files/commit"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/sidefiles"
	"gomr/runner/internal/engine/yarn/container"
	"gomr/runner/internal/hadoop/login"
	"gomr/runner/internal/job/raw"
)

// makeClientDir makes a private local folder for Hadoop's client. The next run removes that of a killed one.
func makeClientDir(ctx context.Context, systems *fs.Systems) (dir string, remove func(), err error) {
	parent, err := systems.Local(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	stage, err := commit.Temp(ctx, parent, nil)
	if err != nil {
		return "", nil, fmt.Errorf("no room for the client's files; set TMPDIR: %w", err)
	}
	remove = func() { _ = stage.Close(ctx) }
	dir = stage.Scratch().Join("client").Name
	if err := os.Mkdir(dir, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}

// stage prepares the scratch folder and the files to ship, and completes the keys and the arguments.
func (j *jobRun) stage(ctx context.Context) error {
	user, err := login.Current(j.Conf)
	if err != nil {
		return err
	}
	j.user, j.submitter.Login = user.ShortName(), user.Environment()
	if err := j.scratch.Join(container.FailedName).MkdirAll(ctx); err != nil {
		return err
	}
	if err := storage.Chmod(ctx, j.scratch, 0o700); err != nil { // the tasks' reports hold their logs
		return err
	}
	inputs, err := j.kind.stageInput(ctx, j)
	if err != nil {
		return err
	}
	j.setInputs(inputs)
	j.args = append(j.args, "-output", j.output().URI())

	files, err := sidefiles.List(ctx, j.Conf, j.Systems)
	if err == nil {
		err = j.fetchObjects(ctx, files)
	}
	if err == nil && j.binary.path != "" {
		files, err = j.addOwnFiles(files)
	}
	if err == nil {
		err = j.ship(files)
	}
	if err != nil {
		return err
	}
	r := j.Conf.Reader()
	j.keys[tagsKey.Name] = strings.Join(append(tagsKey.Read(r), tagOf(j.Stage.Run()), tagOf(j.status.ID)), ",")
	if jars := raw.JarsKey.Read(r); jars != "" {
		j.args = slices.Insert(j.args, 0, "-libjars", jars)
	}
	return r.Err()
}

func (j *jobRun) output() fs.Path { return j.scratch.Join(container.OutputName) }

// fetchObjects puts local copies in the place of the side files on an object store, which Hadoop may be unable to read.
func (j *jobRun) fetchObjects(ctx context.Context, files []sidefiles.File) error {
	for i := range files {
		if !files[i].Source.IsObjectStore() {
			continue
		}
		name := fmt.Sprint("object", i, "-", files[i].Source.Base())
		copied, err := j.Systems.Local(filepath.Join(j.submitter.Dir, name))
		if err == nil {
			err = sidefiles.Copy(ctx, files[i].Source, copied)
		}
		if err != nil {
			return err
		}
		files[i].Source = copied
	}
	return nil
}

// addOwnFiles adds the binary, the script and the Spec to the side files.
func (j *jobRun) addOwnFiles(files []sidefiles.File) (_ []sidefiles.File, err error) {
	j.spec.Scratch = j.scratch.URI()
	for _, f := range files {
		j.spec.SideFiles = append(j.spec.SideFiles, f.Name)
	}
	j.spec.User = j.user
	j.spec.Description, err = j.Describe(j.Maps)
	if err != nil {
		return nil, err
	}
	var spec bytes.Buffer
	if err := gob.NewEncoder(&spec).Encode(j.spec); err != nil {
		return nil, err
	}
	for _, own := range []struct {
		name, source string
		content      []byte
	}{
		{container.BinaryName, j.binary.path, nil},
		{container.ScriptName, filepath.Join(j.submitter.Dir, "script"), container.Script},
		{container.SpecName, filepath.Join(j.submitter.Dir, "spec"), spec.Bytes()},
	} {
		source, err := j.Systems.Local(own.source)
		if err == nil && own.content != nil {
			err = os.WriteFile(own.source, own.content, 0o600)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, sidefiles.File{Source: source, Name: own.name})
	}
	return files, nil
}

// ship has the client upload the local files to its staging folder, which only the user can read. It would mistake
// two of one name for each other, so it gets links with names of their own.
func (j *jobRun) ship(files []sidefiles.File) error {
	lists := map[string][]string{}
	for i, f := range files {
		scheme, host, _ := strings.Cut(f.Source.FS.URI(), ":")
		source := url.URL{Scheme: scheme, Host: strings.TrimPrefix(host, "//"), Path: f.Source.Name, Fragment: f.Name}
		if f.Source.IsLocal() {
			source.Path = filepath.Join(j.submitter.Dir, fmt.Sprintf("file%d%s", i, archiveEnding(f.Source.Base())))
			if err := os.Symlink(f.Source.Name, source.Path); err != nil {
				return err
			}
		}
		key := raw.FilesKey.Name
		if f.Archive {
			key = raw.ArchivesKey.Name
		}
		lists[key] = append(lists[key], strings.ReplaceAll(source.String(), ",", "%2C"))
	}
	for key, list := range lists {
		j.keys[key] = strings.Join(list, ",")
	}
	return nil
}

// archiveEnding returns the part of a name that tells a NodeManager how to unpack the file.
func archiveEnding(name string) string {
	for _, ending := range []string{".zip", ".jar", ".tar", ".tgz", ".tar.gz"} {
		if strings.HasSuffix(strings.ToLower(name), ending) {
			return ending
		}
	}
	return ""
}
