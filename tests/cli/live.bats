#!/usr/bin/env bats
# Profiling processes and commands.
# shellcheck disable=SC2016,SC2154
load live

# has_run PID MS: whether the process has used that much CPU time.
has_run() {
	(($(awk '{ print ($14 + $15) * 10 }' "/proc/$1/stat") >= $2))
}

# profile_running COMMAND...: attaches to it for half a second of its CPU time, then sends Ctrl-C.
profile_running() {
	start "$@" >/dev/null
	TARGET=$STARTED
	eventually has_run "$TARGET" 100
	attach -F 1000 --view functions,blocks,loops -p "$TARGET"
	eventually has_run "$TARGET" "$(awk '{ print ($14 + $15) * 10 + 500 }' "/proc/$TARGET/stat")"
	kill -INT "$PROFILER"
	finish
	kill "$TARGET"
	json_is '.totals.lost == 0 and .totals.samples > 100 and (.blocks | length) > 3'
}

mostly_in() {
	json_is --arg dso "$1" '[.functions[] | select(.dso | test($dso)).share] | add > 60'
	json_is --arg dso "$1" 'any(.loops[]; .dso | test($dso))'
}

line_of() {
	grep -n "$1" "$ROOT/tests/workloads/sort.c" | cut -d: -f1
}

@test "the running sort shows its function, its blocks and its nested loops" {
	profile_running "$WORKLOADS/sort" 1000
	share_is selection_sort 90 100
	json_is --argjson outer "$(line_of 'i < count - 1')" --argjson inner "$(line_of 'j < count')" '
		[.loops[] | select(.symbol == "selection_sort") | [.depth, .line]] | sort ==
		[[1, $outer], [2, $inner]]'
	objdump -d --no-show-raw-insn "$WORKLOADS/sort" |
		awk '$2 ~ /^(j|call|ret|bnd|notrack)/ { print "0x" $1 }' | tr -d : >branches
	jq -r '.blocks[] | select(.dso | endswith("/sort")).end' report.json >ends
	[ -s ends ]
	run -1 grep -vxFf branches ends
}

@test "gzip gives a sensible report" {
	profile_running bash -c 'exec gzip -9 < <(seq 1 1000000000)'
	mostly_in /gzip
}

@test "sqlite3 gives a sensible report" {
	profile_running sqlite3 :memory: \
		'with recursive n(i) as (select 1 union all select i + 1 from n) select sum(i % 7) from n'
	mostly_in libsqlite3
	share_is sqlite3VdbeExec 10 90
}

@test "python3 gives a sensible report" {
	profile_running /usr/bin/python3 -c 'while True: sum(i * i % 7 for i in range(1000))'
	mostly_in python3
	share_is _PyEval_EvalFrameDefault 10 95
}

@test "a program with several threads gives a sensible report" {
	profile_running sh -c 'exec xz -T2 -1 </dev/urandom'
	mostly_in liblzma
}

@test "threads count whether they were born before or after, and the target's exit ends the run" {
	start_waiting "$BUSY" 200 threads
	attach -F 1000 -p "$TARGET"
	cue
	finish
	share_is spin_early 35 65
	share_is spin_late 35 65
}

@test "several PIDs are profiled, and a thread's ID stands for its process" {
	build_busy other other
	start_waiting ./other 150 cued
	first=$TARGET
	start_waiting "$BUSY" 150 headless
	attach -F 1000 -p "$first, $(find "/proc/$TARGET/task" -mindepth 1 -maxdepth 1 -printf '%f\n' |
		grep -vx "$TARGET")"
	kill -USR1 "$first" "$TARGET"
	finish
	[[ $stderr == *"is a thread"* ]]
	share_is other 30 70
	share_is spin 30 70
}

@test "a command's children count, and its output stays out of the JSON" {
	build_busy other other
	profile -F 1000 -- sh -c 'echo hello; "$0" 100 & ./other 100; wait; exit 3' "$BUSY"
	[[ $stderr == *hello*"exited with status 3"* ]]
	share_is spin 30 70
	share_is other 30 70
	json_is '[.functions[:2][].comm] | sort == ["busy", "other"]'
}

@test "-d ends the run, and the target runs on" {
	start "$WORKLOADS/sort" 1000
	run -0 --separate-stderr "$CYCBPF" -F 2000 -p "$STARTED" -d 700ms
	[[ $output == "sort (pid $STARTED), "*selection_sort* ]]
	state_is "$STARTED" R
}

@test "a terminal shows progress" {
	start "$WORKLOADS/sort" 1000
	run -0 script -qec "$CYCBPF -F 2000 -p $STARTED -d 700ms" /dev/null
	[[ $output == *"Ctrl-C ends with a report"* ]]
}

@test "-F, -c and -e set a rate that the budget leaves alone" {
	for rate in '-F 4000' '-e cpu-clock -c 250000' '-e task-clock:u -F 4000'; do
		# shellcheck disable=SC2086
		profile --max-overhead 0.01% $rate -- "$BUSY" 100
		json_is '.totals.samples | . > 200 and . < 600'
	done
	profile -e page-faults -c 1 -- "$BUSY" 1
	json_is '.event == "page-faults" and .totals.samples > 20'
	[[ $stderr == *"a software event has no branch records"* ]]
}

# The figure before these words in the run's --verbose messages.
detail() {
	grep -oP "[0-9.]+(?= $1)" <<<"$stderr"
}

@test "the budget holds a thread that inherited its period, with right weights and no bare tick" {
	start_waiting "$BUSY" 1000 threads
	attach --verbose --max-overhead 4% -p "$TARGET"
	cue
	finish
	json_is --argjson ticks "$(detail 'ticks of the clock')" \
		'.totals | .overhead > 1.5 and .overhead < 4 and .samples > 0.85 * $ticks'
	share_is spin_early 35 65
	share_is spin_late 35 65
}

@test "a thousand sleeping threads do not use up the budget of a busy one" {
	start_waiting "$BUSY" 1000 crowd
	attach --verbose --max-overhead 4% -p "$TARGET"
	cue
	finish
	json_is --argjson ms "$(detail 'ms for [0-9]+ ticks')" --argjson all "$(detail 'ms of CPU time')" \
		'.totals.overhead < 4.5 and $ms > 0.01 * $all'
	share_is spin 85 100
}

@test "the budget counts a target's switches, and its weights make up for pauses" {
	profile --verbose --max-overhead 8% -- /usr/bin/time -o used -f '%U %S' "$BUSY" 1000 restless
	(($(detail switches) > 100))
	json_is --argjson counted "$(detail 'ms of CPU time')" \
		--argjson used "$(awk '{ print 1000 * ($1 + $2) }' used)" \
		'.totals.overhead < 10 and $counted > $used / 2 and $counted < $used * 2'
	share_is spin 50 100
}

@test "-g gives memcpy its owner" {
	profile -F 2000 -g -o with.cyc -- "$BUSY" 100 copy
	json_is '.functions[0].dso | test("libc")'
	"$CYCBPF" export --format pprof -o with.pb.gz with.cyc
	zgrep -qa owner_of_copy with.pb.gz
	zgrep -qa main with.pb.gz
}

@test "--kernel names the kernel's functions" {
	profile -F 2000 --kernel -- dd if=/dev/urandom of=/dev/null bs=1M count=40 status=none
	json_is '.functions[0] | .dso == "[kernel]" and (.symbol | test("^[a-z_]"))'
}

@test "the vDSO has names" {
	cc -O1 -x c -o clock - <<<'#include <time.h>
		int main(void) { for (int i = 0; i < 40000000; i++) time(0); }'
	profile -F 2000 -- ./clock
	json_is 'any(.functions[]; .dso == "[vdso]" and (.symbol | test("time")))'
}

@test "filters select rows of a live run" {
	build_busy other other
	both=(-F 1000 -- sh -c '"$0" 60; ./other 60' "$BUSY")
	profile --comms other "${both[@]}"
	json_is '[.functions[].comm] | unique == ["other"]'
	profile --dsos busy --percentage relative "${both[@]}"
	share_is spin 85 100
	profile --symbols other --percentage absolute "${both[@]}"
	json_is '[.functions[].symbol] == ["other"]'
	share_is other 25 70
}

@test "--brstack writes every window, as text that reads back the same" {
	profile -F 2000 --view branches --brstack windows.txt -- "$BUSY" 60
	live=$(jq -c '[.totals.entries, (.branches | max_by(.count) | .from, .to, .symbol, .count)]' <<<"$output")
	run -0 --separate-stderr "$CYCBPF" report --format json --view branches windows.txt
	json_is --argjson live "$live" \
		'[.totals.entries, (.branches | max_by(.count) | .from, .to, .symbol, .count)] == $live'
	run -0 --separate-stderr "$CYCBPF" -F 2000 --brstack - -- sh -c 'echo hello; "$0" 20' "$BUSY"
	[[ $output == *PERF_RECORD_MMAP2*/busy* && $output != *hello* && $output != *Hot* ]]
}
