package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "gomr/jobs" // so that a change to anything in the binary invalidates cached results
)

var (
	root   string // of the repository
	binary string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "gomr-e2e-")
	if err == nil {
		root, err = filepath.Abs("../..")
	}
	if err == nil {
		binary = filepath.Join(dir, "gomr")
		build := exec.Command("go", "build", "-o", binary, root)
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	status := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, "build gomr:", err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// A sandbox is a user's working folder, with a home, a scratch folder and an empty configuration of its own.
type sandbox struct {
	*testing.T
	dir, home string
	env       []string
}

// newSandbox also marks the test as parallel.
func newSandbox(t *testing.T) *sandbox {
	t.Parallel()
	s := &sandbox{T: t, dir: t.TempDir(), home: t.TempDir()}
	s.env = []string{
		"PATH=" + filepath.Dir(binary) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"HOME=" + s.home, "HADOOP_CONF_DIR=" + s.home, "LC_ALL=C.UTF-8",
		"AWS_EC2_METADATA_DISABLED=true", // or a path on S3 would make the SDK dial a cloud's metadata address
	}
	site := "<configuration><property><name>hadoop.tmp.dir</name><value>" + s.home +
		"/tmp</value></property></configuration>"
	s.must(os.WriteFile(filepath.Join(s.home, "core-site.xml"), []byte(site), 0o644))
	return s
}

func (s *sandbox) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) write(name, content string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(content), 0o644))
}

// parts returns a folder's part files, joined in name order.
func (s *sandbox) parts(dir string) string {
	s.Helper()
	names, err := fs.Glob(os.DirFS(s.path(dir)), "part-*")
	s.must(err)
	var all []byte
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(s.path(dir), name))
		s.must(err)
		all = append(all, content...)
	}
	return string(all)
}

func (s *sandbox) wantParts(dir, want string) {
	s.Helper()
	if got := s.parts(dir); got != want {
		s.Errorf("%s holds %.500q, want %.500q", dir, got, want)
	}
}

// wantEntries checks all of a folder's names, hidden ones too.
func (s *sandbox) wantEntries(dir string, want ...string) {
	s.Helper()
	entries, err := os.ReadDir(s.path(dir))
	s.must(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	slices.Sort(want)
	if !slices.Equal(got, want) {
		s.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

// waitFor waits until a file matches the pattern.
func (s *sandbox) waitFor(pattern string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if matches, _ := fs.Glob(os.DirFS(s.dir), pattern); len(matches) > 0 {
			return
		}
	}
	s.Fatalf("nothing came to match %s", pattern)
}

// A process is a command that was started in a sandbox.
type process struct {
	*exec.Cmd
	box            *sandbox
	stdout, stderr bytes.Buffer
}

func (s *sandbox) start(program string, args ...string) *process {
	s.Helper()
	p := &process{Cmd: exec.CommandContext(s.Context(), program, args...), box: s}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.dir, s.env, &p.stdout, &p.stderr
	s.must(p.Start())
	return p
}

// wait checks the exit status, which is -1 after an unhandled signal, and that stderr has each of the texts.
func (p *process) wait(status int, texts ...string) *process {
	p.box.Helper()
	if err := p.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.box.Fatal(err)
	}
	if got := p.ProcessState.ExitCode(); got != status {
		p.box.Fatalf("%q exited with %d, want %d\n%s", p.Args[1:], got, status, &p.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(p.stderr.String(), text) {
			p.box.Errorf("%q did not say %q:\n%s", p.Args[1:], text, &p.stderr)
		}
	}
	return p
}

func (s *sandbox) gomr(args ...string) *process { s.Helper(); return s.start(binary, args...) }

func (s *sandbox) shell(script string) *process { s.Helper(); return s.start("bash", "-c", script) }

func (s *sandbox) wantPrinted(script, want string) {
	s.Helper()
	if got := s.shell(script).wait(0).stdout.String(); got != want {
		s.Errorf("%s printed %.500q, want %.500q", script, got, want)
	}
}

// buildOwnJobs puts the binary of testdata/ownjobs into the sandbox.
func (s *sandbox) buildOwnJobs() {
	build := exec.Command("go", "build", "-o", s.path("ownjobs"), "./testdata/ownjobs")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	s.must(build.Run())
}
