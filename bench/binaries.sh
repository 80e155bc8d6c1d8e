#!/bin/bash
# What names and source lines cost: for a tiny recording, and for a 100 MB binary with DWARF.
. "$(dirname "$0")/common.bash"

# Real code in quantity: copies of cycbpf's own library, each with its symbols made local.
build_large() {
	ld -r --whole-archive "$BUILD/libcycbpf.a" -o "$WORK/part.o"
	objcopy --wildcard --localize-symbol='*' "$WORK/part.o"
	local copies=() size=0

	# Linking drops the relocations and merges the strings.
	while ((size < 100000000)); do
		for _ in $(seq $((size ? (100000000 - size) * ${#copies[@]} / size + 1 : 4))); do
			copies+=("$WORK/part.o")
		done
		cc -fuse-ld=lld -nostdlib -no-pie -Wl,-e,0,--build-id,--unresolved-symbols=ignore-all \
			"${copies[@]}" -o "$WORK/large"
		size=$(stat -c %s "$WORK/large")
	done
}

# spread N: a recording, and a list of addresses, of N blocks spread evenly over the functions.
spread() {
	nm -nS --radix=d "$WORK/large" | awk '$3 ~ /^[tT]$/ && $2 > 64 { print $1 + 0 }' |
		awk -v n="$1" '{ start[NR] = $1 }
			END { for (i = 0; i < n; i++) printf "%#x\n", start[int(i * NR / n) + 1] + i % 60 }' \
			>"$WORK/addresses"
	{
		echo "map $WORK/large"
		awk '{ print "sample " $1 ">" $1 ":3 " $1 ">" $1 ":3" }' "$WORK/addresses"
	} | "$TOOLS/mkperf" "$WORK/large.data"
}

if section "A tiny recording"; then
	"$TOOLS/mkperf" "$WORK/tiny.data" "map $WORKLOADS/sort" 'block main+8..main+20:3'
	measure "cycbpf --version" "$CYCBPF" --version
	versus "report" "$CYCBPF" report "$WORK/tiny.data"
fi

if section "A 100 MB binary with DWARF"; then
	build_large
	for blocks in 200 20000 100000; do
		spread "$blocks"
		measure "report of $blocks blocks" "$CYCBPF" report "$WORK/large.data" --view blocks
		versus "saving it, with inlines and code" "$CYCBPF" report "$WORK/large.data" \
			--view blocks -o "$WORK/large.cyc"
		versus "report of the saved profile" "$CYCBPF" report "$WORK/large.cyc" --view blocks
		versus "addr2line -f -i" addr2line -f -i -e "$WORK/large" "@$WORK/addresses"
	done
fi
