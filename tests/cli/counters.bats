#!/usr/bin/env bats
# Trips and rates from loop counters, live. `make accuracy` judges how close they come.

load common

setup_file() {
	need_root
	[ "$(uname -m)" = x86_64 ] || skip "look-ahead interprets x86-64"
	"$CYCBPF" --source lookahead -F 500 -o "$BATS_FILE_TMPDIR/counted.cyc" \
		-- "$WORKLOADS/counted" 3 >/dev/null
}

loops() {
	run -0 --separate-stderr "$CYCBPF" report --view loops --format json --symbols nest "$@"
}

@test "counted loops get their trips, though no window sees them end" {
	loops "$BATS_FILE_TMPDIR/counted.cyc"
	json_is '.loops[] | select(.depth == 2) | .trips > 45000 and .trips < 55000'
	json_is '.loops[] | select(.depth == 1) | .trips > 180 and .trips < 400'
}

@test "pairs of probes give a time per iteration, marked as an estimate" {
	loops "$BATS_FILE_TMPDIR/counted.cyc"
	json_is '.loops[] | select(.depth == 2) |
		.ns_per_iteration_low < .ns_per_iteration and .ns_per_iteration < .ns_per_iteration_high'
	run -0 --separate-stderr "$CYCBPF" report --format json "$BATS_FILE_TMPDIR/counted.cyc"
	json_is '.blocks[0].cycles_kind == "estimated"'
}

# shellcheck disable=SC2016 # jq expands these
@test "a profile merged with itself keeps its trips and its time per iteration" {
	local inner='.loops[] | select(.depth == 2)' once

	loops "$BATS_FILE_TMPDIR/counted.cyc"
	once=$(jq "$inner" <<<"$output")
	cp "$BATS_FILE_TMPDIR/counted.cyc" "$BATS_TEST_TMPDIR/copy.cyc"
	loops "$BATS_FILE_TMPDIR/counted.cyc" "$BATS_TEST_TMPDIR/copy.cyc"
	json_is --argjson once "$once" "$inner"' | [.trips / $once.trips,
		.ns_per_iteration / $once.ns_per_iteration] | all(. > 0.9 and . < 1.1)'
}
