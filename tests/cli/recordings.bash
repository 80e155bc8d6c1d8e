# For the tests of reading recordings.
load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

mkperf() {
	"$TOOLS/mkperf" "$@"
}

# Code at 0x401000 whose file is nowhere, so that reports give its offsets: 0x1000 and up.
# shellcheck disable=SC2034
CODE='map /nowhere/program 0x401000 0x100000 0x1000'

# report ARGUMENT...: leaves the JSON in $output and the messages in $stderr.
report() {
	run -0 --separate-stderr "$CYCBPF" report --format json "$@"
}

# Every view of a recording, without what names the file.
views_of() {
	"$CYCBPF" report --format json --view all "$@" 2>/dev/null | jq -ceS 'del(.title)'
}

# refused FILE PATTERN: one line on stderr names the file and matches, and there is no report.
# shellcheck disable=SC2154
refused() {
	run -1 --separate-stderr "$CYCBPF" report "$1"
	[ -z "$output" ]
	[ "${#stderr_lines[@]}" = 1 ]
	[[ $stderr == *"$1"* && $stderr == *$2* ]]
}

# patch_bytes FILE OFFSET BYTES, with the escapes of printf's %b.
patch_bytes() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# The 64-bit number at an offset of a file.
word_at() {
	od -An -tu8 -j "$2" -N8 "$1" | tr -d ' '
}
