#!/bin/bash
# The seeds are what follows the 24-byte header, decompressed.
"$BUILD/tests/tools/mkperf" - 'event cycles period=1000' "map $BUILD/tests/workloads/sort" \
	'trace calls=main+9 9*( 7*( main+24>main+8:5/M ) main+40>main:1 )' |
	"$BUILD/cycbpf" report - -o generated.cyc >/dev/null
for file in generated.cyc "$(dirname "$0")"/../fixtures/cyc/*.cyc; do
	tail -c +25 "$file" | zstd -dcq >"$(basename "$file" .cyc)"
done
rm generated.cyc
