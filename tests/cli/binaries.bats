#!/usr/bin/env bats
# Finding binaries, and reading names and lines from them.
load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >prog.c <<-'END'
		#include <stdlib.h>
		static inline __attribute__((always_inline)) int inner(volatile int *p)
		{
			return *p * FACTOR + 1;
		}
		static __attribute__((noinline)) int HIDDEN(volatile int *p)
		{
			return inner(p);
		}
		int main(int argc, char **argv)
		{
			return HIDDEN(&argc) + atoi(argv[0]) + rand();
		}
	END
	build right
	build wrong -DFACTOR=77 -DHIDDEN=impostor
}

# build OUTPUT [FLAG...]
build() {
	"${COMPILER:-cc}" -g -O1 -w -Wl,--build-id -DFACTOR=3 -DHIDDEN=hidden "${@:2}" \
		"$BATS_FILE_TMPDIR/prog.c" -o "$1"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	unset PERF_BUILDID_DIR
	RIGHT=$BATS_FILE_TMPDIR/right WRONG=$BATS_FILE_TMPDIR/wrong
	stderr=
}

id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# id_path ELF: .build-id/12/3456...
id_path() {
	id_of "$1" | sed 's|^..|.build-id/&/|'
}

address_of() {
	printf '0x%x' "0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')"
}

# record ELF [MAP-OPTION...]: writes perf.data, with one block at the start of hidden().
record() {
	"$TOOLS/mkperf" perf.data "map $*" 'sample x=3 hidden+1>main:4 main+4>hidden:2'
}

report() {
	run -0 --separate-stderr "$CYCBPF" report --format json --view blocks "$@"
}

# Succeeds if the report has the name, the line and the inlined function, and nothing was said.
is_complete() {
	json_is '.blocks[0] | .symbol == "hidden" and .line == 4 and (.file | endswith("/prog.c"))'
	json_is '.blocks[0].inlined | tostring | contains("inner")'
	[ -z "$stderr" ]
}

is_nameless() {
	json_is '.blocks[0] | .symbol == null and .line == null and .count == 3'
}

# put FROM TO
put() {
	install -D "$1" "$2"
}

# split ELF: leaves it stripped in ./prog, and the rest in ./prog.debug.
split() {
	objcopy --only-keep-debug "$1" prog.debug
	strip -o prog "$1"
}

@test "bfd, lld and mold give the same names and lines, at objdump's addresses" {
	for linker in bfd lld mold; do
		for position in -pie -no-pie; do
			build prog "-fuse-ld=$linker" "$position"
			record "$PWD/prog"
			report perf.data
			is_complete
			json_is ".blocks[0].start == \"$(address_of prog hidden)\""
		done
	done
}

@test "PLT stubs are named under every linker" {
	[ "$(uname -m)" = x86_64 ] || skip "reads x86 calls"
	for flags in -fuse-ld={bfd,lld,mold} '-fcf-protection -Wl,-z,ibtplt' -Wl,-z,now; do
		# shellcheck disable=SC2086
		build prog $flags
		stub=$(objdump -d prog --disassemble=main | awk '/call.*<rand/ { print $(NF - 1) }')
		strip prog
		[ "$("$TOOLS/symbolize" prog <<<"$stub" | cut -f 4)" = rand@plt ]
	done
}

@test "a stripped binary keeps the bounds of its functions" {
	strip -o prog "$RIGHT"
	address=$(address_of "$RIGHT" hidden)
	run -0 "$TOOLS/symbolize" prog <<<"$address"
	[ "$output" = "$("$TOOLS/symbolize" "$RIGHT" <<<"$address" | cut -f 1-3)"$'\t?\t?' ]
}

@test "clang's DWARF, version 4, compressed and split DWARF all give lines" {
	for flags in -gdwarf-4 -gdwarf-5 -gz -gsplit-dwarf; do
		for COMPILER in gcc clang; do
			build prog "$flags"
			record "$PWD/prog"
			report perf.data
			json_is '.blocks[0].line == 4'
			[ "$flags" = -gsplit-dwarf ] || is_complete
		done
	done
}

@test "lines and inlined calls agree with addr2line throughout a real program" {
	objdump -d -j .text --no-show-raw-insn "$CYCBPF" |
		awk -F '[: ]+' '/^ +[0-9a-f]+:\t/ && !/nop|xchg|int3/ && ++n % 3 == 0 { print $2 }' |
		head -n 20000 >addresses
	"$TOOLS/symbolize" "$CYCBPF" <addresses |
		awk -F '\t' '{ for (i = 5; i <= NF; i += 2) if (sub(/.*:/, "", $i)) print $1, $i }' >ours
	addr2line -a -i -e "$CYCBPF" <addresses |
		awk '/^0x/ { sub(/^0x0*/, ""); at = $0; next }
			{ sub(/.*:/, "") } $1 + 0 { print at, $1 }' >theirs
	[ "$(wc -l <theirs)" -gt 10000 ] || skip "built without debug information"
	diff ours theirs
}

@test "C++ and Rust names are demangled" {
	while read -r link_name name; do
		objcopy --redefine-sym "hidden=$link_name" "$RIGHT" prog
		[ "$(address_of "$RIGHT" hidden | "$TOOLS/symbolize" prog | cut -f 4)" = "$name" ]
	done <<-'END'
		_ZN5space3BoxIiE4openEPKc space::Box<int>::open
		_ZN5space4openEv.cold space::open.cold
		_ZN4core3fmt5write17h0123456789abcdefE core::fmt::write
		_RNvCs1234_7mycrate4open mycrate::open
		open.lto_priv.0 open
		open.llvm.1234567.cold open.cold
		_Znonsense _Znonsense
	END
}

@test "a stripped Go program has the names and lines of the whole one" {
	command -v go >/dev/null || skip "needs go"
	printf '%s\n' 'package main' 'func main() { println(len(make(map[int]int, 99))) }' >main.go
	for mode in exe pie; do
		GOCACHE=$PWD/cache go build -buildmode=$mode -o whole main.go
		strip -o prog whole
		nm -nS --radix=d whole | awk '$3 == "T" && $4 ~ /^(main\.|runtime\.map)[a-z0-9_]+$/ {
			for (at = 0; at < $2; at += 7) printf "%x\n", $1 + at }' >addresses
		"$TOOLS/symbolize" whole <addresses | cut -f 1,2,4,5 >expected
		grep -q 'main\.main.*main\.go:2$' expected
		"$TOOLS/symbolize" prog <addresses | cut -f 1,2,4,5 | diff expected -
	done

	# Newer versions of Go do not say where the code begins.
	table=$(readelf -SW prog | awk '/gopclntab/ { sub(/.*PROGBITS/, ""); print $2 }')
	head -c 8 /dev/zero | dd of=prog bs=1 seek=$((0x$table + 24)) conv=notrunc status=none
	"$TOOLS/symbolize" prog <addresses | cut -f 1,2,4,5 | diff expected -
}

@test "inlined code without a line of its own gets the line of the call" {
	COMPILER=clang build prog.s -S
	sed -Ei 's/(\.loc\s+[0-9]+) 4 /\1 0 /' prog.s
	clang prog.s -o prog
	record "$PWD/prog"
	report perf.data
	json_is '.blocks[0] | .symbol == "hidden" and .line == 8'
}

@test "a debug link is followed, and a stale debug file is refused" {
	split "$RIGHT"
	objcopy --add-gnu-debuglink=prog.debug prog
	record "$RIGHT" "as=$PWD/prog"
	report perf.data
	is_complete
	beside=$output

	mkdir .debug
	mv prog.debug .debug
	report perf.data
	[ "$output" = "$beside" ]

	objcopy --only-keep-debug "$WRONG" .debug/prog.debug
	report perf.data
	is_nameless
	[[ $stderr == *prog.debug*"$(id_of "$WRONG")"*"$(id_of "$RIGHT")"* ]]

	cp "$RIGHT" prog
	report perf.data
	[ "$output" = "$beside" ]
}

@test "without build IDs, a debug link is checked by its checksum" {
	build whole -Wl,--build-id=none
	build other -Wl,--build-id=none -DFACTOR=77
	split whole
	objcopy --add-gnu-debuglink=prog.debug prog
	record "$PWD/whole" "as=$PWD/prog"
	report perf.data
	is_complete

	objcopy --only-keep-debug other prog.debug
	report perf.data
	is_nameless
	[[ $stderr == *"prog.debug: it is from another build"* ]]
}

@test "a debug file is found by build ID, or given with --binary" {
	split "$RIGHT"
	put prog root/bin/prog
	record "$RIGHT" as=/bin/prog
	report perf.data --symfs root --binary prog.debug
	is_complete
	put prog.debug "root/usr/lib/debug/$(id_path prog).debug"
	report perf.data --symfs root
	is_complete
}

@test "DWARF that dwz has moved to a shared file is found" {
	command -v dwz >/dev/null || skip "needs dwz"
	cp "$RIGHT" prog
	cp "$RIGHT" twin
	dwz -m shared -M /usr/lib/debug/.dwz/shared prog twin
	put prog root/prog
	put shared root/usr/lib/debug/.dwz/shared
	record "$RIGHT" as=/prog
	report perf.data --symfs root
	is_complete
}

@test "MiniDebugInfo gives names" {
	split "$RIGHT"
	objcopy -S --keep-symbol=hidden prog.debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz prog
	record "$RIGHT" "as=$PWD/prog"
	report perf.data
	json_is '.blocks[0] | .symbol == "hidden" and .line == null'
}

@test "perf's build-ID cache stands in for a file that was replaced" {
	cp "$WRONG" prog
	record "$RIGHT" "as=$PWD/prog"
	put "$RIGHT" ".debug/$(id_path "$RIGHT")/elf"
	report perf.data
	is_complete

	rm -r .debug
	put "$RIGHT" "cache/$(id_path "$RIGHT")"
	PERF_BUILDID_DIR=cache report perf.data
	is_complete
}

@test "a build ID that was padded with zeros still matches" {
	build prog -Wl,--build-id=md5
	record "$PWD/prog" as=/gone/prog "id=$(id_of prog)00000000"
	report perf.data --binary prog
	is_complete
	put prog ".debug/$(id_path prog)/elf"
	report perf.data
	is_complete
}

@test "debuginfod is asked only when DEBUGINFOD_URLS is set" {
	split "$RIGHT"
	put prog "server/buildid/$(id_of prog)/executable"
	put prog.debug "server/buildid/$(id_of prog)/debuginfo"
	record "$RIGHT" as=/gone/prog
	export DEBUGINFOD_CACHE_PATH=$PWD/fetched
	report perf.data
	is_nameless
	[ ! -e fetched ]
	DEBUGINFOD_URLS=file://$PWD/server report perf.data
	is_complete
}

@test "a file with the wrong build ID is refused, and both IDs are shown" {
	cp "$WRONG" prog
	for offer in "" --binary=prog "--binary=$WRONG"; do
		record "$RIGHT" "as=${offer:+/gone}$PWD/prog"
		report perf.data ${offer:+"$offer"}
		is_nameless
		[[ $stderr == *"$(id_of "$WRONG")"*"$(id_of "$RIGHT")"* ]]
		[ "$(wc -l <<<"$stderr")" = 1 ]
	done
}

@test "--binary is matched by build ID, or else by name" {
	record "$RIGHT" as=/gone/other-name
	report perf.data --binary "$RIGHT"
	is_complete
	record "$RIGHT" as=/gone/right id=none
	report perf.data --binary "$RIGHT"
	is_complete
}

@test "--binary and --symfs must exist, and --binary must be ELF" {
	record "$RIGHT"
	mkfifo pipe
	run -1 "$CYCBPF" report perf.data --binary nothing
	[[ $output == *"nothing: No such file"* ]]
	run -1 "$CYCBPF" report perf.data --binary pipe
	[[ $output == *"pipe: not a regular file"* ]]
	run -1 "$CYCBPF" report perf.data --binary perf.data
	[[ $output == *"perf.data: it is not an ELF file"* ]]
	run -1 "$CYCBPF" report perf.data --symfs nothing
	[[ $output == *"nothing: No such file"* ]]
}

@test "--symfs finds a container's file, and its links stay inside it" {
	cp "$WRONG" prog
	cp "$WRONG" real
	put "$RIGHT" "root/$PWD/real"
	ln -s "$PWD/real" "root/$PWD/prog"
	record "$RIGHT" "as=$PWD/prog" id=none
	report perf.data --symfs root
	is_complete
}

@test "a recorded path that is a pipe, a folder or no ELF file costs only its names" {
	mkfifo pipe
	mkdir folder
	echo text >text
	head -c 1000 "$RIGHT" >short
	truncate -s 100G huge
	for path in pipe folder text short huge; do
		record "$RIGHT" "as=$PWD/$path"
		report perf.data
		is_nameless
	done
}

@test "a damaged binary never takes the report with it" {
	record "$RIGHT" "as=$PWD/prog"
	size=$(stat -c %s "$RIGHT")
	RANDOM=1
	for _ in {1..40}; do
		cp "$RIGHT" prog
		head -c 16 /dev/zero | tr '\0' '\377' |
			dd of=prog bs=1 seek=$((size - 1 - RANDOM % 6000)) conv=notrunc status=none
		report perf.data
		json_is '.blocks[0].count == 3'
	done
}

@test "DWARF that claims to unpack to 4 GiB costs only the lines" {
	cp "$RIGHT" prog
	objcopy --compress-debug-sections=zlib-gabi prog
	info=$(readelf -SW prog | awk '/\.debug_info/ { sub(/.*PROGBITS/, ""); print $2 }')
	printf '\0\0\0\0\1' | dd of=prog bs=1 seek=$((0x$info + 8)) conv=notrunc status=none
	record "$RIGHT" "as=$PWD/prog"
	report perf.data
	json_is '.blocks[0] | .symbol == "hidden" and .line == null'
}

@test "one binary is read once, however many processes map it" {
	for pid in {101..400}; do
		echo "process $pid; map $RIGHT; sample hidden+1>main:4 main+4>hidden:2"
	done | "$TOOLS/mkperf" perf.data
	report perf.data --verbose
	json_is '.blocks[0] | .symbol == "hidden" and .count == 300'
	[ "$(grep -c "read .* of $RIGHT" <<<"$stderr")" = 1 ]
}

@test "a running binary is read once, however many processes run it" {
	need_root
	# shellcheck disable=SC2016
	run -0 --separate-stderr "$CYCBPF" --verbose --view functions --format json -F 2000 -- \
		sh -c 'for i in $(seq 200); do "$0" 5 & done >/dev/null; wait' "$WORKLOADS/busy"
	json_is 'any(.functions[]; .symbol == "spin")'
	[ "$(grep -c "read .* of .*/busy in" <<<"$stderr")" = 1 ]
}

@test "control characters in a symbol do not reach the output" {
	objcopy --redefine-sym $'hidden=evil\e[2Jname' "$RIGHT" prog
	record "$RIGHT" "as=$PWD/prog"
	report perf.data
	json_is '.blocks[0].symbol == "evil?[2Jname"'
}

@test "JIT code is named from the process's map" {
	"$TOOLS/mkperf" perf.data 'process 4242' 'map //anon 0x70000000 0x1000' \
		'sample x=3 0x70000120>0x70000000:4 0x70000010>0x70000100:2'
	mkdir -p root/tmp
	printf '70000100 40 LazyCompile:*work app.js:1\n' >root/tmp/perf-4242.map
	for option in --symfs=root --binary=root/tmp/perf-4242.map; do
		report perf.data "$option"
		json_is '.blocks[0].symbol == "LazyCompile:*work app.js:1"'
	done
}

# A copy of the test program plays the kernel, recorded at a boot that put it 16 MiB higher.
@test "a recorded kernel is named from perf's copy of kallsyms, or from vmlinux" {
	build vmlinux -no-pie -Wl,--defsym=_text=_start
	base=$((0xffffffff81000000))
	text=$((base + $(address_of vmlinux _text))) hidden=$((base + $(address_of vmlinux hidden)))
	printf -v script 'process -1; map [kernel.kallsyms]_text %#x 0x10000 %#x id=%s
		process 1; sample x=3 %#x>%#x:4 %#x>%#x:2' \
		"$text" "$text" "$(id_of vmlinux)" $((hidden + 1)) "$text" "$text" "$hidden"
	"$TOOLS/mkperf" perf.data "$script"
	report perf.data
	is_nameless
	report perf.data --binary vmlinux
	is_complete

	mkdir -p ".debug/$(id_path vmlinux)"
	nm vmlinux | sed s/^00000000/ffffffff/ >".debug/$(id_path vmlinux)/kallsyms"
	report perf.data
	json_is '.blocks[0] | .symbol == "hidden" and .line == null'
}

# merged_names FIRST SECOND: saves a profile of each under one path, and reports the two together.
merged_names() {
	for i in 1 2; do
		cp "${!i}" prog
		record "$RIGHT" "as=$PWD/prog" "id=$(id_of prog)"
		"$CYCBPF" report perf.data -o "$i.cyc" >/dev/null
	done
	rm prog
	"$CYCBPF" report 1.cyc 2.cyc --format json | jq -c '[.blocks[] | [.symbol, .count]] | sort'
}

@test "stripped and unstripped copies of a build merge, in either order" {
	strip -o stripped "$RIGHT"
	[ "$(merged_names stripped "$RIGHT")" = '[["hidden",6]]' ]
	[ "$(merged_names "$RIGHT" stripped)" = '[["hidden",6]]' ]
}

@test "a copied build ID takes over nobody's names" {
	build forged -DFACTOR=5 -DHIDDEN=impostor "-Wl,--build-id=0x$(id_of "$RIGHT")"
	objcopy --redefine-sym hidden=impostor "$RIGHT" renamed
	strip -o stripped "$RIGHT"
	[ "$(merged_names forged "$RIGHT")" = '[["hidden",3],["impostor",3]]' ]
	[ "$(merged_names renamed "$RIGHT")" = '[["hidden",3],["impostor",3]]' ]
	[ "$(merged_names forged stripped)" = '[[null,3],["impostor",3]]' ]
}
