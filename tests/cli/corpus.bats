# Recordings from real hardware. The expected figures are perf's, from the corpus's README.
load recordings

setup_file() {
	need_corpus
}

@test "every file gives the samples, entries and cycles that perf counts, from a pipe too" {
	local nr=0

	while read -r name expected; do
		echo "$name"
		report "$CORPUS/$name" --view all
		[ "$(jq -r '.totals | "\(.samples) / \(.entries) / \(.cycles)"' <<<"$output")" = "$expected" ]
		[ "$(views_of "$CORPUS/$name" | jq -c '[.totals, .cyc_hist]')" = \
			"$(views_of <(cat "$CORPUS/$name") | jq -c '[.totals, .cyc_hist]')" ]
		nr=$((nr + 1))
	done < <(awk -F ' *[|] *' '/^[|] `/ { gsub("`", "", $2); print $2, $7 }' "$CORPUS/README.md")
	[ "$nr" = "$(find "$CORPUS/" -name '*.data' -o -name '*.perfscript' | wc -l)" ]
}

@test "Skylake: the top of cyc-hist is perf's" {
	report "$CORPUS/skylake-server-pie-cycles.data" --view cyc-hist --top 3
	json_is '[.cyc_hist[] | [(.share * 100 | round), (.cycles_aggr / 100 | round), (.avg_cycles | floor)]]
		== [[3075, 1456, 9], [2449, 1160, 20], [2091, 990, 10]]'
}

@test "Skylake: impossible doubles and entries from the kernel are discarded, and one line says so" {
	report "$CORPUS/skylake-server-pie-cycles.data"
	json_is '.totals.discarded == {doubled: 733, interrupted: 5}'
	json_is 'all(.blocks[]; .start != "0x0")'
	run -0 "$CYCBPF" report "$CORPUS/skylake-server-pie-cycles.data"
	[[ ${output,,} == *"discarded: 733 doubled, 5 interrupted."* ]]
}

@test "Skylake: the build ID that perf padded with zeros has its own length" {
	report "$CORPUS/skylake-server-pie-cycles.data" -o saved.cyc
	tail -c +25 saved.cyc | zstd -dcq | od -An -v -tx1 | tr -d ' \n' | grep -q 08572ac72487ae1966
}

@test "Westmere: the newest entry's repeats are real laps, and all stay" {
	report "$CORPUS/westmere-exec.data" --view branches
	json_is '.totals.discarded.doubled == null'
	json_is '([.branches[].count] | add) == 147712 and ([.branches[].mispredicted] | add) == 9319'
}

@test "AMD: blocks have counts, and their cycles are missing and not 0" {
	report "$CORPUS/amd-zen4-kernel-spec.data" --view blocks,cyc-hist
	json_is '.totals.share_of == "executions" and ([.blocks[].count] | add) > 100'
	json_is 'all(.blocks[]; .cycles == null and .avg_cycles == null and .min_cycles == null)'
	json_is '(.cyc_hist | length) > 0 and all(.cyc_hist[]; .cycles_aggr == null and .num_aggr > 0)'
}

@test "simpleperf: its lost samples are shown" {
	report "$CORPUS/simpleperf-x86.data"
	json_is '.totals.lost_by_reason == {ring_full: 461}'
}

@test "an old perf's mapping of the kernel does not swallow user code" {
	report "$CORPUS/sandybridge-system-callchain.data" --view branches
	json_is '[.branches[] | select(.dso == "[kernel]") | .from[:10]] | unique == ["0xffffffff"]'
}

@test "callchains reach the history view" {
	report "$CORPUS/sandybridge-system-callchain.data" --view history
	json_is 'any(.history[]; .callers | length > 0)'
}

@test "text: one program at two addresses in two processes is one binary" {
	report "$CORPUS/llvm-multi-process-nocs-noprobe.perfscript" --view branches
	json_is '[.branches[].dso] | unique == ["/home/multi-process-nocs-noprobe.perfbin"]'
	json_is 'all(.branches[]; .from | test("^0x1...$"))'
}
