# Loaded by every .bats file. `make test-cli` sets BUILD.
# shellcheck disable=SC2034
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
CYCBPF=${CYCBPF:-$BUILD/cycbpf}
TOOLS=$BUILD/tests/tools
WORKLOADS=$BUILD/tests/workloads
CORPUS=$ROOT/../shared/corpus

# The user's own perf settings and symbol servers must not reach a test.
export PERF_CONFIG=
unset DEBUGINFOD_URLS

need_root() {
	[ "$(id -u)" = 0 ] || skip "loading BPF programs needs root"
}

is_sanitized() {
	grep -qa __asan_init "$CYCBPF"
}

need_corpus() {
	[ -d "$CORPUS" ] || skip "no recordings in $CORPUS"
}

# Runs a command in the background until the test ends, and sets STARTED to its PID.
start() {
	"$@" 3>&- &
	STARTED=$!
	echo "$STARTED" >>"$BATS_TEST_TMPDIR/started"
}

stop_started() {
	[ ! -f "$BATS_TEST_TMPDIR/started" ] ||
		xargs kill -KILL <"$BATS_TEST_TMPDIR/started" 2>/dev/null || true
}

teardown() {
	stop_started
}

# Succeeds if the jq expression is true of the last `run`'s output.
json_is() {
	# shellcheck disable=SC2154
	jq -e "$@" <<<"$output" >/dev/null
}
