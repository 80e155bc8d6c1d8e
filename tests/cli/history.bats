#!/usr/bin/env bats
# The branches and history views.
# shellcheck disable=SC2016,SC2154
load views

history_json() {
	run -0 --separate-stderr "$CYCBPF" report a.data --view history --format json "$@"
}

@test "branches have their counts, taken shares and mispredicts" {
	"$TOOLS/mkperf" a.data 'map self' 'sample x=3 f+15>g:4 h>f+8' 'sample f+15>g:4/M h>f+8' \
		'sample x=12 f+23>h+9:16 h>f+8' 'sample x=4 f+23>g:16/M h>f+8'
	run -0 "$CYCBPF" report a.data --view branches --symbols f --format json
	json_is '.branches | map([.to_symbol, .count, .mispredicted, .mispredicted_share, .taken_share])
		== [["h", 12, 0, 0, 75], ["g", 4, 1, 25, 20], ["g", 4, 4, 100, 25]]'
	run -0 "$CYCBPF" report a.data --view branches
	[[ $output =~ \ 4\ +20.00%\ +25.00%\ +f\+0xf\ +g\+0x0 ]]
}

@test "a loop is folded once, with its repeats, its trips and the cycles of every block" {
	"$TOOLS/mkperf" a.data 'map self' \
		"trace every=23 depth=11 3000*( h+5>f:2 f+10>f+20:3 f+30>f+8:7 3*( f+10>f+20:3 f+30>f+8:7 ) \
			f+10>f+20:3 f+40>h:9 )"
	history_json
	json_is '[.history[] | select(.symbol == "h")] | length == 1 and (.[0] |
		.direction == "into" and .path_share == 100 and
		(.steps | map([.avg_cycles, .fold, .repeats]) ==
			[[3, null, null], [7, 1, 4], [3, 1, 4], [9, null, null]]) and
		(.steps | map(.trips | values | round) == [5]))'
	run -0 "$CYCBPF" report a.data --view history --symbols h
	[[ $output =~ ┌\ +7.0\ +4.0\ .*f\+0x14..0x1e.*└\ +3.0\ +4.0\ .*f\+0x8..0xa ]]
}

@test "a loop whose laps differ, or that holds another, is still one fold" {
	record_sort a.data "$WORKLOADS/sort"
	history_json
	json_is '.history[0] | .path_share > 90 and (.steps | map(.fold) == [1, 1, 1] and
		(map(.avg_cycles) | sort) == [1, 4, 9] and (map(.repeats) | add | round) == 31 and
		(map(.trips | values / 250 - 1 | fabs) | length == 1 and .[0] < 0.05))'
	json_is '.history | all(.steps | map([.start, .end, .to]) | length == (unique | length))'
	json_is '.history | map(.share) | add | . > 99.9 and . < 100.1'
}

@test "the paths into a spot share out its time, and name their commonest callers" {
	"$TOOLS/mkperf" a.data 'map self' 'sample x=3 calls=h+9,main+1 g+20>f:5 h+4>g:1' \
		'sample x=3 calls=h+9,main+1 g+20>f:5 h+4>g:1' 'sample x=2 calls=h+19 g+20>f:5 h+4>g:1' \
		'sample x=2 calls=h+30 h+29>f:6 g+30>h+20:1' 'sample x=10 calls=h+30 f+9>h+30:8 h+29>f:6'
	history_json --symbols f
	json_is '.history | map([.count, .path_share, .callers_share, (.steps, .callers | map(.symbol))])
		== [[8, 80, 75, ["g"], ["h", "main"]], [2, 20, 100, ["h"], ["h"]]]'
	json_is '.history | (.[0].share / .[1].share | round) == 4'
	run -0 "$CYCBPF" report a.data --view history --symbols f
	[[ $output == *"into f+0x0"*"called from h+0x9 < main+0x1 (75%)"* ]]
}

@test "no path runs across an interruption" {
	"$TOOLS/mkperf" a.data 'map self' \
		'sample x=5 g+20>f:5 g+4>g+10:2 0xffffffff81000000>g+1:90 h+9>g:1 f+3>h:1'
	history_json
	json_is '.history | length == 1 and (.[0].steps | all(.symbol == "g"))'
}

@test "a recording of calls alone has paths of calls, and the default report shows them" {
	"$TOOLS/mkperf" a.data 'event taken filter=call' 'map self' 'sample x=5 g+20>f h+4>g'
	history_json
	json_is '.history[0].steps[-1] | [.symbol, .to_symbol, .end] == ["g", "f", null]'
	run -0 "$CYCBPF" report a.data
	[[ $(prose) == *"Taken branches"*"g+0x14"*"f+0x0"*"give no blocks"* ]]
}

@test "the table of paths is bounded, and says what it dropped" {
	"$BUILD/bench/synthesise" program 40000 >program.s
	gcc -nostdlib -Wl,--build-id,-z,noexecstack program.s -o program
	"$BUILD/bench/synthesise" file "$PWD/program" 40000 50000 >a.data
	history_json
	json_is '.totals.dropped.paths > 0 and (.history | length) <= 32768 and
		(.history | map(.count) | add) + .totals.dropped.paths == .totals.samples'
	run -0 "$CYCBPF" report a.data --view history
	[[ $(prose) =~ No\ room\ for:\ [0-9,]+\ paths ]]
}

@test "real recordings give paths, with callers where they have call chains" {
	need_corpus
	run -0 --separate-stderr "$CYCBPF" report "$CORPUS/skylake-server-pie-cycles.data" \
		--view history --format json --top 5
	json_is '.history | length == 5 and all(.steps | all(.avg_cycles >= 1))'
	run -0 --separate-stderr "$CYCBPF" report "$CORPUS/sandybridge-system-callchain.data" \
		--view history --format json --top 1
	json_is '.history[0].callers | length > 3'
}
