//go:build integration

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gomr/internal/hadooptest"
)

func TestYARNUnderKerberos(t *testing.T) {
	u := clusterUser{sandbox: newSandbox(t), remote: hadooptest.TempName()}
	clusterTurn.Lock()
	t.Cleanup(clusterTurn.Unlock)
	u.cluster = hadooptest.Start(t, "yarn", "--kerberos", "privacy")
	u.must(os.Mkdir(u.path("tmp"), 0o755))
	u.env = slices.Concat(u.env, u.cluster.Env, []string{"TMPDIR=" + u.path("tmp")})
	u.shell("seq 100000 | gomr fs -put - " + u.at("in") + " && gomr fs -chown -R alice " + u.remote +
		" && gomr fs -chmod -R 777 /tmp").wait(0)

	// From here on a cron job, with a keytab and no ticket. The site's script hides the client's log.
	u.shell(`cp -R "$HADOOP_CONF_DIR" site; echo 'HADOOP_CLIENT_OPTS=-Xmx300m HADOOP_ROOT_LOGGER=WARN,console' >>site/hadoop-env.sh`).wait(0)
	u.env = append(u.env, "HADOOP_CONF_DIR="+u.path("site"), "KRB5CCNAME=FILE:"+u.path("none"),
		"GOMR_OPTS=-Dgomr.kerberos.keytab="+filepath.Join(u.cluster.Dir, "alice.keytab"))
	u.onBoth("graph", binary, "grep", u.at("in"), "OUT", "99+")
	u.wantPrinted("gomr fs -stat %u "+u.at("graph.yarn/part-r-00000"), "alice\n")
	u.gomr("streaming", "-Dmapreduce.map.maxattempts=1", "-input", u.at("in"), "-output", u.at("failed"), "-mapper",
		"sh -c 'echo no such column >&2; exit 3'").
		wait(1, "no such column", "failed with state FAILED")
	u.shell("! grep -rlE 'alice.keytab$|ccache$' <(find " + u.cluster.Dir + "/nodemanager1)").wait(0)
}
