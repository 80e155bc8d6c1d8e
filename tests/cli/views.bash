# Recordings for the tests of reports.
load common

export LC_ALL=C.UTF-8
unset COLUMNS LINES NO_COLOR SUDO_USER SUDO_UID

setup() {
	[ "$(uname -m)" = x86_64 ] || skip "these recordings are of x86-64 code"
	cd "$BATS_TEST_TMPDIR" || return
}

# f, g and h each take a third of the cycles. Only h runs in the process "two".
record_thirds() {
	"$TOOLS/mkperf" "$1" 'process 1 one' 'map self' \
		'sample x=50 ip=f+8 f+32>f+8:10 f+32>f+8:10 f+32>f+8:10' \
		'sample x=50 ip=g+8 g+32>g+8:10 g+32>g+8:10 g+32>g+8:10' \
		'process 2 two' 'map self' \
		'sample x=50 ip=h+8 h+32>h+8:10 h+32>h+8:10 h+32>h+8:10'
}

# jumps_of PROGRAM FUNCTION: its direct jumps, one a line, as entries of a script.
jumps_of() {
	objdump -d --no-show-raw-insn "--disassemble=$2" "$1" |
		sed -nE 's/^ *([0-9a-f]+):\sj[a-z]+ +([0-9a-f]+) .*/@0x\1>@0x\2/p'
}

# record_sort OUT PROGRAM [TRIPS [CYCLES]]: the selection sort at -O0, whose inner loop makes TRIPS
# trips (a multiple of 10) with CYCLES for its comparison. One trip in ten finds a lesser number.
record_sort() {
	local out=$1 program=$2 trips=${3:-250} cycles=${4:-4} jumps

	mapfile -t jumps < <(jumps_of "$program" selection_sort)
	local enter=${jumps[1]} skip=${jumps[2]} inner=${jumps[3]} outer=${jumps[4]}

	"$TOOLS/mkperf" "$out" 'process 7 sort' "map $program" \
		"trace 400*( $enter:2 $inner:1 $((trips / 10 - 1))*( 9*( $skip:$cycles $inner:1 ) $inner:9 ) \
			9*( $skip:$cycles $inner:1 ) $skip:$cycles/M $outer:12 )"
}

# fits COLUMNS [LINES]: the last `run`'s output fits such a screen, with a prompt below it.
fits() {
	# shellcheck disable=SC2154
	[ "$(wc -L <<<"$output")" -le "$1" ] && [ "$(wc -l <<<"$output")" -lt "${2:-999999}" ]
}

# Runs a command line with a terminal as its output.
on_terminal() {
	TERM=xterm script -qec "$1" /dev/null </dev/null
}

# A column of the last `run`'s CSV, without its heading.
csv_column() {
	python3 -c 'import csv, sys; [print(row[sys.argv[1]]) for row in csv.DictReader(sys.stdin)]' \
		"$1" <<<"$output"
}

# Runs the command that the last `run`'s report ends with.
closing_command() {
	bash -c "$(sed '1,/^Next, /d' <<<"$output")"
}

# The last `run`'s output as one line, for sentences that may have been wrapped.
prose() {
	tr -s ' \n' ' ' <<<"$output"
}
