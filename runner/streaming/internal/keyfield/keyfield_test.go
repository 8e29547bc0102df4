package keyfield

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gomr/runner/internal/job/raw"
)

func parse(t *testing.T, options string) Fields {
	t.Helper()
	f, _, err := Parse(options, ":")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestOrder(t *testing.T) {
	huge := strings.Repeat("9", 130)
	for options, ascending := range map[string][]string{
		"-n": {"", "-1" + huge, "-" + huge, "-10", "-1.25", "-1.2", "-1", "-0.5", "-0", "0.0", "a", "b", ".5",
			"05", "5", "5.01", "40", huge},
		"-r":            {"\xff", "b", "a\x01", "a\x00", "a", ""},
		"-k2,2":         {"z", "z::x", "y:\x00", "x:\x01", "a:b", "b:b"},
		"-k2,2nr -k1,1": {"a:10", "a:9.0", "b:9", "c:9.00", "a:-1", "a"},
		"-r -k1 -k2n":   {"b:1", "a:2"},
		"-k 1.2,1.3":    {"z", "zaa", "yabz", "xb"},
	} {
		f := parse(t, options)
		var last []byte
		for i, key := range ascending {
			encoded := f.Encode(nil, []byte(key))
			if got := string(f.Decode(encoded)); got != key {
				t.Errorf("%s: %q came back as %q", options, key, got)
			}
			if i > 0 && bytes.Compare(last, encoded) >= 0 {
				t.Errorf("%s: %q is not before %q", options, ascending[i-1], key)
			}
			last = encoded
		}
	}
}

func TestRandomKeysSortByValue(t *testing.T) {
	random, f := rand.New(rand.NewPCG(1, 2)), parse(t, "-k1,1nr -k2r")
	draw := func() (number float64, word string, encoded []byte) {
		number = float64(random.IntN(81)-40) / []float64{1, 4, 0.01}[random.IntN(3)]
		word = string([]byte{"\x00\x01\x02\xfe\xff"[random.IntN(5)], 0, 1}[:1+random.IntN(3)])
		key := fmt.Appendf(nil, "%s:%s", strconv.FormatFloat(number, 'f', random.IntN(2)*3-1, 64), word)
		encoded = f.Encode(nil, key)
		if !bytes.Equal(f.Decode(encoded), key) {
			t.Fatalf("%q came back as %q", key, f.Decode(encoded))
		}
		if got := raw.AppendUnescaped(nil, raw.AppendEscaped(nil, key)); !bytes.Equal(got, key) {
			t.Fatalf("%q was unescaped to %q", key, got)
		}
		return number, word, encoded
	}
	for range 20_000 {
		n1, w1, e1 := draw()
		n2, w2, e2 := draw()
		if want := cmp.Or(cmp.Compare(n2, n1), cmp.Compare(w2, w1)); want != 0 && bytes.Compare(e1, e2) != want {
			t.Fatalf("%q and %q are out of order", f.Decode(e1), f.Decode(e2))
		}
	}
}

func TestHash(t *testing.T) {
	for _, c := range []struct {
		options, key string
		want         int32
	}{
		{"", "hello", 99162322},
		{"", "😀", 0xd83d*31 + 0xde00},
		{"", "\xed\xb0\x80", 0xfffd},
		{"", "\xe4\xb8a", 0xfffd*31 + 'a'},
		{"", "\xe0\x80", 0xfffd * 32},
		{"-k2,2", "x:é:y", -61*31 - 87},
		{"-k3,3 -k1,1", "a:b", 'a'},
	} {
		if f := parse(t, c.options); f.Hash([]byte(c.key)) != c.want {
			t.Errorf("%+v: got %d", c, f.Hash([]byte(c.key)))
		}
	}
}

func TestNoAllocations(t *testing.T) {
	f, key, room := parse(t, "-k1,1 -k2,2nr"), []byte("caf\xe9:-12.5"), make([]byte, 100)
	if allocs := testing.AllocsPerRun(10, func() { f.Hash(f.Decode(f.Encode(room[:0], key))) }); allocs > 0 {
		t.Errorf("a key costs %v allocations", allocs)
	}
}

func FuzzOptions(f *testing.F) {
	f.Add("-k2,2nr -k1.3,1.4", "\t", []byte("abcd\t-1.50"))
	f.Add("-n -k 3", "::", []byte("a::\x00::"))
	f.Fuzz(func(t *testing.T, options, separator string, key []byte) {
		fields, _, err := Parse(options, separator)
		if err != nil || separator == "" { // the separator's key is never empty
			return
		}
		if alone, after := fields.Encode(nil, key), fields.Encode([]byte("x"), key); !bytes.Equal(alone, after[1:]) {
			t.Errorf("the key encodes as %q, and after another as %q", alone, after)
		}
	})
}
