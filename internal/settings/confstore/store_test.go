package confstore

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/beevik/etree"
)

// Most of this package is tested through package conf.

func TestOldNamesAreHadoops(t *testing.T) {
	hadoops, err := os.ReadFile("../../../testdata/conformance/files/deprecated-keys.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for old, key := range rows(string(hadoops)) {
		if got := NewName(old); got != key {
			t.Errorf("%s is now %s, want %s", old, got, key)
		}
	}
	for _, key := range rows(oldNamesTable) {
		if NewName(key) != key {
			t.Errorf("one step does not reach the new name of %s", key)
		}
	}
	if got := OldNames("mapreduce.job.reduces"); !slices.Equal(got, []string{"mapred.reduce.tasks"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzLoad(f *testing.F) {
	const property = `<property><name>&a;</name><value>v&amp;<![CDATA[w]]></value><final>true</final></property>`
	f.Add(`<?xml version="1.0" encoding="GBK"?><configuration><property name="a" value="b"/></configuration>`)
	f.Add(`<!DOCTYPE configuration [<!ENTITY a "b"><!ENTITY p '` + property + `'>]><configuration>&p;</configuration>`)
	f.Add("\xff\xfe<\x00a\x00/\x00>\x00")
	f.Add(`<c><xi:include href="gone"><xi:fallback><property name="k" value="v"/></xi:fallback></xi:include></c>`)
	f.Fuzz(func(t *testing.T, text string) {
		// Includes and entities resolve against the file's folder, which is empty.
		l := loader{c: new(Store), layer: ConfFile, sources: map[*etree.Element]Source{}}
		if err := l.document([]byte(text), "no-such-folder/a.xml"); err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Errorf("%v is no *Error", err)
			}
			return
		}
		for key, settings := range l.c.files {
			for _, s := range settings {
				if key == "" || s.Source.File == "" || s.Source.Line < 1 {
					t.Errorf("key %q from %+v", key, s.Source)
				}
			}
		}
	})
}
