package jsonl

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/go-faster/jx"

	"gomr/runner/internal/types/record"
)

type sample struct {
	Small  int8
	Count  uint64
	Real   float64
	Text   string
	Yes    bool
	Maybe  *int32
	List   []int
	ByName map[string][]string
	Next   []struct{ N *float32 }
}

// FuzzRecords decodes a line, and then with the same decoder what encoding/json makes of that line.
func FuzzRecords(f *testing.F) {
	f.Add([]byte(`{"small":-128,"count":18446744073709551615,"real":1e-7,"text":"\ud83d\ude00\n","yes":true,"maybe":null}`))
	f.Add([]byte(`{"list":[1,2],"byname":{"a":["b"],"":[]},"next":[{"n":0.1},{}],"other":[{"a":1}],"maybe":7}`))
	f.Add([]byte(`{"small":"12","count":1.0,"yes":"no","list":{"a":[`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var got, want sample
		slot, err := record.NewSlot(reflect.ValueOf(&got).Elem())
		if err != nil {
			t.Fatal(err)
		}
		root := &node{slot: slot}
		_, _ = root.decode(jx.DecodeBytes(line)), slot.Failure()
		if json.Unmarshal(line, &want) != nil {
			return
		}
		plain := marshal(t, want)
		got = sample{} // as a Slot demands
		if err := errors.Join(root.decode(jx.DecodeBytes(plain)), slot.Failure()); err != nil {
			t.Fatalf("%s: %v", plain, err)
		}
		// An empty list or map may come back as nil.
		empty := strings.NewReplacer("[]", "null", "{}", "null")
		if again := marshal(t, got); empty.Replace(string(again)) != empty.Replace(string(plain)) {
			t.Errorf("%s was read as %s", plain, again)
		}
	})
}

func marshal(t *testing.T, s sample) []byte {
	text, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
