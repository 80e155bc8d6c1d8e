# The limits on recordings in docs/limits.md, each met under a cap on memory and time.
# shellcheck disable=SC2016,SC2154
load recordings

ENTRY='0x401020>0x401010:3'

# capped MIB ARGUMENT...: a report with this much memory to write to, and a minute of CPU time.
capped() {
	local bytes=$(($1 << 20))

	# A sanitizer's shadow memory is past any cap.
	! is_sanitized || bytes=unlimited
	prlimit --data=$bytes --cpu=60 "$CYCBPF" report --format json "${@:2}"
}

# over_limit MIB TEXT: stdin is refused, with a message that holds the text.
over_limit() {
	run -1 --separate-stderr capped "$1" -
	[ -z "$output" ]
	[[ $stderr == *stdin*"$2"* ]]
}

# repeated N WORD
repeated() {
	yes "$2" | head -n "$1" | tr '\n' ' '
}

@test "2 GB of samples give exact totals in little memory, with nowhere to write" {
	TMPDIR=/nonexistent HOME=/nonexistent run -0 --separate-stderr \
		capped 32 - --view all < <(mkperf - "$CODE" "sample x=2500000 $(repeated 32 "$ENTRY")")
	json_is '.totals | [.samples, .entries, .cycles, .lost] == [2500000, 80000000, 240000000, 0]'
	json_is '[.blocks[].count] == [77500000]'
	[ -z "$(find . -type f -not -name 'separate-stderr*')" ]
}

@test "processes that have ended take no memory" {
	awk -v entry="$ENTRY" 'BEGIN {
		for (i = 0; i < 100; i++) printf "map /nowhere/program %d 4096\n", 4194304 + i * 4096
		for (pid = 1000; pid < 21000; pid++)
			printf "process 100; fork %d; process %d; sample %s; exit\n", pid, pid, entry
	}' | mkperf perf.data
	run -0 --separate-stderr capped 32 perf.data --view branches
	json_is '[.branches[] | [.dso, .count]] == [["/nowhere/program", 20000]]'
}

@test "stack depth" {
	for form in --pipe --text; do
		for depth in 0 1 16 32 64 1024; do
			run -0 --separate-stderr capped 32 - --view branches \
				< <(mkperf $form - "sample $ENTRY" "sample $(repeated $depth "$ENTRY")")
			json_is --argjson depth $depth '.totals.samples == 2 and .branches[0].count == $depth + 1'
		done
		over_limit 32 "deeper than the limit of 1024 entries" \
			< <(mkperf $form - "sample x=1000000000 $(repeated 1025 "$ENTRY")")
	done
}

@test "line length" {
	local line='0x1020/0x1010'

	run -0 --separate-stderr capped 32 - < <(printf '%131071s\r\n' "$line" "$line" "$line")
	json_is '.totals.samples == 3'
	over_limit 32 ":2: the line is over the limit of 128 KiB" < <(printf '%s\n%131072s\n' "$line" "$line")
	over_limit 32 ":1: the line is over the limit of 128 KiB" < <(tr '\0' x </dev/zero)
	over_limit 32 "is not perf.data" </dev/zero
}

@test "record and section size" {
	mkperf good.data "$CODE" "sample $ENTRY"

	local end=$(($(word_at good.data 40) + $(word_at good.data 48)))

	# A count of entries that no record has room for, and that wraps when multiplied.
	cp good.data bad.data
	patch_bytes bad.data $((end - 40)) '\x01\0\0\0\0\0\0\x20'
	over_limit 32 "a record is shorter than its contents" <bad.data
	# The sizes of the list of events, of the first one's IDs, and of the build IDs.
	for offset in 32 $(($(word_at good.data 40) - 8)) $((end + 8)); do
		cp good.data bad.data
		patch_bytes bad.data $((offset + 4)) '\x01'
		over_limit 32 "section over the limit of 16 MiB" <bad.data
	done
}

@test "decompressed size" {
	head -c 300M /dev/zero | tr '\0' '\10' | zstd -q -1 >bomb

	local size=$(($(stat -c %s bomb) + 8))

	((size < 65536))
	printf 'PERFILE2\x10\0\0\0\0\0\0\0\x51\0\0\0\0\0%b' "$(printf '\\x%x\\x%x' $((size & 255)) $((size >> 8)))" |
		cat - bomb >bad.data
	over_limit 32 "unpacks to over the limit of 256 MiB" <bad.data
}

@test "events" {
	over_limit 32 "more events than the limit of 4096" < <(seq -f 'event e%g' 4097 | mkperf - 2>&1)
}

@test "distinct blocks" {
	(($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) > 6 << 20)) || skip "needs 6 GiB of memory"
	over_limit 5120 "more distinct blocks than the limit" \
		< <("$BUILD/bench/synthesise" pipe self 2000000000 1000000000)
}

@test "an endless recording without branches is refused at once" {
	over_limit 32 "has no branch stacks" < <(mkperf - 'event cycles filter=none' 'sample x=1000000000000')
}
