#!/usr/bin/env bats
# Installs cycbpf as its users do, and runs the main job. `make test-install` builds the package.
load ../cli/common

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
}

# finds_the_sort COMMAND...: that command is cycbpf, and profiles the running sort.
finds_the_sort() {
	start "$WORKLOADS/sort" 600
	run --separate-stderr -0 "$@" -p "$STARTED" -d 10s --format json --view functions,loops
	json_is '.functions[0] | .symbol == "selection_sort" and .share > 90'
	json_is 'any(.loops[]; .depth == 2 and .line == 12 and (.file | endswith("sort.c")))'
}

# The mounts are in a namespace of their own, and end with the command.
in_root() {
	# shellcheck disable=SC2016
	unshare --mount sh -ec 'for dir in proc sys dev; do mount --rbind /$dir root/$dir; done
		exec chroot root "$@"' - "$@"
}

@test "the package runs the main job in a minimal Debian root" {
	debootstrap --variant=minbase bookworm root
	cp "$BUILD"/deb/cycbpf_*.deb root/cycbpf.deb
	in_root apt-get install -qq --no-install-recommends /cycbpf.deb
	run ! in_root sh -c 'command -v cc gcc clang perf bpftool || ls -d /usr/include/linux'
	finds_the_sort in_root cycbpf
	in_root cycbpf doctor --self-test
	in_root dpkg --purge cycbpf
	[ -z "$(find root/usr -name '*cycbpf*')" ]
}

@test "make install from a fresh clone runs the main job" {
	git clone -q "file://$ROOT" clone
	env -u MAKEFLAGS make -s -C clone -j"$(nproc)" install PREFIX="$PWD/prefix"
	[ -z "$(git -C clone status --porcelain)" ]
	rm -rf clone
	finds_the_sort prefix/bin/cycbpf
	man -M prefix/share/man cycbpf | grep -q -e --self-test
}
