#!/bin/bash
# Writes the HTML report of 100,000 blocks, and opens it in headless Chromium.
. "$(dirname "$0")/common.bash"

BLOCKS=100000
"$BUILD/bench/synthesise" program $BLOCKS >"$WORK/program.s"
gcc -nostdlib -Wl,--build-id,-z,noexecstack "$WORK/program.s" -o "$WORK/program"
"$BUILD/bench/synthesise" file "$WORK/program" $BLOCKS 100000 >"$WORK/perf.data"
"$CYCBPF" report "$WORK/perf.data" -o "$WORK/profile.cyc" >/dev/null

section "The HTML report of $BLOCKS blocks" || exit 0
measure "write it from a .cyc" "$CYCBPF" report "$WORK/profile.cyc" --format html
mv "$WORK/stdout" "$WORK/report.html"
versus "write JSON of the same views" "$CYCBPF" report "$WORK/profile.cyc" --format json \
	--view blocks,loops,functions,branches
/usr/bin/python3 -B "$ROOT/tests/browser/timing.py" "$WORK/report.html"
