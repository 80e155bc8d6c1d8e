# Against the figures that perf 6.3 gave. tests/fixtures/perf/update.sh asks it again.
# shellcheck disable=SC2016
load recordings

FIXTURES=$ROOT/tests/fixtures/perf
export LC_ALL=C

generate() {
	python3 "$FIXTURES/generate.py" "$@" | mkperf perf.data
}

# As perf prints them, with the function's entry for an unknown start. f is at 0x401000.
cyc_hist_rows() {
	"$CYCBPF" report perf.data --view cyc-hist --format json |
		jq -r '.cyc_hist[] | [.symbol, .start // 0, .end, .share, .cycles_aggr, .num_aggr] | @tsv' |
		while read -r name start end share cycles num; do
			printf '%s+%d %s+%d %.2f %d %d\n' "$name" $((start % 64)) "$name" $((end % 64)) \
				"$share" "$cycles" $((cycles / num))
		done | sort
}

branch_rows() {
	"$CYCBPF" report perf.data --view branches --format json |
		jq -r '.branches[] | [.symbol, .from, .to_symbol, .to, .count, .mispredicted] | @tsv' |
		while read -r name from to_name to count missed; do
			printf '%s+%#x %s+%#x %d %d\n' "$name" $((from % 64)) "$to_name" $((to % 64)) \
				"$count" "$missed"
		done | sed 's/+0 / /g' | sort
}

@test "cyc-hist equals perf report --total-cycles" {
	for recording in 1 2 '3 doubled'; do
		# shellcheck disable=SC2086
		generate $recording
		diff "$FIXTURES/${recording/ /-}.cyc-hist" <(cyc_hist_rows)
	done
}

@test "branches equals perf report -b" {
	for recording in 1 2; do
		generate "$recording"
		diff "$FIXTURES/$recording.branches" <(branch_rows)
	done
}

@test "branches falls short of perf report -b by just the doubled entries" {
	generate 3 doubled
	report perf.data --view branches
	json_is --argjson perf "$(awk '{ n += $3 } END { print n }' "$FIXTURES/3-doubled.branches")" \
		'.totals.discarded.doubled as $doubled |
		$doubled > 0 and ([.branches[].count] | add) + $doubled == $perf'
}
