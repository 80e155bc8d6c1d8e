#!/usr/bin/env bats
# The cases of tests/guest/cases, on each kernel.
load common

run_guest() {
	[ "$(uname -m)" = x86_64 ] || skip "the guest runs this machine's programs, on x86-64"
	grep -q '^VERSION_CODENAME=bookworm' /etc/os-release || skip "its kernels come from Debian 12"
	run make -C "$ROOT" O="${BUILD#"$ROOT"/}" test-guest KERNEL="$1"
	[ "$status" = 0 ]
}

@test "the guest's cases pass on Linux 6.1" {
	run_guest 6.1
}

@test "the guest's cases pass on Linux 6.12" {
	run_guest 6.12
}
