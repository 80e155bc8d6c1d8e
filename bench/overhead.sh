#!/bin/bash
# What sampling costs at default settings. PAIRS sets the paired runs for each kind of work, TURNS
# their length, and OPTIONS adds to cycbpf's.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"
need_root
PAIRS=${PAIRS:-8}
TURNS=${TURNS:-200}
read -ra options <<<"${OPTIONS-}"
last_cpu=$(($(nproc) - 1))
mkfifo "$WORK/ping" "$WORK/pong"

# Prints the profiled copy's loss, the cost that cycbpf reported, and its samples per CPU second.
pair() {
	local copy=(taskset -c "$last_cpu" setarch -R "$BUILD/bench/turns" "$1" "$TURNS")

	timeout 600 "${copy[@]}" "$WORK/pong" "$WORK/ping" lead >"$WORK/loss" &
	"$CYCBPF" --verbose --format json --view functions "${options[@]}" -- \
		"${copy[@]}" "$WORK/ping" "$WORK/pong" >"$WORK/report" 2>"$WORK/stderr"
	wait $!
	echo "$(cat "$WORK/loss") $(jq -r '.totals | "\(.overhead) \(.samples)"' "$WORK/report")" \
		"$(sed -n 's/.* \([0-9.]*\) ms of CPU time.*/\1/p' "$WORK/stderr")"
}

for work in multiply zlib chase thread server spawn; do
	section "The target's loss: $work" || continue
	for ((run = 0; run < PAIRS; run++)); do
		pair $work
	done | awk '{ sum += $1; squares += $1 * $1; reported += $2; samples += $3; ms += $4 }
		END {
			mean = sum / NR
			student = 1.96 + 2.4 / (NR - 1) + 3.4 / (NR - 1) ^ 2
			margin = student * sqrt((squares / NR - mean * mean) / (NR - 1))
			printf "%.2f%% (95%% interval %.2f..%.2f, %d pairs); reported %.2f%%; %d samples a CPU second\n",
				mean, mean - margin, mean + margin, NR, reported / NR, 1000 * samples / ms
		}'
done

own_ns() {
	cut -d' ' -f1 "/proc/$1/schedstat"
}

# With that of its children that have ended.
family_ns() {
	awk '{ printf "%.0f", ($14 + $15 + $16 + $17) * 1e7 }' "/proc/$1/stat"
}

# collector LABEL COMMAND...: cycbpf's CPU time as a share of the command's, once both have settled.
collector() {
	local target profiler own others

	"$CYCBPF" "${options[@]}" -- "${@:2}" &>/dev/null &
	profiler=$!
	sleep 3
	target=$(pgrep -P $profiler)
	own=$(own_ns $profiler) others=$(family_ns "$target")
	sleep 7
	own=$(($(own_ns $profiler) - own)) others=$(($(family_ns "$target") - others))
	kill "$target"
	wait $profiler
	awk "BEGIN { printf \"%-16s %.2f%% of a core for each busy core\\n\", \"$1\", 100 * $own / $others }"
}

if section "The collector"; then
	collector sort "$WORKLOADS/sort" 60
	collector python3 python3 -c 'while True: sorted(str(i * i) for i in range(9999))'
	# shellcheck disable=SC2016
	collector "20 ms programs" sh -c 'while "$0" 20; do :; done' "$WORKLOADS/busy"
fi
