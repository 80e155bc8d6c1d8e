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
	command -v llvm-bolt-19 >/dev/null || continue
	bolt='llvm-bolt-19 program --aggregate-only -o fdata'
	measure "export, then BOLT's aggregation" \
		sh -c "'$CYCBPF' export --format bolt -o out perf.data && $bolt --pa -p out"
	versus "BOLT through perf, unweighted" sh -c "$bolt --ignore-build-id -p perf.data"
done
