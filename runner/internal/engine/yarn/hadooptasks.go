package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/internal/files/storage"
	"gomr/internal/settings/common"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/fs"
	"gomr/runner/internal/engine/yarn/container"
	"gomr/runner/internal/job/raw"
)

// hadoopTasks is the kind of job that Hadoop Streaming runs as it is, with its own readers, sort and writers.
type hadoopTasks struct{ job *raw.Job }

func (hadoopTasks) splitOptions() format.SplitOptions { return format.SplitOptions{ForHadoop: true} }

func (hadoopTasks) passes(*conf.Conf, string) bool { return true }

func (k hadoopTasks) describe(s *submission, c *conf.Conf) (err error) {
	s.args, err = k.job.ForHadoop.Arguments()
	if err != nil {
		return err
	}
	if err := s.wrapCommands(c); err != nil {
		return err
	}
	if risk := k.job.ForHadoop.Risk; risk != "" {
		_, why := findBinary(c)
		s.warnf("Hadoop's own tasks run this job, and %s; gomr's cannot: %v", risk, why)
	}

	// Hadoop knows neither gomr's short names for codecs nor its sizes with a suffix.
	r := c.Reader()
	if format.CompressKey.Read(r) {
		s.keys[format.CodecKey.Name] = format.CodecKey.Read(r).Class
	}
	for _, key := range []*conf.Key[int64]{common.MinSplitKey, common.MaxSplitKey, format.MaxLineKey} {
		if s.keys[key.Name] != "" {
			s.keys[key.Name] = fmt.Sprint(key.Read(r))
		}
	}
	if format.MapsKey.IsDefault(c) {
		s.keys[format.MapsKey.Name] = "1" // as the local engine splits
	}
	s.keys[truncateKey] = cmp.Or(s.keys[truncateKey], "120000") // Linux starts no program with a longer variable
	return r.Err()
}

// wrapCommands puts gomr around the commands, to bring back their stderr. The job does without that where gomr
// cannot run on the nodes.
func (s *submission) wrapCommands(c *conf.Conf) error {
	b, err := findBinary(c)
	if err != nil && !binaryKey.IsDefault(c) {
		return err
	}
	if err != nil {
		return nil //nolint:nilerr // see above
	}
	s.binary = b
	for i := 1; i < len(s.args); i++ {
		role := strings.TrimPrefix(s.args[i-1], "-")
		isClass := strings.HasPrefix(s.args[i], "org.apache.hadoop.")
		if slices.Contains([]string{"mapper", "combiner", "reducer"}, role) && !isClass {
			s.args[i] = container.Command(role) + " " + s.args[i]
		}
	}
	return nil
}

// stageInput returns the files that gomr has listed, so that Hadoop reads exactly those.
func (hadoopTasks) stageInput(_ context.Context, j *jobRun) ([]fs.Path, error) {
	var files []fs.Path
	for _, split := range j.firstSplits() {
		files = append(files, split.Path)
	}
	if len(files) > 0 {
		return files, nil
	}
	empty := j.scratch.Join(container.FailedName) // which has no entries yet
	return []fs.Path{empty}, nil
}

// firstSplits returns the first split of each input file.
func (j *jobRun) firstSplits() []format.Split {
	return slices.DeleteFunc(slices.Concat(j.Maps...), func(s format.Split) bool { return s.Start > 0 })
}

func (k hadoopTasks) check(ctx context.Context, j *jobRun, _ []*container.Report, sizes map[string]int64) error {
	if err := checkUnchanged(ctx, j.firstSplits()); err != nil {
		return err
	}
	if j.job.Counters == nil && (j.mayDrop(false) || j.mayDrop(true)) {
		return errors.New("neither its master nor the JobHistory server says which tasks it has done without")
	}
	lacking := map[int]bool{}
	for _, id := range j.job.Dropped {
		if id.Reduce || id.Task < len(j.Maps) {
			j.drop(id)
		}
		lacking[id.Task] = lacking[id.Task] || id.Reduce || k.job.Reducers == 0
	}
	parts := k.job.Reducers
	if parts == 0 && !k.job.ForHadoop.GroupsByNode {
		parts = len(j.Maps)
	}
	for i := 0; i < parts && !k.job.Output.Lazy; i++ {
		name := fmt.Sprintf("part-%05d%s", i, k.job.Output.Format.Ext())
		if _, ok := sizes[name]; !ok && !lacking[i] {
			return fmt.Errorf("%s is missing", name)
		}
	}
	return nil
}

// checkUnchanged fails if Hadoop's tasks, which open their files by name, may have read two versions of one.
func checkUnchanged(ctx context.Context, splits []format.Split) error {
	now, listed := map[fs.Path]fs.Info{}, map[fs.Path]bool{}
	for _, split := range splits {
		if dir := split.Path.Dir(); !listed[dir] {
			listed[dir] = true
			entries, _ := dir.List(ctx) // this only saves asking for each file
			for _, entry := range entries {
				now[entry.Path] = entry.Info
			}
		}
		info, found := now[split.Path]
		if !found {
			info, _ = split.Path.Stat(ctx)
		}
		if info.ID != split.Version.ID || info.Size < split.Version.Size {
			return fmt.Errorf("%s was replaced or cut short %w", split.Path, storage.ErrChanged)
		}
	}
	return nil
}

func (hadoopTasks) counts(counters.Name) bool { return true }

func (hadoopTasks) inputOf(j *jobRun, r *container.Report) string {
	return cmp.Or(r.Input, j.plannedInput(r.Task))
}

func (hadoopTasks) whySilent(*jobRun) string { return "" }
