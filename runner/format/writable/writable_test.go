package writable

import (
	"bytes"
	"math"
	"testing"
)

func TestVInt(t *testing.T) {
	for v, want := range map[int64]string{
		0: "\x00", 127: "\x7f", -112: "\x90", 128: "\x8f\x80", 256: "\x8e\x01\x00", -113: "\x87\x70", -257: "\x86\x01\x00",
		math.MaxInt64: "\x88\x7f\xff\xff\xff\xff\xff\xff\xff", math.MinInt64: "\x80\x7f\xff\xff\xff\xff\xff\xff\xff",
	} {
		if got := AppendVInt(nil, v); string(got) != want {
			t.Errorf("AppendVInt(%d) = %x, want %x", v, got, want)
		}
		if got, n := VInt([]byte(want + "rest")); got != v || n != len(want) {
			t.Errorf("VInt(%x) = %d, %d", want, got, n)
		}
		if _, n := VInt([]byte(want[:len(want)-1])); n != 0 {
			t.Errorf("VInt accepts a part of %x", want)
		}
	}
}

func TestTypes(t *testing.T) {
	for _, c := range []struct{ name, payload, serialized, text string }{
		{"text", "a\xffb", "\x03a\xffb", "a\xffb"},
		{"BytesWritable", "\x00\xabA", "\x00\x00\x00\x03\x00\xabA", "00 ab 41"},
		{"org.apache.hadoop.io.IntWritable", "\xff\xff\xff\xfd", "\xff\xff\xff\xfd", "-3"},
		{" Long", "\x00\x00\x00\x01\x2a\x05\xf2\x00", "\x00\x00\x00\x01\x2a\x05\xf2\x00", "5000000000"},
		{"null", "", "", "(null)"},
	} {
		typ, err := ByClass(c.name)
		if again, _ := ByClass(typ.Class()); err != nil || again != typ {
			t.Fatalf("ByClass(%q) = %v, %v", c.name, typ, err)
		}
		if got := typ.Append(nil, []byte(c.payload)); string(got) != c.serialized {
			t.Errorf("%s: Append = %q", typ, got)
		}
		if got := typ.AppendText(nil, []byte(c.payload)); string(got) != c.text {
			t.Errorf("%s: AppendText = %q", typ, got)
		}
		if got, ok := typ.Payload([]byte(c.serialized)); !ok || string(got) != c.payload {
			t.Errorf("%s: Payload = %q, %v", typ, got, ok)
		}
		if _, ok := typ.Payload([]byte(c.serialized + "x")); ok {
			t.Errorf("%s: Payload accepts a spare byte", typ)
		}
	}
	if _, err := ByClass("org.example.Text"); err == nil {
		t.Error("another package's Text is accepted")
	}
	if Int.Check(make([]byte, 8)) == nil {
		t.Error("eight bytes pass for an IntWritable")
	}
}

func FuzzPayload(f *testing.F) {
	f.Add(uint8(Text), []byte("\x8f\x01a"))
	f.Add(uint8(Bytes), []byte("\x00\x00\x00\x01a"))
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		if v, n := VInt(data); n > 0 {
			if again, _ := VInt(AppendVInt(nil, v)); again != v {
				t.Errorf("%d comes back as %d", v, again)
			}
		}
		typ := Type(which) % (Null + 1)
		if payload, ok := typ.Payload(data); ok {
			typ.AppendText(nil, payload)
			if again, ok := typ.Payload(typ.Append(nil, payload)); !ok || !bytes.Equal(again, payload) ||
				typ.Check(payload) != nil {
				t.Errorf("%s %q comes back as %q", typ, payload, again)
			}
		}
	})
}
