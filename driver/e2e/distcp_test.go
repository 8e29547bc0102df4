package e2e

import (
	"os"
	"testing"
)

// distcpTree makes sources, and a target that has changed files and spare ones.
const distcpTree = `set -e; mkdir -p src/first/sub src/first/empty src/second old/first old/sub old/gone
	echo 1 >src/first/a; echo 22 >src/first/sub/b; : >src/first/_SUCCESS; echo h >src/first/.hidden; echo 3 >src/second/c; echo 4 >src/lone
	touch -d 2020-01-01 src/first/a src/first/sub/b src/lone
	echo 9 >old/a; echo longer >old/sub/b; echo x >old/gone/x; echo kept >old/first/a; echo file >plain
	printf '%s\n' "$PWD/src/first" "$PWD/src/lone" >list`

// showTree prints every name and content but the sources'.
const showTree = `find . -mindepth 1 ! -path './src*' ! -name list ! -name '.*.crc' | sort | while read -r f; do echo "$f $([ -d "$f" ] || cat "$f")"; done`

func TestDistcpUpdatesAndDeletes(t *testing.T) {
	s := newSandbox(t)
	s.shell(distcpTree).wait(0)
	s.wantPrinted("gomr distcp --dry-run -update -delete src/first old | sort",
		"copy src/first/.hidden to old/.hidden\ncopy src/first/_SUCCESS to old/_SUCCESS\ncopy src/first/a to old/a\n"+
			"copy src/first/sub/b to old/sub/b\ndelete old/first\ndelete old/gone\n")
	s.gomr("distcp", "-update", "-delete", "-p", "src/first", "old").wait(0,
		"Copied 4 files of 7 bytes, skipped 0, failed 0, deleted 2")
	s.wantPrinted("cd old; "+showTree+"; date -r sub/b +%F",
		"./.hidden h\n./_SUCCESS \n./a 1\n./empty \n./sub \n./sub/b 22\n2020-01-01\n")
	s.gomr("distcp", "-update", "src/first", "old").wait(0, "Copied 0 files")
	s.gomr("distcp", "--quiet", "-overwrite", "src/first", "old").wait(0).wantSilence()
	s.wantPrinted("cat old/a", "1\n")
}

func TestDistcpDeletesNothingAfterAFailure(t *testing.T) {
	s := newSandbox(t)
	s.shell(distcpTree + "; rm old/a; mkdir old/a").wait(0)
	s.gomr("distcp", "-update", "-delete", "src/first", "old").wait(1, "`old/a': Is a directory")
	s.gomr("distcp", "-update", "-delete", "-i", "src/first", "old").wait(0, "failed 1, deleted 0")
	s.wantEntries("old", ".hidden", "a", "empty", "first", "gone", "sub") // and no _SUCCESS

	s.gomr("distcp", "-update", "-delete", "src/second", "src/missing", "old").wait(1, "src/missing")
	s.must(os.Symlink("nowhere", s.path("src/second/broken")))
	s.gomr("distcp", "-update", "-delete", "-i", "src/second", "old").wait(1, "broken")
	s.gomr("distcp", "-update", "-delete", "old/first", "old").wait(1, "-delete would remove it")
	s.gomr("distcp", "old", "old/sub").wait(1, "subdirectory of itself")
	s.gomr("distcp", "-delete", "src/first", "old").wait(255, "only with update or overwrite")
	s.wantEntries("old", ".hidden", "a", "empty", "first", "gone", "sub")
}

func TestDistcpResumesAfterAKill(t *testing.T) {
	s := newSandbox(t)
	s.shell(`mkdir src; for i in 1 2 3; do seq 100000 >src/part-0000$i; done; : >src/_SUCCESS; printf '\xef\xbb\xbfsrc\r\n\r\n' >list`).wait(0)
	for _, target := range []string{"copy", "replaced"} {
		slow := s.gomr("distcp", "-update", "-m", "1", "-bandwidth", "0.5", "src", target)
		s.waitFor(target + "/part-*")
		s.must(slow.Process.Kill())
		slow.wait(-1)
	}
	for _, reader := range []string{
		"wordcount copy out", "wordcount 'copy/part-*' out", "fs -cat copy/part-*", "fs -head $(ls copy/part-* | head -1)",
		"fs -getmerge copy all",
		"fs -put copy again", "distcp copy again", "streaming -files copy -input src -output out",
	} {
		s.shell("gomr "+reader).wait(1, "being published")
	}
	s.gomr("distcp", "-update", "-f", "list", "copy").wait(0, "skipped 1")
	s.shell("diff -r src copy").wait(0)
	s.gomr("wordcount", "--overwrite", "src", "replaced").wait(0)
	s.wantEntries("replaced", "_SUCCESS", "part-r-00000")
}
