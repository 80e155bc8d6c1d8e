#!/usr/bin/env bats
load common

@test "doctor describes the machine, and names the source that profiling takes" {
	need_root
	run -0 "$CYCBPF" doctor
	for fact in "kernel +Linux $(uname -r | tr + .)" 'BTF +/sys' 'privileges +root' PMU recorder \
		'clock +yes'; do
		grep -E "^  $fact" <<<"$output"
	done
	promised=$(sed -n 's/^cycbpf would use \([a-z]*\), because.*/\1/p' <<<"$output")
	[[ $promised == snapshot || $output == *"To unlock "* || $output == *"no cycle counts"* ]]
	run --separate-stderr -0 "$CYCBPF" --format json -- "$WORKLOADS/sort" 1
	json_is ".source == \"$promised\""
}

@test "without privileges, doctor fails and says how to get them" {
	need_root
	run -1 setpriv --bounding-set -all --inh-caps -all "$CYCBPF" doctor --self-test
	[[ $output == *"no CAP_BPF, no CAP_PERFMON"* ]]
	[[ $output == *"cannot sample here: no permission"* ]]
	[[ $output == *"To sample: "*CAP_PERFMON* ]]
	[[ $output == *"nothing to test"* ]]
	run -1 setpriv --bounding-set -all --inh-caps -all "$CYCBPF" doctor
}

@test "the self-test passes with look-ahead, in a stripped program too" {
	need_root
	[ "$(uname -m)" = x86_64 ] || skip "look-ahead needs x86-64"
	strip "$CYCBPF" -o "$BATS_TEST_TMPDIR/cycbpf"
	run -0 "$BATS_TEST_TMPDIR/cycbpf" doctor --self-test
	[[ $output == *"lookahead: pass"* && $output != *FAIL* ]]
	grep -E '^ +5 +~?(5\.0|4\.9|5\.1) .* pass$' <<<"$output"
}
