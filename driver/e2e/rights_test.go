package e2e

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestWhatReplacesAFileIsAsClosed(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\nb\n")
	s.wantPrinted(`set -e; umask 022
		for file in put get cp merged; do echo old >$file; chmod 600 $file; done
		gomr fs -put -f in put; gomr fs -get -f in get; gomr fs -cp -f in cp; gomr fs -getmerge in merged
		gomr wordcount --quiet in out; chmod 640 out/part-r-00000
		gomr wordcount --quiet --overwrite -Dmapreduce.job.reduces=2 in out
		gomr fs -stat %a put get cp merged out/part-*`, "600\n600\n600\n600\n640\n640\n")
}

func TestWhatReplacesAFileKeepsItsACL(t *testing.T) {
	if _, err := exec.LookPath("setfacl"); err != nil && (runtime.GOOS != "linux" || os.Getenv("CI") == "") {
		t.Skip("setfacl is missing")
	}
	s := newSandbox(t)
	s.write("in", "a\n")
	s.wantPrinted(`set -e; echo old >file; gomr wordcount --quiet in out
		setfacl -m u:4242:--- file out out/part-r-00000
		gomr fs -put -f in file; gomr wordcount --quiet --overwrite in out
		getfacl -cn file out out/part-r-00000 | grep -c user:4242:---`, "3\n")
}

// asNobody returns a command that an ordinary user runs in the sandbox, where root would be refused nothing.
func (s *sandbox) asNobody(script string) *process {
	if os.Geteuid() != 0 {
		s.Skip("only root can act as another user")
	}
	s.shell("cp " + binary + " gomr; chmod 755 . .. " + s.home).wait(0)
	p := &process{Cmd: exec.Command("bash", "-c", script), box: s}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.dir, []string{
		"PATH=" + s.dir + ":/usr/bin:/bin", "HADOOP_CONF_DIR=" + s.home,
	}, &p.stdout, &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	s.must(p.Start())
	return p
}

func TestAParentThatCannotBeListed(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.shell("mkdir -m 1733 drop").wait(0)
	s.asNobody("set -e; gomr fs -put in drop/copy; gomr wordcount in drop/out; gomr wordcount --overwrite in " +
		"drop/out").wait(0)
	s.wantEntries("drop", "copy", "out")
}

func TestOverwriteFindsOutBeforeTheJob(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.shell("mkdir -m 1777 shared; gomr wordcount in shared/out").wait(0)
	p := s.asNobody("gomr wordcount --overwrite in shared/out").wait(4, "cannot replace")
	if strings.Contains(p.stderr.String(), "Running job") {
		t.Errorf("the job began:\n%s", &p.stderr)
	}
}
