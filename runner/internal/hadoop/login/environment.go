package login

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"gomr/conf"
)

// An environment is the variables with which Hadoop's launcher would start Java.
type environment map[string]string

// setting returns a variable, or else the Java property of the same name.
func (e environment) setting(name string) string {
	if value := e[name]; value != "" {
		return value
	}
	return e.property(name)
}

// property returns the value of the last -DNAME=VALUE among the JVM's options.
func (e environment) property(name string) (value string) {
	for _, variable := range []string{"JAVA_TOOL_OPTIONS", "HADOOP_OPTS", "HADOOP_CLIENT_OPTS", "_JAVA_OPTIONS"} {
		for option := range strings.FieldsSeq(e[variable]) {
			if given, ok := strings.CutPrefix(option, "-D"+name+"="); ok {
				value = given
			}
		}
	}
	return value
}

// sourceScripts prints the environment that the scripts in its arguments leave. The launcher passes the two lists of
// options on whether or not they are exported.
const sourceScripts = `for script; do . "$script"; done </dev/null >&2; ` +
	`export HADOOP_OPTS HADOOP_CLIENT_OPTS; exec env -0`

// launcherEnvironment runs the scripts that the launcher reads, if they may have a say in who the user is.
func launcherEnvironment(confDir string) (environment, error) {
	pairs := os.Environ()
	if scripts := launcherScripts(confDir); scripts != nil && fixedName == "" {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, "bash", append([]string{"-c", sourceScripts, "hadoop"}, scripts...)...)
		cmd.Env = append(pairs, "HADOOP_CONF_DIR="+confDir)
		printed, err := cmd.Output()
		if err != nil || len(printed) == 0 {
			return nil, conf.Errorf("cannot tell which user %s makes this one, "+
				"since bash did not run it to its end (%v)", strings.Join(scripts, " or "), err)
		}
		pairs = strings.Split(string(printed), "\x00")
	}
	env := environment{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	if fixedName != "" {
		return environment{"HADOOP_USER_NAME": fixedName, tokenFilesVariable: env[tokenFilesVariable]}, nil
	}
	return env, nil
}

// launcherScripts returns those that exist, in the launcher's order, or nil if none of them matters.
func launcherScripts(confDir string) (scripts []string) {
	var candidates []string
	home, _ := os.UserHomeDir()
	for _, place := range [][2]string{{confDir, "hadoop-env.sh"}, {home, ".hadoop-env"}, {home, ".hadooprc"}} {
		if place[0] != "" {
			candidates = append(candidates, filepath.Join(place[0], place[1]))
		}
	}
	matters := false
	for _, name := range candidates {
		if text, err := os.ReadFile(name); err == nil {
			scripts, matters = append(scripts, name), matters || mayLogIn(text)
		}
	}
	if !matters {
		return nil
	}
	return scripts
}

// mayLogIn reports whether a script names the user or the credentials, or reads another script.
func mayLogIn(script []byte) bool {
	const (
		namesLogin  = `HADOOP_(USER_NAME|PROXY_USER|TOKEN)|hadoop\.token|KRB5|krb5\.conf`
		readsScript = `(^|[;&|{(]|then|else|do)\s*(source|\.|eval)\s`
	)
	pattern := regexp.MustCompile(namesLogin + "|" + readsScript)
	for line := range bytes.Lines(script) {
		line = bytes.TrimSpace(line)
		if !bytes.HasPrefix(line, []byte("#")) && pattern.Match(line) {
			return true
		}
	}
	return false
}
