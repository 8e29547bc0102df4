package confstore

import (
	"os"
	"path/filepath"
	"slices"
)

const coreSite = "core-site.xml"

// siteFiles are the files of a configuration folder, weakest first.
var siteFiles = []string{coreSite, "mapred-site.xml", "yarn-site.xml", "hdfs-site.xml"}

// FindDir returns the configuration folder, or "" when there is none. It is flag, the value of --config,
// or else the first that exists of $HADOOP_CONF_DIR, $HADOOP_HOME/etc/hadoop, an etc beside the executable
// that holds a site file, /etc/hadoop/conf and /usr/local/hadoop/etc/hadoop.
func FindDir(flag string) (string, error) { return findDir(flag, besideExecutable()) }

// FindClientDir is FindDir for a program that stands in for one of Hadoop's commands. It looks in that command's
// installation, as Hadoop does, and not beside the executable.
func FindClientDir(flag, command string) (string, error) {
	return findDir(flag, siteDirNear(command, "../etc/hadoop"))
}

func findDir(flag, installed string) (string, error) {
	if flag != "" {
		if !isDir(flag) {
			return "", Errorf("--config %s is not a folder; name the folder that holds the site files, or use -conf for one "+
				"file", flag)
		}
		return flag, nil
	}
	candidates := []string{os.Getenv("HADOOP_CONF_DIR")}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		candidates = append(candidates, filepath.Join(home, "etc", "hadoop"))
	}
	candidates = append(candidates, installed, "/etc/hadoop/conf", "/usr/local/hadoop/etc/hadoop")
	if i := slices.IndexFunc(candidates, isDir); i >= 0 {
		return candidates[i], nil
	}
	return "", nil
}

// besideExecutable returns the etc folder of an unpacked release, or "".
func besideExecutable() string {
	exe, err := os.Executable()
	if err != nil {
		return ""
	}
	return siteDirNear(exe, "etc")
}

// siteDirNear returns the folder at a path from that of a program's own file, if it holds a site file, or "".
func siteDirNear(program, relative string) string {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	dir := filepath.Join(filepath.Dir(program), relative)
	if slices.ContainsFunc(siteFiles, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
		return dir
	}
	return ""
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// exists is also true of a file that cannot be examined, so that reading it reports the cause.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !os.IsNotExist(err)
}
