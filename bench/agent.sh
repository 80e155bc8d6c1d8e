#!/bin/bash
# The agent's rotation and endpoints, and the merging of 1,000 of its files. A high rate gives each
# short interval about as many samples as a minute of one busy core has by default.
# INTERVALS names a directory of other files to merge, such as the one that the soak keeps.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"

busy() {
	echo "$BASHPID" >"$CGROUP/cgroup.procs"
	while [ -d "$WORK" ]; do
		gzip -c "$CYCBPF" | gunzip | sort
		/usr/bin/python3 -c 'import json; [json.loads(json.dumps({"n": n})) for n in range(60000)]'
		sqlite3 :memory: 'create table t as select value, hex(randomblob(8)) as h
			from generate_series(1, 100000); create index i on t(h)'
	done >/dev/null 2>&1
}

clean_up() {
	kill "$AGENT" 2>/dev/null || true
	rm -rf "$WORK"
	wait
	rmdir "$CGROUP"
}

await() {
	until "$@"; do
		kill -0 "$AGENT"
		sleep 0.1
	done
}

has_saved() {
	"${CURL[@]}" "$URL/metrics" | grep -x "cycbpf_saved_intervals_total $1" >/dev/null
}

# The CPU time of the thread that writes, and of the children that read binaries for it.
writer_ms() {
	local thread

	thread=$(dirname "$(grep -lx cycbpf-writer "/proc/$AGENT"/task/*/comm)")
	awk -v hz="$(getconf CLK_TCK)" '{ ms += NR == 1 ? $1 / 1e6 : ($16 + $17) * 1000 / hz }
		END { printf "%.0f", ms }' "$thread/schedstat" "/proc/$AGENT/stat"
}

time_rotations() {
	local before=0 now files

	for interval in 1 2 3 4; do
		await has_saved $interval
		now=$(writer_ms) files=("$WORK"/files/*.cyc)
		printf 'interval %d: %d ms of CPU to resolve, save and analyse %d samples, into %d KiB\n' \
			$interval $((now - before)) "$("$TOOLS/intervals" "${files[-1]}" | cut -d' ' -f3)" \
			$(($(stat -c %s "${files[-1]}") / 1024))
		before=$now
	done
}

time_live_agent() {
	need_root
	CGROUP=$(mktemp -d "$(findmnt -nt cgroup2 -o TARGET | head -n 1)/cycbpf-bench-XXXXXX")
	CURL=(curl -sSf --noproxy '*')
	INTERVALS=$WORK/files
	"$CYCBPF" agent --dir "$INTERVALS" --every 4s -F 2000 --listen 0 --cgroup "$CGROUP" \
		2>"$WORK/log" &
	AGENT=$!
	trap clean_up EXIT
	await grep -qs 'writing a profile' "$WORK/log"
	URL=$(sed -n 's/.*listening on //p' "$WORK/log")
	busy &

	section "rotation" && time_rotations
	if section "endpoints, curl's own start included"; then
		measure /healthz "${CURL[@]}" "$URL/healthz"
		versus /metrics "${CURL[@]}" "$URL/metrics"
		measure '/debug/pprof/profile?seconds=1' "${CURL[@]}" "$URL/debug/pprof/profile?seconds=1"
	fi
	grep VmHWM "/proc/$AGENT/status"

	local start=${EPOCHREALTIME/./}

	kill "$AGENT"
	wait "$AGENT"
	echo "from SIGTERM to exit: $(((${EPOCHREALTIME/./} - start) / 1000)) ms"
	kill $!
}

[ -n "${INTERVALS-}" ] || time_live_agent

if section "merging"; then
	files=("$INTERVALS"/*.cyc)
	mkdir "$WORK/many"
	for ((i = 0; i < 1000; i++)); do
		ln -s "$(realpath "${files[i % ${#files[@]}]}")" "$WORK/many/$i.cyc"
	done
	measure "report on 1,000 files, $(du -shLl "$WORK/many" | cut -f1)" "$CYCBPF" report "$WORK/many"
	versus "as pprof" "$CYCBPF" export --format pprof -o "$WORK/pprof" "$WORK/many"
fi
