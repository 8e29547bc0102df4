// Package fstest has the one suite of tests that every file system passes, and helpers for the further tests of each.
// Its own tests run the suite on the local disk and on real servers.
package fstest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gomr/conf"
	"gomr/internal/files/commit/published"
	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

var ctx = context.Background()

// holdEnv turns the test binary into a process that holds a claim until it is killed.
// holdKeysEnv has pairs of a key and a value for it, with spaces between them.
const holdEnv, holdKeysEnv = "GOMR_TEST_HOLD", "GOMR_TEST_HOLD_KEYS"

// Main must be the TestMain of a package that calls Run.
func Main(m *testing.M) {
	if name := os.Getenv(holdEnv); name != "" {
		c := conf.New()
		for pair := range slices.Chunk(strings.Fields(os.Getenv(holdKeysEnv)), 2) {
			c.Set(pair[0], pair[1])
		}
		p, err := fs.NewSystems(c).Resolve(name)
		if err == nil {
			_, err = storage.TakeClaim(ctx, p)
		}
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	os.Exit(m.Run())
}

// Run checks what every FS promises. Fresh makes an empty folder. The keys are pairs of a key and a value, which
// another process needs to reach that.
func Run(t *testing.T, fresh func(*testing.T) fs.Path, keys ...string) {
	t.Setenv(holdKeysEnv, strings.Join(keys, " "))
	notForObjects := []string{"append", "rename", "rename race", "attributes"}
	for name, test := range map[string]func(*testing.T, fs.Path){
		"write and read": testWriteAndRead, "seek": testSeek, "append": testAppend, "abort": testAbort,
		"missing": testMissing, "folders": testFolders, "list": testList, "rename": testRename,
		"rename race": testRenameRace, "attributes": testAttributes, "glob": testGlob,
		"claim": testClaim, "claim after kill": testClaimAfterKill, "claim lost": testClaimLost,
	} {
		t.Run(name, func(t *testing.T) {
			dir := fresh(t)
			if !dir.IsObjectStore() || !slices.Contains(notForObjects, name) {
				test(t, dir)
			}
		})
	}
}

// suiteBlock is the block size that the suite has on HDFS.
const suiteBlock = 128 << 10

func testWriteAndRead(t *testing.T, dir fs.Path) {
	for _, size := range []int{0, 1, 511, 512, suiteBlock - 1, suiteBlock, suiteBlock + 1, 3 * suiteBlock} {
		p, data := dir.Join(fmt.Sprint("ü %20 ", size)), Noise(size)
		Put(t, p, data)
		WantFile(t, p, data)
		if info := Must(p.Stat(ctx)); info.Size != int64(size) || !info.Regular() || info.Name != p.Base() {
			t.Errorf("%s is described as %+v", p, info)
		}
		WantErr(t, ErrOf(p.Create(ctx)), os.ErrExist, p.Unwrapped().String())
	}
}

func testSeek(t *testing.T, dir fs.Path) {
	p, data := dir.Join("f"), Noise(3*suiteBlock+100)
	Put(t, p, data)
	r := Must(p.Open(ctx))
	defer func() { _ = r.Close() }()
	size := int64(len(data))
	// The second of these is a short step forward within a block, but of another block.
	offsets := []int64{suiteBlock + 10, 70_000, 70_010, 0, size - 1, size}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		offsets = append(offsets, random.Int64N(size))
	}
	for _, offset := range offsets {
		Check(t, ErrOf(r.Seek(offset, io.SeekStart)))
		end := min(offset+random.Int64N(2000), size)
		WantRest(t, io.LimitReader(r, end-offset), data[offset:end])
		if at := Must(r.Seek(0, io.SeekCurrent)); at != end {
			t.Fatalf("at %d, want %d", at, end)
		}
	}
	Check(t, ErrOf(r.Seek(10, io.SeekEnd)))
	WantRest(t, r, nil)
	Check(t, ErrOf(r.Seek(-10, io.SeekEnd)))
	WantRest(t, r, data[size-10:])
	WantErr(t, ErrOf(r.Seek(-1, io.SeekStart)), nil, p.Unwrapped().Name)
}

func testAppend(t *testing.T, dir fs.Path) {
	p := dir.Join("f")
	Put(t, p, nil)
	var all []byte
	for _, size := range []int{0, 100, 0, suiteBlock - 100, 1, 2 * suiteBlock} {
		w := Must(storage.Append(ctx, p))
		Check(t, ErrOf(w.Write(Noise(size))))
		Check(t, w.Close())
		all = append(all, Noise(size)...)
		WantFile(t, p, all)
	}
	w := Must(storage.Append(ctx, p))
	Check(t, ErrOf(w.Write([]byte("x"))))
	w.Abort()
	WantFile(t, p, append(all, 'x'))
}

func testAbort(t *testing.T, dir fs.Path) {
	p := dir.Join("f")
	w := Must(p.Create(ctx))
	Check(t, ErrOf(w.Write(Noise(100_000))))
	w.Abort()
	WantErr(t, ErrOf(w.Write([]byte("x"))), os.ErrClosed)
	WantErr(t, w.Close(), os.ErrClosed)
	Check(t, p.RemoveAll(ctx))

	w = Must(p.Create(ctx))
	Check(t, ErrOf(w.Write([]byte("kept"))))
	Check(t, w.Close())
	w.Abort()
	WantFile(t, p, []byte("kept"))
}

func testMissing(t *testing.T, dir fs.Path) {
	p := dir.Join("no", "such")
	failures := []error{ErrOf(p.Stat(ctx)), ErrOf(p.List(ctx)), ErrOf(p.Open(ctx)), p.Remove(ctx)}
	if !dir.IsObjectStore() {
		failures = append(failures, ErrOf(p.Create(ctx)), ErrOf(storage.Append(ctx, p)), ErrOf(storage.TakeClaim(ctx, p)),
			p.Mkdir(ctx),
			p.Rename(ctx, dir.Join("x")), storage.Chmod(ctx, p, 0o600))
	}
	for _, err := range failures {
		WantErr(t, err, os.ErrNotExist, p.Unwrapped().String())
	}
	Check(t, p.RemoveAll(ctx))
	Put(t, dir.Join("no"), nil)
	WantErr(t, ErrOf(p.Stat(ctx)), os.ErrNotExist)
}

func testFolders(t *testing.T, dir fs.Path) {
	a := dir.Join("a")
	Check(t, a.Mkdir(ctx))
	if !dir.IsObjectStore() {
		WantErr(t, a.Mkdir(ctx), os.ErrExist)
	}
	Check(t, a.MkdirAll(ctx))
	file := a.Join("b", "c", "f")
	Put(t, file, nil)
	Check(t, a.SyncDir(ctx))
	WantErr(t, file.MkdirAll(ctx), os.ErrExist)
	WantErr(t, file.Join("below").MkdirAll(ctx), nil, file.Unwrapped().Name)
	WantErr(t, ErrOf(file.List(ctx)), nil, "not a directory")
	WantErr(t, a.Remove(ctx), nil, "not empty")
	Check(t, a.RemoveAll(ctx))
	WantNames(t, dir)
}

func testList(t *testing.T, dir fs.Path) {
	names := []string{".hidden", "B", "_x", "a", "a b", "é", "中"}
	for i := range 1100 { // more than a batch, and than a NameNode's page
		names = append(names, fmt.Sprint("n", i))
	}
	for _, name := range names {
		Check(t, dir.Join(name).Mkdir(ctx))
	}
	slices.Sort(names)
	WantNames(t, dir, names...)
}

func testRename(t *testing.T, dir fs.Path) {
	a, b := dir.Join("a"), dir.Join("b")
	Put(t, a, []byte("a"))
	Put(t, b, []byte("b"))
	Put(t, dir.Join("full", "f"), nil)
	Check(t, dir.Join("empty").Mkdir(ctx))
	for _, pair := range [][2]string{
		{"a", "b"}, {"a", "a"}, {"a", "empty"}, {"full", "empty"}, {"empty", "full"}, {"full", "a"},
	} {
		from, to := dir.Join(pair[0]), dir.Join(pair[1])
		WantErr(t, from.Rename(ctx, to), os.ErrExist, to.Unwrapped().String())
	}
	WantErr(t, a.Rename(ctx, dir.Join("no", "a")), os.ErrNotExist)
	WantErr(t, dir.Join("full").Rename(ctx, dir.Join("full", "inside")), nil)
	WantFile(t, b, []byte("b"))
	Check(t, a.Replace(ctx, b))
	WantFile(t, b, []byte("a"))
	Check(t, dir.Join("full").Rename(ctx, a))
	WantNames(t, dir, "a", "b", "empty")
	WantNames(t, a, "f")
}

// winners runs contenders at once and counts those that succeed. The rest must fail with loss.
func winners(t *testing.T, loss error, contend func(i int) error) int {
	var won atomic.Int32
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			if err := contend(i); err == nil {
				won.Add(1)
			} else if !errors.Is(err, loss) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	return int(won.Load())
}

func testRenameRace(t *testing.T, dir fs.Path) {
	for round := range 5 {
		dir := dir.Join(fmt.Sprint(round))
		for i := range 6 {
			if round%2 == 0 {
				Check(t, dir.Join(fmt.Sprint(i)).MkdirAll(ctx))
			} else {
				Put(t, dir.Join(fmt.Sprint(i)), nil)
			}
		}
		if n := winners(t, os.ErrExist, func(i int) error {
			return dir.Join(fmt.Sprint(i)).Rename(ctx, dir.Join("out"))
		}); n != 1 {
			t.Fatalf("%d renames won", n)
		}
	}
}

func testAttributes(t *testing.T, dir fs.Path) {
	then := time.UnixMilli(1_000_000_000_123)
	before := Must(dir.Stat(ctx))
	Check(t, storage.Chmod(ctx, dir, 0o751|os.ModeSticky))
	Check(t, storage.Chtimes(ctx, dir, then, then.Add(time.Hour)))
	Check(t, storage.Chown(ctx, dir, before.Owner, ""))
	info := Must(dir.Stat(ctx))
	const mode = 0o751 | os.ModeSticky | os.ModeDir
	if info.Mode != mode || !info.ModTime.Equal(then.Add(time.Hour)) || info.Group != before.Group {
		t.Errorf("got %+v", info)
	}
}

func testGlob(t *testing.T, dir fs.Path) {
	dir = dir.Join("work [1]")
	for _, name := range []string{
		"a/x.txt", "a/y.log", "a-b/x.txt", "b/c/x.txt", "f1", "f2", "f[1]", "g{", "h}", "i*", "ij",
	} {
		Put(t, dir.Join(name), nil)
	}
	for pattern, want := range map[string]string{
		"f1": "f1", "none": "", "none*": "", "none/*": "", "f1/*": "",
		"f?": "f1 f2", "f[1-2]": "f1 f2", "f[^1]": "f2", "f[!1]": "f2",
		"*/x.txt": "a-b/x.txt a/x.txt", "**/x.txt": "a-b/x.txt a/x.txt", "*/*/x.*": "b/c/x.txt",
		"{f2,f1,f2}": "f1 f2", "{b/c,a}/x.txt": "a/x.txt b/c/x.txt", "{a/{x,y}.*,f{1,3}}": "a/x.txt a/y.log f1",
		"f[1]": "f[1]", "g{": "g{", "i*": "i*", `f\[?]`: "f[1]", "?}": "h}",
		"{" + strings.Repeat("long,", 60) + "ij}": "ij",
	} {
		var got []string
		for _, entry := range Must(published.Glob(ctx, dir.Join(pattern))) {
			got = append(got, strings.TrimPrefix(entry.Path.Name, dir.Name+"/"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
	for _, pattern := range []string{"f[", "{a,b", strings.Repeat("{a/,b}", 30)} {
		WantErr(t, ErrOf(published.Glob(ctx, dir.Join(pattern))), nil, "bad pattern")
	}
}

func testClaim(t *testing.T, dir fs.Path) {
	p := dir.Join("claim")
	claim := Must(storage.TakeClaim(ctx, p))
	WantErr(t, ErrOf(storage.TakeClaim(ctx, p)), storage.ErrHeld, Must(os.Hostname()), fmt.Sprint("pid ", os.Getpid()))
	Check(t, claim.Check(ctx))
	Check(t, claim.Release(ctx))
	Check(t, claim.Release(ctx))
	WantErr(t, claim.Check(ctx), nil)
	WantNames(t, dir)

	// Claims and releases chase each other; there are never two holders.
	var holders atomic.Int32
	winners(t, storage.ErrHeld, func(int) error {
		for range 20 {
			claim, err := storage.TakeClaim(ctx, p)
			if errors.Is(err, storage.ErrHeld) {
				continue
			}
			if err != nil {
				return err
			}
			if holders.Add(1) != 1 {
				t.Error("two holders")
			}
			err = claim.Check(ctx)
			holders.Add(-1)
			if err := errors.Join(err, claim.Release(ctx)); err != nil {
				return err
			}
		}
		return nil
	})
	WantNames(t, dir)
}

func testClaimAfterKill(t *testing.T, dir fs.Path) {
	p := dir.Join("claim")
	for range 3 {
		holder := exec.Command(os.Args[0])
		holder.Env = append(os.Environ(), holdEnv+"="+p.Unwrapped().URI())
		Must(holder.StdinPipe())
		out := bufio.NewReader(Must(holder.StdoutPipe()))
		Check(t, holder.Start())
		if line, _ := out.ReadString('\n'); line != "<nil>\n" {
			t.Errorf("the holder says %q", line)
		}
		err := ErrOf(storage.TakeClaim(ctx, p))
		Check(t, holder.Process.Kill())
		_ = holder.Wait()
		WantErr(t, err, storage.ErrHeld, fmt.Sprint("pid ", holder.Process.Pid))

		var winner atomic.Value
		if n := winners(t, storage.ErrHeld, func(int) error {
			claim, err := storage.TakeClaim(ctx, p)
			if err == nil {
				winner.Store(claim)
			}
			return err
		}); n != 1 {
			t.Fatalf("%d runs took over", n)
		}
		Check(t, winner.Load().(storage.Claim).Release(ctx))
		WantNames(t, dir)
	}
}

func testClaimLost(t *testing.T, dir fs.Path) {
	p := dir.Join("claim")
	first := Must(storage.TakeClaim(ctx, p))
	Check(t, p.RemoveAll(ctx))
	second := Must(storage.TakeClaim(ctx, p))
	WantErr(t, first.Check(ctx), storage.ErrClaimLost, p.Unwrapped().Name)
	Check(t, first.Release(ctx))
	Check(t, second.Check(ctx))
	Check(t, second.Release(ctx))
}
