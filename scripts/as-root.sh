#!/bin/sh
# as-root.sh COMMAND...: runs the command as root, through sudo unless we already are.
[ "$(id -u)" = 0 ] || exec sudo "$@"
exec "$@"
