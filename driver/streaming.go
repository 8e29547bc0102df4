package driver

import (
	"context"
	"io"

	"gomr/driver/internal/confcmd"
	"gomr/runner"
	"gomr/runner/streaming"
)

const streamingName = "streaming"

const streamingHelp = `Options:
  -input PATH...        files, folders, patterns and comma lists, or - for standard
                        input; may be repeated
  -output DIR           a folder that does not exist yet, or - for standard output
  -mapper COMMAND       reads the input's lines and writes KEY<tab>VALUE lines
  -combiner COMMAND     shortens a mapper's sorted output
  -reducer COMMAND      reads those lines in key order; also NONE or aggregate
  -numReduceTasks N     0 writes the mappers' output as it is
  -file PATH...         give the tasks these files, as -files does
  -cacheFile URI#NAME..., -cacheArchive URI#NAME...
                        the same from the default file system
  -cmdenv NAME=VALUE    set a variable for the commands
  -jobconf KEY=VALUE    the same as -D
  -inputformat CLASS    TextInputFormat, KeyValueTextInputFormat, NLineInputFormat,
                        CombineTextInputFormat, SequenceFile[AsText|AsBinary]InputFormat,
                        csv, jsonl, or parquet and avro as lines of JSON
  -outputformat CLASS   TextOutputFormat, SequenceFileOutputFormat, NullOutputFormat,
                        SuffixMultipleTextOutputFormat, or partitioned, which takes
                        a line's first field for its folder
  -partitioner CLASS    KeyFieldBasedPartitioner, HashPartitioner
  -lazyOutput           make no empty part files
  -verbose              show what the commands write to stderr

A command runs with no shell, in a folder of its own that holds only the side files:
  -files map.py -mapper 'python3 map.py' -reducer "sh -c 'cut -f1 | uniq -c'"`

func streamingProgram() Program {
	return Program{
		Name: streamingName, Description: "Run a job whose mapper and reducer are executables, as Hadoop Streaming does.",
		Usage: "-input PATH... -output DIR [-mapper COMMAND] [-reducer COMMAND] [options]", Help: streamingHelp,
		Options: streaming.Options,
		Run:     runStreaming,
	}
}

func runStreaming(ctx context.Context, call *Call) error {
	if len(call.Args) > 0 {
		return Usagef("unexpected argument %q; quote a command that has spaces, and join the names after -files with commas",
			call.Args[0])
	}
	if len(call.Options) == 1 && call.Options["info"] != nil {
		_, err := io.WriteString(call.Stdout, streamingHelp+"\n\n"+genericHelp)
		return err
	}
	line, err := streaming.Configure(call.Conf, call.Options)
	if err != nil {
		return Usagef("%w", err)
	}
	if verbose, _ := streaming.VerboseKey.Get(call.Conf); verbose && call.console.quiet() { // the job reports a bad value
		call.Conf.Set(streaming.VerboseKey.Name, "false")
	}
	call.console.warn(call.Conf, append(line.Warnings, confcmd.NearMisses(call.Conf)...)) // -jobconf may have added some
	return call.Run(ctx, &runner.Step{Job: streaming.Job, Inputs: line.Inputs, Output: line.Output})
}
