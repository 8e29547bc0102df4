package format

import (
	"math"

	"gomr/conf"
	"gomr/runner/format/internal/codec"
)

// The keys that choose a job's paths and formats.
var (
	InputDirKey = conf.PathsKey("mapreduce.input.fileinputformat.inputdir",
		"The inputs, with commas between them. A program's operands set it.")
	OutputDirKey = conf.PathKey("mapreduce.output.fileoutputformat.outputdir", "",
		"The output folder. A program's operand sets it.")
	InputFormatKey = conf.ParsedKey("mapreduce.job.inputformat.class", "",
		"The input's format, unless the job's code fixes one.", inputName).WhenUnset("the job's")
	OutputFormatKey = conf.ParsedKey("mapreduce.job.outputformat.class", "",
		"The output's format, unless the job's code fixes one.", outputName).WhenUnset("the job's")
)

func inputName(value string) (Name, error) {
	if value == "" {
		return "", nil
	}
	t, err := FindInput(value)
	return t.Name, err
}

func outputName(value string) (Name, error) {
	if value == "" {
		return "", nil
	}
	t, err := FindOutput(value)
	return t.Name, err
}

// The keys that count maps and cut lines.
var (
	MapsKey = conf.IntKey("mapreduce.job.maps", 2,
		"The map tasks of a job that reads no files. Above 2, a streaming job also aims at this many splits.").
		Between(0, maxSplits).BuiltIn()
	MaxLineKey = conf.SizeKey("mapreduce.input.linerecordreader.line.maxlength", 256<<20,
		"The longest line of an input or from a command. A longer one fails the job, where Hadoop skips it.").
		Between(1, math.MaxInt32)
	DelimiterKey = conf.StringKey("textinputformat.record.delimiter", "",
		"What ends a line of the formats text and combinetext.").WhenUnset("LF, CRLF or CR")
)

// The keys that compress part files.
var (
	CompressKey = conf.BoolKey("mapreduce.output.fileoutputformat.compress", false, "Whether to compress the part files.").
			BuiltIn()
	CodecKey = conf.ParsedKey("mapreduce.output.fileoutputformat.compress.codec",
		"org.apache.hadoop.io.compress.DefaultCodec",
		"The codec for the part files.", codec.ByName).Accepts(codec.Names() + ", or Hadoop's class").
		If(conf.IsOn(CompressKey)).BuiltIn()
)
