#!/usr/bin/env bats
# BOLT, llvm-profgen and create_gcov, on live profiles. Each takes a wrong address base for an empty
# profile without a word, so the tests look at what it made.

load common

# Every way to link the hot code: as a program, PIE or not, and as a library, by three linkers.
setup_file() {
	local build

	need_root
	cd "$BATS_FILE_TMPDIR" || return
	for linker in bfd lld mold; do
		build=(-O2 -gdwarf-4 -fno-reorder-blocks-and-partition "-fuse-ld=$linker"
			'-Wl,--emit-relocs' '-Wl,--build-id' "$BATS_TEST_DIRNAME/words.c")
		gcc "${build[@]}" -o "$linker-pie"
		gcc "${build[@]}" -no-pie -o "$linker-fixed"
		gcc "${build[@]}" -shared -fPIC -o "$linker-shared"
		gcc "$PWD/$linker-shared" -o "$linker-shared.main"
	done
	for binary in $(binaries); do
		program=$binary
		[ ! -e "$binary.main" ] || program=$binary.main
		"$CYCBPF" -F 2000 -o "$binary.cyc" --brstack "$binary.brstack" -- "./$program" >/dev/null
	done
}

binaries() {
	echo {bfd,lld,mold}-{pie,fixed,shared}
}

# export_as FORMAT BINARY: writes ./exported, and sets BINARY.
export_as() {
	BINARY=$BATS_FILE_TMPDIR/$2
	echo "$1 of $2"
	"$CYCBPF" export --format "$1" --dso "$2" -o exported "$BINARY.cyc"
}

# Reads "COUNT FUNCTION" lines. GCC adds suffixes to the names of clones, and BOLT to local ones.
assert_hot_functions() {
	local hottest

	hottest=$(awk '{ sub("[./].*", "", $2); sum[$2] += $1 } END { for (f in sum) print sum[f], f }' |
		sort -rn | head -n 2 | cut -d' ' -f2 | xargs)
	echo "hottest: $hottest"
	[ "$hottest" = "count_words checksum" ]
}

sample_profile_counts() {
	awk -F: '/^[a-z_]/ { print $2, $1 }' "$1"
}

@test "BOLT takes the export, with no mismatching traces" {
	for binary in $(binaries); do
		export_as bolt "$binary"
		run -0 llvm-bolt-19 "$BINARY" --pa -p exported --aggregate-only -o fdata
		[[ $output == *"traces mismatching disassembled function contents: 0 "* ]]
		awk '{ print $8, $2 }' fdata | assert_hot_functions
	done
}

@test "BOLT's build from the export computes the same" {
	export_as bolt bfd-pie
	run -0 llvm-bolt-19 "$BINARY" --pa -p exported -o optimised -reorder-blocks=ext-tsp \
		-reorder-functions=cdsort -split-functions -split-all-cold
	[[ $output == *" "[1-9]" out of "*"have non-empty execution profile"* ]]
	[ "$(./optimised)" = "$("$BINARY")" ]
}

@test "llvm-profgen takes the export, and Clang takes its profile" {
	for binary in $(binaries); do
		export_as llvm "$binary"
		llvm-profgen-19 --binary="$BINARY" --unsymbolized-profile=exported --format=text -o prof
		sample_profile_counts prof | assert_hot_functions
	done
	clang -O2 -g -fprofile-sample-use=prof -S -emit-llvm "$BATS_TEST_DIRNAME/words.c" -o words.ll
	grep -q branch_weights words.ll
}

@test "create_gcov takes the export, and GCC takes its profile" {
	for binary in $(binaries); do
		export_as autofdo "$binary"
		create_gcov --profiler=text --profile=exported --binary="$BINARY" --gcov=afdo \
			--gcov_version=1
		dump_gcov --gcov_version=1 afdo | sed -n 's/^\([a-z_.0-9]*\) total:\([0-9]*\).*/\2 \1/p' |
			assert_hot_functions
	done
	gcc-11 -O2 -g -fauto-profile=afdo -S "$BATS_TEST_DIRNAME/words.c" -o words.s
	grep -q '\.text\.hot' words.s
}

@test "llvm-profgen and cycbpf itself read --brstack text" {
	for binary in $(binaries); do
		BINARY=$BATS_FILE_TMPDIR/$binary
		llvm-profgen-19 --binary="$BINARY" --perfscript="$BINARY.brstack" --format=text -o prof
		sample_profile_counts prof | assert_hot_functions
		"$CYCBPF" report --view branches --format json "$BINARY.brstack" |
			jq -r '.branches[] | "\(.count) \(.symbol)"' | assert_hot_functions
	done
}

@test "the commands of docs/pgo.md work as written, and their builds compute the same" {
	cp "$BATS_TEST_DIRNAME/words.c" app.c
	PATH=$(dirname "$CYCBPF"):$PATH bash -ex <(commands_of pgo.md)
	for build in bolt gcc clang; do
		[ "$("./app-$build")" = "$(./app)" ]
	done
	grep -q '^count_words' app.prof unweighted.prof
}
