#!/usr/bin/env bats
# The .cyc file.
load common

RELEASED=$ROOT/tests/fixtures/cyc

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

# wrap FRAME: prints a .cyc file with a sound header around that zstd frame.
wrap() {
	head -c 12 saved.cyc
	python3 -c 'import struct, sys, zlib
frame = sys.stdin.buffer.read()
sys.stdout.buffer.write(struct.pack("<IQ", zlib.crc32(frame), len(frame)) + frame)' <"$1"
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

@test "every view of a saved profile equals the original's, for each real recording" {
	need_corpus
	for file in "$CORPUS"/*.data "$CORPUS"/*.perfscript; do
		"$CYCBPF" report "$file" --view all --format json >original
		"$CYCBPF" report "$file" -o saved.cyc >/dev/null
		"$CYCBPF" report saved.cyc --view all --format json | cmp original -
	done
}

@test "a million real samples are saved in a thousandth of their size" {
	need_corpus
	"$BUILD/bench/synthesise" repeat "$CORPUS/skylake-server-pie-cycles.data" 1000000 >perf.data
	"$CYCBPF" report perf.data --view all --format json -o saved.cyc >original
	stat -c '%n %s' perf.data saved.cyc
	(($(stat -c %s saved.cyc) * 1000 < $(stat -c %s perf.data)))
	rm perf.data
	run -0 --separate-stderr "$CYCBPF" report saved.cyc --view all --format json
	json_is '.totals.samples == 1000000'
	cmp original - <<<"$output"
}

@test "saving a saved profile gives the same bytes, readable by the owner alone" {
	umask 0
	"$CYCBPF" report - -o again.cyc <saved.cyc >/dev/null
	cmp saved.cyc again.cyc
	[ "$(stat -c %a again.cyc)" = 600 ]
}

@test "many profiles add up alike, however they are named" {
	mkdir many
	for i in {10..49}; do
		"$TOOLS/mkperf" - "map $PWD/sort" "block x=$i main+$((i % 7))..main+20:$i" |
			"$CYCBPF" report - -o "many/$i.cyc" >/dev/null
	done
	files=(many/*)
	"$CYCBPF" report - "${files[@]:1}" -o one-by-one.cyc <"${files[0]}" >/dev/null
	"$CYCBPF" report many -o folder.cyc >/dev/null
	"$CYCBPF" report "${files[@]}" -o listed.cyc >/dev/null
	cmp one-by-one.cyc folder.cyc
	cmp one-by-one.cyc listed.cyc

	echo >>many/45.cyc
	run -1 "$CYCBPF" report many
	[[ $output == *"45.cyc is corrupt"* ]]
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

@test "a debug file alone names what was saved of a stripped program" {
	everything perf.data >original
	objcopy --only-keep-debug sort sort.debug
	strip sort
	"$CYCBPF" report perf.data -o poor.cyc >/dev/null
	rm sort
	run -0 --separate-stderr "$CYCBPF" report poor.cyc --binary sort.debug -o rich.cyc
	[ -z "$stderr" ]
	everything rich.cyc | diff original -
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

@test "a file past the limit on size is refused before it is unpacked" {
	head -c 1025M /dev/zero | zstd -1q --stream-size=$((1025 << 20)) >frame
	wrap frame >huge.cyc
	run -1 prlimit --cpu=2 "$CYCBPF" report huge.cyc
	[ "$output" = "cycbpf: huge.cyc holds more than the limit of 1024 MiB" ]
}

@test "control characters in a saved profile do not reach the terminal" {
	tail -c +25 "$RELEASED/0.1.0-scripted.cyc" | zstd -dc |
		LC_ALL=C sed -E 's/fast|main|sort|perf|ring|core/\x1b[2J/g' >message
	zstd -q message
	wrap message.zst >evil.cyc
	for command in 'report --view all' 'report --view functions --format csv' 'diff evil.cyc'; do
		# shellcheck disable=SC2086
		run -0 "$CYCBPF" $command evil.cyc
		[[ $output == *2J* && $output != *$'\e'* ]]
	done
}

@test "a write that fails leaves the old file whole, and no other" {
	mkdir out
	cp saved.cyc out
	run -1 bash -c 'trap "" XFSZ; exec prlimit --fsize=200 "$@"' - \
		"$CYCBPF" report perf.data perf.data -o out/saved.cyc
	[[ $output == *"cannot write out/saved.cyc: File too large"* ]]
	cmp saved.cyc out/saved.cyc
	[ "$(ls -A out)" = saved.cyc ]
}

@test "the profiles of every release load whole" {
	for file in "$RELEASED"/*.cyc; do
		"$TOOLS/cyc_sums" "$file" >sums
		# Shows each old line that is gone, unless it is of a cap that has been raised.
		# shellcheck disable=SC2016
		run -0 awk 'NR == FNR { now[$0]; if ($1 == "cap") cap[$2] = $3; next }
			$1 == "cap" ? cap[$2] < $3 : !($0 in now)' sums "${file%.cyc}.sums"
		[ -z "$output" ]
	done
}

@test "the profiles of every release give every view, in every format" {
	for file in "$RELEASED"/*.cyc; do
		samples=$(awk '$1 == "samples" { print $2 }' "${file%.cyc}.sums")
		run -0 --separate-stderr "$CYCBPF" report "$file" "$file" --view all --format json
		json_is ".totals.samples == 2 * $samples"
		json_is '[.blocks, .loops, .functions, .branches, .history] | all(length > 0)'
		json_is '.blocks[0].file | endswith("sort.c")'
		symbol=$(jq -r '.functions[0].symbol' <<<"$output")
		for view in blocks loops functions branches history; do
			"$CYCBPF" report "$file" --view "$view" | grep "$symbol"
			"$CYCBPF" report "$file" --view "$view" --format csv | grep "$symbol"
		done
		"$CYCBPF" report "$file" --format html | grep -c '</html>'
		"$CYCBPF" annotate "$symbol" "$file" | grep cmp
		"$CYCBPF" diff "$file" "$file" --format json | grep -c "$symbol"
		"$CYCBPF" export --format pprof -o - "$file" | gunzip | grep -ac "$symbol"
	done
	for file in "$RELEASED"/*-scripted.cyc; do
		run -0 "$CYCBPF" report "$file" --view cyc-hist,blocks --format json
		json_is '.cyc_hist[0].num_aggr > 0 and .totals.lost == 7'
		json_is '[.blocks[] | [.core_type, .min_cycles]] | unique |
			contains([["cpu_core", 4], ["cpu_atom", 9]])'
	done
}

# A saved profile knows its binary by a checksum of the code, which a later release must match.
@test "the checksum of a binary's code is the one that the first release saved" {
	[ "$(uname -m)" = x86_64 ] || skip "assembles x86 code"
	echo '.globl f; .type f, @function; f: .fill 64, 1, 0x90; .size f, 64' | as -o f.o
	ld -e f -Ttext=0x401000 f.o -o f
	"$TOOLS/mkperf" - "map $PWD/f" 'sample f+9>f:1 f+9>f:1' | "$CYCBPF" report - -o f.cyc
	tail -c +25 f.cyc | zstd -dc | od -An -v -tx1 | tr -d ' \n' | grep 84f24b693fe6f58e
}
