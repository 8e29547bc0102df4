package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestCombinerKeepsTheMapsKeyFields(t *testing.T) {
	s := newSandbox(t)
	s.write("in/a", "pear\t3\tx\nfig\t10\n")
	s.write("in/b", "apple\t7\nplum\n")
	for i, c := range []struct{ combiner, reducer, want string }{
		{"cat", "cat", "fig\t10\t\napple\t7\t\npear\t3\tx\nplum\t\n"},
		{"cut -f1,2", "cat", "fig\t10\napple\t7\npear\t3\nplum\t\n"},
		{"cut -f1,2", "IdentityReducer", "fig\t10\napple\t7\npear\t3\nplum\t\n"},
	} {
		out := fmt.Sprint("out", i)
		p := s.gomr("streaming", "-Dstream.num.map.output.key.fields=2",
			"-Dmapreduce.job.output.key.comparator.class=KeyFieldBasedComparator",
			"-Dmapreduce.partition.keycomparator.options=-k2,2nr", "-input", "in", "-output", out, "-mapper", "cat",
			"-combiner", c.combiner, "-reducer", c.reducer).wait(0)
		s.wantParts(out, c.want)
		if strings.Contains(p.stderr.String(), "warning") {
			t.Errorf("%s: %s", c.combiner, &p.stderr)
		}
	}
}

func TestCombinerThatChangesKeysGetsAWarning(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\t1\n")
	s.stream("-mapper", "cat", "-combiner", "tr a b", "-reducer", "cat").wait(0, `wrote the key "b"`,
		"break the reducer's groups")
}

func TestAggregateSumsThatOverflow(t *testing.T) {
	const most = "9223372036854775807"
	s := newSandbox(t)
	for i, lines := range []string{
		"LongValueSum:k\t" + most + "\nLongValueSum:k\t1\n",
		"LongValueSum:k\t-" + most + "\nLongValueSum:k\t-2\n",
		"ValueHistogram:k\tv\t" + most + "\nValueHistogram:k\tv\t1\n",
		"DoubleValueSum:k\t1e308\nDoubleValueSum:k\t1e308\n",
	} {
		s.write(fmt.Sprint(i), lines)
		s.gomr("streaming", "-input", fmt.Sprint(i), "-output", "out", "-mapper", "cat", "-reducer", "aggregate").wait(1,
			`:k"`, "overflows")
	}
	// One split's sum does not fit, but the whole does.
	s.write("back", "LongValueSum:k\t-10\n")
	s.gomr("streaming", "-input", "0", "back", "-output", "out", "-mapper", "cat", "-reducer", "aggregate").wait(0)
	s.wantParts("out", "k\t9223372036854775798\n")
}

func TestSecretsStayOutOfRecordsAndMessages(t *testing.T) {
	s := newSandbox(t)
	s.write("in", "a\n")
	s.env = append(s.env, "SERVICE_TOKEN=hush1")
	args := []string{
		"-Ddb.pass=hush2,x y!", "-Dpassword.prod=hush3", "-Dlink=https://me:hush4@host/",
		"-Ddfs.block.access.token.enable=readable",
		"-cmdenv", "api_key=hush5", "-Dmapreduce.map.maxattempts=1", "-mapper",
		`sh -c 'env >&2; exit 1' 'hush2,x y!' --passwd hush6`,
	}
	said := s.stream(append(args, "--dry-run")...).wait(0).stdout.String()
	said += s.stream(args...).wait(1).stderr.String()
	id := jobID.FindString(said[strings.Index(said, "Running job"):])
	said += s.gomr("job", "-status", id, "--json").wait(0).stdout.String()
	said += s.gomr("job", "-logs", id).wait(0).stdout.String()
	said += s.gomr("conf", "list", args[0], args[1], args[2]).wait(0).stdout.String()
	if at := strings.Index(said, "hush"); at >= 0 || !strings.Contains(said, "readable") {
		t.Errorf("a secret shows, or a setting does not: %s", said[max(at-100, 0):min(max(at, 0)+50, len(said))])
	}
}
