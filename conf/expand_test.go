package conf

import (
	"os/user"
	"strconv"
	"strings"
	"testing"
)

func TestExpansion(t *testing.T) {
	t.Setenv("SHOP_SET", "north")
	t.Setenv("SHOP_EMPTY", "")
	c := New()
	c.Define("x", "X")
	c.Define("dir.X", "nested")
	c.Define("user.name", "loses to the host")
	c.SetLiteral("literal", "${x}")
	for value, want := range map[string]string{
		"${x}${x}":                        "XX",
		"${dir.${x}}":                     "nested",
		"${none}/${x}/${none}/${x}":       "${none}/X/${none}/X",
		"${dir.${none}} ${x}":             "${dir.${none}} X",
		"$x ${} ${a b} $${x} ${x":         "$x ${} ${a b} $X ${x",
		"${x}${k}":                        "${x}${k}",
		"${literal} ${x}":                 "${x} X",
		"${io.sort.mb}":                   "100",
		"${user.name}":                    account(t).Username,
		"${env.SHOP_SET:-d}":              "north",
		"${env.SHOP_EMPTY:-d-e}":          "d-e",
		"<${env.SHOP_EMPTY-d}>":           "<>",
		"${env.SHOP_UNSET-${x}}":          "X",
		strings.Repeat("${none}", 1000):   strings.Repeat("${none}", 1000),
		strings.Repeat("${x}", 19) + "$$": strings.Repeat("X", 19) + "$$",
	} {
		c.Define("k", value)
		wantValue(t, c, "k", want)
	}
}

func TestEndlessExpansion(t *testing.T) {
	c := New()
	c.Define("ping", "${pong}")
	c.Define("pong", "${ping}")
	c.Define("0", "end")
	for i := 1; i <= 20; i++ {
		c.Define(strconv.Itoa(i), "${"+strconv.Itoa(i-1)+"}")
	}
	wantValue(t, c, "19", "end")
	for _, key := range []string{"ping", "20"} {
		_, _, err := c.Lookup(key)
		wantError(t, err, key+" (from -D)", "cycle")
	}
}

func TestUndefinedVariableInAPath(t *testing.T) {
	c := New()
	c.Define("out", "${hadoop.tmp.dir}/${day}")
	_, err := c.Path("out", "")
	wantError(t, err, "out=", "-D", "${day} is not defined")
	_, err = c.Paths("out")
	wantError(t, err, "${day} is not defined")
	c.Define("day", "mon")
	r := c.Reader()
	wantEqual(t, tempDirKey.At("out").Read(r), "/tmp/hadoop-"+account(t).Username+"/mon")
	wantEqual(t, r.Err(), nil)
}

func FuzzExpand(f *testing.F) {
	f.Add("${a}/${b}", "${b}", "x")
	f.Add("${${b}} ${none} ${env.X:-${a}}", "$", "a")
	f.Add("${a}{b}", "$", "${k}")
	f.Fuzz(func(t *testing.T, value, a, b string) {
		c := New()
		c.Define("k", value)
		c.Define("a", a)
		c.SetLiteral("b", b)
		got, _, err := c.Lookup("k")
		if err != nil {
			wantError(t, err, "substitutions")
		} else if !strings.Contains(value, "${") && got != value {
			t.Errorf("%q became %q", value, got)
		}
		c.Define("wrapped", "<${b}>")
		wantValue(t, c, "wrapped", "<"+b+">")

		data, err := c.Store().MarshalJSON()
		var restored Conf
		if err != nil || restored.Store().UnmarshalJSON(data) != nil {
			t.Fatalf("no snapshot: %v", err)
		}
		again, _, _ := restored.Lookup("k")
		wantEqual(t, again, got)
	})
}

var tempDirKey = PathKey("hadoop.tmp.dir", "/tmp/hadoop-${user.name}", "The folder for temporary files.").BuiltIn()

func account(t *testing.T) *user.User {
	current, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	return current
}
