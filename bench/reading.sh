#!/bin/bash
# Reading recordings, with every view and format and in every form, beside perf.
# shellcheck source=bench/recordings.bash
. "$(dirname "$0")/recordings.bash"

REAL=$CORPUS/skylake-server-pie-cycles.data
"$PERF" --version || true

if [ ! -f "$REAL" ]; then
	echo "skipped the real recordings: there is no $REAL"
else
	if section "3,740 real samples"; then
		time_views "$REAL"
	fi
	if section "A million real samples"; then
		"$SYNTHESISE" repeat "$REAL" 1000000 >"$WORK/perf.data"
		time_views "$WORK/perf.data"
	fi
fi

if section "A million samples of 100,000 blocks"; then
	build_program 100000
	"$SYNTHESISE" file "$WORK/program" 100000 1000000 >"$WORK/perf.data"
	time_views "$WORK/perf.data"
fi

if section "A million samples of 1,000 blocks, in each form"; then
	build_program 1000
	for form in file pipe zstd text; do
		"$SYNTHESISE" "$form" "$WORK/program" 1000 1000000 >"$WORK/$form"
		measure "branches from $form" "$CYCBPF" report "$WORK/$form" --view branches
		versus_reading "$WORK/$form"
		[ "$form" = text ] || versus_perf "$WORK/$form" -b
		rm "$WORK/$form"
	done
fi
