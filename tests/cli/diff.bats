#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load views

# build_sort NAME SED-SCRIPT: another build of the sort, from an edited source.
build_sort() {
	mkdir -p "$(dirname "$1")"
	sed "$2" "$ROOT/tests/workloads/sort.c" >"$1.c"
	gcc -g "$1.c" -o "$1"
}

diff_json() {
	run -0 --separate-stderr "$CYCBPF" diff old.data new.data --format json "$@"
	[ -z "$stderr" ]
}

@test "a recording does not differ from itself" {
	record_sort old.data "$WORKLOADS/sort"
	cp old.data new.data
	diff_json
	json_is '.schema == 1 and .old.totals == .new.totals'
	json_is '[.blocks, .loops, .functions] | map(length) == [6, 2, 1] and
		all(.[][]; .change == "noise" and .within_noise and .share_change == 0)'
	run -0 "$CYCBPF" diff old.data - <new.data
	[[ $output == *"No row below changed by more than noise."* ]]
}

@test "a block that got slower comes first, with sparklines, and its loop is the answer" {
	record_sort old.data "$WORKLOADS/sort"
	record_sort new.data "$WORKLOADS/sort" 250 8
	diff_json
	json_is '.blocks[0] | [.change, .line, .old_cycles, .new_cycles, .cycles_change] ==
		["slower", 13, 4, 8, 100] and (.within_noise | not) and
		.old_histogram[2] > 0 and .new_histogram[3] > 0'
	run -0 "$CYCBPF" diff old.data new.data
	[ "${lines[2]}" = \
		"The loop at sort.c:12 in selection_sort is slower, from 5.4 to 9.0 cycles an iteration." ]
	grep -E '^  slower .* 4.0 +8.0  ··█ +···█ +\+100.0% .*sort.c:13' <<<"$output"
	fits 100
	COLUMNS=80 LINES=24 run -0 "$CYCBPF" diff new.data old.data
	fits 80 24
	grep -E '^  faster .* 9.0 +5.4 .*sort.c:12' <<<"$output"
}

@test "a loop that makes fewer trips is shorter" {
	record_sort old.data "$WORKLOADS/sort"
	record_sort new.data "$WORKLOADS/sort" 100
	diff_json --view loops --sort old_trips
	json_is 'has("blocks") | not'
	json_is '.loops[0] | [.line, .change] == [12, "shorter"] and (.trips_change + 60 | fabs) < 3'
}

@test "the same change is noise in a few samples and real in many" {
	local times

	for times in 5 5000; do
		"$TOOLS/mkperf" old.data 'map self' "block x=$times f+8..f+32:"{4,20}
		"$TOOLS/mkperf" new.data 'map self' "block x=$times f+8..f+32:"{4,24}
		"$CYCBPF" diff old.data new.data --format json | jq -r '.blocks[].change'
	done >changes
	[ "$(xargs <changes)" = "noise slower" ]
}

@test "what only one side has is new or gone, and lacks the other's figures" {
	"$TOOLS/mkperf" old.data 'map self' 'block x=500 '{f+8..f+32,g+8..g+32}:10
	"$TOOLS/mkperf" new.data 'map self' 'block x=500 '{f+8..f+32,h+8..h+32}:10
	diff_json --sort symbol
	json_is '[.blocks, .functions] | all(map([.change, .old_share, .new_share]) ==
		[["noise", 50, 50], ["gone", 50, null], ["new", null, 50]])'
	json_is '.blocks[2] | [.old_start, .old_cycles, .cycles_change] | all(. == null)'
	run -0 "$CYCBPF" diff old.data new.data --format csv --view functions --top 2
	[ "$(csv_column change | sort | xargs)" = "gone new" ]
}

@test "two builds pair by function and line, though code and lines have moved" {
	build_sort old/sort ''
	build_sort new/faster '1i int pad(int x) { return x * x; }\n\n
		s/^{$/{ volatile int more = 1;/'
	record_sort old.data "$PWD/old/sort"
	record_sort new.data "$PWD/new/faster" 250 2
	diff_json
	json_is '.blocks | length == 6 and all(.start != .old_start and .old_start) and
		(.[0] | [.change, .line, .cycles_change] == ["faster", 16, -50])'
	json_is '.loops | length == 2 and all(.old_header)'
	json_is '.functions | map([.old_share, .new_share]) == [[100, 100]]'
}

@test "a comment added inside a function unpairs nothing, and added code only its own blocks" {
	build_sort old/sort ''
	record_sort old.data "$PWD/old/sort"
	build_sort new/sort '/int least/a /* one */\n/* two */'
	record_sort new.data "$PWD/new/sort"
	diff_json
	json_is '.blocks | length == 6 and all(.within_noise)'
	build_sort new/sort '/int least/a numbers[0]++;\nnumbers[0]--;'
	record_sort new.data "$PWD/new/sort"
	diff_json
	json_is '.loops | length == 2 and all(.within_noise)'
	json_is '.blocks | map(select(.line == 15) | .old_start != null) == [true, true]'
}

@test "an optimised clone pairs with its function, and its loop goes by the loop's own line" {
	local side jump

	printf '%s\n' 'static int find(const int *at, int n, int skip)' '{' '	int sum = 0;' \
		'	for (int i = 0; i < n; i++)' '		sum += at[i] % 7 + skip;' '	return sum;' '}' \
		'int main(int n, char **argv) { return find((int *)argv, n, 3); }' >find.c
	gcc -g -O0 find.c -o old
	gcc -g -O2 -fno-inline find.c -o new
	for side in old new; do
		jump=$(jumps_of "$side" "$(nm "$side" | grep -o 'find.*')" |
			awk -F '>' '$2 < $1 { print; exit }')
		"$TOOLS/mkperf" "$side.data" "map $PWD/$side" "sample x=99 $jump:5 $jump:5 $jump:5"
	done
	diff_json
	json_is '.loops | map([.line, .old_share, .new_share]) == [[4, 100, 100]]'
	json_is '.functions | length == 1 and (.[0].symbol | startswith("find.constprop"))'
	run -0 "$CYCBPF" report new.data --symbols find
	[[ $output == *"the loop at find.c:4 in find"* ]]
}

@test "among many rows that did not change, chance marks none" {
	"$BUILD/bench/synthesise" program 400 >program.s
	gcc -nostdlib -Wl,--build-id,-z,noexecstack program.s -o program
	"$BUILD/bench/synthesise" file "$PWD/program" 400 600 >old.data
	"$BUILD/bench/synthesise" file "$PWD/program" 400 6000 >new.data
	diff_json --view blocks
	json_is '.blocks | length >= 400 and all(.within_noise)'
}

@test "each side finds its own build among the --binary files" {
	build_sort old/sort ''
	build_sort new/sort '1i int pad(int x) { return x * x; }'
	record_sort old.data "$PWD/old/sort"
	record_sort new.data "$PWD/new/sort"
	mv old/sort one
	mv new/sort two
	diff_json --binary one --binary two
	json_is '.blocks | length == 6 and all(.symbol == "selection_sort")'
}

@test "shares of time are not compared with shares of executions" {
	"$TOOLS/mkperf" old.data 'map self' 'block x=500 '{f+8..f+32:90,g+8..g+32:10}
	"$TOOLS/mkperf" new.data 'map self' 'block x=500 '{f+8..f+32,g+8..g+32}
	diff_json
	json_is '.blocks | length == 2 and all(.share_change == null and .cycles_change == null)'
	run -0 "$CYCBPF" diff old.data new.data
	[[ $(prose) == *"not compared"* ]]
}
