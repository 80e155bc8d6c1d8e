#!/bin/sh
# make-root.sh PROGRAM DIR: makes a root file system of one program and the libraries that it loads.
set -eu

install -D "$1" "$2/usr/bin/$(basename "$1")"
ldd "$1" | grep -o '/[^ ]*' | while read -r library; do
	install -D "$library" "$2$library"
done
