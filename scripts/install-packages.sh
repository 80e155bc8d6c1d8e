#!/bin/sh
# install-packages.sh GROUP...: installs whatever is missing from those groups of packages.txt.
set -eu

list=$(dirname "$0")/../packages.txt
wanted=$(for group in "$@"; do sed -n "s/^$group //p" "$list"; done | tr '\n' ' ')

if ! command -v apt-get >/dev/null; then
	echo "Not Debian, so nothing is installed. The equivalents of these are needed: $wanted" >&2
	exit 0
fi

set --
for package in $wanted; do
	dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
		set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

echo "Installing $*" >&2
as_root=$(dirname "$0")/as-root.sh
"$as_root" apt-get update -qq
"$as_root" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2
