// Package client submits a job with the cluster's own mapred command, and follows it by asking the ResourceManager
// and the job's application master.
package client

import (
	"os"
	"path/filepath"

	"gomr/conf"
	"gomr/internal/host/realclient"
	"gomr/internal/settings/confstore"
)

// Key names the mapred command, where HADOOP_HOME and PATH do not lead to it.
var Key = conf.PathKey("gomr.yarn.client", "", "The path of Hadoop's mapred command.").
	WhenUnset("in $HADOOP_HOME/bin or on the PATH").Only(confstore.YARN)

// calledVariable is set for the client, to notice one that leads back to gomr.
const calledVariable = "GOMR_CALLED_HADOOP"

var remedy = "Install Hadoop's client and set HADOOP_HOME or " + Key.Name +
	", or pass -jt local to run on this machine."

// Find returns the path of mapred: where the key says, or else in HADOOP_HOME or on the PATH.
func Find(c *conf.Conf) (string, error) {
	if os.Getenv(calledVariable) != "" {
		return "", conf.Errorf("the mapred command leads back to gomr, and YARN needs Hadoop's own.\n%s", remedy)
	}
	named, err := Key.Get(c)
	if err != nil {
		return "", err
	}
	if named != "" {
		named, _ = filepath.Abs(named) // a failure leaves a name that is refused
		if !realclient.IsReal(named) {
			return "", c.Invalid(Key.Name, "it must name Hadoop's own mapred command")
		}
		return named, nil
	}
	if found := realclient.Find("mapred"); found != "" {
		return found, nil
	}
	return "", conf.Errorf("the job is to run on YARN, but Hadoop's own mapred command is "+
		"neither in $HADOOP_HOME/bin nor on the PATH.\n%s", remedy)
}
