#!/bin/bash
# Merges 1,000 of the agent's files. INTERVALS names a directory to copy them from, such as the one
# that the soak keeps; without it, a few are recorded from real programs.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"

if [ -z "${INTERVALS-}" ]; then
	need_root
	INTERVALS=$WORK/recorded
	# shellcheck disable=SC2016
	"$CYCBPF" agent --dir "$INTERVALS" --every 5s -- timeout 20 sh -c 'while :; do
		gzip -c "$0" | gunzip | sort >/dev/null
		python3 -c "print(sum(len(str(n)) for n in range(300000)))" >/dev/null
	done' "$CYCBPF" 2>/dev/null
fi

files=("$INTERVALS"/*.cyc)
mkdir "$WORK/many"
for ((i = 0; i < 1000; i++)); do
	cp "${files[i % ${#files[@]}]}" "$WORK/many/$i.cyc"
done
measure "report on 1,000 files, $(du -sh "$WORK/many" | cut -f1)" "$CYCBPF" report "$WORK/many"
versus "as pprof" "$CYCBPF" export --format pprof -o "$WORK/pprof" "$WORK/many"
