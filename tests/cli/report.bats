#!/usr/bin/env bats
# The report command: its options, exit statuses and JSON and CSV, which are a contract.
# shellcheck disable=SC2016,SC2154
load views

setup_file() {
	[ "$(uname -m)" = x86_64 ] || return 0
	record_sort "$BATS_FILE_TMPDIR/sort.data" "$WORKLOADS/sort"
}

sort_json() {
	run -0 --separate-stderr "$CYCBPF" report "$BATS_FILE_TMPDIR/sort.data" --format json "$@"
}

# rows_have VIEW FIELD...: the view has rows, and each has these fields.
rows_have() {
	json_is --arg view "$1" '.[$view] | length > 0 and all($ARGS.positional - keys == [])' \
		--args dso symbol core_type "${@:2}"
}

# The address of an instruction of the sort, given as a pattern for objdump's text.
sort_address() {
	objdump -d --no-show-raw-insn --disassemble=selection_sort "$WORKLOADS/sort" |
		sed -nE "s/^ *([0-9a-f]+):\s$1.*/0x\1/p" | head -n 1
}

@test "the default views are blocks and loops, and --view picks others" {
	sort_json
	json_is 'keys - ["schema", "source", "title", "event", "totals"] == ["blocks", "loops"]'
	sort_json --view cyc-hist,history --view functions
	json_is '[has("cyc_hist", "history", "functions", "blocks")] == [true, true, true, false]'
	sort_json --view all
	json_is '[.blocks, .loops, .cyc_hist, .functions, .branches, .history] |
		all(type == "array" and map(.share) == (map(.share) | sort | reverse))'
	[ -z "$stderr" ]
}

@test "JSON has every field of the contract" {
	sort_json --view all
	json_is '.schema == 1 and .source == "file"'
	json_is '.totals | ([.samples, .entries, .cycles, .lost] | all(type == "number")) and
		([.discarded, .window_ends] | all(type == "object")) and .share_of == "time"'
	rows_have blocks start end file line count cycles avg_cycles min_cycles max_cycles \
		cycles_kind executions share
	rows_have cyc_hist end start cycles cycles_aggr cycles_max cycles_min cycles_spark num \
		num_aggr have_start reset share
	rows_have loops header file line depth trips trips_low trips_high trips_kind \
		cycles_per_iteration ns_per_iteration share
	rows_have functions comm container share
	rows_have branches from to to_symbol count mispredicted taken_share
}

@test "docs/json.md lists every field that is written" {
	local field

	for field in $({
		"$CYCBPF" report "$BATS_FILE_TMPDIR/sort.data" --view all --format json
		"$CYCBPF" annotate selection_sort "$BATS_FILE_TMPDIR/sort.data" --format json
		"$CYCBPF" diff "$BATS_FILE_TMPDIR"/sort.data{,} --format json
	} | jq -rs '[.. | objects | keys[]] | unique[]'); do
		grep -qF "\`$field\`" "$ROOT/docs/json.md" || ! echo "$field is missing"
	done
}

@test "the sort's figures are those that were recorded, at objdump's addresses" {
	sort_json --view all
	json_is --arg dso "$WORKLOADS/sort" --arg jump "$(sort_address jge)" '.blocks[0] |
		.dso == $dso and .symbol == "selection_sort" and .end == $jump and
		(.file | endswith("/sort.c")) and .line == 13 and .cycles == 4 * .count and
		[.avg_cycles, .min_cycles, .max_cycles, .cycles_kind] == [4, 4, 4, "measured"] and
		.executions > 85000 and .executions < 95000 and .share > 66 and .share < 67'
	json_is '.blocks | map(.share) | add | . > 99.99 and . < 100.01'
	json_is '.loops | map([.line, .depth]) == [[9, 1], [12, 2]] and
		.[1].outer_header == .[0].header and .[0].share >= .[1].share'
	json_is '.loops[1] | .trips_low < 250 and .trips_high > 250 and .trips_kind == "estimated" and
		(.cycles_per_iteration - 5.4 | fabs) < 0.1 and .ns_per_iteration == null'
	json_is '.functions | map([.comm, .container, .share]) == [["sort", null, 100]]'
	json_is --arg jump "$(sort_address jge)" '.branches[] | select(.from == $jump) |
		.to_symbol == "selection_sort" and (.taken_share - 90.4 | fabs) < 0.2 and
		(.mispredicted / .count - 1 / 226 | fabs) < 0.0005'
}

@test "totals count all that was read, whatever is filtered or discarded" {
	"$TOOLS/mkperf" a.data 'map self' 'lost 7' 'sample x=3 f+32>g:5 f+32>g:5 h>f+8:2' \
		'block x=2 g+8..g+32:10'
	run -0 --separate-stderr "$CYCBPF" report a.data --format json --symbols g
	json_is '.totals | [.samples, .entries, .cycles, .lost] == [5, 13, 56, 7] and
		.discarded == { doubled: 3 }'
}

@test "what was not measured is null, an empty cell or a dash, and never 0" {
	"$TOOLS/mkperf" a.data 'map /missing/prog 0x10000 0x1000 0x2000' \
		'sample x=9 0x10020>0x10008/U 0x10020>0x10008/U 0x10020>0x10008/U'
	run -0 --separate-stderr "$CYCBPF" report a.data --view all --format json
	json_is '.totals.share_of == "executions"'
	json_is '.blocks[0] | [.start, .end, .dso, .share] == ["0x2008", "0x2020", "/missing/prog", 100]
		and ([.symbol, .file, .line, .cycles, .avg_cycles, .min_cycles, .max_cycles, .cycles_kind,
		.ipc] | all(. == null))'
	json_is '.loops[0].cycles_per_iteration == null and .branches[0].mispredicted == null'
	json_is '.cyc_hist[0] | .cycles_aggr == null and .num_aggr == 27'
	run -0 "$CYCBPF" report a.data --view blocks --format csv
	[ "$(csv_column avg_cycles)" = "" ]
	[ "$(csv_column count)" = 18 ]
	run -0 "$CYCBPF" report a.data
	[[ $output =~ execs\ +cycles.*100.00%\ +-\  ]]
}

@test "a hybrid CPU's core types are reported apart" {
	"$TOOLS/mkperf" a.data 'map self' 'event cpu_core/taken/' 'block x=9 f+8..f+32:4' \
		'event cpu_atom/taken/' 'block x=9 f+8..f+32:9'
	run -0 "$CYCBPF" report a.data --format json
	json_is '.blocks | map([.core_type, .avg_cycles]) == [["cpu_atom", 9], ["cpu_core", 4]]'
	run -0 "$CYCBPF" report a.data
	[[ $output =~ \ 9.0\ .*cpu_atom.*\ 4.0\ .*cpu_core ]]
}

@test "text shows the top rows, and JSON and CSV all, unless --top is given" {
	local start

	for start in {1..30}; do echo "block f+$start..f+40:$start"; done |
		cat <(echo map self) - | "$TOOLS/mkperf" a.data
	run -0 "$CYCBPF" report a.data
	[[ $output == *"Hot blocks (10 of 30)"* ]]
	run -0 "$CYCBPF" report a.data --view blocks
	[[ $output == *"Hot blocks (20 of 30)"* ]]
	run -0 "$CYCBPF" report a.data --top 25
	[[ $output == *"Hot blocks (25 of 30)"* ]]
	run -0 "$CYCBPF" report a.data --format json
	json_is '.blocks | length == 30'
	run -0 "$CYCBPF" report a.data --format json --top 2
	json_is '.blocks | map(.avg_cycles) == [30, 29]'
	run -0 "$CYCBPF" report a.data --format csv --view blocks
	[ "${#lines[@]}" = 31 ]
	run -0 "$CYCBPF" report a.data --format csv --view blocks --top 2
	[ "${#lines[@]}" = 3 ]
}

@test "--sort orders by a field or a heading before --top, and --percent-limit tests the share" {
	sort_json --sort avg_cycles --top 3
	json_is '.blocks | map(.avg_cycles) == [12, 9, 4]'
	sort_json --sort start --view blocks
	json_is '.blocks | map(.start) | . == sort'
	sort_json --sort IPC --view blocks
	json_is '.blocks | map(.ipc) | . == (sort | reverse)'
	sort_json --sort depth
	json_is '.loops[0].depth == 2 and .blocks[0].avg_cycles == 4'
	sort_json --percent-limit 16
	json_is '(.blocks | length) == 2 and (.loops | length) == 2'
	sort_json --percent-limit 99.5%
	json_is '.blocks == [] and (.loops | length) == 1'
}

@test "CSV holds what JSON holds" {
	"$CYCBPF" report "$BATS_FILE_TMPDIR/sort.data" --view all --format json >a.json
	"$CYCBPF" report "$BATS_FILE_TMPDIR/sort.data" --view all --format csv >a.csv
	python3 - <<-'END'
		import csv, json

		def flatten(view, rows):
		    for row in rows:
		        inner = {key: row.pop(key) for key in ("steps", "callers") if key in row}
		        yield {"view": view, **row}
		        for key, value in inner.items():
		            yield from flatten(key, value)

		def cell(value):
		    if isinstance(value, list):
		        return " ".join(value)
		    return {None: "", True: "true", False: "false"}.get(value, value)

		report = json.load(open("a.json"), parse_int=str, parse_float=str)
		rows = [row for view, rows in report.items() if isinstance(rows, list)
		        for row in flatten(view, rows)]
		table = list(csv.DictReader(open("a.csv")))
		assert len(rows) == len(table) > 30
		for row, line in zip(rows, table):
		    assert line == {key: cell(row.get(key)) for key in line} and set(row) <= set(line)
	END
}

@test "several files are merged, - is stdin, and -o saves every view unfiltered" {
	record_thirds a.data
	cp a.data b.data
	run -0 "$CYCBPF" report a.data - --format json -o both.cyc --symbols f <b.data
	json_is '.totals.samples == 300 and (.blocks | map(.count)) == [200]'
	[ "$("$CYCBPF" report both.cyc --view all --format csv)" = \
		"$("$CYCBPF" report a.data b.data --view all --format csv)" ]
}

@test "--binary, which may be repeated, and --symfs find a program that has moved" {
	mkdir -p root/gone
	cp "$WORKLOADS/sort" root/gone/sort
	"$TOOLS/mkperf" a.data "map $WORKLOADS/sort as=/gone/sort" \
		'block selection_sort+4..selection_sort+18:3'
	run -0 --separate-stderr "$CYCBPF" report a.data --format json
	json_is '.blocks[0].symbol == null'
	run -0 --separate-stderr "$CYCBPF" report a.data --format json --binary "$TOOLS/mkperf" \
		--binary root/gone/sort
	json_is '.blocks[0].symbol == "selection_sort"'
	run -0 "$CYCBPF" report a.data --format json --symfs root
	json_is '.blocks[0].symbol == "selection_sort"'
}

@test "--since takes the recent profiles of directories, and so does the closing command" {
	mkdir a b
	record_thirds thirds.data
	"$CYCBPF" report thirds.data -o a/old.cyc >/dev/null
	touch -d '2 hours ago' a/old.cyc
	"$CYCBPF" report "$BATS_FILE_TMPDIR/sort.data" -o b/new.cyc >/dev/null
	run -0 "$CYCBPF" report a b --view functions --format json --since 3h
	json_is '.functions | length == 4'
	run -0 "$CYCBPF" report --since 1h a b --view functions --format json
	json_is '.functions | map(.symbol) == ["selection_sort"]'
	run -0 "$CYCBPF" report --since 1h a b
	run -0 closing_command
	[[ ${lines[0]} == "selection_sort: 100.00% of the time"* ]]
	run -1 "$CYCBPF" report --since 1h a
	[[ $output == *"longer --since"* ]]
}

@test "a failure has status 1, one message, and nothing on stdout" {
	local arguments

	"$TOOLS/mkperf" none.data 'map self'
	record_thirds a.data
	for arguments in "report missing.data" "report none.data" "report a.data -o missing/a.cyc" \
		"report a.data -o a.data" "report a.data --binary missing" "report a.data --symfs missing" \
		"report a.data --symbols file://missing" "annotate nothing a.data" \
		"annotate f missing.data" "diff a.data missing.data" "diff none.data a.data"; do
		echo "$arguments"
		# shellcheck disable=SC2086
		run -1 --separate-stderr "$CYCBPF" $arguments
		[ -z "$output" ] && [ "${#stderr_lines[@]}" = 1 ] || false
	done
	run -1 bash -c '"$0" report a.data >/dev/full' "$CYCBPF"
	[[ $output == *"No space left"* ]]
}

@test "wrong usage has status 2, and a near miss gets a suggestion" {
	local arguments message

	while IFS='|' read -r arguments message; do
		echo "$arguments"
		# shellcheck disable=SC2086
		run -2 --separate-stderr "$CYCBPF" $arguments
		[ -z "$output" ] && [ "${#stderr_lines[@]}" = 1 ] && [[ $stderr == *"$message"* ]] || false
	done <<-'END'
		report|name a recording
		reprot a|did you mean 'report'
		report a --veiw all|did you mean --view
		report a --view loop|did you mean 'loops'
		report a --view blocks,|has no ''
		report a --view|needs a value
		report a --format jsno|did you mean 'json'
		report a --top 0|whole number
		report a --top 3x|whole number
		report a --sort trip|did you mean 'trips'
		report a --sort trips --view functions|has no 'trips'
		report a --percent-limit 101|percentage
		report a --percentage Relative|did you mean 'relative'
		report a --comms ,|no names
		report a --since soon|duration
		report a -o out.json|use > out.json
		report a -o -|needs a file
		annotate f|name a function
		annotate f a --format html|text, json, csv
		diff a|two recordings
		diff a b c|unexpected argument
		diff - -|stdin
		diff a b --view history|no view 'history'
		diff a b --format html|text, json or csv
	END
}

@test "--help and --version go to stdout" {
	local command

	for command in report annotate diff; do
		run -0 --separate-stderr "$CYCBPF" "$command" --help
		[[ $output == "Usage: cycbpf $command"*Examples:* ]] && [ -z "$stderr" ] || false
	done
	run -0 "$CYCBPF" --version
	[[ $output =~ ^cycbpf\ [0-9.]+$ ]]
}

@test "a live run reports on stdout, where its command's output goes only with text" {
	need_root
	run -0 --separate-stderr "$CYCBPF" -- sh -c 'echo hello; exec "$0" 1' "$WORKLOADS/sort"
	[ "${lines[0]}" = hello ] && [[ $stderr != *hello* && $stderr == *sampling* ]] || false
	run -0 --separate-stderr "$CYCBPF" --format json --view all --symbols selection_sort \
		--percentage relative -- sh -c 'echo hello; exec "$0" 1' "$WORKLOADS/sort"
	[[ $stderr == *hello* ]]
	json_is '.source | IN("snapshot", "records", "lookahead")'
	json_is '.functions | map([.symbol, .share]) == [["selection_sort", 100]]'
	json_is '[.blocks, .loops, .cyc_hist, .branches, .history] |
		all(map(.symbol) | unique == ["selection_sort"])'
}
