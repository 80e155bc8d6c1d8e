#!/bin/bash
# Very large recordings, and what ten times the input costs.
# shellcheck source=bench/recordings.bash
. "$(dirname "$0")/recordings.bash"

if section "Ten times the samples"; then
	build_program 1000
	"$SYNTHESISE" file "$WORK/program" 1000 200000 >"$WORK/small.data"
	"$SYNTHESISE" file "$WORK/program" 1000 2000000 >"$WORK/large.data"
	for view in cyc-hist all; do
		measure "$view, 200,000 samples" "$CYCBPF" report "$WORK/small.data" --view "$view"
		versus "2,000,000 samples" "$CYCBPF" report "$WORK/large.data" --view "$view"
	done
fi

if section "Ten times the blocks and samples, up to a million blocks"; then
	build_program 1000000
	"$SYNTHESISE" file "$WORK/program" 100000 100000 >"$WORK/small.data"
	"$SYNTHESISE" file "$WORK/program" 1000000 1000000 >"$WORK/large.data"
	for view in cyc-hist blocks,loops branches history; do
		measure "$view, 100,000 blocks" "$CYCBPF" report "$WORK/small.data" --view "$view"
		versus "1,000,000 blocks" "$CYCBPF" report "$WORK/large.data" --view "$view"
	done
fi

# The same 100 MB again and again, so that making the samples is not what is timed.
if section "10 GB through a pipe"; then
	build_program 1000
	"$SYNTHESISE" pipe "$WORK/program" 1000 121400 >"$WORK/first"
	tail -c +17 "$WORK/first" >"$WORK/again"
	pieces=("$WORK/first")
	for _ in {2..100}; do
		pieces+=("$WORK/again")
	done
	# shellcheck disable=SC2016
	measure "blocks and loops" sh -c 'cat "$@" | "$0" report -' "$CYCBPF" "${pieces[@]}"
	head -n 1 "$WORK/stdout"
	versus "merely reading the bytes" sh -c 'cat "$@" | dd of=/dev/null bs=256K' - "${pieces[@]}"
fi
