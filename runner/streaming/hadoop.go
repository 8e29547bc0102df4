package streaming

import (
	"fmt"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/runner/internal/job/raw"
)

// arguments returns the options with which Hadoop Streaming runs the job that c describes, given c's keys as well.
// The caller adds -input and -output, and keeps their keys from Hadoop, which would read the input twice. The side
// files stay in their keys.
func arguments(c *conf.Conf) ([]string, error) {
	reducers, err := raw.ReducersKey.Get(c)
	if err != nil {
		return nil, err
	}
	r := c.Reader()
	args := []string{"-numReduceTasks", strconv.Itoa(reducers), "-inputformat", inputFormatKey.Read(r)}
	output := outputFormatKey.Read(r)
	if classOf(output) == lazyOutput {
		args, output = append(args, "-lazyOutput"), lazyFormatKey.Read(r)
	}
	args = append(args, "-outputformat", output)
	if class := classOf(partitionerKey.Read(r)); class != "" {
		args = append(args, "-partitioner", class)
	}
	for _, key := range []*conf.Key[string]{raw.SortClassKey, raw.GroupClassKey} {
		if class := classOf(key.Read(r)); class != "" { // Hadoop knows no short names
			args = append(args, "-jobconf", key.Name+"="+class)
		}
	}
	if len(acceptKey.Read(r)) > 0 {
		args = append(args, "-jobconf", strictKey.Name+"=true")
	}
	for _, setting := range strings.Fields(strings.TrimPrefix(environmentKey.Read(r), quietLogger)) {
		args = append(args, "-cmdenv", setting)
	}
	for _, role := range []*role{mapper, combiner, reducer} {
		value, err := classAt(c, role.classKey, role.classes...)
		if err == nil && value == role.pipeClass {
			value, err = hadoopCommand(c, role)
		}
		if err != nil {
			return nil, err
		}
		if value != "" {
			args = append(args, "-"+role.name, value)
		}
	}
	return args, r.Err()
}

// hadoopCommand returns a role's command, inside a shell if it has exit codes to accept, which Hadoop knows nothing of.
func hadoopCommand(c *conf.Conf, r *role) (string, error) {
	text, err := r.commandKey.Get(c)
	if err != nil {
		return "", err
	}
	codes, err := acceptKey.Get(c)
	if len(codes) == 0 {
		return text, err
	}
	pattern := strings.ReplaceAll(strings.Trim(fmt.Sprint(codes), "[]"), " ", "|")
	return `/bin/sh -c 'p=$0; [ -f "./$p" ] && p=./$p; "$p" "$@"; s=$?; case $s in ` + pattern +
		`) s=0;; esac; exit $s' ` + text, nil
}
