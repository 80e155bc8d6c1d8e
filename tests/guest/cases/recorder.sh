# Both hardware sources must hand over scripted stacks exactly as the PMU had them.
# corpus: skylake-server-pie-cycles.data
# shellcheck shell=dash
use_mock depth=64

# A short stack after a long one leaves a stale tail in the recorder. One entry is the kernel's.
awk 'BEGIN {
	split("64 1 32 0 16 3 63", depths)
	for (stack = 0; stack < 140; stack++) {
		printf "%x", 4096 + stack
		for (i = 0; i < depths[stack % 7 + 1]; i++)
			printf " 0x%s/0x%x/%s/-/-/%d/", i == 9 ? "ffffffff81000000" : sprintf("%x", 8192 + i),
				4096 + stack, i % 3 ? "P" : "M", stack + i + 1
		print ""
	}
}' >script

# replays FILE STACKS ARGUMENT...
replays() {
	local file="$1" stacks="$2"

	shift 2
	mock_pmu once "$file" >expected
	profile --brstack windows "$@" -- mock_pmu spin "$stacks"
	mock_pmu print windows | cmp - expected
	json_is '.totals.lost == 0'
}

replays script 140 --source snapshot -F 500
json_is '.source == "snapshot" and .totals.entries == 20 * 179'
replays script 140 -e cpu/event=0xc4,umask=0x20,period=2000003/
json_is '.source == "records" and .totals.samples == 140 and .totals.entries == 20 * 179'
mock_says last_config $((0x20c4))
# Of each stack with more than nine entries, the one from the kernel breaks the trace.
json_is '(.totals.discarded | add) >= 20 * 4 and all(.blocks[]; .start != "0x0" and .end != "0x0")'

skylake=/corpus/skylake-server-pie-cycles.data
if [ -f $skylake ]; then
	replays $skylake 3740 -c 500009
	json_is '.totals | [.samples, .entries, .cycles] == [3740, 119424, 473896]'
else
	echo "skipped: no corpus, so no real recording is replayed"
fi
mock_says snapshots_in_pmi 0
