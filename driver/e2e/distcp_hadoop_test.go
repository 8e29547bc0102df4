//go:build integration

package e2e

import (
	"os"
	"strings"
	"testing"

	"gomr/internal/hadooptest"
)

func TestDistcpLeavesHadoopsTrees(t *testing.T) {
	for _, line := range []string{
		"src/first new", "src/first old", "src/first src/second new", "src/lone new/deep", "src/lone old", "src/lone plain",
		"src/f*/s* src/l* old",
		"-update src/first new", "-update src/first old", "-update src/first src/second src/lone old", "-update src/lone new",
		"-overwrite src/first old",
		"-update -delete src/first old", "-overwrite -delete src/first src/second old", "-update -delete src/lone old",
		"-f list new", "-update -f list old",
		"src/first plain", "src/lone src/second/c plain", "-update src/first old/first new", "src/none new",
	} {
		t.Run(line, func(t *testing.T) {
			s := newSandbox(t)
			s.env = append(s.env, "REAL="+hadooptest.Local().Path)
			run := func(dir, command string) string {
				script := "mkdir " + dir + "; cd " + dir + "; (" + distcpTree + "); set -f; " + command + " distcp " + line +
					" >/dev/null 2>&1 && echo ok; " + showTree
				return s.shell(script).wait(0).stdout.String()
			}
			want := run("hadoop", "HOME="+os.Getenv("HOME")+" $REAL local hadoop")
			// These differences are documented: Hadoop takes a newer file for a current one, and puts _SUCCESS over
			// files that the source lacks.
			if strings.HasPrefix(line, "-update") && strings.HasSuffix(line, " old") &&
				!strings.Contains(line, "-delete src/lone") {
				want = strings.Replace(want, "./old/a 9", "./old/a 1", 1)
			}
			if strings.HasSuffix(line, " old") && !strings.Contains(line, "-delete") {
				want = strings.NewReplacer("./old/_SUCCESS \n", "", "./old/first/_SUCCESS \n", "").Replace(want)
			}
			if got := run("gomr", "gomr"); got != want {
				t.Errorf("gomr leaves\n%s\nand Hadoop\n%s", got, want)
			}
		})
	}
}

func TestDistcpOnHDFS(t *testing.T) {
	s, cluster := hdfsSandbox(t, hadooptest.HDFS)
	dir := hadooptest.TempName()
	s.shell(`set -e; mkdir -p src/sub; seq 100000 >src/sub/a; gomr fs -Ddfs.blocksize=128k -Ddfs.replication=2 -put src ` +
		dir + `
		gomr fs -chown -R ann:staff ` + dir + `; gomr fs -setfacl -R -m user:audit:r-x ` + dir + `; gomr fs -touch -t 20200101:000000 ` + dir + `/sub/a`).wait(0)
	cluster.Run(t, "hadoop", "distcp", "-Dmapreduce.framework.name=local", "-prbugpat", dir, dir+".want")
	s.gomr("distcp", "-prbugpat", dir, dir+".got").wait(0)
	describe := func(root string) string {
		said := s.shell("gomr fs -stat -R '%n %u %g %a %r %o %Y' " + root + "/sub; gomr fs -getfacl -R " + root +
			"/sub").wait(0).stdout.String()
		return strings.ReplaceAll(said, root, "")
	}
	if got, want := describe(dir+".got"), describe(dir+".want"); got != want {
		t.Errorf("gomr keeps\n%s\nand Hadoop\n%s", got, want)
	}

	// Checksums tell what sizes and times cannot, whatever the size of the blocks.
	s.gomr("distcp", dir, dir+".plain").wait(0, "Copied 1 files")
	s.gomr("distcp", "-update", dir, dir+".plain").wait(0, "Copied 0 files")
	s.shell("tr 1 2 <src/sub/a | gomr fs -put -f - " + dir + ".plain/sub/a").wait(0)
	s.gomr("distcp", "-update", dir, dir+".plain").wait(0, "Copied 1 files")
}
