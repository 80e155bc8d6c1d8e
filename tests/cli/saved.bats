#!/usr/bin/env bats
# The .cyc file.
load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$WORKLOADS/sort" sort
	local call='main+4>selection_sort:2' return='selection_sort+96>main+9:1'
	local loop='7*( selection_sort+64>selection_sort+8:5/M )'
	"$TOOLS/mkperf" perf.data 'event cycles period=1000' "map $PWD/sort" \
		"trace calls=main+9 300*( $call $loop $return )"
	"$CYCBPF" report perf.data -o saved.cyc >/dev/null
}

# The hint at the end of a text report names the file.
everything() {
	"$CYCBPF" report "$1" --view all --format json
	"$CYCBPF" report "$1" --view all | grep -vF "annotate"
	"$CYCBPF" annotate selection_sort "$1"
}

# poke OFFSET BYTES: overwrites part of saved.cyc.
poke() {
	printf '%b' "$2" | dd of=saved.cyc bs=1 seek="$1" conv=notrunc status=none
}

@test "every view of a saved profile equals the original's, without the binary" {
	everything perf.data >original
	grep -q 'sort.c' original
	everything saved.cyc | diff original -
	cp "$CYCBPF" sort
	everything saved.cyc 2>&1 | diff original -
	rm sort
	everything saved.cyc 2>&1 | diff original -
}

@test "saving a saved profile gives the same bytes, readable by the owner alone" {
	umask 0
	"$CYCBPF" report - -o again.cyc <saved.cyc >/dev/null
	cmp saved.cyc again.cyc
	[ "$(stat -c %a again.cyc)" = 600 ]
}

@test "--binary adds the names and lines that a saved profile lacks" {
	everything perf.data >original
	for loss in 'strip sort' 'rm sort'; do
		$loss
		"$CYCBPF" report perf.data -o poor.cyc >/dev/null
		run -0 "$CYCBPF" report poor.cyc
		[[ $output != *selection_sort* ]]
		"$CYCBPF" report poor.cyc --binary "$WORKLOADS/sort" -o rich.cyc >/dev/null
		everything rich.cyc | diff original -
	done
}

@test "a damaged file is refused by name and cause" {
	cp saved.cyc whole.cyc
	for length in 5 23 24 100; do
		head -c "$length" whole.cyc >saved.cyc
		run -1 "$CYCBPF" report saved.cyc
		[ "$output" = "cycbpf: saved.cyc is cut short" ]
	done

	cp whole.cyc saved.cyc
	poke 100 'oops'
	run -1 "$CYCBPF" report saved.cyc
	[ "$output" = "cycbpf: saved.cyc is corrupt: its checksum is wrong" ]

	poke 8 '\002'
	run -1 "$CYCBPF" report saved.cyc
	[[ $output == "cycbpf: saved.cyc is from a newer version"* ]]

	tr -d '\r' <whole.cyc >saved.cyc
	run -1 "$CYCBPF" report saved.cyc
	[[ $output == *"copied as text"* ]]

	cat whole.cyc whole.cyc >saved.cyc
	run -1 "$CYCBPF" report saved.cyc
	[[ $output == *"more data follows"* ]]
}

@test "a profile that was recorded in format 1 still opens" {
	fixture=$ROOT/tests/fixtures/sort.cyc
	run -0 --separate-stderr "$CYCBPF" report "$fixture" --view all --format json
	json_is '.totals.samples > 100 and (.functions[0] | .symbol == "selection_sort" and .share > 90)'
	json_is 'any(.loops[]; .depth == 2 and (.file | endswith("sort.c")))'
	run -0 "$CYCBPF" annotate selection_sort "$fixture"
	[[ $output == *cmp* ]]
}
