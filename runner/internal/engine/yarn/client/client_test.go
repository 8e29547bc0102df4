package client

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gomr/conf"
)

func TestFindPassesOverGomr(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	links, hadoop := t.TempDir(), t.TempDir()
	for _, name := range []string{"mapred", "yarn"} {
		link, script := filepath.Join(links, name), filepath.Join(hadoop, name)
		if err := errors.Join(os.Symlink(self, link), os.WriteFile(script, []byte("#!/bin/sh\n"), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	wantRefusal := func(c *conf.Conf, text string) {
		t.Helper()
		if _, err := Find(c); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want a refusal with %q", err, text)
		}
	}
	t.Setenv("HADOOP_HOME", "")
	t.Setenv("PATH", links)
	wantRefusal(conf.New(), "-jt local")

	t.Setenv("PATH", links+string(filepath.ListSeparator)+hadoop)
	if tools, err := Find(conf.New()); err != nil || tools != filepath.Join(hadoop, "mapred") {
		t.Errorf("found %v, %v", tools, err)
	}
	named := conf.New()
	named.Define(Key.Name, filepath.Join(links, "mapred"))
	wantRefusal(named, Key.Name)

	t.Setenv(calledVariable, "1")
	wantRefusal(conf.New(), "leads back to gomr")
}

func TestTheClientsLogGivesItsComplaintAndTheJob(t *testing.T) {
	var named ID
	log := &clientLog{named: func(id ID) { named = id }}
	for _, chunk := range []string{
		"packageJobJar: [] [a.jar]\n2026-01-02 03:04:05,006 DEBUG mapreduce.JobSubmitter: Configuring job job_17",
		"_0042 with /tmp/x as the submit dir\n",
		"2026-01-02 03:04:05,007 ERROR streaming.StreamJob: Error Launching job : " +
			"java.io.IOException: unknown queue: q\n",
		"\tat org.apache.Some.where(Some.java:1)\nStreaming Command Failed!\n",
	} {
		_, _ = log.Write([]byte(chunk))
	}
	gist := Gist(strings.Join(log.complaint, "\n"))
	if gist != "unknown queue: q" || named.String() != "application_17_0042" {
		t.Errorf("the gist is %q, and the application %s", gist, named)
	}
}

func TestResourceManagersAreFound(t *testing.T) {
	for want, pairs := range map[string]string{
		"0.0.0.0:8032":  "",
		"rm:8032":       "hostname=rm",
		"other:1":       "hostname=rm address=other:1",
		"a:8032 b:8050": "ha.enabled=true ha.rm-ids=x,y hostname.x=a hostname.y=unused address.y=b:8050",
	} {
		c := conf.New()
		for pair := range strings.FieldsSeq(pairs) {
			key, value, _ := strings.Cut(pair, "=")
			c.Define("yarn.resourcemanager."+key, value)
		}
		if got := strings.Join(managerAddresses(c.Reader()), " "); got != want {
			t.Errorf("%s gives %s, want %s", pairs, got, want)
		}
	}
}
