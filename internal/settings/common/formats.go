package common

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"gomr/conf"
)

// The keys of inputs and outputs that the engines also read or set.
var (
	MinSplitKey = conf.SizeKey("mapreduce.input.fileinputformat.split.minsize", 0,
		"The least size of a split. A split is otherwise a block, and of a SequenceFile at least 100 KiB.").BuiltIn()
	MaxSplitKey = conf.SizeKey("mapreduce.input.fileinputformat.split.maxsize", math.MaxInt64,
		"The greatest size of a split, and of a task that packs several. As in Hadoop, a streaming job heeds it only with "+
			"combined input.").WhenUnset("no limit")
	BasenameKey = conf.PathKey("mapreduce.output.basename", "part", "The start of a part file's name.").
			Checked(checkBasename)
	// IgnoreSeparatorKey comes from vendors' builds of Hadoop.
	IgnoreSeparatorKey = conf.BoolKey("mapred.textoutputformat.ignoreseparator", false,
		"Whether text output leaves out the separator before an empty value.")
	// OwnRecordsKey keeps what a job has set aside out of the step that reads on from it.
	OwnRecordsKey = conf.ListKey("gomr.job.input.own.records",
		"The outputs, each as FOLDER/BASENAME, whose named outputs are no input. A run sets it for a step's From.")
)

func checkBasename(name string) error {
	if strings.ContainsAny(name, "/\x00") {
		return errors.New("it must be a file name with no slash")
	}
	return nil
}

// SeparatorKey declares a key whose default is a tab. An empty value is a tab too, since Hadoop loses it on the way
// to its tasks.
func SeparatorKey(name, help string) *conf.Key[string] {
	return conf.ParsedKey(name, "\t", help, func(value string) (string, error) { return cmp.Or(value, "\t"), nil })
}
