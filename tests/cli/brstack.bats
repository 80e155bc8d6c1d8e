# Reading the text of `perf script`.
# shellcheck disable=SC2154
load recordings

MMAP='PERF_RECORD_MMAP2 77/77: [0x401000(0x1000) @ 0x1000 08:01 1 0]: r-xp /nowhere/my program'
STACK='0x401020/0x401010/M/-/-/3/  0x401020/0x401010/P/-/-/5/  0x401004/0x401010/P/-/-/1/ '

# Succeeds if the text holds two samples of $STACK, in the program.
is_two_stacks() {
	report "$1" --view blocks,branches,functions
	json_is '.totals | [.samples, .entries, .cycles] == [2, 6, 18]'
	json_is '[.blocks[] | [.dso, .start, .count, .cycles]] == [["/nowhere/my program", "0x1010", 4, 16]]'
	json_is '.branches[0] | [.count, .mispredicted] == [4, 2]'
	[[ $stderr != *skipped* && $stderr != *"cut short"* ]]
}

@test "text gives the report of the perf.data that it came from" {
	local script=('event cycles period=500' "$CODE" 'lost 7' 'fork 101' 'process 101 child'
		'trace calls=0x401800,0x401900 300*( 5*( 0x401020>0x401010:3 ) 0x401040>0x401010:9/M )')

	mkperf perf.data "${script[@]}"
	mkperf --text perf.txt "${script[@]}"
	[ "$(views_of perf.txt)" = "$(views_of perf.data)" ]
}

@test "entries may have six, seven or eight fields, and paths" {
	for ending in '' / /COND //- /COND/NON_SPEC_CORRECT_PATH; do
		stack=${STACK//\/ /$ending }
		printf '%s\n' "$MMAP" " $stack" " $stack" >perf.txt
		is_two_stacks perf.txt
	done
	stack=$(sed -E 's|0x[0-9]+|&(/nowhere/my program)|g' <<<"$STACK")
	printf '%s\n' "$MMAP" " $stack" " $stack" >perf.txt
	is_two_stacks perf.txt
}

@test "any of perf's fields may stand before the entries" {
	while read -r heading; do
		echo "$heading"
		printf '%s\n' "$MMAP" " $heading $STACK" " $heading $STACK" >perf.txt
		is_two_stacks perf.txt
	done <<-EOF
		77
		401014
		77 401014
		77/78 401014
		cycles:u: 401014
		77 cycles:u:
		77 1000 cycles:u: 401014
		my prog 77 [003] 12.500000: 1000 cycles:u: 401014 main+0x4 (/nowhere/my program)
		worker 78 12.500000: 1000 cpu/event=0xc4,umask=0x20/u: 401014 f(int, int) (/nowhere/x)
		prog 77/78 12.500000123:
	EOF
}

@test "a thread's samples belong to its process, and do not rename it" {
	printf '%s\n' 'PERF_RECORD_COMM exec: server:77/77' "$MMAP" "${MMAP//77/90}2" \
		'PERF_RECORD_FORK(77:78):(77:77)' "worker 78 1.0: $STACK" "server 77 1.1: $STACK" >perf.txt
	is_two_stacks perf.txt
	json_is '[.functions[].comm] | unique == ["server"]'
}

@test "a PID or address alone on a line is not taken for a caller" {
	printf '%s\n' "$MMAP" "${MMAP//77/90}2" '     77 ' $'\t          401014' '                  401808' \
		" $STACK" '' "     77 $STACK" >perf.txt
	is_two_stacks perf.txt
	[[ $stderr != *PID* ]]
	printf '%7s \n %16s\n' 77 40101a 77 40101a >>perf.txt
	report perf.txt
	json_is '.totals.samples == 6'
	[[ $stderr == *"samples without a PID"* ]]
}

@test "the idle task's PID of 0 is a PID" {
	printf '%s\n' 'PERF_RECORD_COMM: server:77/77' "$MMAP" "swapper 0 1 cycles: $STACK" >perf.txt
	report perf.txt --view functions
	json_is '[.functions[] | [.comm, .dso]] == [["swapper", "[unknown]"]]'
}

@test "what an entry does not say stays unknown" {
	for flags in '' /- /-/-/-/0; do
		echo "0x1020/0x1010$flags 0x1020/0x1010$flags" >perf.txt
		report perf.txt --view blocks,branches
		json_is '.branches[0] | [.count, .mispredicted] == [2, null]'
		json_is '.blocks[0] | [.count, .cycles, .avg_cycles] == [1, null, null]'
	done
}

@test "a branch that was not taken, or only on a wrong path, is never counted as taken" {
	echo '0x1030/0x1010/P/-/-/3//- 0x1028/0x1100/MN/-/-/2//- 0x1020/0x1100/PN/-/-/4//-' \
		'0x1018/0x1200/M/-/-/0//SPEC_WRONG_PATH 0x1004/0x1010/P/-/-/1//-' >perf.txt
	report perf.txt --view blocks,branches
	json_is '.totals.entries == 5 and .totals.discarded == {not_taken: 2, wrong_path: 1}'
	json_is '[.branches[].from] | sort == ["0x1004", "0x1030"]'
	json_is '[.blocks[] | [.start, .end, .cycles]] == [["0x1010", "0x1030", 9]]'
}

@test "text reads the same however an editor saved it" {
	local text=("$MMAP" "77 $STACK" "77 $STACK")

	for format in '%s\n' '%s\r\n' '%s\r' '\xef\xbb\xbf%s\n' '\n \n%s \t\n\n' '# a\n; b\n // c\n%s\n'; do
		# shellcheck disable=SC2059
		printf "$format" "${text[@]}" >perf.txt
		is_two_stacks perf.txt
		is_two_stacks <(dd if=perf.txt bs=1 status=none)
	done
	printf '%s\n' "${text[@]}" | head -c -2 >perf.txt
	is_two_stacks perf.txt
	iconv -t UTF-16 perf.txt >wide.txt
	refused wide.txt "is UTF-16; save it as UTF-8"
}

@test "a sample with an empty stack counts, and lines of other kinds are skipped aloud" {
	printf '%s\n' "77 401014 $STACK" '77 401014' 'Warning:' 'Processed 9 events' "77 401014 $STACK" >perf.txt
	report perf.txt
	json_is '.totals.samples == 3'
	[[ $stderr == *"skipped 2 lines that are not samples, from line 3"* ]]
}

@test "text cut short gives the lines before the cut, and a warning" {
	for cut in 0x40 0x401020/ 0x401020/0x4010 0x401020/0x401010/P/-; do
		printf '%s\n%s' "$STACK" "$STACK $cut" >perf.txt
		report perf.txt
		json_is '.totals.entries == 3'
		[[ $stderr == *"perf.txt is cut short in line 2"* ]]
	done
}

@test "a corrupt line is refused, by its number" {
	for entry in 0x401020/0x40zz10/P 0x401020 0x12345678123456789/0x1 junk 0x1/0x2/Q; do
		printf '%s\r\n' "$STACK" "$STACK $entry $STACK" >perf.txt
		refused perf.txt "perf.txt:2: not a branch entry: $entry"
	done
	printf '%s\n' "$STACK" 'PERF_RECORD_MMAP2 77/77: [0x4010' >perf.txt
	refused perf.txt "perf.txt:2: a malformed record"
	printf '%s\n%s\0\0\0%s\n' "$STACK" "$STACK" "$STACK" >perf.txt
	refused perf.txt "perf.txt:2: a NUL byte"
}
