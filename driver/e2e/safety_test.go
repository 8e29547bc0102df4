package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestCopiesToStandardOutputKeepTheFileBehindIt(t *testing.T) {
	s := newSandbox(t)
	s.write("d/a", "A\n")
	s.write("d/b", "B\n")
	got := s.shell(`set -e; echo yesterday >log; chmod 600 log
		gomr fs -getmerge d /dev/stdout >>log
		gomr fs -get -f -p d/a /dev/fd/3 3>>log
		{ echo head; gomr fs -getmerge d /dev/stdout; gomr fs -appendToFile d/a /dev/stderr; echo tail; } >report 2>&1
		cat log report; gomr fs -stat %a log; gomr fs -getmerge d /dev/stdout`).wait(0).stdout.String()
	if want := "yesterday A B A head A B A tail 600 A B "; strings.ReplaceAll(got, "\n", " ") != want {
		t.Errorf("got %q, want the lines %q", got, want)
	}
}

func TestAnEmptyOptionIsNoDefault(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a")
	s.gomr("fs", "-fs", "", "-rm", "in").wait(2, "-fs is empty")
	s.gomr("--config", "", "fs", "-rm", "in").wait(2, "--config is empty")
	s.gomr("hadoop", "--config", "", "fs", "-rm", "in").wait(2, "--config is empty")
	s.gomr("wordcount", "-jt=", "in", "out").wait(2, "-jt is empty")
	s.wantEntries(".", "in")
}

func TestAWarningHidesAPasswordInsideAValue(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a")
	s.write("job.xml", "<property name='db.url' value='jdbc:x://db?password=hunter22' final='true'/>")
	said := s.gomr("wordcount", "-conf", "job.xml", "-Ddb.url=other", "in", "out").wait(0).stderr.String()
	if strings.Contains(said, "hunter22") || strings.Count(said, "db.url is ignored") != 1 {
		t.Errorf("it said:\n%s", said)
	}
}

func TestOverwriteKeepsTheGroupThatMayRead(t *testing.T) {
	s := newSandbox(t)
	groups, err := os.Getgroups()
	s.must(err)
	if os.Geteuid() == 0 {
		groups = []int{4242}
	}
	groups = slices.DeleteFunc(groups, func(id int) bool { return id == os.Getegid() })
	if len(groups) == 0 {
		t.Skip("this user is in one group only")
	}
	s.write("in", "new")
	s.write("out/part-r-00000", "old\n")
	s.must(os.Chown(s.path("out"), -1, groups[0]))
	s.must(os.Chmod(s.path("out"), 0o750))
	for _, umask := range []string{"022", "027"} {
		s.shell("umask " + umask + "; gomr wordcount --overwrite in out").wait(0)
		info, err := os.Stat(s.path("out"))
		s.must(err)
		if group := int(info.Sys().(*syscall.Stat_t).Gid); group != groups[0] || info.Mode().Perm() != 0o750 {
			t.Errorf("under umask %s the output became %v for group %d", umask, info.Mode(), group)
		}
	}
}

func TestDotsAfterALinkMeanWhatTheyDoToRm(t *testing.T) {
	s := newSandbox(t)
	s.write("x", "near")
	s.write("far/x", "far")
	s.write("far/inner/keep", "")
	s.must(os.Symlink("far/inner", s.path("link")))
	s.wantPrinted("gomr fs -cat link/../x; gomr fs -rm -skipTrash link/../x >/dev/null; cat x; ls far", "farnearinner\n")
}

func TestNoCommandReadsItsOwnOutput(t *testing.T) {
	s := newSandbox(t)
	s.write("d/a", "A\n")
	s.write("d/b", "B\n")
	for _, script := range []string{
		"gomr fs -cat 'd/*' >>d/b", "gomr fs -appendToFile d/b d/b", "gomr fs -appendToFile - d/b <d/b",
		"gomr fs -getmerge d d/b", "gomr fs -cp d d/copy",
	} {
		_ = s.shell("ulimit -f 100; " + script).Wait()
		if got, _ := os.ReadFile(s.path("d/b")); strings.Count(string(got), "B") > 1 {
			t.Fatalf("%s left %.50q", script, got)
		}
		s.wantEntries("d", "a", "b")
		s.write("d/b", "B\n")
	}
}

func TestMoveAcrossVolumesKeepsLinks(t *testing.T) {
	s := newSandbox(t)
	other, err := os.MkdirTemp("/dev/shm", "gomr-test-")
	if err != nil {
		t.Skip("there is no second volume")
	}
	defer func() { _ = os.RemoveAll(other) }()
	s.write("d/file", "x")
	s.must(os.Symlink("file", s.path("d/link")))
	s.wantPrinted("chmod 640 d/file; gomr fs -mv d "+other+"; ls; cd "+other+"/d; readlink link; gomr fs -stat %a file",
		"file\n640\n")
}
