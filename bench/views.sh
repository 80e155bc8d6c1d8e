#!/bin/bash
# annotate and diff beside perf's, and what each format costs, from small profiles to very large.
# shellcheck source=bench/recordings.bash
. "$(dirname "$0")/recordings.bash"

# record OUT PROGRAM BLOCKS SAMPLES
record() {
	"$SYNTHESISE" file "$WORK/$2" "$3" "$4" >"$WORK/$1"
}

time_commands() {
	local old=$WORK/old.data new=$WORK/new.data format

	measure "annotate" "$CYCBPF" annotate f100 "$old"
	versus "perf annotate --stdio2" timeout "$PERF_SECONDS" "$PERF" annotate --force --stdio2 \
		-i "$old" f100
	measure "diff" "$CYCBPF" diff "$old" "$new"
	versus "perf diff -c cycles" timeout "$PERF_SECONDS" "$PERF" diff --force -c cycles \
		--cycles-hist "$old" "$new"
	measure "diff of two builds" "$CYCBPF" diff "$old" "$WORK/rebuilt.data"
	measure "diff as json" "$CYCBPF" diff "$old" "$new" --format json

	"$CYCBPF" report "$old" -o "$WORK/old.cyc" >/dev/null
	measure "annotate a .cyc" "$CYCBPF" annotate f100 "$WORK/old.cyc"
	measure "the default report of a .cyc" "$CYCBPF" report "$WORK/old.cyc"
	for format in text json csv; do
		versus "every row as $format" "$CYCBPF" report "$WORK/old.cyc" --format "$format" \
			--top 1000000000
	done
	versus "sorted by name" "$CYCBPF" report "$WORK/old.cyc" --sort symbol
}

"$PERF" --version || true
for size in 1000:10000 1000:1000000 100000:100000 1000000:300000; do
	blocks=${size%:*} samples=${size#*:}
	section "$blocks blocks, $samples samples" || continue
	build_program "$blocks"
	"$SYNTHESISE" program "$blocks" |
		cc -nostdlib -no-pie -Wl,--build-id,-Ttext=0x800000 -x assembler - -o "$WORK/rebuilt"
	record old.data program "$blocks" "$samples"
	record new.data program "$blocks" $((samples * 9 / 10))
	record rebuilt.data rebuilt "$blocks" "$samples"
	time_commands
done
