#!/bin/bash
# From sums to the rows of the default views, for flat profiles of growing size.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"

for functions in 1000 10000 100000; do
	section "$functions functions" || continue
	for source in lookahead snapshot records; do
		"$BUILD/bench/analysis" $functions $source
	done
done
