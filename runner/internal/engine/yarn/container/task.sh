# Runs in a YARN container: a Go task, or else the streaming command that follows the role. Afterwards it has gomr
# report the end of the task's stderr, which Hadoop never shows to the client, however the task died.
# shellcheck shell=bash
role=$1
shift
start=$(command -p date +%s%3N) log=.gomr-stderr.$$

run() {
	(($#)) || exec ./.gomr-binary --yarn-task "$role" 2>&1 # its records go to descriptor 3
	# Hadoop looks in this folder and then on the JVM's PATH, which -cmdenv does not change.
	local pair path=$PATH program
	while IFS= read -rd '' pair; do
		[[ $pair != PATH=* ]] || path=${pair#PATH=}
	done <"/proc/$PPID/environ"
	program=$(PATH=.:$path type -P -- "$1") || program=$1
	exec "$program" "${@:2}" 2>&1 >&3 3>&-
}

{
	run "$@" | command -p tee -a /dev/stderr | command -p grep -av '^reporter:' | command -p tail -c 32768 >"$log"
	status=${PIPESTATUS[0]}
} 3>&1

# A Go task has not succeeded until its report is safe.
./.gomr-binary --yarn-task report "$role" "$status" "$start" <"$log" >&2 || (($# || status)) || status=1
command -p rm -f "$log"
exit "$status"
