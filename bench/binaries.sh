#!/bin/bash
# What names and source lines cost: for a tiny recording, a 100 MB binary with DWARF, and live runs.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"

# Real code in quantity: cycbpf itself, with copies of its library whose symbols are made local.
build_large() {
	local copies=() size=0 libraries

	[ ! -f "$WORK/large" ] || return 0
	ld -r --whole-archive "$BUILD/libcycbpf.a" -o "$WORK/whole.o"
	objcopy --wildcard --localize-symbol='*' "$WORK/whole.o" "$WORK/part.o"
	mapfile -t libraries < <(ldd "$CYCBPF" | awk '$2 == "=>" { print $3 }')
	# Linking drops the relocations and merges the strings.
	while ((size < 100000000)); do
		for _ in $(seq $((size ? (100000000 - size) * ${#copies[@]} / size + 1 : 4))); do
			copies+=("$WORK/part.o")
		done
		cc -fuse-ld=lld -no-pie -Wl,--build-id "${copies[@]}" "$BUILD"/src/cli/*.o \
			"$WORK/whole.o" "${libraries[@]}" -liberty -o "$WORK/large"
		size=$(stat -c %s "$WORK/large")
	done
}

# after_sampling LABEL COMMAND...: profiles it, and times what cycbpf does once it has ended.
after_sampling() {
	local run us least=

	for ((run = 0; run < RUNS; run++)); do
		# shellcheck disable=SC2016
		"$CYCBPF" -F 1000 -- bash -c '"$@" >/dev/null; echo "${EPOCHREALTIME/./}" >"$0"' \
			"$WORK/ended" "${@:2}" >"$WORK/stdout" 2>"$WORK/stderr"
		us=$((${EPOCHREALTIME/./} - $(<"$WORK/ended")))
		least=$((us < ${least:-us + 1} ? us : least))
	done
	printf '%-44s %6d ms  %s\n' "$1" $((least / 1000)) "$(grep -o '[0-9,]* samples' "$WORK/stdout" | head -n 1)"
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
	for blocks in 200 2000 20000; do
		spread "$blocks"
		measure "report of $blocks blocks" "$CYCBPF" report "$WORK/large.data" --view blocks
		versus "saving it, with inlines and code" "$CYCBPF" report "$WORK/large.data" \
			--view blocks -o "$WORK/large.cyc"
		versus "report of the saved profile" "$CYCBPF" report "$WORK/large.cyc" --view blocks
		versus "addr2line -f -i" addr2line -f -i -e "$WORK/large" "@$WORK/addresses"
	done
fi

if section "From the end of sampling to the report"; then
	need_root
	build_large
	spread 20000
	after_sampling "the 100 MB binary" \
		"$WORK/large" report "$WORK/large.data" --view all --format json
	after_sampling python3 "${PYTHON:-python3}" -c 'import json, re, time
while time.process_time() < 5:
	rows = [{"a": i, "b": str(i) * 3} for i in range(5000)]
	re.findall(r"\d+", json.dumps(sorted(json.loads(json.dumps(rows)), key=str)))'
fi
