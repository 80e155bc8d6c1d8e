#!/bin/bash
# check.sh TOOLS SEED [PROGRAM...]: checks 2,000 windows of each program against single-stepping,
# and two million random instructions against the CPU.
set -euo pipefail
# shellcheck source=tests/lookahead/programs.bash
. "$(dirname "$0")/programs.bash"
tools=$1 seed=$2
shift 2
[ $# -gt 0 ] || set -- gzip xz zstd sqlite3 python3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for name in "$@"; do
	choose_program "$name" "$work"
	printf '%-8s ' "$name"
	"$tools/lookahead_steps" -b -s "$seed" 2000 "${PROGRAM[@]}"
done
printf '%-8s ' random
"$tools/lookahead_random" "$seed" 2000000
