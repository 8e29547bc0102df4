package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var jobID = regexp.MustCompile(`job_[a-z]+\d+_\d+`)

func (p *process) wantSilence() {
	p.box.Helper()
	if p.stdout.Len()+p.stderr.Len() > 0 {
		p.box.Errorf("%q printed %q and %q", p.Args[1:], &p.stdout, &p.stderr)
	}
}

// The script runs as cron would run it, with a home folder that not even root can write.
func TestCronScriptOfTheManual(t *testing.T) {
	s := newSandbox(t)
	page, err := os.ReadFile(filepath.Join(root, "docs", "cron.md"))
	s.must(err)
	_, script, _ := strings.Cut(string(page), "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	s.write("weather/nightly.sh", script)
	s.must(os.Mkdir(s.path("weather/bin"), 0o755))
	s.must(os.Symlink(binary, s.path("weather/bin/gomr")))
	s.env = []string{"HOME=/dev/null", "HADOOP_CONF_DIR=" + s.home}
	night := func() *process { return s.start("/bin/sh", s.path("weather/nightly.sh")) }
	wantReport := func(want string) {
		t.Helper()
		if report, err := os.ReadFile(s.path("weather/report.txt")); string(report) != want {
			t.Errorf("the report is %q, %v; want %q", report, err, want)
		}
		s.wantParts("weather/hottest", want)
		s.wantEntries("weather", "bin", "hottest", "nightly.sh", "readings", "report.txt")
	}
	const monday, tuesday = "1949 31\t1949-05-02 10:34:15 31°C\n", "1949 32\t1949-05-03 19:28:20 32°C\n"

	s.write("weather/readings/monday.csv", "1949-05-02 10:34:15 31°C\n")
	night().wait(0).wantSilence()
	wantReport(monday)

	s.write("weather/readings/tuesday.csv", "1949-05-03 19:28:20 32°C\n1949-05-03 noon\n")
	mail := night().wait(1, "(Hottest days) failed", "tuesday.csv:2").stderr.String()
	wantReport(monday)
	_, advice, _ := strings.Cut(mail, "\nMore: gomr ")
	if strings.Count(mail, "\n") != 2 || !jobID.MatchString(advice) {
		t.Fatalf("the mail is %q", mail)
	}
	s.gomr(strings.Fields(advice)...).wantPrinted("Job state: FAILED", "tuesday.csv:2")

	s.write("weather/readings/tuesday.csv", "1949-05-03 19:28:20 32°C\n")
	night().wait(0).wantSilence()
	wantReport(tuesday + monday)

	site := "<configuration><property name='mapred.job.reduces' value='2'/></configuration>"
	s.must(os.WriteFile(filepath.Join(s.home, "mapred-site.xml"), []byte(site), 0o644))
	night().wait(2, "mapred-site.xml:1", "mapreduce.job.reduces")
}

func TestQuietOutranksVerbose(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.stream("--quiet", "-verbose", "-mapper", "sh -c 'cat; echo chatter >&2'").wait(0).wantSilence()
}

// wantPrinted waits for a success that has each of the texts on stdout.
func (p *process) wantPrinted(texts ...string) string {
	p.box.Helper()
	printed := p.wait(0).stdout.String()
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			p.box.Errorf("%q did not print %q:\n%s", p.Args[1:], text, printed)
		}
	}
	return printed
}

func TestStreamingWithNoPath(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.env = []string{"HOME=/dev/null", "HADOOP_CONF_DIR=" + s.home}
	s.gomr("streaming", "--quiet", "-input", "in", "-output", "out", "-mapper", "tr a b").wait(0).wantSilence()
	s.wantParts("out", "b\t\n")
}

func TestQuiet(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a b a\n")
	s.gomr("wordcount", "--quiet", "-Dmapred.job.reduces=2", "-libjars", "in", "in", "out").wait(0).wantSilence()
	s.gomr("job", "-status", s.jobs()[0].ID).wantPrinted("-libjars: tmpjars is ignored", "mapreduce.job.reduces")
	s.shell(`gomr streaming --quiet -input in -output retried -mapper "sh -c 'cat; echo noise >&2; case \$mapreduce_task_attempt_id in *_0) exit 1; esac'"`).wait(0).wantSilence()

	for command, status := range map[string]int{
		"gomr wordcount --quiet in out":                                4,
		"gomr wordcount --quiet missing new":                           2,
		"gomr wordcount --quiet in gs://bucket/new":                    2,
		"gomr wordcount --quiet -Dmapreduce.framework.name=tez in new": 2,
		"gomr grep --quiet missing new a":                              2,
		`gomr streaming --quiet -input in -output new -mapper "sh -c 'seq 9999 >&2; printf %09999d 0 >&2; exit 3'"`: 1,
	} {
		mail := s.shell(command).wait(status).stderr.String()
		if id := jobID.FindString(mail); id == "" || strings.Count(mail, "\n") > 12 || len(mail) > 2000 {
			t.Errorf("%s said %q", command, mail)
		} else {
			s.gomr("job", "-status", id).wantPrinted("Job state: FAILED", "reason for failure: ")
		}
	}
}

func TestDryRun(t *testing.T) {
	s := newSandbox(t)
	s.write("in/a", "1949-05-02 10:34:15 31\n")
	s.write("in/b", "1950-05-02 10:34:15 32\n")
	s.write("old/part-r-00000", "old\n")
	s.write(".aside.gomr-old/part-r-00000", "old\n")
	s.gomr("yeartemp", "--dry-run", "in", "new/out").wantPrinted(
		"engine:   local\n", "input:    in\n", "splits:   2 in ", "2 files of 46 bytes", "reducers: 3\n",
		"output:   new/out\n")
	for _, command := range []string{
		"wordcount --overwrite in old", "grep in out a", "sort -inFormat KeyValueText in out", "teragen 10 out", "pi 2 10",
		"saltedwordcount in out",
		"streaming -input in -output out -mapper false",
	} {
		s.gomr(append(strings.Fields(command), "--dry-run")...).wantPrinted("engine:   local\n", "reducers: ")
	}
	s.gomr("wordcount", "--dry-run", "missing", "out").wait(2, "missing")
	s.gomr("wordcount", "--dry-run", "in", "old").wait(4, "already exists")
	s.gomr("wordcount", "--dry-run", "in", "aside").wait(4, "already exists")
	s.gomr("wordcount", "--dry-run", "--overwrite", "old", "old").wait(4, "the job's input")
	s.wantEntries(".", ".aside.gomr-old", "in", "old")
	s.wantParts("old", "old\n")
	if jobs := s.jobs(); len(jobs) > 0 {
		t.Errorf("dry runs left the records %+v", jobs)
	}
}
