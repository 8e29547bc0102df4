package fsshell

import (
	"math"
	"slices"
	"strings"
)

// A command is one of the shell's verbs.
type command struct {
	name     string
	usage    string
	about    string
	flags    string // separated by spaces; one that takes a value ends in =
	min, max int    // operands
	kind     kind
	run      func(*shell) error

	// An old name stands for another command with this flag.
	implies, successor string
}

// kind decides how a command may be stopped.
type kind int

const (
	reads   kind = iota // ends when nobody reads its output
	changes             // carries on, so that a closed pipe does not leave the work half done
	copies              // also tidies up before a signal ends it
)

const (
	many     = math.MaxInt
	putUsage = "[-f] [-p] [-t <threads>] <localsrc> ... <dst>"
	putFlags = "f p l d t= q="
	getUsage = "[-f] [-p] [-t <threads>] <src> ... <localdst>"
	getFlags = "f p crc ignoreCrc t= q="
	lsFlags  = "C d h q R t S r u"
	rmFlags  = "f r R skipTrash safely"
	duFlags  = "s h v x"
)

var commands = []command{
	{name: "appendToFile", usage: "<localsrc> ... <dst>", about: "Append local files, or standard input for -, to a file.",
		flags: "n", min: 2, max: many, kind: copies, run: (*shell).appendToFile},
	{name: "cat", usage: "<src> ...", about: "Print files as they are.",
		flags: "ignoreCrc", min: 1, max: many, run: (*shell).cat},
	{name: "checksum", usage: "[-v] <src> ...", about: "Print each file's checksum, and with -v its block size.",
		flags: "v", min: 1, max: many, run: (*shell).checksum},
	{name: "chgrp", usage: "[-R] GROUP PATH...", about: "Change the group.",
		flags: "R", min: 2, max: many, kind: changes, run: (*shell).chgrp},
	{name: "chmod", usage: "[-R] <MODE[,MODE]... | OCTALMODE> PATH...", about: "Change the permissions.",
		flags: "R " + otherFlags, min: 2, max: many, kind: changes, run: (*shell).chmod},
	{name: "chown", usage: "[-R] [OWNER][:[GROUP]] PATH...", about: "Change the owner and the group.",
		flags: "R", min: 2, max: many, kind: changes, run: (*shell).chown},
	{name: "copyFromLocal", usage: putUsage, about: "The same as -put.",
		flags: putFlags, min: 1, max: many, kind: copies, run: (*shell).put},
	{name: "copyToLocal", usage: getUsage, about: "The same as -get.",
		flags: getFlags, min: 1, max: many, kind: copies, run: (*shell).get},
	{name: "count", usage: "[-q] [-u] [-h] [-v] [-x] <path> ...",
		about: "Count folders, files and bytes, and show quotas.",
		flags: "q u h v x", min: 1, max: many, run: (*shell).count},
	{name: "cp", usage: "[-f] [-p | -p[top]] [-t <threads>] <src> ... <dst>", about: "Copy files and folders.",
		flags: "f p pt po pp pto ptp pop ptop d t= q=", min: 2, max: many, kind: copies, run: (*shell).cp},
	{name: "df", usage: "[-h] [<path> ...]", about: "Show a file system's size, and its used and free space.",
		flags: "h", max: many, run: (*shell).df},
	{name: "du", usage: "[-s] [-h] [-v] [-x] <path> ...", about: "Show sizes, without and with replicas.",
		flags: duFlags, max: many, run: (*shell).du},
	{name: "dus", usage: "<path> ...", about: "The old name of -du -s.", implies: "s", successor: "du -s",
		flags: duFlags, max: many, run: (*shell).du},
	{name: "expunge", usage: "[-immediate] [-fs <path>]", about: "Delete old trash, or with -immediate all of it.",
		flags: "immediate", kind: changes, run: (*shell).expunge},
	{name: "find", usage: "<path> ... [-name|-iname <pattern>] [-print|-print0]",
		about: "Print the paths below a folder whose names match.",
		flags: "L H " + otherFlags, min: 1, max: many, run: (*shell).find},
	{name: "get", usage: getUsage, about: "Copy files and folders to the local disk.",
		flags: getFlags, min: 1, max: many, kind: copies, run: (*shell).get},
	{name: "getfacl", usage: "[-R] <path>", about: "Print the access control lists.",
		flags: "R", min: 1, max: 1, run: (*shell).getfacl},
	{name: "getmerge", usage: "[-nl] [-skip-empty-file] <src> ... <localdst>", about: "Join files into one local file.",
		flags: "nl skip-empty-file", min: 2, max: many, kind: copies, run: (*shell).getmerge},
	{name: "head", usage: "<file>", about: "Print a file's first 1024 bytes.",
		min: 1, max: 1, run: (*shell).head},
	{name: "ls", usage: "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]", about: "List files and folders.",
		flags: lsFlags, max: many, run: (*shell).ls},
	{name: "lsr", usage: "[<path> ...]", about: "The old name of -ls -R.", implies: "R", successor: "ls -R",
		flags: lsFlags, max: many, run: (*shell).ls},
	{name: "mkdir", usage: "[-p] <path> ...", about: "Make folders.",
		flags: "p", min: 1, max: many, kind: changes, run: (*shell).mkdir},
	{name: "moveFromLocal", usage: putUsage, about: "As -put, and then delete the sources.",
		flags: putFlags, min: 1, max: many, kind: copies, run: (*shell).moveFromLocal},
	{name: "mv", usage: "<src> ... <dst>", about: "Move files and folders within one file system.",
		min: 2, max: many, kind: copies, run: (*shell).mv},
	{name: "put", usage: putUsage, about: "Copy local files and folders, or standard input for -.",
		flags: putFlags, min: 1, max: many, kind: copies, run: (*shell).put},
	{name: "rm", usage: "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...",
		about: "Delete, or move to the trash if there is one.",
		flags: rmFlags, min: 1, max: many, kind: changes, run: (*shell).rm},
	{name: "rmdir", usage: "[--ignore-fail-on-non-empty] <dir> ...", about: "Delete empty folders.",
		flags: "-ignore-fail-on-non-empty", min: 1, max: many, kind: changes, run: (*shell).rmdir},
	{name: "rmr", usage: "<src> ...", about: "The old name of -rm -r.", implies: "r", successor: "-rm -r",
		flags: rmFlags, min: 1, max: many, kind: changes, run: (*shell).rm},
	{name: "setfacl", usage: "[-R] {-b|-k|-m <acl_spec>|-x <acl_spec>|--set <acl_spec>} <path>",
		about: "Change the access control lists.",
		flags: "R b k m x -set", min: 1, max: many, kind: changes, run: (*shell).setfacl},
	{name: "setrep", usage: "[-R] [-w] <rep> <path> ...", about: "Set the number of replicas of every file below a path.",
		flags: "R w", min: 2, max: many, kind: changes, run: (*shell).setrep},
	{name: "stat", usage: "[-R] [format] <path> ...", about: "Describe paths with %a %A %b %F %g %n %o %r %u %x %X %y %Y.",
		flags: "R", min: 1, max: many, run: (*shell).stat},
	{name: "tail", usage: "[-f] [-s <milliseconds>] <file>", about: "Print a file's last 1024 bytes.",
		flags: "f s=", min: 1, max: 1, run: (*shell).tail},
	{name: "test", usage: "-[defswrz] <path>", about: "Exit with 0 for yes, 1 for no, and 255 if there is no answer.",
		flags: "d e f s w r z", min: 1, max: 1, run: (*shell).test},
	{name: "text", usage: "<src> ...",
		about: "Print compressed files, SequenceFiles, Parquet and Avro as text, and a folder as one table.",
		flags: "ignoreCrc", min: 1, max: many, run: (*shell).text},
	{name: "touch", usage: "[-a] [-m] [-t yyyyMMdd:HHmmss] [-c] <path> ...",
		about: "Set the times of files, and make those that are missing.",
		flags: "a m c t=", min: 1, max: many, kind: changes, run: (*shell).touch},
	{name: "touchz", usage: "<path> ...", about: "Make empty files.",
		min: 1, max: many, kind: changes, run: (*shell).touchz},
	{name: "truncate", usage: "[-w] <length> <path> ...", about: "Cut files short.",
		flags: "w", min: 2, max: many, kind: changes, run: (*shell).truncate},
}

const usagePrefix = "Usage: gomr fs [generic options] "

// typed is the command's name as the user types it.
func (c *command) typed() string {
	if c.name == distcpName {
		return c.name
	}
	return "-" + c.name
}

func (c *command) usageLine() string {
	if c.name == distcpName {
		return "Usage: gomr distcp [generic options] " + c.usage
	}
	return usagePrefix + c.typed() + " " + c.usage
}

// Help describes the shell and each of its commands.
var Help = func() string {
	var b strings.Builder
	b.WriteString(usagePrefix + "-COMMAND [flags] ARGS...\n\n")
	for _, c := range commands {
		b.WriteString("  -" + c.name + " " + c.usage + "\n      " + c.about + "\n")
	}
	b.WriteString("\nPaths may hold the patterns * ? [a-z] {a,b}; quote them.\n" +
		"Exit status: 0 success, 1 a path failed, 2 wrong configuration, 255 wrong usage.\n")
	return b.String()
}()

func findCommand(name string) *command {
	if i := slices.IndexFunc(commands, func(c command) bool { return "-"+c.name == name }); i >= 0 {
		return &commands[i]
	}
	return nil
}
