package e2e

import (
	"os"
	"syscall"
	"testing"
)

func TestOverwriteReplacesOnSuccessOnly(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "new")
	for _, name := range []string{
		"_SUCCESS", "._SUCCESS.crc", ".part-r-00007.crc", "part-00001.gz", "errors-m-00000", "top-r-00003.snappy",
	} {
		s.write("out/"+name, "")
	}
	s.write("out/part-r-00007", "old\t1\n")
	s.must(os.Chmod(s.path("out"), 0o700))
	s.gomr("streaming", "--overwrite", "-input", "in", "-output", "out", "-mapper", "false").wait(1)
	s.gomr("wordcount", "--overwrite", "missing", "out").wait(2)
	s.wantParts("out", "old\t1\n")

	s.gomr("wordcount", "--overwrite", "in", "out/").wait(0)
	s.wantParts("out", "new\t1\n")
	s.wantEntries("out", "_SUCCESS", "part-r-00000")
	s.wantEntries(".", "in", "out")
	if info, err := os.Stat(s.path("out")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the private output became %v, %v", info.Mode(), err)
	}
}

// Whatever a program writes, it must be able to replace the next night.
func TestEveryProgramOverwritesItsOwnOutput(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "1949-05-02\t10:34:15 31\n")
	s.shell(`set -e; for round in 1 2; do
		gomr teragen --overwrite 100 gen
		gomr terasort --overwrite -Dmapreduce.job.reduces=2 gen sorted
		gomr teravalidate --overwrite sorted valid
		gomr grep --overwrite in found 19
		gomr sort --overwrite -inFormat KeyValueText -r 2 in ordered
		gomr yeartemp --overwrite -Dmapreduce.output.fileoutputformat.compress=true in hottest
		gomr saltedwordcount --overwrite -Dmapreduce.output.basename=my.counts in salted
		gomr streaming --overwrite -input in -output streamed -mapper cat
	done`).wait(0)
	s.wantEntries(".", "found", "gen", "hottest", "in", "ordered", "salted", "sorted", "streamed", "valid")
}

func TestOverwriteRefusals(t *testing.T) {
	for script, want := range map[string]string{
		"touch out/notes.txt; gomr wordcount --overwrite in out":                         `"notes.txt"`,
		"touch out/.hidden; gomr wordcount --overwrite in out":                           `".hidden"`,
		"touch out/sales-m-202401; gomr wordcount --overwrite in out":                    `"sales-m-202401"`,
		"touch out/part-r-00000.bak; gomr wordcount --overwrite in out":                  `"part-r-00000.bak"`,
		"mkdir out/part-r-00001; gomr wordcount --overwrite in out":                      `"part-r-00001"`,
		"ln -s ../in out/part-r-00001; gomr wordcount --overwrite in out":                `"part-r-00001"`,
		"gomr wordcount --overwrite in .":                                                "not part of a job's result",
		"gomr wordcount --overwrite in out/part-r-00000":                                 "a file or a link",
		"ln -s out link; gomr wordcount --overwrite in link":                             "a file or a link",
		"gomr wordcount --overwrite out out":                                             "the job's input",
		"gomr wordcount --overwrite in 'o*/part-*' ./out/":                               "the job's input",
		"ln -s out link; gomr wordcount --overwrite link out":                            "the job's input",
		"ln -s out/part-r-00000 link; gomr wordcount --overwrite link out":               "the job's input",
		"gomr streaming --overwrite -files out -input in -output out -mapper cat":        "the job's input",
		"cp -r out .out.gomr-old; gomr wordcount --overwrite in out":                     "still kept in",
		`gomr streaming --overwrite -input in -output out -mapper "touch $PWD/out/late"`: `"late"`,
	} {
		t.Run("", func(t *testing.T) {
			s := newSandbox(t)
			s.write("in", "new")
			s.write("out/part-r-00000", "old\n")
			s.shell(script).wait(4, want)
			if old, err := os.ReadFile(s.path("out/part-r-00000")); string(old) != "old\n" {
				t.Errorf("%s left %q, %v", script, old, err)
			}
		})
	}
}

func TestOverwriteOutlivesSignals(t *testing.T) {
	s := newSandbox(t)
	s.write("out/part-r-00000", "old\n")
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		p := s.startSleeper("out", "--overwrite")
		s.must(p.Process.Signal(signal))
		p.wait(status)
		s.wantParts("out", "old\n")
	}
	s.gomr("wordcount", "--overwrite", "in", "out").wait(0)
	s.wantParts("out", "a\t1\n")
	s.wantEntries(".", "in", "out")
}

func TestOverwriteKnowsAllThatAJobPublished(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.write("extra.sh",
		`cat; cd "${mapreduce_task_output_dir#file:}"; mkdir model; echo 1 >model/weights.bin; echo 2 >report.txt`)
	run := func() *process { return s.stream("--overwrite", "-files", "extra.sh", "-mapper", "sh extra.sh") }
	run().wait(0)
	run().wait(0)
	s.wantEntries("out", "_SUCCESS", "model", "part-00000", "report.txt")
	s.write("out/model/notes", "mine")
	run().wait(4, `"model/notes"`)
	s.shell("rm out/model/notes out/report.txt; echo mine >out/report.txt").wait(0)
	run().wait(4, `"report.txt"`)
}

func TestOverwriteFromNothing(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.write("empty", "")
	s.gomr("wordcount", "in", "out").wait(0)
	s.gomr("wordcount", "--overwrite", "empty", "out").wait(4, "the job's input had none")
	s.wantParts("out", "a\t1\n")
	s.gomr("wordcount", "--overwrite", "-Dgomr.overwrite.empty.input=true", "empty", "out").wait(0)
	s.gomr("wordcount", "--overwrite", "empty", "out").wait(0)
	s.wantParts("out", "")
}
