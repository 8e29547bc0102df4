//go:build integration

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gomr/internal/hadooptest"
)

var (
	streamingSeed  = flag.Uint64("streaming.seed", 1, "the first seed of the random streaming jobs")
	streamingCases = flag.Uint64("streaming.cases", 24, "how many random streaming jobs to compare with Hadoop")
)

// visible returns a folder's files by name.
func (s *sandbox) visible(dir string) map[string]string {
	entries, err := os.ReadDir(s.path(dir))
	s.must(err)
	files := map[string]string{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			content, err := os.ReadFile(s.path(dir + "/" + entry.Name()))
			s.must(err)
			files[entry.Name()] = string(content)
		}
	}
	return files
}

func (s *sandbox) hadoopStreaming(args ...string) {
	cmd := hadooptest.Local(append([]string{"streaming"}, args...)...)
	cmd.Dir = s.dir
	hadooptest.Output(s.T, cmd)
}

// sameAsHadoop runs a job over the folder in on both, and compares the files.
func (s *sandbox) sameAsHadoop(args ...string) {
	s.Helper()
	s.hadoopStreaming(slices.Concat(args, []string{"-input", "in", "-output", "want"})...)
	s.gomr(slices.Concat([]string{"streaming"}, args, []string{"-input", "in", "-output", "got"})...).wait(0)
	if s.parts("want") == "" {
		s.Errorf("%q gives no output to compare", args)
	}
	if diff := cmp.Diff(s.visible("want"), s.visible("got")); diff != "" {
		s.Errorf("%q (-Hadoop +gomr):\n%s", args, diff)
	}
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// field returns a word, or a number in one of the spellings that the comparator puts in a consistent order.
func (d dice) field(style int) string {
	sign, whole := d.pick("", "", "-"), fmt.Sprint(1+d.IntN([]int{3, 12, 2000}[d.IntN(3)]))
	switch style {
	case 0:
		return d.pick("a", "b", "ab", "Z", "é", "日本", "😀", "\xe9", "\xed\xb0\x80", "\xe4\xb8", "\xf0\x9f\x98", "\xd6\xd0",
			"\x00", "\x01", "\xff") +
			d.pick("", "", "x", "yy", "\x00", "\xc3")
	case 1:
		return sign + d.pick("", "0", "00") + whole
	case 2:
		return d.pick(sign+whole+d.pick("", ".0", ".5", ".50", ".25", ".05"), sign+d.pick("0", "0.0", "0.5", ".75"))
	case 3:
		return d.pick(sign+whole, sign+whole+d.pick("kg", "m"), "0", "n/a", "x", strings.Repeat("9", 118+d.IntN(4)))
	}
	return sign + whole
}

// TestStreamingMatchesHadoop compares random jobs. Hadoop leaves the order of equal keys open, so a key decides its
// value here, and a comparator's last option is the whole key.
func TestStreamingMatchesHadoop(t *testing.T) {
	for seed := *streamingSeed; seed < *streamingSeed+*streamingCases; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, d := newSandbox(t), dice{rand.New(rand.NewPCG(seed, 0))}
			separator, fields := d.pick("\t", "\t", ",", ":", "|", ";", "::"), 1+d.IntN(4)
			styles := make([]int, fields)
			for i := range styles {
				styles[i] = d.IntN(5)
				if len(separator) > 1 { // Hadoop cuts those fields in odd places
					styles[i] = 4 * d.IntN(2)
				}
			}
			sorted := d.IntN(4) > 0
			for file := range 1 + d.IntN(3) {
				var text strings.Builder
				for range 150 {
					var key []string
					for _, style := range styles {
						key = append(key, d.field(style))
					}
					line := strings.Join(key, separator)
					if !sorted && d.IntN(8) == 0 { // the comparator has no order for two keys that lack a field
						line = strings.Join(key[:d.IntN(fields)], separator)
					} else if len(line)%5 > 0 {
						line += separator + fmt.Sprint(len(line), separator, "v")
					}
					text.WriteString(line + d.pick("\n", "\n", "\r\n"))
				}
				s.write(fmt.Sprint("in/", file), text.String())
			}

			var generic []string
			define := func(key string, value any) { generic = append(generic, "-D", fmt.Sprint(key, "=", value)) }
			options := []string{"-mapper", "cat", "-numReduceTasks", fmt.Sprint(1 + d.IntN(5))}
			define("stream.map.output.field.separator", separator)
			define("stream.num.map.output.key.fields", fields)
			define(d.pick("mapreduce.map.output.key.field.separator", "map.output.key.field.separator"), separator)
			if sorted {
				var specs []string
				for range 1 + d.IntN(3) {
					n := 1 + d.IntN(fields)
					switch {
					case len(separator) > 1 && n > 2: // Hadoop may look for it beyond the key's end
						specs = append(specs, fmt.Sprintf("-k2,%d%s", n, d.pick("", "r")))
					case styles[n-1] > 0 && d.IntN(4) > 0:
						specs = append(specs, fmt.Sprintf(d.pick("-k%d,%[1]dn", "-k%d,%[1]dnr", "-k%dn,%[1]dr", "-k %d,%[1]dn"), n))
					case n < fields && len(separator) == 1:
						specs = append(specs, fmt.Sprintf("-k%d.%d,%d.%d%s", n, 1+d.IntN(3), n+d.IntN(2), d.IntN(4), d.pick("", "r")))
					default:
						specs = append(specs, fmt.Sprintf(d.pick("-k%d", "-k%dr", "-k%d,%[1]d", "-k%d,1r"), n))
					}
				}
				define("mapreduce.job.output.key.comparator.class",
					"org.apache.hadoop."+d.pick("mapred.lib", "mapreduce.lib.partition")+".KeyFieldBasedComparator")
				define("mapreduce.partition.keycomparator.options", d.pick("", "", "-r ")+strings.Join(specs, " ")+" -k1")
			}
			if d.IntN(4) > 0 {
				options = append(options, "-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner")
				switch n := 1 + d.IntN(fields+1); d.IntN(5) {
				case 0:
				case 1:
					define("num.key.fields.for.partition", n)
				default:
					define("mapreduce.partition.keypartitioner.options",
						fmt.Sprintf(d.pick("-k%d,%[1]d", "-k1,%d", "-k%d", "-k%d.2,%[1]d.3 -k1,1"), n))
				}
			}
			if reducer := d.pick("", "cat", "cat", "uniq -c", "tr v '\r'"); reducer != "" {
				options = append(options, "-reducer", reducer)
				define("stream.reduce.input.field.separator", d.pick("\t", separator, "=>"))
				define("stream.reduce.output.field.separator", d.pick("\t", separator, "=>"))
				define("stream.num.reduce.output.key.fields", 1+d.IntN(3))
			}
			define("mapreduce.output.textoutputformat.separator", d.pick("\t", "\t", "#", "<>"))
			s.sameAsHadoop(append(generic, options...)...)
		})
	}
}

func TestStreamingFeaturesMatchHadoop(t *testing.T) {
	const lib = "org.apache.hadoop.mapred.lib."
	var values strings.Builder
	d := dice{rand.New(rand.NewPCG(1, 0))}
	for range 2000 {
		key, n := d.pick("a", "b:c", "é", ""), d.IntN(40)
		fmt.Fprintf(&values, "ValueHistogram:%s\tv%d%s\nuniqvaluecount:%[1]s\t%[2]d\tx\n", key, n*n/30, d.pick("", "\t3"))
		fmt.Fprintf(&values, "DoubleValueSum:%s\t%d%s\nLongValueMin:%[1]s\t+%[2]d\n", key, n, d.pick(".5", "e7", " ", "d"))
		fmt.Fprintf(&values, "StringValueMax:%s\t%s\n", key, d.pick("😀", "\uff21", "z"))
	}
	sequence, err := os.ReadFile(root + "/testdata/conformance/files/long-block.seq")
	if err != nil {
		t.Fatal(err)
	}
	const lines = "pear\t1\napple\t2\nfig\nplum\t4\n"
	const maxSplit = "-Dmapreduce.input.fileinputformat.split.maxsize"
	combined := []string{"-mapper", "cat", "-inputformat", lib + "CombineTextInputFormat", "-reducer", "NONE"}
	for name, c := range map[string]struct {
		input string
		args  []string
	}{
		"aggregate":        {values.String(), []string{"-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", "3"}},
		"no mapper":        {lines, []string{"-numReduceTasks", "3"}},
		"reducer no input": {"a\n", []string{"-mapper", "cat", "-reducer", "wc -l", "-numReduceTasks", "3"}},
		"combined text":    {lines, combined},
		"combined pieces": {strings.Repeat(lines, 9), append([]string{"-Dfs.local.block.size=58", maxSplit + "=50"},
			combined...)},
		"combined halves": {strings.Repeat(lines, 9), append([]string{maxSplit + "=97"}, combined...)},
		"offsets": {lines, []string{
			"-Dstream.map.input.ignoreKey=false", "-Dstream.map.input.field.separator=--", "-mapper", "cat",
		}},
		"splits": {strings.Repeat(lines, 9), []string{
			"-Dfs.local.block.size=58", "-mapper", `sh -c "cat; echo $map_input_start $mapreduce_job_maps"`, "-reducer", "NONE",
		}},
		"quotes": {lines, []string{
			"-cmdenv", "A=b c", "-mapper", `sh -c 'printf "[%s]" "$A" "$@"' x a"b c"d '' "e'f" 'open`, "-mapper", "cat",
		}},
		"sequence to mapper": {string(sequence), []string{"-inputformat", "SequenceFileInputFormat", "-mapper", "cat"}},
		"sequence splits": {string(sequence), []string{
			"-Dfs.local.block.size=50", "-inputformat", "SequenceFileAsTextInputFormat", "-mapper", "cat", "-reducer", "NONE",
		}},
		"key value": {"caf\xe9\xfe1;é\n", []string{
			"-Dtextinputformat.record.delimiter=;", "-Dkey.value.separator.in.input.line=þ", "-inputformat",
			"KeyValueTextInputFormat", "-mapper", "cat",
		}},
		"empty keys": {lines, []string{
			"-Dmapred.textoutputformat.separator=", "-Dstream.map.output.field.separator=",
			"-Dstream.reduce.input.field.separator=", "-Dk=",
			"-mapper", "cat", "-reducer", "sh -c 'cat; echo ${k-unset}'",
		}},
		"sequence sorted": {string(sequence), []string{"-inputformat", "SequenceFileInputFormat", "-numReduceTasks", "3"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write("in/a", c.input)
			s.sameAsHadoop(c.args...)
		})
	}
}

func TestNLineBoundsMatchHadoop(t *testing.T) {
	s := newSandbox(t)
	s.write("in/a", "one\ntwo\nthree\r\nfour\nlast")
	s.sameAsHadoop("-Dmapreduce.input.lineinputformat.linespermap=2", "-inputformat",
		"org.apache.hadoop.mapred.lib.NLineInputFormat",
		"-mapper", `sh -c 'echo $mapreduce_map_input_start $mapreduce_map_input_length $(cut -f2)'`)
}

func TestCombinedEmptyFilesMatchHadoop(t *testing.T) {
	for _, size := range []string{"0", "20", "30", "50"} {
		t.Run(size, func(t *testing.T) {
			s := newSandbox(t)
			s.write("empty", "")
			s.write("in/a", strings.Repeat("line\n", 8))
			s.sameAsHadoop("-Dmapred.max.split.size="+size, "-inputformat",
				"org.apache.hadoop.mapred.lib.CombineTextInputFormat",
				"-input", "empty", "-mapper", "sh -c 'cat; echo $map_input_file'", "-reducer", "NONE")
		})
	}
}

func TestStreamingScriptOnHDFS(t *testing.T) {
	s, cluster := newSandbox(t), hadooptest.HDFS(t)
	s.env = append(s.env, append(cluster.Env, "DIR="+hadooptest.TempName())...)
	s.write("map.sh",
		`cat - table ref/z t.tgz/t; echo extra | gomr hadoop fs -put - "$mapreduce_task_output_dir/$mapreduce_task_partition"`)
	p := s.shell(`set -e
		hadoop() { gomr hadoop "$@"; }
		echo zipped >z; echo tarred >t; python3 -m zipfile -c p.zip z; tar czf t.tgz t; echo line >in; echo listed >lookup
		hadoop fs -mkdir $DIR; hadoop fs -put in lookup p.zip t.tgz $DIR; rm in lookup p.zip t.tgz
		hadoop jar hadoop-streaming.jar -jt local -archives hdfs://$DIR/t.tgz -input $DIR/in -output $DIR/out -file map.sh -mapper map.sh \
			-cacheFile $DIR/lookup#table -cacheArchive hdfs://$DIR/p.zip#ref
		hadoop fs -cat $DIR/out/part-00000 $DIR/out/0`).wait(0)
	if got, want := p.stdout.String(), "line\t\nlisted\t\ntarred\t\nzipped\t\nextra\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSplitsOfBzip2MatchHadoop(t *testing.T) {
	s := newSandbox(t)
	s.shell(`mkdir in; { seq 90000 | sed 's/$/\r/' | bzip2 -1; for n in 1 2 3; do seq $n 9000 | bzip2; done; } >in/a.bz2`).wait(0)
	// Each part file shows its split's bounds, and its lines with their offsets.
	s.sameAsHadoop("-Dfs.local.block.size=10000", "-Dstream.map.input.ignoreKey=false", "-reducer", "NONE",
		"-mapper", `sh -c 'echo $mapreduce_map_input_start $mapreduce_map_input_length; cat'`)
}
