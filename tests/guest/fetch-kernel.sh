#!/bin/sh
# fetch-kernel.sh 6.1|6.12 DIR: unpacks Debian 12's cloud kernel, its headers and a static busybox
# into DIR. It installs nothing, and needs no root.
set -eu
meta=linux-headers-$1-cloud-amd64
[ "$1" != 6.1 ] || meta=linux-headers-cloud-amd64

mkdir -p "$2"
cd -P "$2"

# With package lists of its own: the machine's may be absent, or name kernels that are gone.
private() {
	"$@" -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/lists" \
		-o APT::Sandbox::User="$(id -un)"
}

depends() {
	private apt-cache depends "$1" | sed -nE "s/^ *Depends: (linux-($2)-.*)/\1/p"
}

mkdir -p lists/partial
private apt-get update
headers=$(depends "$meta" headers)
[ -n "$headers" ] || {
	echo "apt knows no package $meta; its sources must include Debian 12's security updates" >&2
	exit 1
}
# shellcheck disable=SC2046
private apt-get download busybox-static "$headers" $(depends "$headers" 'headers|kbuild') \
	"linux-image-${headers#linux-headers-}-unsigned"
rm -r lists
for package in *.deb; do
	dpkg-deb -x "$package" .
	rm "$package"
done
# This Makefile includes the common one by its installed path.
sed -i "s|^include /usr/src|include $PWD/usr/src|" "usr/src/$headers/Makefile"
ln -sfn "usr/src/$headers" headers
find . -name 'overlay.ko*' -path '*/overlayfs/*' -exec cp {} . \;
[ ! -f overlay.ko.xz ] || xz -df overlay.ko.xz
cp boot/vmlinuz-* vmlinuz
