#!/usr/bin/env bats
# The report for reading: what it says first and last, and how it suits the terminal.
# shellcheck disable=SC2016,SC2154
load views

# _Z name of app::detail::Sorter<std::vector<int>, std::greater<int>>::run(std::vector<int>&)
CXX_NAME=_ZN3app6detail6SorterISt6vectorIiSaIiEESt7greaterIiEE3runERS4_
RUST_NAME='_ZN66_$LT$app..table..Table$LT$K$GT$$u20$as$u20$core..fmt..Ordering$GT$4sort17h0123456789abcdefE'

# Records the sort, and then gives its function another name.
record_renamed() {
	cp "$WORKLOADS/sort" sort
	record_sort a.data "$PWD/sort"
	objcopy --redefine-sym "selection_sort=$1" sort
}

@test "the default report answers first, and ends with a command that works" {
	record_sort a.data "$WORKLOADS/sort"
	run -0 "$CYCBPF" report a.data
	[[ ${lines[0]} == "a.data, "*" 5,167 samples "*", 0 lost" ]]
	[[ ${lines[1]} == 99.*"% of the time: the loop at sort.c:12 in selection_sort, ~2"??" trips, 5.4 cycles an iteration." ]]
	grep -E 'selection_sort\+0x62 +sort.c:12 +sort.c:9$' <<<"$output"
	[[ $output != *Findings* ]]
	run -0 closing_command
	[[ ${lines[0]} == "selection_sort: 100.00%"* ]]
}

@test "without a hot loop the answer is a function, and without names a block" {
	"$TOOLS/mkperf" a.data 'map self' 'sample x=90 g+32>g+40:10 h+9>g+8' 'sample f+32>f+8:10 f+32>f+8:10'
	run -0 "$CYCBPF" report a.data
	[[ ${lines[1]} == *"% of the time: the function g in mkperf." ]]
	"$TOOLS/mkperf" a.data 'map /missing/prog 0x10000 0x1000' \
		'sample x=90 0x10120>0x10200:30 0x10050>0x10100:1' \
		'sample 0x10020>0x10008:10 0x10020>0x10008:10'
	run -0 "$CYCBPF" report a.data
	[[ ${lines[1]} == *"% of the time: the block at 0x100 in prog, 30.0 cycles a pass." ]]
	[[ $(prose) == *"With so few samples"*"add --binary with a copy of prog."* ]]
	run -0 closing_command
	[[ $output == *"Hot paths"* ]]
}

@test "every report fits the width, and the default one a screen" {
	local file columns

	record_renamed "$CXX_NAME"
	for file in a.data "$CORPUS"/*.{data,perfscript}; do
		[ -f "$file" ] || continue
		ln -sf "$file" "${file##*/}.link"
		for columns in 60 80 200; do
			echo "$file at $columns"
			COLUMNS=$columns run -0 --separate-stderr "$CYCBPF" report "$file" --view all
			fits "$columns"
		done
		run -0 --separate-stderr "$CYCBPF" report "${file##*/}.link"
		fits 100 40
		COLUMNS=80 LINES=24 run -0 --separate-stderr "$CYCBPF" report "${file##*/}.link"
		fits 80 24
	done
}

@test "a terminal's own size is used, and a narrow one keeps the lines and the nesting" {
	record_sort a.data "$WORKLOADS/sort"
	ln -s "$CYCBPF" cycbpf
	NO_COLOR=1 run -0 on_terminal "stty cols 80 rows 20; ./cycbpf report a.data"
	fits 80 20
	grep -E '~2[45][0-9] +5.4  selection_sort\+0x62 +sort.c:12 +sort.c:9' <<<"$output"
}

@test "colour needs a terminal that wants it, and sparklines a UTF-8 locale" {
	record_sort a.data "$WORKLOADS/sort"
	run -0 on_terminal "$CYCBPF report a.data"
	[[ $output == *$'\e[1;31m'* && $output == *█* ]]
	run -0 on_terminal "NO_COLOR=1 $CYCBPF report a.data; TERM=dumb $CYCBPF report a.data
		$CYCBPF report a.data | cat; $CYCBPF report a.data --format json"
	[[ $output != *$'\e'* ]]
	LC_ALL=C run -0 bash -c '"$0" report a.data --view all; "$0" diff a.data a.data
		"$0" annotate selection_sort a.data' "$CYCBPF"
	[ -z "$(tr -d '\n -~' <<<"$output")" ]
}

@test "C++ and Rust names are shortened for reading, whole in JSON, and accepted as printed" {
	local name

	record_renamed "$CXX_NAME"
	run -0 "$CYCBPF" report a.data
	[[ $output == *" in app::detail::Sorter<>::run,"* && $output == *"Sorter<>::run+0x28..0x56"* ]]
	run -0 closing_command
	run -0 "$CYCBPF" report a.data --format json
	name=$(jq -r '.blocks[0].symbol' <<<"$output")
	[[ $name == "app::detail::Sorter<std::vector<int, std::allocator<int> >, std::greater"* ]]
	for name in "$name,main" "$CXX_NAME" 'app::detail::Sorter<>::run' app::detail::Sorter::run; do
		run -0 --separate-stderr "$CYCBPF" report a.data --format json --symbols "$name"
		json_is '.blocks | length == 6'
	done
	record_renamed "$RUST_NAME"
	run -0 "$CYCBPF" report a.data
	[[ $output == *" in app::table::Table<>::sort,"* && $output != *0123456789abcdef* ]]
	run -0 closing_command
}

@test "findings come with their evidence" {
	"$TOOLS/mkperf" a.data 'map self' 'sample x=300 f+32>g:9 h>f+8' 'sample x=100 f+32>g:9/M h>f+8'
	run -0 "$CYCBPF" report a.data
	[[ $(prose) == *"Findings - The branch at +0x20 in f mispredicts: 100 of the 400 jumps seen (25%). "[!-]* ]]
	"$TOOLS/mkperf" a.data 'map self' 'block x=950 f+8..f+32:5' 'block x=50 f+8..f+32:300'
	run -0 "$CYCBPF" report a.data
	[[ $(prose) == *"- The block at +0x8 in f has a long tail: most passes take under 8 cycles, but 5.0% take 32 or more"* ]]
	"$TOOLS/mkperf" a.data 'map self' 'block x=200 f+8..f+11:300'
	run -0 "$CYCBPF" report a.data
	[[ $(prose) == *"- The block at +0x8 in f mostly waits: 300 cycles for 4 instructions."* ]]
	"$TOOLS/mkperf" a.data 'map self' 'trace 9000*( h+5>f:1 f+30>f+8:9 f+40>h:9 )'
	run -0 "$CYCBPF" report a.data
	[[ $(prose) =~ The\ loop\ at\ \+0x8\ in\ f\ is\ hot\ but\ short:.*at\ ~?2.0\ trips ]]
}

@test "a few passes make no finding" {
	"$TOOLS/mkperf" a.data 'map self' 'sample x=20 f+32>g:5/M h>f+8' 'sample f+32>g:300 h>f+8' \
		'block x=2 g+8..g+11:300'
	run -0 "$CYCBPF" report a.data
	[[ $output != *Findings* ]]
}

@test "hostile names stay text in a terminal, in JSON and in CSV" {
	local evil=$'\e]0;owned\a\e[2J\xc2\x9b1m\xe2\x80\xae\xff"\r' command

	{
		sed "s/least = j;/& \/* $(printf '\e[2J\a') *\//" "$ROOT/tests/workloads/sort.c"
	} >"=$evil.c"
	gcc -g "=$evil.c" -o sort
	record_sort sort.data "$PWD/sort"
	objcopy --redefine-sym "selection_sort=@SUM(1,2)$evil" sort
	"$TOOLS/mkperf" more.data $'process 9 -1+1\e[2J' $'map /x/+cmd|\e[2J 0x1000 0x1000' \
		'sample 0x1020>0x1008:9 0x1020>0x1008:9'
	"$CYCBPF" report sort.data more.data -o "$evil.cyc" >/dev/null
	for command in "report --view all" report "annotate 0x1181" "diff sort.data"; do
		for format in text json csv; do
			# shellcheck disable=SC2086
			"$CYCBPF" $command "$evil.cyc" --format "$format" >>"all.$format" 2>&1
		done
	done
	"$CYCBPF" report "$evil.cyc" --symbols "$evil" >>all.text 2>&1
	python3 - <<-'END'
		import csv, re

		for format in "text", "json", "csv":
		    text = open("all." + format, encoding="utf-8", newline="").read()
		    assert "owned" in text and not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]", text), format
		cells = {cell for row in csv.reader(open("all.csv")) for cell in row}
		assert {cell[:5] for cell in cells} >= {"'@SUM", "'-1+1"}
		assert not [cell for cell in cells if re.match(r" *[=+@]| *-(?![0-9.]+$)", cell)]
	END
	jq -es 'length == 4' all.json
}

@test "the closing command is safe to paste, whatever things are called" {
	local name

	for name in 'a;touch owned' '$(touch owned)' "it's" '-x' $'two\nlines\e'; do
		record_renamed "$name"
		mv a.data "./$name"
		COLUMNS=50 run -0 "$CYCBPF" report --comms "sort,$name" -- "$name"
		run -0 --separate-stderr closing_command
		[[ ${lines[0]} == *": 100.00% of the time"* && ! -e owned ]] || false
	done
}

@test "the closing command keeps to the same processes, and a pipe is told to save" {
	record_thirds a.data
	run -0 "$CYCBPF" report a.data --comms two
	[[ $output == *"annotate h a.data --comms two" ]]
	run -0 "$CYCBPF" report - <a.data
	[[ ${lines[-1]} == *"-o FILE.cyc"* ]]
	run -0 "$CYCBPF" report - -o a.cyc <a.data
	[[ $output == *"annotate f a.cyc" ]]
}

@test "a closed pipe ends the program quietly" {
	local command handling

	record_sort a.data "$WORKLOADS/sort"
	for handling in SIG_DFL SIG_IGN; do
		for command in "report --view all --format "{text,json,csv} "annotate selection_sort" \
			"diff a.data"; do
			# shellcheck disable=SC2086
			run python3 -c "import os, signal, sys
signal.signal(signal.SIGPIPE, signal.$handling)
reader, writer = os.pipe()
os.close(reader)
os.dup2(writer, 1)
os.execv(sys.argv[1], sys.argv[1:])" "$CYCBPF" $command a.data
			[ -z "$output" ] && [[ $status == @(0|141) ]] || false
		done
	done
}
