package raw

import (
	"strings"
	"testing"
)

func TestRecordsOfEveryKindOfLength(t *testing.T) {
	lengths := []int{0, 1, 31, 32, 33, longMark - 1, longMark, longMark + 1, 1 << 16}
	var block []byte
	var want [][2]string
	for _, keyLength := range lengths {
		for _, valueLength := range lengths {
			key, value := strings.Repeat("k", keyLength), strings.Repeat("\xff", valueLength)
			block, want = AppendRecord(block, []byte(key), []byte(value)), append(want, [2]string{key, value})
		}
	}
	c := Cursor{More: func() (next []byte) {
		next, block = block, nil
		return next
	}}
	for _, record := range want {
		if !c.Next() || string(c.Key()) != record[0] || string(c.Value()) != record[1] {
			t.Fatalf("a key of %d bytes with a value of %d did not come back", len(record[0]), len(record[1]))
		}
	}
	if c.Next() {
		t.Error("there is a further record")
	}
}
