package e2e

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

// newVerifySandbox has pairs in two files, and scripts that print each key's sum, mean and number of values.
func newVerifySandbox(t *testing.T) *sandbox {
	s := newSandbox(t)
	s.write("in/a", "k\t1\nk\t2\nj\t9\nk\t6\n")
	s.write("in/b", "k\t3\nj\t4\n")
	for name, value := range map[string]string{"sum": "s[k]", "mean": "s[k]/n[k]", "count": "n[k]"} {
		s.write(name, `{ s[$1] += $2; n[$1]++ } END { for (k in s) print k "\t" `+value+` }`)
	}
	return s
}

func (s *sandbox) verifyStreaming(options string) *process {
	s.Helper()
	return s.shell("exec gomr verify streaming -files sum,mean,count -output out " + options)
}

func (p *process) wantStdout(texts ...string) {
	p.box.Helper()
	for _, text := range texts {
		if !strings.Contains(p.stdout.String(), text) {
			p.box.Errorf("%q did not print %q:\n%s", p.Args[1:], text, &p.stdout)
		}
	}
}

func TestVerifyCatchesEachFragileKind(t *testing.T) {
	for name, c := range map[string]struct{ options, variation, cause string }{
		"last value": {
			"-input in -mapper cat -reducer 'tail -n1'",
			"ascending order:\n", "- out/part-00000: \"k\\t3\"\n  + out/part-00000: \"k\\t6\"\nLikely cause: the reducer " +
				"depends on the order of its values",
		},
		"sorted input": {"-input sorted -mapper cat -reducer 'head -n1'", "descending order:", "order of its values"},
		"equal values together": {
			"-input sorted -mapper cat -reducer uniq", "shuffled order:", "order of its values",
		},
		"keys that compare as equal": {
			"-input sorted -mapper cat -reducer 'head -n1' -Dstream.num.map.output.key.fields=2 " +
				"-Dmapreduce.partition.keycomparator.options=-k1,1 " +
				"-Dmapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
			"descending order:", "order of its values",
		},
		"counting combiner": {
			"-input in -mapper cat -combiner 'awk -f count' -reducer 'awk -f count'", "without its combiner:",
			"whether the combiner runs",
		},
		"mean of means": {
			"-input in/a -mapper cat -combiner 'awk -f mean' -reducer 'awk -f mean'", "with a few splits:",
			"which of a key's values",
		},
		"combiner for one pass": {
			`-input in -mapper "sed s/[0-9]/1/" -combiner 'awk -f count' -reducer 'awk -f sum'`, "run twice:",
			"cannot take its own output",
		},
		"header": {"-input in -mapper 'tail -n+2' -numReduceTasks 0", "with many splits:", "where its input is split"},
		"combined text": {"-input in -mapper 'cat -n' -inputformat CombineTextInputFormat -reducer NONE", "with many splits:",
			"where its input is split"},
		"failure": {"-input in/a -mapper 'grep j' -Dmapreduce.map.maxattempts=1", "fails with many splits:",
			"exited with status 1"},
		"a secret": {`-input in -mapper "sh -c 'echo \$db_password'" -Ddb.password=open-sesame`, "with many splits:",
			"where its input is split"},
		"process id": {`-input in -mapper "sh -c 'cat; echo \$\$'"`, "run again unchanged:", "not deterministic"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newVerifySandbox(t)
			s.write("sorted", strings.Repeat("k\t1\n", 8)+strings.Repeat("k\t2\n", 8))
			p := s.verifyStreaming(c.options).wait(1, "the results differ")
			p.wantStdout(c.variation, c.cause)
			if strings.Contains(p.stdout.String(), "sesame") {
				t.Errorf("the report shows the secret:\n%s", &p.stdout)
			}
		})
	}
}

func TestVerifyPassesSoundStreamingJobs(t *testing.T) {
	for name, options := range map[string]string{
		"sums":         "-mapper cat -combiner 'awk -f sum' -reducer 'awk -f sum' -numReduceTasks 2",
		"sums in maps": `-mapper "awk '{ s += \$2 } END { print NR ? s : 1000 }'" -reducer "awk '{ s += \$1 } END { print s }'"`,
		"whole files":  "-mapper 'tail -n+2' -reducer NONE -Dmapreduce.input.fileinputformat.split.minsize=1g",
		"folders":      "-mapper cat -outputformat partitioned -numReduceTasks 0",
		"aggregate":    "-mapper 'sed s/^/LongValueSum:/' -reducer aggregate",
		"offsets":      "-reducer cat",
		"bound to YARN": "-mapper cat -reducer NONE -Dmapreduce.framework.name=yarn " +
			"-Dyarn.resourcemanager.hostname=127.0.0.1",
		"secondary sort": "-mapper cat -reducer 'head -n2' -Dstream.num.map.output.key.fields=2 " +
			"-Dmapreduce.partition.keycomparator.options='-k1,1 -k2,2nr' " +
			"-Dmapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
	} {
		t.Run(name, func(t *testing.T) {
			newVerifySandbox(t).verifyStreaming("-input in " + options).wait(0).wantStdout("runs give the same")
		})
	}
}

func TestVerifyPassesEveryBuiltInProgram(t *testing.T) {
	s := newVerifySandbox(t)
	s.write("readings", "1949-05-02 10:34:15 31°C\n1949-05-03 11:00:00 31°C\n1949-06-01 11:00:00 31°C\n1949-06-02 "+
		"09:00:00 31°C\n1950-01-01 12:00:00 3°C\n")
	s.shell("gomr teragen 300 rows && gomr terasort rows sorted -Dmapreduce.job.reduces=2").wait(0)
	commands := map[string]string{
		"wordcount": "in out", "saltedwordcount": "in out", "yeartemp": "readings out", "grep": "in out [a-z]",
		"join": "in/a in/b out",
		"sort": "-inFormat KeyValueText -totalOrder 1 10 0 in out", "pi": "2 100",
		"teragen": "300 out", "terasort": "rows out", "teravalidate": "sorted out",
		"streaming": "-input in -output out -mapper cat",
	}
	for name := range strings.FieldsSeq(s.gomr("__complete", "verify", "").wait(0).stdout.String()) {
		if commands[name] == "" {
			t.Fatalf("%s needs a command line here", name)
		}
		args := append([]string{"verify", name, "-Dmapreduce.job.reduces=2"}, strings.Fields(commands[name])...)
		if p := s.gomr(args...).wait(0); strings.Contains(p.stderr.String(), "empty result") {
			t.Errorf("%s had no result to compare", name)
		}
		delete(commands, name)
	}
	if len(commands) > 0 {
		t.Errorf("not verified: %v", commands)
	}
}

func TestVerifyAgainst(t *testing.T) {
	s := newVerifySandbox(t)
	s.write("hadoop/_SUCCESS", "")
	s.write("hadoop/.part-00000.gz.crc", "crc")
	s.write("hadoop/_logs/history", "log")
	s.shell(`printf 'k\t1\nj\t1\n4\t1\n3\t1\n' | gzip >hadoop/part-00000.gz`).wait(0)
	s.gomr("verify", "--against", "hadoop", "wordcount", "in/b", "hadoop").wait(0).wantStdout("4 lines, and hadoop agrees")
	s.gomr("verify", "--against=hadoop", "hadoop", "jar", "hadoop-examples.jar", "wordcount", "-Dmapreduce.job.reduces=2",
		"in/b", "out").
		wait(1).wantStdout("the same lines, but some lie in other parts", "number of reducers")
	s.gomr("verify", "grep", "in/b", "out", "j", "--against", "hadoop").wait(1).wantStdout(`- out/part-00000: "1\tj"`,
		`+ out/part-00000: "3\t1"`)
}

func TestVerifyRefusals(t *testing.T) {
	s := newVerifySandbox(t)
	s.write("final.xml",
		"<configuration><property name='mapreduce.framework.name' value='yarn' final='true'/></configuration>")
	for command, want := range map[string]string{
		"":                                   "name the program",
		"fs -rm in/a":                        "fs runs none",
		"wordcuont in out":                   "the nearest is wordcount",
		"wordcount in":                       "Usage: gomr wordcount",
		"wordcount missing out":              "does not exist",
		"wordcount --dry-run in out":         "no --dry-run",
		"wordcount -conf final.xml in out":   "it is final",
		"--against missing wordcount in out": "needs a folder",
		"--against= wordcount in out":        "is empty",
		"--against in pi 1 1":                "no output folder",
	} {
		s.gomr(strings.Fields("verify "+command)...).wait(2, want)
	}
	s.gomr("wordcount", "--against", "in", "in", "out").wait(2, "unknown option --against")
	s.wantEntries("in", "a", "b")
}

func TestVerifyLeavesNothingBehind(t *testing.T) {
	s := newVerifySandbox(t)
	s.write("out/part-00000", "old\n")
	leftovers := func() []string {
		names, err := fs.Glob(os.DirFS(s.home), "tmp/mapred/local/*")
		s.must(err)
		return names
	}
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		p := s.verifyStreaming(`-input in -mapper "sh -c 'touch $PWD/started; sleep 60'" --overwrite`)
		s.waitFor("started")
		s.must(p.Process.Signal(signal))
		p.wait(status)
		if left := leftovers(); (len(left) > 0) != (signal == syscall.SIGKILL) {
			t.Errorf("after %v there is %q", signal, left)
		}
		s.wantPrinted("gomr verify --quiet --overwrite grep in out k 2>&1; rm started", "")
		if left := leftovers(); len(left) > 0 {
			t.Errorf("the next run left %q", left)
		}
	}
	s.wantEntries(".", "in", "out", "sum", "mean", "count")
	s.wantEntries("out", "part-00000")
	s.wantParts("out", "old\n")
	s.wantPrinted("gomr job -list all | grep -c job_; true", "0\n")
}

func TestVerifySaysWhenItCouldSplitNoFile(t *testing.T) {
	s := newSandbox(t)
	s.shell("seq 100 >plain; gzip -k plain").wait(0)
	for input, want := range map[string]bool{"plain": false, "plain.gz": true} {
		said := s.gomr("verify", "wordcount", input, "out").wait(0).stderr.String()
		if strings.Contains(said, "no file could be split") != want {
			t.Errorf("of %s it said:\n%s", input, said)
		}
	}
}
