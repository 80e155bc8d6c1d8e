#!/bin/bash
# The part of a core that `cycbpf top` takes, its start apart, while it shows a busy program.
. "$(dirname "$0")/common.bash"
need_root

SECONDS_UNTIMED=5 SECONDS_TIMED=45

pane() {
	tmux -S "$WORK/tmux" -f /dev/null "$@"
}

# In clock ticks, with that of the children that read binaries.
cpu_ticks() {
	awk '{ print $14 + $15 + $16 + $17 }' "/proc/$1/stat"
}

# watch_top KEYS COMMAND...
watch_top() {
	"${@:2}" >/dev/null &
	local target=$! top before

	top=$(pane new-session -dP -F '#{pane_pid}' -x 160 -y 50 "$CYCBPF" top -p $target)
	until pane capture-pane -p | grep -q '% '; do
		kill -0 "$top"
		sleep 0.2
	done
	# shellcheck disable=SC2086
	pane send-keys $1
	sleep "$SECONDS_UNTIMED"
	before=$(cpu_ticks "$top")
	sleep "$SECONDS_TIMED"
	awk -v ticks=$(($(cpu_ticks "$top") - before)) -v all=$((SECONDS_TIMED * $(getconf CLK_TCK))) \
		'/^VmHWM/ { printf "%.2f%% of a core, %.0f MiB, ", 100 * ticks / all, $2 / 1024 }' \
		"/proc/$top/status"
	pane capture-pane -p | grep -o 'live.*'
	pane set -s exit-empty off \; kill-session
	kill $target
}

PYTHON='
import json
while True: json.loads(json.dumps([{"a": i, "b": sorted(str(i))} for i in range(1000)]))'

section "The sort, blocks" && watch_top 1 "$WORKLOADS/sort" 600
section "Python, blocks" && watch_top 1 /usr/bin/python3 -c "$PYTHON"
section "Python, the hottest function's code" && watch_top "3 Enter" /usr/bin/python3 -c "$PYTHON"
pane kill-server 2>/dev/null || true
