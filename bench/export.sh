#!/bin/bash
# Each export, from a small and a large recording, beside the route through perf where there is one.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"

cd "$WORK"
for size in "1000 10000" "100000 100000"; do
	read -r blocks samples <<<"$size"
	section "$blocks blocks, $samples samples" || continue
	"$BUILD/bench/synthesise" program "$blocks" | cc -nostdlib -static -x assembler - -o program
	"$BUILD/bench/synthesise" file "$WORK/program" "$blocks" "$samples" >perf.data
	for format in pprof autofdo llvm bolt; do
		measure "export --format $format" "$CYCBPF" export --format $format -o out perf.data
	done
	# What BOLT and llvm-profgen wait for when they are given perf.data.
	versus "perf script" "$PERF" script -i perf.data -F pid,ip,brstack
done
