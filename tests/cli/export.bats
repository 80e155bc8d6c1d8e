#!/usr/bin/env bats
# Exports of generated recordings. tests/interop gives live ones to the tools themselves.

load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$WORKLOADS/sort" test
}

# address PROGRAM SYMBOL [PLUS]: in hexadecimal, as nm has it.
address() {
	printf %x $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }') + ${3:-0}))
}

# 100 windows of two branches. Their one block counts double, for that which the older one hides.
record() {
	"$TOOLS/mkperf" run.data "map $PWD/$1" "sample x=100 main+20>main+30 main+4>main+8"
}

@test "bolt gets ELF addresses, counts and mispredicts" {
	"$TOOLS/mkperf" run.data "map $PWD/test" "sample x=93 main+20>main+30 main+4>main+8" \
		"sample x=7 main+20>main+30/M main+4>main+8"
	run -0 --separate-stderr "$CYCBPF" export --format bolt -o - run.data
	[ "$output" = "B $(address test main 4) $(address test main 8) 100 0
B $(address test main 20) $(address test main 30) 100 7
F $(address test main 8) $(address test main 20) 200" ]
}

@test "each tool gets its own address base, whatever the linker and PIE or not" {
	cc -O0 -fPIC -c "$ROOT/tests/workloads/sort.c"
	for linker in bfd lld mold; do
		for kind in -pie -no-pie -shared; do
			cc "-fuse-ld=$linker" "$kind" sort.o -o program
			record program
			first=$(readelf -lW program | awk '$1 == "LOAD" { print $3; exit }')
			code=$(readelf -lW program | awk '$1 == "LOAD" && / E / { print $3; exit }')
			for pair in "autofdo $((first))" "llvm $((code & ~0xfff))"; do
				read -r format base <<<"$pair"
				at() { address program main $(($1 - base)); }
				run -0 --separate-stderr "$CYCBPF" export --format "$format" -o - run.data
				[ "${lines[*]}" = "1 $(at 8)-$(at 20):200 $([ "$format" = llvm ] ||
					echo '0 ')2 $(at 4)->$(at 8):100 $(at 20)->$(at 30):100" ]
			done
		done
	done
}

@test "bolt is told of calls from outside, and of the ranges that they enter" {
	"$TOOLS/mkperf" run.data "map $PWD/test" "map /other.so 0x7000 0x1000" \
		"sample x=10 main+20>0x7010 0x7020>main+8"
	run -0 --separate-stderr "$CYCBPF" export --format bolt --dso test -o - run.data
	[ "$output" = "B $(address test main 20) X:0 10 0
B X:0 $(address test main 8) 10 0
f $(address test main 8) $(address test main 20) 20" ]
}

@test "ranges in the PLT are left out, since BOLT takes them for mismatches" {
	stub=$(objdump -d test | awk '/<malloc@plt>:|<rand@plt>:/ { print $1; exit }')
	away=$((0x$stub - 0x$(address test _init)))
	"$TOOLS/mkperf" run.data "map $PWD/test" "map /other.so 0x7000 0x1000" \
		"sample x=10 _init+$away>0x7010 main+4>_init+$away"
	run -0 --separate-stderr "$CYCBPF" export --format bolt --dso test -o - run.data
	[ "$output" = "B $(address test _init $away) X:0 10 0
B $(address test main 4) $(address test _init $away) 10 0" ]
}

@test "windows triggered by time are weighted" {
	# Both loops run equally often, but the slow one is sampled nine times as much.
	fast=$(printf 'main+20>main+8:1 %.0s' {1..8})
	slow=$(printf 'main+60>main+40:9 %.0s' {1..8})
	"$TOOLS/mkperf" run.data "event cycles period=1000" "map $PWD/test" \
		"sample x=1000 ip=main+8 $fast" "sample x=9000 ip=main+40 $slow"
	run -0 --separate-stderr "$CYCBPF" export --format bolt -o - run.data
	awk '$1 == "B" { count[n++] = $4 } END { exit !(n == 2 && count[0] > 0.9 * count[1] &&
		count[1] > 0.9 * count[0]) }' <<<"$output"
}

@test "recordings are merged, and a thin profile is said to be thin" {
	record test
	run -0 "$CYCBPF" export --format bolt -o out run.data run.data
	[[ $output == *"400 sampled branches"*"too few"* ]]
	grep -q '^B .* 200 0$' out

	"$TOOLS/mkperf" run.data "map $PWD/test" "sample x=50000 main+20>main+30 main+4>main+8"
	run -0 "$CYCBPF" export --format bolt -o out run.data
	[[ $output != *"too few"* ]]
}

@test "a binary with no samples is an error that lists the candidates and writes nothing" {
	record test
	echo earlier >out
	run -1 "$CYCBPF" export --format llvm --dso absent -o out run.data
	[[ $output == *"'absent'"*"200 branches  $PWD/test"* ]]
	[ "$(cat out)" = earlier ]
}

@test "an ambiguous --dso lists the candidates, and a path or build ID settles it" {
	mkdir old
	cc -O1 "$ROOT/tests/workloads/sort.c" -o old/test
	"$TOOLS/mkperf" run.data "map $PWD/test" "sample x=3 main+20>main+30 main+4>main+8" \
		"process 101 test" "map $PWD/old/test" "sample x=5 main+20>main+30 main+4>main+8"
	run -1 "$CYCBPF" export --format bolt --dso test -o out run.data
	[[ $output == *ambiguous*"$PWD/old/test"*"$PWD/test"* ]]
	run -1 "$CYCBPF" export --format bolt -o out run.data
	[ ! -e out ]

	"$CYCBPF" export --format bolt --dso ./test -o out run.data
	grep -q '^B .* 3 0$' out
	id=$(readelf -n old/test | awk '/Build ID/ { print substr($3, 1, 8) }')
	"$CYCBPF" export --format bolt --dso "$id" -o out run.data
	grep -q '^B .* 5 0$' out
}

@test "a binary that was not found is refused, since its addresses would be file offsets" {
	record test
	mv test moved
	run -1 "$CYCBPF" export --format bolt -o out run.data
	[[ $output == *"was not found"*--binary* ]]
	"$CYCBPF" export --format bolt --binary moved -o out run.data
	grep -q "^F $(address moved main 8) " out
}

@test "pprof is gzipped, and is an error if nothing passes the filters" {
	record test
	"$CYCBPF" export --format pprof -o out run.data
	gunzip <out | grep -qa 'sort\.c'
	run -1 "$CYCBPF" export --format pprof --comms nobody -o out run.data
	run -1 "$CYCBPF" export --format pprof --dso absent -o out run.data
}

@test "neither the recording nor the program is overwritten" {
	record test
	run -2 "$CYCBPF" export --format bolt -o ./run.data run.data
	run -1 "$CYCBPF" export --format bolt -o test run.data
	cp test copy
	run -2 "$CYCBPF" export --format bolt --binary copy -o copy run.data
	cmp test "$WORKLOADS/sort"
}

@test "wrong usage says what is missing" {
	run -2 "$CYCBPF" export -o out run.data
	[[ $output == *--format* ]]
	run -2 "$CYCBPF" export --format blot -o out run.data
	[[ $output == *"bolt"* ]]
	run -2 "$CYCBPF" export --format bolt run.data
	[[ $output == *"-o FILE"* ]]
	run -2 "$CYCBPF" export --format bolt -o out
	[[ $output == *recordings* ]]
}
