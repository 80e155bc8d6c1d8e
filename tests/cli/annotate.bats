#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load views

# record_inlined OUT DIRECTORY: a loop in total() that runs an inlined function, whose header is in
# the directory: either . or include/c++.
record_inlined() {
	local jump

	mkdir -p include/c++
	printf 'static inline long scramble(long x)\n{\n\treturn x * x ^ x >> 7;\n}\n' |
		tee scramble.h >include/c++/scramble.h
	printf '%s\n' '#include <scramble.h>' 'long total(long sum)' '{' '	while (sum % 1000)' \
		'		sum = scramble(sum) + 1;' '	return sum;' '}' 'int main(void) { return 0; }' >total.c
	gcc -O1 -g -I"$2" total.c -o total
	jump=$(jumps_of total total | tail -n 1)
	"$TOOLS/mkperf" "$1" "map $PWD/total" "sample x=20 $jump:9 $jump:9 $jump:9"
}

@test "source and instructions have their runs, cycles, IPC, taken shares and loops" {
	record_sort a.data "$WORKLOADS/sort"
	run -0 --separate-stderr "$CYCBPF" annotate selection_sort a.data
	[ -z "$stderr" ]
	fits 100
	[[ ${lines[0]} == "selection_sort: 100.00% of the time"* ]]
	[[ ${lines[1]} =~ time\ +runs\ +cycles\ +IPC\ +taken\ +missed ]]
	grep -E '│ +loop: 99.[0-9]+%, ~2[45][0-9] trips, 5.4 cycles/iter' <<<"$output"
	grep -F 'sort.c:13  if (numbers[j] < numbers[least])' <<<"$output"
	grep -E '~(99|100)k +3.3 +│┌ +\+0x28 +mov' <<<"$output"
	grep -E ' 4.0 +90.[0-9]+% +0.4[0-9]% +││ +\+0x56 +j.*<\+0x5e>' <<<"$output"
	grep -E ' 99.[56][0-9]% +│└ +\+0x68 +jl' <<<"$output"
	grep -E ' 12.0 .* └ +\+0xd6 +jl' <<<"$output"
	COLUMNS=80 LC_ALL=C run -0 "$CYCBPF" annotate selection_sort a.data
	fits 80
	grep -E ' \|\\ +\+0x68 +jl' <<<"$output"
}

@test "JSON and CSV have objdump's instructions, whose shares add up to the function's" {
	record_sort a.data "$WORKLOADS/sort"
	objdump -d --no-show-raw-insn --disassemble=selection_sort "$WORKLOADS/sort" |
		sed -nE 's/^ *([0-9a-f]+):\s.*/0x\1/p' >addresses
	run -0 "$CYCBPF" annotate selection_sort a.data --format json
	jq -r '.annotations[].instructions[].address' <<<"$output" | diff - addresses
	json_is '.annotations[0] | (.instructions | map(.share) | add) - .share | fabs < 0.01'
	json_is '.annotations[0].instructions[0] | [.share, .executions, .avg_cycles] | all(. == null)'
	run -0 "$CYCBPF" annotate selection_sort a.data --format csv
	csv_column address | tail -n +2 | diff - addresses
	csv_column source | grep -x ' *least = j;'
}

@test "cycles and taken shares are those of perf's worked example" {
	"$TOOLS/mkperf" a.data 'map self' 'block x=3 f+8..f+15:4' 'block f+8..f+23:16' \
		'block x=2 f+12..f+23:6'
	run -0 "$CYCBPF" annotate f a.data --format json
	json_is '.annotations[0].instructions | [.[8, 12, 16, 24].count] == [4, 6, 3, 0] and
		[.[15, 23].avg_cycles | floor] == [4, 9]'
}

@test "samples of a clock put the time on their own instructions" {
	"$TOOLS/mkperf" a.data 'event cpu-clock period=1000000' 'map self' \
		'sample x=30 ip=f+10 f+32>f+8 f+32>f+8' 'sample x=10 ip=f+20 f+32>f+8 f+32>f+8'
	run -0 "$CYCBPF" annotate f a.data --format json
	json_is '.annotations[0].instructions | [.[9, 10, 20].share] == [null, 75, 25]'
}

@test "long stretches that never ran are folded, unless --full is given" {
	record_thirds a.data
	run -0 "$CYCBPF" annotate f a.data
	[[ $output == *"... 27 instructions not seen"* && $output != *+0x30* ]]
	run -0 "$CYCBPF" annotate f a.data --full
	[ "$(grep -c '+0x' <<<"$output")" = 64 ]
}

@test "an inlined function is named, and a library's goes by the line that called it" {
	record_inlined a.data .
	run -0 "$CYCBPF" annotate total a.data
	[[ $output == *"scramble.h:3 (scramble)  return x * x"* ]]
	run -0 "$CYCBPF" report a.data --view blocks --format json
	json_is '.blocks[0] | [.symbol, .inlined, .line] == ["total", "scramble", 3]'
	run -0 "$CYCBPF" report a.data
	[[ $output == *"scramble.h:3 (scramble)"* ]]
	record_inlined a.data "$PWD/include/c++"
	run -0 "$CYCBPF" annotate total a.data
	[[ $output == *"total.c:5 > scramble  sum = scramble(sum) + 1;"* ]]
	run -0 "$CYCBPF" report a.data
	[[ $output == *"the loop at total.c:4 in total"*"total.c:4-5 > scramble"* ]]
}

@test "without the source there is the disassembly, and a saved profile needs no binary" {
	cp "$ROOT/tests/workloads/sort.c" .
	gcc -g sort.c -o sort
	record_sort a.data "$PWD/sort"
	"$CYCBPF" report a.data -o a.cyc >/dev/null
	[ "$("$CYCBPF" annotate selection_sort a.data)" = "$("$CYCBPF" annotate selection_sort a.cyc)" ]
	rm sort sort.c
	run -0 "$CYCBPF" annotate selection_sort a.cyc
	[[ ${lines[1]} == "No source to show: "* && $output == *sort.c:13$'\n'*cmp* ]]
	mkfifo sort.c
	run -0 timeout 60 "$CYCBPF" annotate selection_sort a.cyc
	[[ ${lines[1]} == "No source to show: "* ]]
}

@test "a source file with CRLF and a BOM reads like a clean one" {
	cp "$ROOT/tests/workloads/sort.c" .
	gcc -g sort.c -o sort
	record_sort a.data "$PWD/sort"
	"$CYCBPF" annotate selection_sort a.data >clean
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' sort.c
	"$CYCBPF" annotate selection_sort a.data | diff - clean
}

@test "a function is found in a moved binary, and by an address where it has no name" {
	cp "$WORKLOADS/sort" sort
	record_sort a.data "$PWD/sort"
	mv sort moved
	run -0 "$CYCBPF" annotate selection_sort a.data --binary moved
	[[ $output == *"sort.c:13  if"* && $output != *warning* ]]
	strip moved -o sort
	run -0 "$CYCBPF" report a.data
	[[ $output == *"build sort with -g"* ]]
	run -0 closing_command
	[[ ${lines[0]} =~ ^0x[0-9a-f]+:\ 100.00% && $output == *cmp* ]]
}

@test "a mistyped function gets a suggestion" {
	record_sort a.data "$WORKLOADS/sort"
	run -1 "$CYCBPF" annotate selection-sort a.data
	[[ $output == *"did you mean 'selection_sort'?" ]]
	run -1 "$CYCBPF" annotate selection_sort a.data --dsos libc.so.6
	[[ ${lines[1]} == *"no sampled function that the filters pass"* ]]
}
