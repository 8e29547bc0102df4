package fstest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gomr/conf"
	"gomr/internal/files/commit/published"
	"gomr/internal/files/filemode"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
	_ "gomr/runner/fs/remote" // for its schemes
)

func TestMain(m *testing.M) { Main(m) }

func localDir(t *testing.T) fs.Path { return Must(fs.NewSystems(conf.New()).Local(t.TempDir())) }

func TestLocal(t *testing.T) { Run(t, localDir) }

func TestLinks(t *testing.T) {
	dir := localDir(t)
	Put(t, dir.Join("target", "f"), []byte("abc"))
	Check(t, os.Symlink("target/f", dir.Join("a").Name))
	Check(t, os.Symlink("nowhere", dir.Join("b").Name))
	Check(t, os.Symlink("target", dir.Join("c").Name))
	Check(t, syscall.Mkfifo(dir.Join("pipe").Name, 0o600))
	list := Must(dir.List(ctx))
	file, dangling, folder, pipe := list[0], list[1], list[2], list[3]
	if !file.Link || !file.Regular() || file.Size != 3 {
		t.Errorf("a link to a file is %+v", file)
	}
	if !dangling.Link || dangling.Regular() {
		t.Errorf("a dangling link is %+v", dangling)
	}
	if !folder.Dir || pipe.Regular() {
		t.Errorf("a link to a folder is %+v, and a pipe %+v", folder, pipe)
	}
	WantErr(t, ErrOf(dir.Join("b").Stat(ctx)), os.ErrNotExist)
	WantErr(t, dir.Join("a").Rename(ctx, dir.Join("b")), os.ErrExist)
	Check(t, dir.Join("c").RemoveAll(ctx))
	WantNames(t, dir.Join("target"), "f")
}

func TestExchange(t *testing.T) {
	dir := localDir(t)
	Put(t, dir.Join("a", "old"), nil)
	Put(t, dir.Join("b", "new"), nil)
	Check(t, storage.Exchange(ctx, dir.Join("a"), dir.Join("b")))
	WantNames(t, dir.Join("a"), "new")
	WantNames(t, dir.Join("b"), "old")
}

func TestLocalUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	for setting, want := range map[string]os.FileMode{
		"": 0o700, "002": 0o775, "0027": 0o750, "u=rwx,g=rx,o=": 0o750, "a+rwx,o-w": 0o775,
	} {
		c := conf.New()
		if setting != "" {
			c.Set(filemode.UmaskKey.Name, setting)
		}
		p := Must(fs.NewSystems(c).Local(t.TempDir())).Join("a", "b", "f")
		Put(t, p, nil)
		folder, file := Must(p.Dir().Dir().Stat(ctx)).Mode.Perm(), Must(p.Stat(ctx)).Mode
		if folder != want || file != want&0o666 {
			t.Errorf("umask %q gives %v and %v", setting, folder, file)
		}
	}
	for _, setting := range []string{"22", "088", "u=z", "1777"} {
		WantErr(t, ErrOf(Configured(t, conf.New(), filemode.UmaskKey.Name, setting).Local("/")), nil, filemode.UmaskKey.Name)
	}
}

func TestResolve(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "ann")
	dir := Must(filepath.EvalSymlinks(t.TempDir()))
	Check(t, os.MkdirAll(dir+"/real/work", 0o755))
	Check(t, os.Symlink("real/work", dir+"/link"))
	t.Chdir(dir + "/link")
	work := "file:" + dir + "/real/work"
	for _, c := range []struct{ defaultFS, name, want string }{
		{"file:///", "/a//b/./c/", "file:/a/b/c"},
		{"file:///", dir + "/link/../x", "file:" + dir + "/real/x"},
		{"hdfs://nn", "/a//b/../c/", "hdfs://nn/a/c"},
		{"file:///", "log-10:30.txt", work + "/log-10:30.txt"},
		{"file:///", "../x", "file:" + dir + "/real/x"},
		{"local", "a%20b?c#d", work + "/a%20b?c#d"},
		{"file:///", "HDFS://nn:9000", "hdfs://nn:9000/"},
		{"hdfs://nn:9000", "file:/a", "file:/a"},
		{"hdfs://nn:9000", "file://localhost/a", "file:/a"},
		{" hdfs://nn:9000/\n", "/a", "hdfs://nn:9000/a"},
		{"hdfs://nn", "hdfs:///a", "hdfs://nn/a"},
		{"hdfs://nn", "hdfs://[::1]:9000/a", "hdfs://[::1]:9000/a"},
		{"nn:9000", "a/b", "hdfs://nn:9000/user/ann/a/b"},
		{"hdfs://nn", ".", "hdfs://nn/user/ann"},
	} {
		p, err := Configured(t, conf.New(), "fs.defaultFS", c.defaultFS).Resolve(c.name)
		if err != nil || p.URI() != c.want {
			t.Errorf("%q under %q is %v, %v; want %s", c.name, c.defaultFS, p, err, c.want)
		}
	}
	s := Configured(t, conf.New(), "fs.defaultFS", "hdfs://nn")
	if p := Must(s.Local("/a")); p.String() != "/a" {
		t.Errorf("Local gives %s", p)
	}
	if a, b := Must(s.Resolve("/a")), Must(s.Resolve("hdfs://NN:8020/a")); a != b {
		t.Errorf("%s and %s differ", a, b)
	}
}

func TestResolveRefuses(t *testing.T) {
	for _, c := range []struct {
		name, word string
		settings   []string
	}{
		{"", "empty", nil},
		{"gs://bucket/a", "gs", nil},
		{"/no/such/../a", "must exist", nil},
		{"file://data/a", "file:///data/a", nil},
		{"file:a", "absolute", nil},
		{"hdfs:///a", "names no host", nil},
		{"hdfs://nn:port/a", "HOST:PORT", nil},
		{"hdfs://nn/10:30", "colon", nil},
		{"a", "fs.defaultFS", []string{"fs.defaultFS", "abfs://cluster"}},
		{"a", "${host}", []string{"fs.defaultFS", "hdfs://${host}"}},
		{"hdfs://ns/a", "dfs.namenode.rpc-address.ns.one", []string{"dfs.ha.namenodes.ns", "one"}},
		{"hdfs://nn/a", "dfs.blocksize", []string{"dfs.blocksize", "1000"}},
		{"hdfs://nn/a", "dfs.replication", []string{"dfs.replication", "0"}},
		{"hdfs://nn/a", "privacy", []string{
			"hadoop.security.authentication", "kerberos", "dfs.namenode.kerberos.principal", "nn",
			"dfs.data.transfer.protection", "secret",
		}},
	} {
		_, err := Configured(t, conf.New(), c.settings...).Resolve(c.name)
		WantErr(t, err, nil, c.word)
		if _, ok := errors.AsType[*conf.Error](err); !ok {
			t.Errorf("%q: %v is no usage error", c.name, err)
		}
	}
}

func FuzzGlob(f *testing.F) {
	for _, seed := range []string{"{a/b,c}/*", `\{[}]`, "{{a/},}}", "[!a-"} {
		f.Add(seed)
	}
	dir := Must(fs.NewSystems(conf.New()).Local(f.TempDir()))
	if err := dir.Join("a", "b").MkdirAll(ctx); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if paths := fs.SplitList(pattern); strings.Join(paths, ",") != pattern {
			t.Errorf("the list %q became %q", pattern, paths)
		}
		entries, _ := published.Glob(ctx, dir.Join(filepath.Clean("/"+pattern)))
		for _, entry := range entries {
			Check(t, ErrOf(os.Lstat(entry.Path.Name)))
		}
	})
}
