#!/bin/bash
# How soon a live run starts to sample, how soon its report follows, and its peak memory.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"
need_root

# timed_run SECONDS ARGUMENT...: prints the microseconds until sampling began, those from its end to
# the end of the report, and the peak KiB.
timed_run() {
	local launched=${EPOCHREALTIME/./} profiler stopped ended

	/usr/bin/time -o "$WORK/time" -f %M "$CYCBPF" --format json --top 10 "${@:2}" \
		>"$WORK/report" 2>/dev/null &
	sleep "$1"
	profiler=$(pgrep -P $!)
	stopped=${EPOCHREALTIME/./}
	kill -TERM "$profiler"
	wait $!
	ended=${EPOCHREALTIME/./}
	echo "$((stopped - launched - $(jq '.totals.seconds * 1e6 | round' "$WORK/report")))" \
		"$((ended - stopped)) $(<"$WORK/time")"
}

# attach LABEL SECONDS ARGUMENT...: prints the best of RUNS.
attach() {
	for ((run = 0; run < RUNS; run++)); do
		timed_run "${@:2}"
	done | awk -v label="$1" '
		NR == 1 || $1 < started { started = $1 }
		NR == 1 || $2 < reported { reported = $2 }
		$3 > peak { peak = $3 }
		END {
			printf "%-18s sampling after %4.0f ms, report after %4.0f ms, peak %5.1f MiB\n",
				label, started / 1000, reported / 1000, peak / 1024
		}'
}

if section "The sort, for 10 s"; then
	"$WORKLOADS/sort" 100 &
	RUNS=1 attach sort 10 -p $!
	kill $!
fi

if section "python3, for 3 s"; then
	/usr/bin/python3 -c 'import json, re
while True: re.findall(r"\d+", json.dumps(sorted(str(i * i) for i in range(9999))))' &
	attach python3 3 -p $!
	kill $!
fi

if section "1,000 threads, for 2 s"; then
	"$WORKLOADS/busy" 100000 crowd >"$WORK/ready" &
	until grep -q ready "$WORK/ready"; do sleep 0.1; done
	kill -USR1 $!
	attach "1,000 threads" 2 -p $!
	kill $!
fi

if section "1,000 processes, for 2 s"; then
	for ((i = 0; i < 999; i++)); do
		"$WORKLOADS/busy" 0 cued >/dev/null &
	done
	"$WORKLOADS/sort" 100 &
	attach "1,000 processes" 2 -p "$(jobs -pr)"
fi
