# For tests that profile running programs. Each works in a folder of its own.
# shellcheck disable=SC2034
load common
load agent

BUSY=$WORKLOADS/busy

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
}

# build_busy FUNCTION FILE [FLAG...]: another build of busy, which spins in FUNCTION.
build_busy() {
	local made=$BATS_FILE_TMPDIR/$1

	[ -f "$made" ] || cc -O1 -D_GNU_SOURCE -DSPIN="$1" "${@:3}" "$ROOT/tests/workloads/busy.c" \
		-pthread -o "$made" 2>/dev/null
	cp "$made" "$2"
}

# start_waiting COMMAND...: starts one that waits for its cue, and sets TARGET.
start_waiting() {
	: >target.log
	start "$@" >target.log
	TARGET=$STARTED
	eventually grep -q ready target.log
}

# attach ARGUMENT...: starts cycbpf, waits until it samples, and sets PROFILER.
attach() {
	: >cycbpf.log
	start "$CYCBPF" --format json --view functions "$@" >report.json 2>cycbpf.log
	PROFILER=$STARTED
	eventually grep -q 'sampling with' cycbpf.log
}

cue() {
	kill -USR1 "$TARGET"
}

# Waits for the report of `attach`, and sets output and stderr as `run` does.
finish() {
	local status=0

	wait "$PROFILER" || status=$?
	output=$(<report.json) stderr=$(<cycbpf.log)
	echo "$stderr"
	return $status
}

profile() {
	run -0 --separate-stderr "$CYCBPF" --format json --view functions "$@"
}

# share_is FUNCTION LOW HIGH: of the time, in percent.
share_is() {
	json_is --arg name "$1" "[.functions[] | select(.symbol == \$name).share] | add // 0 |
		. >= $2 and . <= $3"
}

# refuses STATUS PATTERN COMMAND...: it must fail with one such line, and print no report.
refuses() {
	run "-$1" --separate-stderr "${@:3}"
	echo "$stderr"
	[ -z "$output" ]
	# shellcheck disable=SC2053
	[[ $stderr == *$2* ]]
	[ "$(grep -cv -e 'sampling with' <<<"$stderr")" = 1 ]
}

state_is() {
	[ "$(cut -d' ' -f3 "/proc/$1/stat")" = "$2" ]
}
