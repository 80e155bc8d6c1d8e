#!/bin/bash
# The length and the cost of look-ahead's windows, live, with each program's warm-up included.
# PROGRAMS names some of those in tests/lookahead/programs.bash.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=tests/lookahead/programs.bash
. "$ROOT/tests/lookahead/programs.bash"
need_root

# table HZ WINDOWS
table() {
	local name

	printf '%-8s %8s %12s %9s %14s  %s\n' program branches instructions us/window \
		ns/instruction 'short windows'
	for name in ${PROGRAMS:-${MAIN_PROGRAMS[*]} ${OTHER_PROGRAMS[*]}}; do
		choose_program "$name" "$WORK"
		printf '%-8s ' "$name"
		"$BUILD/bench/lookahead_cost" "$1" "$2" "${PROGRAM[@]}"
	done
}

if section "149 samples a second, which find the caches cold"; then
	table 149 500
fi
if section "4999 samples a second, which find them warmer"; then
	table 4999 10000
fi
