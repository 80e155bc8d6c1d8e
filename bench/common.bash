# Sourced by every benchmark. From the environment:
#   PERF   the perf to compare with; by default the one that `make bench` fetched, or the system's
#   RUNS   how often `measure` runs a command; the fastest run counts
#   ONLY   a regular expression; `section`s whose titles do not match it are skipped
# shellcheck disable=SC2034
set -euo pipefail
export LC_ALL=C.UTF-8 PERF_CONFIG=
unset DEBUGINFOD_URLS

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
CYCBPF=${CYCBPF:-$BUILD/cycbpf}
TOOLS=$BUILD/tests/tools
WORKLOADS=$BUILD/tests/workloads
CORPUS=${CORPUS:-$ROOT/../shared/corpus}
PERF=${PERF:-$(command -v "$BUILD/perf/bin/perf" || echo perf)}
RUNS=${RUNS:-3}

# Scratch space, removed at the end along with any background jobs.
WORK=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$WORK"' EXIT

skip() {
	echo "skipped: $*"
	exit 0
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "loading BPF programs needs root"
}

# section TITLE && ...
section() {
	[[ $1 =~ ${ONLY:-.} ]] && printf '\n## %s\n' "$1"
}

# time_command COMMAND...: sets WALL_US, CPU_S and PEAK_KIB. The output is left in $WORK/stdout.
time_command() {
	local run start us user system peak

	WALL_US=
	for ((run = 0; run < RUNS; run++)); do
		start=${EPOCHREALTIME/./}
		/usr/bin/time -o "$WORK/time" -f '%U %S %M' "$@" >"$WORK/stdout" 2>"$WORK/stderr" || {
			STATUS=$? FAILED_US=$((${EPOCHREALTIME/./} - start))
			return "$STATUS"
		}
		us=$((${EPOCHREALTIME/./} - start))
		if [ -z "$WALL_US" ] || ((us < WALL_US)); then
			read -r user system peak <"$WORK/time"
			WALL_US=$us PEAK_KIB=$peak CPU_S=$(awk "BEGIN { print $user + $system }")
		fi
		((us < 5000000)) || break
	done
}

print_timing() {
	awk -v label="$1" -v note="${2-}" -v us="$WALL_US" -v cpu="$CPU_S" -v kib="$PEAK_KIB" 'BEGIN {
		printf "%-44s %8.3f s %7.2f s CPU %7.1f MiB  %s\n", label, us / 1e6, cpu, kib / 1024, note
	}'
}

# measure LABEL COMMAND...: prints its wall time, CPU time and peak memory.
measure() {
	time_command "${@:2}" || {
		echo "$1: failed: $(tail -n 1 "$WORK/stderr")"
		return 1
	}
	MEASURED_US=$WALL_US
	print_timing "$1"
}

ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { r = a / b; printf r < 100 ? "%.3g" : "%.0f", r }'
}

# versus LABEL COMMAND...: the same, with the ratio of its time to that of the last `measure`.
# The command may be run under `timeout`.
versus() {
	if time_command "${@:2}"; then
		print_timing "  $1" "$(ratio "$WALL_US" "$MEASURED_US") times as long"
	elif [ "$STATUS" = 124 ]; then
		echo "  $1: stopped after $(ratio "$FAILED_US" "$MEASURED_US") times as long"
	else
		echo "  $1: failed with status $STATUS: $(tail -n 1 "$WORK/stderr")"
	fi
}
