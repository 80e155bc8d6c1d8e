#!/bin/sh
# debian-source.sh PACKAGE DIR: unpacks a Debian source package as DIR. It asks the mirrors that apt
# already uses, and leaves apt's own settings and lists alone.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache" "$(dirname "$2")"
# shellcheck disable=SC2016 # apt expands these
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
	'Origin: Debian' 'Identifier: Packages' | sort -u >"$work/sources.list"
if [ ! -s "$work/sources.list" ]; then
	echo "apt knows no Debian mirror; run apt-get update first" >&2
	exit 1
fi

private_apt() {
	(cd "$work" && apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" \
		-o Dir::Etc::SourceParts=- -o Dir::State::Lists="$work/lists" \
		-o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" "$@")
}
private_apt update
private_apt source --download-only "$1"
# apt has checked the files against the archive's signed index.
dpkg-source -q --no-check -x "$work"/*.dsc "$work/unpacked"
mv -T "$work/unpacked" "$2"
