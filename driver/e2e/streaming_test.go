package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// stream runs a streaming job from in to out.
func (s *sandbox) stream(args ...string) *process {
	s.Helper()
	return s.gomr(append([]string{"streaming", "-input", "in", "-output", "out"}, args...)...)
}

// wantNoScratch checks that a run has left nothing in mapreduce.cluster.local.dir.
func (s *sandbox) wantNoScratch() {
	s.Helper()
	if entries, _ := os.ReadDir(s.home + "/tmp/mapred/local"); len(entries) > 0 {
		s.Errorf("the local folder holds %v", entries)
	}
}

func TestStreamingResults(t *testing.T) {
	t.Parallel()
	const lines = "b\t1\na\t2\nb\t3\n"
	long := strings.Repeat("x", 3<<20)
	for name, c := range map[string]struct {
		input, want string
		args        []string
	}{
		"values in input order": {lines, "a\t2\nb\t1\nb\t3\n", []string{
			"-Dmapreduce.job.maps=3", "-mapper", "cat", "-reducer", "cat",
		}},
		"mapreduce names": {lines, "a\t2\nb\t1\nb\t3\n", []string{
			"-inputformat", "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat", "-mapper",
			"org.apache.hadoop.mapreduce.Mapper",
			"-reducer", "org.apache.hadoop.mapreduce.Reducer", "-partitioner",
			"org.apache.hadoop.mapreduce.lib.partition.HashPartitioner",
			"--outputformat", "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat",
		}},
		"offsets to a reducer": {lines, "0\tb\n4\ta\n8\tb\n", []string{"-reducer", "cut -f1,2"}},
		"unsorted combiner":    {lines, "a\t2\nb\t3\nb\t1\n", []string{"-mapper", "cat", "-combiner", "sort -r"}},
		"accepted exit code":   {lines, "", []string{"-Dgomr.streaming.accept.exit.codes=1,2", "-mapper", "grep z"}},
		"long line":            {long + "\n", long + "\t\n", []string{"-mapper", "cat", "-reducer", "cat"}},
		"late output":          {"a\n", "a\t\nlate\t\n", []string{"-mapper", "sh -c '(sleep 0.3; echo late) & cat'"}},
		"reducer no input": {"a\n", "1\t\n", []string{
			"-mapper", "cat", "-reducer", "grep -c ^", "-numReduceTasks", "2", "-Dstream.non.zero.exit.is.failure=false",
		}},
		"variables": {"a\n", "1 x:y 2 abc true\t\n", []string{
			"-Dmapreduce.map.env=A=x,B=$A:y", "-Dk=abcdef", "-Dstream.jobconf.truncate.limit=3", "-cmdenv", "C=2",
			"-mapper", `sh -c 'echo $mapred_map_tasks $B $C $k $(test -d "$TMPDIR" && echo true)'`,
		}},
		"empty keys": {lines, "a\t2\nb\t1\nb\t3\nunset\t\n", []string{
			"-Dmapred.textoutputformat.separator=", "-Dstream.map.output.field.separator=",
			"-Dstream.reduce.input.field.separator=", "-Dk=",
			"-mapper", "cat", "-reducer", "sh -c 'cat; echo ${k-unset}'",
		}},
		"histogram": {
			"ValueHistogram:k\ta\nValueHistogram:k\tb\t5\nValueHistogram:k\ta\nUniqValueCount:k\t\x00\nUniqValueCount:k\t\n" +
				"UniqValueCount:k\t\n",
			"k\t2\nk\t2\t2\t5\t5\t3.5\t1.5\n", []string{"-Dmapreduce.job.maps=3", "-mapper", "cat", "-reducer", "aggregate"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write("in", c.input)
			s.stream(c.args...).wait(0)
			s.wantParts("out", c.want)
			s.wantNoScratch()
		})
	}
}

func TestStreamingRefusals(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.write("src/in", "a\n")
	for want, args := range map[string][]string{
		"-mapper com.acme.Mapper: gomr runs no Java": {"-mapper", "com.acme.Mapper"},
		"FieldSelectionMapReduce":                    {"-reducer", "org.apache.hadoop.mapred.lib.FieldSelectionMapReduce"},
		"com.acme.HashPartitioner":                   {"-partitioner", "com.acme.HashPartitioner"},
		"com.acme.TextInputFormat":                   {"-inputformat", "com.acme.TextInputFormat"},
		"com.acme.Order": {"-mapper", "cat",
			"-Dmapred.output.key.comparator.class=com.acme.Order"},
		"com.acme.Sum":                      {"-mapper", "cat", "-Dmapred.combiner.class=com.acme.Sum"},
		"-io is not supported":              {"-io", "typedbytes"},
		"stream.map.output":                 {"-Dstream.map.output=rawbytes"},
		"-inputreader is not":               {"-inputreader", "StreamXmlRecord,begin=a"},
		"absent does not exist":             {"-file", "in", "absent"},
		"both be named in":                  {"-files", "in,src/in"},
		"plain name after #":                {"-files", "in#../x"},
		`unexpected argument "src/in"`:      {"-input", "in", "-files", "in", "src/in"},
		"pass -files src/in and call it in": {"-reducer", "src/in"},
		"neither among the side files":      {"-reducer", "no-such-program"},
		"-numReduceTasks needs a number":    {"-numReduceTasks", "two"},
		"-mapper needs a value":             {"-mapper", ""},
		"-k1,x is not of the form": {"-mapper", "cat", "-partitioner", "KeyFieldBasedPartitioner",
			"-Dmapred.text.key.partitioner.options=-k1,x"},
	} {
		s.stream(args...).wait(2, want)
		s.wantEntries(".", "in", "src")
	}
}

func TestStreamingWarnings(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.stream("-mapper", "cat", "-mapper", "false", "-cmdenv", "A=b c", "-Dmapred.text.key.partitioner.options=-k1,1",
		"-Dmapred.output.key.comparator.class=KeyFieldBasedComparator", "-Dmapred.text.key.comparator.options=-rn").
		wait(0, "the first counts: cat", "ends at its first space", "does nothing without -partitioner",
			`"-rn" is passed over`)
}

func TestStreamingFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		args   []string
		want   []string
	}{
		"status": {"seq 100 >&2; exit 3", nil, []string{
			"failed 4 times", "the mapper `m.sh` on ", "/in:0+", "status 3", "\n  99\n  100\n",
		}},
		"signal":       {"kill -SEGV $$", nil, []string{"signal 11"}},
		"not accepted": {"cat; exit 2", []string{"-Dgomr.streaming.accept.exit.codes=1"}, []string{"status 2"}},
		"stops": {"head -n 1", []string{"-Dstream.non.zero.exit.is.failure=false"},
			[]string{"stopped reading its input"}},
		"reducer":     {"cat", []string{"-reducer", "head -n 1"}, []string{"the reducer `head -n 1` stopped reading"}},
		"combiner":    {"cat", []string{"-combiner", "false"}, []string{"the combiner `false` exited with status 1"}},
		"CRLF":        {"#!/bin/sh\r\ncat\r\n", nil, []string{"Windows line endings"}},
		"interpreter": {"#!/no/such/python\n", nil, []string{"the interpreter that its #! line names"}},
		"endless line": {"exec tr -d '\\n'", []string{"-Dmapreduce.input.linerecordreader.line.maxlength=1000"},
			[]string{"a line of more than 1000 bytes"}},
		"aggregate":    {"cat", []string{"-reducer", "aggregate"}, []string{`the key "some words"`, "LongValueSum"}},
		"not a number": {"sed s/^/LongValueSum:/", []string{"-reducer", "aggregate"}, []string{`"x" is not a whole number`}},
		"counters": {"cat; seq 200 | sed 's/.*/reporter:counter:g,&,1/' >&2", nil,
			[]string{"mapreduce.job.counters.max"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write("in", strings.Repeat("some words\tx\n", 30_000))
			s.write("m.sh", c.script)
			s.stream(append(c.args, "-file", "m.sh", "-mapper", "m.sh")...).wait(1, c.want...)
			s.wantEntries(".", "in", "m.sh")
			s.wantNoScratch()
		})
	}
}

func TestStreamingFoldersArePrivate(t *testing.T) {
	s := newSandbox(t)
	for _, name := range []string{"in/a", "in/b", "in/c"} {
		s.write(name, name+"\n")
	}
	s.write("src/map.sh", `cat >>scratch; cat scratch; mkdir "${mapreduce_task_output_dir#file:}/more"
		cp lib/tag "${mapreduce_task_output_dir#file:}/more/$mapreduce_task_partition"; echo chatter >&2`)
	s.write("lib/tag", "tag\n")
	s.gomr("streaming", "-input", "in/a", "in/{b,c}", "-output", "out", "-file", "src/map.sh", "lib", "-mapper",
		"src/map.sh", "-verbose").
		wait(0, "_m_000002_0: chatter\n")
	s.wantParts("out", "in/a\t\nin/b\t\nin/c\t\n")
	s.wantEntries("out/more", "0", "1", "2")
	s.wantEntries(".", "in", "lib", "out", "src")
	s.wantNoScratch()
}

func TestStreamingStartsWithManyInputs(t *testing.T) {
	s := newSandbox(t)
	folder := strings.Repeat("d", 40)
	s.write(folder+"/a", "a\n")
	args := []string{"streaming", "-output", "out", "-inputformat", "CombineTextInputFormat",
		"-Dstream.map.input.ignoreKey=true",
		"-mapper", "sh -c 'echo $(grep -c ^) ${#mapred_input_dir}'", "-input"}
	for range 5000 {
		args = append(args, folder+"/a")
	}
	s.gomr(args...).wait(0)
	s.wantParts("out", fmt.Sprint(5000, " ", 20_000, "\t\n"))
}

func TestUnreadableCompressionIsRefusedBeforeAnyWork(t *testing.T) {
	s := newSandbox(t)
	s.write("in/a", "a\n")
	for _, name := range []string{"in/z.xz", "in/z.XZ"} {
		s.write(name, "packed")
		s.stream("-mapper", "touch "+s.path("ran")).wait(2, name+": gomr cannot read")
		s.gomr("wordcount", "--dry-run", "in", "out").wait(2, name+": gomr cannot read")
		s.wantEntries(".", "in")
		s.must(os.Remove(s.path(name)))
	}
}

func TestStreamingReadsTables(t *testing.T) {
	s := newSandbox(t)
	s.write("in/a", "id,note\n1,\"a\tb\nc\"\n")
	s.write("in/b", "note;id\nd;2\n")
	s.gomr("streaming", "-inputformat", "csv", "-input", "in", "-output", "out", "-mapper", "cat").wait(0)
	s.wantParts("out", "1\ta\\tb\\nc\n2\td\n")
}
