#!/usr/bin/env bats
# The look-ahead interpreter against the real CPU, and the targets that it must leave alone.
# shellcheck disable=SC2016
load common
load ../lookahead/programs

setup() {
	[ "$(uname -m)" = x86_64 ] || skip "look-ahead interprets only x86-64"
}

# agrees WINDOWS COMMAND...: with single-stepping, and in BPF too if we may load it.
agrees() {
	local options=(-s 1)

	[ "$(id -u)" != 0 ] || options+=(-b)
	run -0 "$TOOLS/lookahead_steps" "${options[@]}" "$@"
	json_is --argjson windows "$1" '.windows == $windows and .wrong == 0 and .instructions > 0'
}

program_agrees() {
	choose_program "$1" "$BATS_FILE_TMPDIR"
	agrees 60 "${PROGRAM[@]}"
	json_is '.mean_branches > 16'
}

# Profiles a command, which must succeed, and leaves the counts of window ends in $output.
window_ends() {
	need_root
	run --separate-stderr -0 "$CYCBPF" --source lookahead -F 2000 --format json -- \
		sh -c '"$@" && touch "$0"' "$BATS_TEST_TMPDIR/unharmed" "$@"
	rm "$BATS_TEST_TMPDIR/unharmed"
	output=$(jq '.totals.window_ends' <<<"$output")
}

need_case() {
	run "$TOOLS/lookahead_target" "$1" 0
	[ "$status" != 77 ] || skip "this machine cannot run the case $1"
}

@test "every instruction that this CPU has does as modelled, with random operands" {
	run -0 "$TOOLS/lookahead_random" 1 200000
	json_is '.wrong == 0 and .never_known == [] and .modelled > 200'
}

@test "windows agree with single-stepping in five real programs" {
	for name in gzip xz zstd sqlite3 python3; do
		program_agrees "$name"
	done
}

@test "windows pass through the AVX2 and SSE string functions of glibc" {
	local without=-AVX512F,-AVX512VL,-AVX512BW

	GLIBC_TUNABLES=glibc.cpu.hwcaps=$without program_agrees sqlite3
	GLIBC_TUNABLES=glibc.cpu.hwcaps=$without,-AVX2,-AVX_Fast_Unaligned_Load program_agrees sqlite3
}

@test "code that is replaced between windows is decoded again" {
	need_case replace
	agrees 100 "$TOOLS/lookahead_target" replace 10000
	json_is '.full > 50'
}

@test "a window ends at code that it has overwritten" {
	need_case patch
	agrees 100 "$TOOLS/lookahead_target" patch 10000
	json_is '.unreadable_code > 50'
}

@test "a device's mapping is not read, and ordinary memory is" {
	need_case device
	window_ends "$TOOLS/lookahead_target" device 200
	json_is '.unknown_condition > 0.8 * add'
	window_ends "$TOOLS/lookahead_target" memory 200
	json_is '.full > 0.8 * add'
}

@test "a page under userfaultfd is not faulted in" {
	need_case userfault
	window_ends "$TOOLS/lookahead_target" userfault 400
	json_is '.unknown_condition > 10'
}

@test "32-bit code is not interpreted" {
	cd "$BATS_TEST_TMPDIR"
	as --32 -o spin.o <<-'END'
		.globl _start
		_start: mov $500000000, %ecx
		1: dec %ecx
		jnz 1b
		mov $1, %eax
		xor %ebx, %ebx
		int $0x80
	END
	ld -m elf_i386 -o spin spin.o
	./spin || skip "this kernel runs no 32-bit programs"
	window_ends ./spin
	json_is '.not_64_bit > 0.8 * add'
}
