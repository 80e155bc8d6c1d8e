#!/usr/bin/env bats
load ../cli/common
load ../cli/interactive

# Unpacks the arm64 builds of our libraries under a directory, and installs nothing.
make_sysroot() {
	local libraries
	libraries=$(sed -n 's/^build //p' "$ROOT/packages.txt" | tr ' ' '\n' | grep -e '-dev$' | paste -sd,)

	debootstrap --arch=arm64 --variant=minbase --download-only --include="$libraries" bookworm "$1"
	for package in "$1"/var/cache/apt/archives/*.deb; do
		dpkg-deb -x "$package" "$1"
	done
	find "$1" -lname '/*.so*' | while read -r link; do
		ln -sfn "$1$(readlink "$link")" "$link"
	done
}

@test "the program builds for aarch64, and reports there as it does here" {
	need_root
	need_x86
	cd "$BATS_TEST_TMPDIR"
	sysroot=$BUILD/aarch64/sysroot
	[ -e "$sysroot/usr/include/zlib.h" ] || make_sysroot "$sysroot"
	PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig \
		make -k -C "$ROOT" O="$BUILD/aarch64" CC="aarch64-linux-gnu-gcc --sysroot=$sysroot" WERROR=1 \
		CLANG="clang -idirafter $sysroot/usr/include/aarch64-linux-gnu" \
		LDFLAGS="-Wl,-rpath-link,$sysroot/lib/aarch64-linux-gnu:$sysroot/usr/lib/aarch64-linux-gnu"

	make_recording "$PWD"
	"$CYCBPF" report perf.data --view all >here
	qemu-aarch64 -L "$sysroot" "$BUILD/aarch64/cycbpf" report perf.data --view all | diff here -
}
