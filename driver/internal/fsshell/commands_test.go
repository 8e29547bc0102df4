package fsshell

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gomr/conf"
	"gomr/internal/files/filemode"
)

func TestUsage(t *testing.T) {
	run("").want(t, 255, "-getmerge")
	run("-help").want(t, 0, "-getmerge")
	run("-help rm").want(t, 0, "-skipTrash")
	run("ls").want(t, 255, "Did you mean -ls?")
	run("-rm -rf x").want(t, 255, "Illegal option -rf", "-rm [-f]")
}

func TestText(t *testing.T) {
	const (
		zstd   = "\x28\xb5\x2f\xfd\x00\x58\x31\x00\x00words\n"
		snappy = "\x00\x00\x00\x06\x00\x00\x00\x08\x06\x14words\n"
	)
	var gzipped strings.Builder
	w := gzip.NewWriter(&gzipped)
	_, _ = io.WriteString(w, "words\n")
	_ = w.Close()
	sequence := read(t, "../../../testdata/conformance/files/long-none.seq")
	startIn(t, files{
		"a.ZST": zstd, "unnamed": gzipped.String(), "empty.gz": "", "plain": "SEQUENCE\n", "S": "S",
		"cut.snappy": snappy[:10], "cut.seq": sequence[:len(sequence)-1], "a.xz": "data",
	})
	if r := run("-text a.ZST unnamed empty.gz plain S"); r != (result{Out: "words\nwords\nSEQUENCE\nS"}) {
		t.Errorf("got %+v", r)
	}
	run("-text cut.snappy plain").want(t, 1, "`cut.snappy': the snappy data is cut short", "SEQUENCE")
	run("-text cut.seq").want(t, 1, "`cut.seq': the SequenceFile is cut short")
	run("-text a.xz").want(t, 1, "cannot read xz")
}

type brokenOutput struct{ err error }

func (w brokenOutput) Write([]byte) (int, error) { return 0, w.err }

func TestBrokenOutput(t *testing.T) {
	startIn(t, files{"a": strings.Repeat("x", 200_000), "b": ""})
	into := func(err error, line string) result {
		var messages bytes.Buffer
		status := Run(t.Context(), strings.Fields(line), Options{
			Conf: conf.New(), Stdout: brokenOutput{err}, Stderr: &messages,
		})
		return result{Status: status, Err: messages.String()}
	}
	into(syscall.ENOSPC, "-cat a").want(t, 1, "no space")
	into(syscall.ENOSPC, "-ls").want(t, 1, "no space")
	for _, line := range []string{"-cat a a", "-text a", "-tail -f a", "-ls", "-rm a b"} {
		if r := into(&os.PathError{Op: "write", Path: "stdout", Err: syscall.EPIPE}, line); r != (result{}) {
			t.Errorf("%s into a closed pipe: %+v", line, r)
		}
	}
	wantFiles(t, files{})
}

func TestTailFollows(t *testing.T) {
	startIn(t, files{"log": "one\n", "more": "two\n"})
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	status := make(chan int)
	go func() {
		status <- Run(ctx, strings.Fields("-tail -f -s 1 log"), Options{Conf: conf.New(), Stdout: w, Stderr: io.Discard})
	}()
	lines := bufio.NewScanner(r)
	for _, want := range []string{"one", "two"} {
		lines.Scan()
		if lines.Text() != want {
			t.Errorf("got %q, want %q", lines.Text(), want)
		}
		run("-appendToFile more log").want(t, 0)
	}
	cancel()
	check(t, r.Close())
	if got := <-status; got != exitInterrupted {
		t.Errorf("status %d", got)
	}
}

func TestPipesAreReadAndWrittenNotReplaced(t *testing.T) {
	startIn(t, files{"d/a": "A", "d/b": "B"})
	check(t, syscall.Mkfifo("pipe", 0o600))
	merged := make(chan result)
	go func() { merged <- run("-getmerge d pipe") }()
	run("-put pipe copy").want(t, 0)
	(<-merged).want(t, 0)
	if got := read(t, "copy"); got != "AB" {
		t.Errorf("got %q", got)
	}
}

func TestLocalTrash(t *testing.T) {
	startIn(t, files{"home/.Trashy": "", "a": "first", "b": "second"})
	here, err := syscall.Getwd()
	check(t, err)
	t.Setenv("HOME", here+"/home")
	c := conf.New()
	c.Set(trashKey.Name, "0.5")
	rm := func(args ...string) result {
		return runWith(t.Context(), c, "", append([]string{"-rm", "-r"}, args...)...)
	}
	rm("a", "home/.Trashy").want(t, 0,
		"Moved: 'file:"+here+"/a' to trash at: file:"+here+"/home/.Trash/Current"+here+"/a\n")
	run("-mv b a").want(t, 0)
	rm("a").want(t, 0)
	run("-cat home/.Trash/Current"+here+"/a*").want(t, 0, "firstsecond")
	run("-stat %a home/.Trash").want(t, 0, "700")
	rm("home").want(t, 1, "contains the trash", "-skipTrash")
	c.Set(trashKey.Name, "a day")
	rm("home").want(t, 1, trashKey.Name)
	c.Set(trashKey.Name, "1")
	rm("home/.Trash").want(t, 0, "Deleted home/.Trash")
	wantFiles(t, files{"home/": ""})
}

func TestSafely(t *testing.T) {
	startIn(t, files{"d/a": "", "d/b": ""})
	c := conf.New()
	c.Set(safelyKey.Name, "1")
	runWith(t.Context(), c, "", "-rm", "-r", "-safely", "d").want(t, 1, "no answer")
	runWith(t.Context(), c, "n\n", "-rm", "-r", "-safely", "d").want(t, 0, "Proceed deleting 2 files?", "aborted")
	runWith(t.Context(), c, "Y\n", "-rm", "-r", "-safely", "d").want(t, 0, "Deleted d")
}

func TestChmodStaysInsideItsFolder(t *testing.T) {
	startIn(t, files{"d/a": "", "d/l": "-> ../outside", "outside": ""})
	check(t, os.Chmod("outside", 0o644))
	run("-chmod -R go= d").want(t, 0)
	run("-stat %a d/a outside").want(t, 0, "600\n644\n")
}

func TestTestWithoutAnAnswer(t *testing.T) {
	startIn(t, files{"a": ""})
	run("-test -r a").want(t, 0)
	run("-test -w gone").want(t, 1)
	run("-test -e a/below").want(t, 1)
	run("-test -e gs://bucket/a").want(t, 255, `"gs"`)
}

func TestModes(t *testing.T) {
	for text, want := range map[string]os.FileMode{
		"755": 0o755, "0600": 0o600, "1777": 0o777 | os.ModeSticky, "+x": 0o751, "a+X": 0o640, "u+x,u-w": 0o540,
		"g=, o+rt": 0o604 | os.ModeSticky, "-r": 0o200,
	} {
		if apply, err := filemode.Parse(text); err != nil || apply(0o640, false) != want {
			t.Errorf("%q: want %o, %v", text, want, err)
		}
	}
	for _, text := range []string{"", "75", "2755", "888", "u", "u+s", "u+x g+x"} {
		if _, err := filemode.Parse(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestHumanNumbers(t *testing.T) {
	s := &shell{flags: options{"h": ""}}
	for n, want := range map[int64]string{
		1023: "1023", 1024: "1 K", 1025: "1.0 K", 1280: "1.3 K", 1<<20 - 1: "1.0 M", 3 << 29: "1.5 G",
	} {
		if got := s.number(n); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}

// FuzzArguments gives a line to the parsers of flags, modes and formats. It runs no command.
func FuzzArguments(f *testing.F) {
	f.Add(uint8(3), "-R -w,u=rX -- %n%")
	f.Add(uint8(2), "default:user:ann:rw-,mask::r--")
	f.Add(uint8(8), "-t 2 -ptop a\\* 1777")
	f.Fuzz(func(t *testing.T, which uint8, line string) {
		cmd, args := commands[int(which)%len(commands)], strings.Split(line, " ")
		_, operands, err := cmd.parse(args)
		if err == nil && (len(operands) < cmd.min || len(operands) > cmd.max) {
			t.Errorf("-%s accepts %q", cmd.name, operands)
		}
		for _, operand := range operands {
			if !slices.Contains(args, operand) {
				t.Errorf("-%s made up %q", cmd.name, operand)
			}
			if apply, err := filemode.Parse(operand); err == nil && apply(0o644, true)&^(os.ModePerm|os.ModeSticky) != 0 {
				t.Errorf("%q gives mode %o", operand, apply(0o644, true))
			}
		}
		if entries, err := parseACL(line, which%2 == 0); err == nil && len(entries) != strings.Count(line, ",")+1 {
			t.Errorf("%q has the entries %q", line, entries)
		}
		if got := describe(&item{}, strings.ReplaceAll(line, "%", "%%")); got != line {
			t.Errorf("%q is printed as %q", line, got)
		}
	})
}
