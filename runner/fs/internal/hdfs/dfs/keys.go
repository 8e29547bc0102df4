// Package dfs is what the two ways into HDFS share: settings, addresses, claims and the shape of errors.
package dfs

import (
	"errors"
	"math"
	"os"
	"sync"
	"time"

	"gomr/conf"
	"gomr/internal/files/filemode"
	"gomr/runner/internal/hadoop/ipc"
	"gomr/runner/internal/hadoop/login"
)

var (
	blockSizeKey = conf.SizeKey("dfs.blocksize", 0, "The size of a new file's blocks.").
			WhenUnset("the NameNode's").Accepts("a multiple of 512").Checked(checkBlockSize).If(login.OnCluster)
	replicationKey = conf.IntKey("dfs.replication", 0, "The copies of a new file.").
			Between(1, math.MaxInt16).WhenUnset("the NameNode's").If(login.OnCluster)
	readRetriesKey = conf.IntKey("dfs.client.max.block.acquire.failures", 3,
		"The delayed retries when no replica of a block can be read.").AtLeast(0).If(login.OnCluster)
	readPauseKey = conf.IntKey("dfs.client.retry.window.base", 3000,
		"The milliseconds before the first such retry. The second waits twice as long, and so on.").
		AtLeast(0).If(login.OnCluster)
	dataTimeoutKey = conf.IntKey("dfs.client.socket-timeout", 60_000,
		"The milliseconds for which a DataNode may be silent.").If(login.OnCluster)
	retryWindowKey = conf.IntKey("gomr.hdfs.retry.ms", 60_000,
		"The milliseconds for which calls are repeated during an outage or a failover. "+
			"A NameNode that says it is starting gets ten times as long.").If(login.OnCluster)
	checksumModeKey = conf.ParsedKey("dfs.checksum.combine.mode", "MD5MD5CRC",
		"What `fs -checksum` prints.", parseChecksumMode).Accepts("MD5MD5CRC or COMPOSITE_CRC").If(login.OnCluster)
)

func checkBlockSize(size int64) error {
	const checksumChunk = 512
	if size < 0 || size%checksumChunk != 0 {
		return errors.New("use a multiple of 512 bytes, such as 128m")
	}
	return nil
}

func parseChecksumMode(value string) (composite bool, err error) {
	return value == "COMPOSITE_CRC", nil
}

// Settings are read once, when a file system is opened.
type Settings struct {
	Conf *conf.Conf
	URI  string
	// User logs in on its first call.
	User  func() (*login.User, error)
	Umask os.FileMode

	// For new files; 0 leaves the choice to the NameNode.
	BlockSize   int64
	Replication int

	ReadRetries                         int
	ReadPause, DataTimeout, RetryWindow time.Duration
	CompositeChecksums                  bool
}

// NewSettings reads those of the file system at uri.
func NewSettings(c *conf.Conf, uri string) (Settings, error) {
	r := c.Reader()
	return Settings{
		Conf: c, URI: uri, User: sync.OnceValues(func() (*login.User, error) { return login.Current(c) }),
		Umask: filemode.UmaskKey.Read(r), BlockSize: blockSizeKey.Read(r), Replication: replicationKey.Read(r),
		ReadRetries: readRetriesKey.Read(r), ReadPause: time.Duration(readPauseKey.Read(r)) * time.Millisecond,
		DataTimeout: ipc.Timeout(r, dataTimeoutKey), RetryWindow: ipc.Timeout(r, retryWindowKey),
		CompositeChecksums: checksumModeKey.Read(r),
	}, r.Err()
}

// Home returns /user/NAME. On a cluster with Kerberos it needs the user's credentials.
func (s *Settings) Home() (string, error) {
	user, err := s.User()
	if err != nil {
		return "", err
	}
	return "/user/" + user.ShortName(), nil
}
