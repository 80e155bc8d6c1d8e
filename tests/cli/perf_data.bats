# Reading perf.data, good and bad.
# shellcheck disable=SC2154
load recordings

LOOP='trace 2000*( 5*( 0x401020>0x401010:3 ) 0x401040>0x401000:9/M 0x401008>0x401010:1 )'
SAMPLE='sample 0x401020>0x401010:3 0x401020>0x401010:3'

@test "a file, pipe mode and compression give one report, named or through a pipe" {
	local script=('event cycles period=500' "$CODE" "$LOOP calls=0x401800,0x401900" round 'lost 7' "$LOOP")

	mkperf file.data "${script[@]}"
	expected=$(views_of file.data)
	jq -e '.event == "cycles" and .totals.samples == 756 and .totals.lost == 7' <<<"$expected"
	mkperf --pipe pipe.data "${script[@]}"
	mkperf --zstd zstd.data "${script[@]}"
	mkperf --zstd --pipe both.data "${script[@]}"
	for file in file.data pipe.data zstd.data both.data; do
		[ "$(views_of $file)" = "$expected" ]
		[ "$(views_of - <$file)" = "$expected" ]
		[ "$(dd if=$file bs=1001 status=none | views_of -)" = "$expected" ]
	done
}

@test "records out of time order are put in order" {
	mkperf perf.data 'time 2000000000' "$SAMPLE" round 'time 4000000000' "$SAMPLE" \
		'time 1500000000' "$CODE" 'time 3000000000' 'map /nowhere/later 0x401000 0x1000' round
	report perf.data --view blocks
	json_is '[.blocks[] | [.dso, .count]] | sort == [["/nowhere/later", 1], ["/nowhere/program", 1]]'
}

@test "a mapping that comes megabytes after its samples is still theirs" {
	local script=('time 2000000000' "$SAMPLE x=200000" 'time 1500000000' "$CODE")

	mkperf perf.data "${script[@]}"
	report perf.data --view blocks
	json_is '[.blocks[] | [.dso, .count]] == [["/nowhere/program", 200000]]'

	# A pipe cannot be read twice, so it relies on the rounds that perf marks.
	report <(cat perf.data)
	[[ $stderr == *"too far out of time order"* ]]
	mkperf perf.data round "${script[@]}"
	report <(cat perf.data) --view blocks
	json_is '[.blocks[] | [.dso, .count]] == [["/nowhere/program", 200000]]'
}

@test "a file of many megabytes is read whole, wherever in it stdin stands" {
	mkperf perf.data "$CODE" "$LOOP every=1 x=3" round "$LOOP every=7"
	expected=$(views_of <(cat perf.data))
	jq -e '.totals.samples == 44000' <<<"$expected"
	[ "$(views_of perf.data)" = "$expected" ]
	cat <(echo prefix) perf.data >prefixed
	[ "$({ read -r && views_of -; } <prefixed)" = "$expected" ]
}

@test "a file that shrinks while it is read is an error" {
	mkperf perf.data "$CODE" "$SAMPLE x=100000"
	run gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'handle SIGBUS nostop' \
		-ex 'break perf_stream_read' -ex run -ex 'shell truncate -s 0 perf.data' -ex continue \
		--args "$CYCBPF" report perf.data
	[[ $output == *"the recording shrank"*"exited with code 01"* ]]
}

@test "a child has its parent's mappings until it execs, and just after its exit" {
	mkperf perf.data "$CODE" 'fork 101' 'process 101' "$SAMPLE" 'exec other' "$SAMPLE x=2" \
		'map /nowhere/other 0x401000 0x1000' exit "$SAMPLE x=4"
	report perf.data --view functions
	json_is '[.functions[] | [.comm, .dso, .samples]] | sort ==
		[["other", "/nowhere/other", 4], ["other", "[unknown]", 2], ["test", "/nowhere/program", 1]]'
}

@test "a hybrid CPU's samples all count, and its core types are reported apart" {
	local script=('event cpu_core/cycles/' 'event cpu_atom/cycles/' "$CODE"
		'event cpu_core/cycles/' 'sample x=30 0x401020>0x401010:4 0x401020>0x401010:4'
		'event cpu_atom/cycles/' 'sample x=10 0x401020>0x401010:9 0x401020>0x401010:9')

	for form in --zstd --pipe --text; do
		mkperf $form perf.data "${script[@]}"
		report <(cat perf.data) --view blocks,cyc-hist
		json_is '.totals.samples == 40'
		json_is '[.blocks[] | [.core_type, .count, .avg_cycles]] | sort ==
			[["cpu_atom", 10, 9], ["cpu_core", 30, 4]]'
		json_is '[.cyc_hist[] | [.core_type, .cycles_max]] | sort == [["cpu_atom", 9], ["cpu_core", 4]]'
	done
}

@test "samples of an event without branches are counted as left out" {
	mkperf perf.data 'event instructions filter=none' 'event cycles' "$CODE" \
		'event instructions' 'sample x=3 ip=0x401000' 'event cycles' "$SAMPLE x=5"
	report perf.data
	json_is '.totals.samples == 8 and .totals.discarded == {samples_of_other_events: 3}'
}

@test "a recording of calls, or in call-stack mode, gives branches but no blocks" {
	for filter in call stack; do
		mkperf perf.data "event cycles filter=$filter" "$CODE" \
			'sample x=9 0x401120>0x401200 0x401020>0x401100'
		report perf.data --view blocks,branches
		json_is '.blocks == [] and [.branches[].count] == [9, 9] and .totals.discarded == {}'
		run -0 "$CYCBPF" report perf.data
		[[ $output == *"Taken branches"* ]]
	done
}

@test "a doubled forward branch gives no block, and a one-block loop's repeat is a lap" {
	mkperf perf.data "$CODE" \
		'sample 0x401020>0x401080:5 0x401020>0x401080:5 0x401004>0x401010:2' \
		'sample 0x401220>0x401210:7 0x401220>0x401210:7 0x401220>0x401210:7'
	report perf.data --view blocks,branches
	json_is '.totals.discarded == {doubled: 1}'
	json_is '[.blocks[] | [.start, .end, .count]] | sort == [["0x1010", "0x1020", 1], ["0x1210", "0x1220", 2]]'
	json_is '[.branches[] | [.from, .count]] | sort == [["0x1004", 1], ["0x1020", 1], ["0x1220", 3]]'
}

@test "no block spans a return from the kernel, and the others stay" {
	for kernel in 0xffffffff81000100 0; do
		mkperf perf.data "$CODE" "sample x=3 0x401090>0x401000:4 0x401060>0x401080:3 \
			$kernel>0x401050:900 0x401020>0x401040:2 0x401004>0x401010:1"
		report perf.data --view blocks
		json_is '.totals.discarded == {interrupted: 3}'
		json_is '[.blocks[] | select(.count > 0) | [.start, .end, .count]] | sort ==
			[["0x1010", "0x1020", 3], ["0x1050", "0x1060", 3], ["0x1080", "0x1090", 3]]'
	done
}

@test "of two blocks that end at one branch, cyc-hist holds the longer and blocks shows both" {
	mkperf perf.data "$CODE" 'sample x=99 0x401080>0x401200:4 0x401300>0x401070:1' \
		'sample 0x401080>0x401200:40 0x401300>0x401010:1'
	report perf.data --view blocks,cyc-hist
	json_is '[.blocks[] | select(.end == "0x1080") | [.start, .count, .avg_cycles]] | sort ==
		[["0x1010", 1, 40], ["0x1070", 99, 4]]'
	json_is '.cyc_hist[0] | [.start, .cycles, .num, .cycles_aggr, .num_aggr, .reset] ==
		["0x1010", 40, 1, 436, 100, 1]'
}

@test "a recording cut short gives what it holds, and a warning" {
	for form in '' --pipe --zstd; do
		mkperf $form whole.data "$CODE" "$LOOP every=3"
		head -c $(($(stat -c %s whole.data) / 2)) whole.data >cut.data
		for input in cut.data -; do
			report $input --view blocks < <(cat cut.data)
			json_is '.totals.samples > 1500 and .totals.samples < 2500'
			json_is '.blocks[0].dso == "/nowhere/program"'
			[[ $stderr == *"is cut short; reporting the $(jq .totals.samples <<<"$output") samples"* ]]
		done
	done
}

@test "a file whose header perf never finished gives all its samples" {
	mkperf perf.data "$CODE" "$SAMPLE x=50"
	truncate -s $(($(word_at perf.data 40) + $(word_at perf.data 48))) perf.data
	patch_bytes perf.data 48 '\0\0\0\0\0\0\0\0'
	report perf.data
	json_is '.totals.samples == 50'
	[[ $stderr == *"perf.data is cut short"* ]]
}

@test "a corrupt file is named, with the cause" {
	mkperf good.data "$CODE" "$SAMPLE"
	local records end
	records=$(word_at good.data 40)
	end=$((records + $(word_at good.data 48)))

	head -c 60 good.data >bad.data
	refused bad.data "ends before its first record"
	while read -r offset bytes cause; do
		cp good.data bad.data
		patch_bytes bad.data "$offset" "$bytes"
		refused bad.data "is corrupt: *$cause"
	done <<-EOF
		16 \x07 list of events has the wrong size
		40 \x08\0 records overlap its header
		$((records + 6)) \0\0 the record at byte $records is empty
		$((end - 64)) \xff a record is shorter than its contents
		$((end - 2)) \x10 last record runs past the end
	EOF

	mkperf bad.data "$CODE" "$SAMPLE x=20000"
	patch_bytes bad.data $((end - 64 + 5000 * 104)) '\xff'
	refused bad.data "a record is shorter than its contents"

	mkperf --zstd bad.data "$CODE" "$SAMPLE"
	patch_bytes bad.data $((records + 8)) junk
	refused bad.data "do not decompress"
}

@test "a machine's name need not be UTF-8" {
	mkperf perf.data "$CODE" "$SAMPLE"
	patch_bytes perf.data "$(grep -abo "$(uname -m)" perf.data | cut -d: -f1)" 'i\xf086\0'
	report perf.data
	json_is '.totals.samples == 1'
}

@test "a foreign file is named, with what to do" {
	mkperf good.data "$CODE" "$SAMPLE"
	touch empty
	refused empty "is empty"
	refused missing "No such file"
	refused "$CYCBPF" "is not perf.data"
	refused "$ROOT/LICENSE" "is not perf.data"
	mkdir folder
	refused folder "holds no .cyc files"
	for packer in gzip:zcat xz:xzcat zstd:zstdcat; do
		"${packer%:*}" <good.data >packed
		refused packed "is compressed; use ?${packer#*:} FILE"
	done
	cp good.data swapped.data
	patch_bytes swapped.data 0 2ELIFREP
	refused swapped.data big-endian
	cp good.data folder/data
	patch_bytes folder/data 75 '\x01'
	refused folder "perf script -i DIRECTORY"
}

@test "a recording without branch stacks, or without samples, says so" {
	for form in '' --pipe; do
		mkperf $form perf.data 'event cycles filter=none' 'sample ip=0x401000'
		refused perf.data "has no branch stacks; record with ?perf record -b"
	done
	mkperf perf.data "$CODE"
	refused perf.data "no samples"
}

@test "one bad file among several fails the report" {
	mkperf good.data "$CODE" "$SAMPLE"
	report good.data good.data
	json_is '.totals.samples == 2'
	run -1 "$CYCBPF" report good.data "$ROOT/LICENSE" good.data
	[[ $output == *LICENSE* && $output != *"Hot blocks"* ]]
}
