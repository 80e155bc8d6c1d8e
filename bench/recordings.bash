# For the benchmarks of reading recordings.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"

SYNTHESISE=$BUILD/bench/synthesise
PERF_SECONDS=${PERF_SECONDS:-120}

# build_program BLOCKS: $WORK/program, with symbols and a source line for each block.
build_program() {
	[ "$(uname -m)" = x86_64 ] || skip "the generated program is for x86-64"
	"$SYNTHESISE" program "$1" | cc -nostdlib -no-pie -Wl,--build-id -x assembler - -o "$WORK/program"
}

# versus_perf FILE OPTION...: `perf report`, given up on after PERF_SECONDS.
versus_perf() {
	versus "perf report ${*:2}" timeout "$PERF_SECONDS" "$PERF" report --force --stdio -i "$@"
}

versus_reading() {
	versus "merely reading the bytes" dd if="$1" of=/dev/null bs=256K
}

# Every view beside perf's nearest, then every format.
time_views() {
	local file=$1 format

	measure "cyc-hist" "$CYCBPF" report "$file" --view cyc-hist
	versus_reading "$file"
	versus_perf "$file" --total-cycles
	measure "branches" "$CYCBPF" report "$file" --view branches
	versus_perf "$file" -b
	measure "functions" "$CYCBPF" report "$file" --view functions
	versus_perf "$file" --no-branch-stack
	measure "history" "$CYCBPF" report "$file" --view history
	versus_perf "$file" --branch-history
	measure "blocks" "$CYCBPF" report "$file" --view blocks
	measure "loops" "$CYCBPF" report "$file" --view loops
	for format in text json csv html; do
		measure "all views as $format" "$CYCBPF" report "$file" --view all --format "$format"
	done
	measure "saving" "$CYCBPF" report "$file" -o "$WORK/saved.cyc"
	versus "all views of the saved profile" "$CYCBPF" report "$WORK/saved.cyc" --view all
	echo "The recording is $(ratio "$(stat -c %s "$file")" "$(stat -c %s "$WORK/saved.cyc")") times" \
		"the size of the saved profile."
}
