#!/bin/bash
# run.sh DIR [CASE...]: boots the kernel that `make` has prepared in DIR, and runs the cases there,
# or else $GUEST_COMMAND. The guest has busybox, jq, cycbpf and /workloads. A case asks for more
# with lines such as these, and a command with words in $WITH.
#   # program: curl tests/x.sh      from the PATH, the tests' tools or a path, as /bin/NAME
#   # corpus: westmere-exec.data    as /corpus/NAME, if the corpus is present
set -euo pipefail
here=$(dirname "$(realpath "$0")")
kernel=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
PATH=$BUILD:$BUILD/tests/tools:$PATH

install_program() {
	cp "$1" "$2"
	{ ldd "$1" 2>/dev/null || true; } | awk '/\// { print $(NF - 1) }' |
		xargs -r cp -Ln --parents -t "$root"
}

mkdir -p "$root"/{bin,cases,corpus,dev,proc,sys,tmp,workloads}
cp "$kernel/linux/bin/busybox" "$root/bin"
cp "$kernel/linux/overlay.ko" "$kernel/module/mock_pmu.ko" "$here/lib.sh" "$root"
cp "$here/init.sh" "$root/init"
if [ $# -gt 0 ]; then
	cp "$@" "$root/cases"
else
	echo "${GUEST_COMMAND:?give a command with RUN=}" >"$root/command"
fi
for name in cycbpf jq mock_pmu ${WITH-} $(sed -n 's/^# program: //p' "$@" /dev/null); do
	install_program "$(type -P "$name" || echo "$name")" "$root/bin"
done
for workload in "$BUILD"/tests/workloads/*; do
	[ ! -x "$workload" ] || install_program "$workload" "$root/workloads"
done
sed -n 's/^# corpus: //p' "$@" /dev/null | while read -r name; do
	[ ! -f "$here/../../../shared/corpus/$name" ] ||
		cp "$here/../../../shared/corpus/$name" "$root/corpus"
done
(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs"

# QEMU can run stale code on one CPU while the kernel patches itself on another, as it does when
# perf events are first opened. So the second CPU is offline but for the moments that a case needs.
options=(console=ttyS0 quiet panic=-1 maxcpus=1 mitigations=off nosoftlockup cryptomgr.notests
	tsc=reliable no_timer_check)
timeout --foreground 3600 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 768 -nodefaults \
	-nic none -display none -serial stdio -no-reboot -kernel "$kernel/linux/vmlinuz" \
	-initrd "$work/initramfs" -append "${options[*]}" </dev/null |
	sed -u 's/\r$//' | tee "$work/console"
grep -qx 'guest: all passed' "$work/console"
