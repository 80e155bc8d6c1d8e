#!/usr/bin/env bats
# What may go wrong during a live run. The target is never harmed, and each loss is counted.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load live

# signalled SIGNAL SYSCALL N ARGUMENT...: cycbpf gets the signal at its Nth such call.
signalled() {
	ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e trace="$2" \
		-e inject="$2:signal=$1:when=$3" "$CYCBPF" "${@:4}"
}

is_unloaded() {
	! bpftool "$1" show id "$2" &>/dev/null
}

@test "kill -9 leaves the target unharmed and nothing loaded" {
	PATH=$PATH:/usr/sbin
	start_waiting "$BUSY" 200 threads
	attach -F 1000 -p "$TARGET"
	cat "/proc/$PROFILER/fdinfo/"* | sed -nE 's/^(prog|map)_id:/\1/p' >loaded
	grep -q prog loaded
	cue
	kill -KILL "$PROFILER"
	while read -r kind id; do
		eventually is_unloaded "$kind" "$id"
	done <loaded
	wait "$TARGET"
}

@test "a launched command outlives kill -9, and one that was not yet released never starts" {
	attach -- sh -c 'until [ -e go ]; do sleep 0.1; done; touch survived'
	kill -KILL "$PROFILER"
	touch go
	eventually test -e survived
	run -137 signalled KILL bpf 3 -- touch ran
	[ ! -e ran ]
}

@test "a signal during start-up ends the run in order" {
	start "$WORKLOADS/sort" 1000
	for call in bpf perf_event_open; do
		run --separate-stderr signalled INT $call 1 -p "$STARTED"
		[[ $status == 0 || ($status == 1 && $stderr == *"no samples"*) ]]
	done
	state_is "$STARTED" R
}

@test "a signal during saving leaves a whole file, and kill -9 leaves the old one" {
	run -0 signalled TERM fsync 1 -F 2000 -o saved.cyc -- "$BUSY" 30
	"$CYCBPF" report saved.cyc | grep -q spin
	cp saved.cyc before
	run -137 signalled KILL fsync 1 -F 2000 -o saved.cyc -- "$BUSY" 30
	cmp saved.cyc before
	[ "$(find . -name '*cyc*' ! -name saved.cyc)" = '' ]
}

@test "the target execs from a second thread" {
	build_busy other other
	start_waiting "$BUSY" 100 exec ./other 100
	attach -F 1000 -p "$TARGET"
	cue
	finish
	share_is spin 30 70
	share_is other 30 70
}

@test "the target unloads code, and loads other code at its address" {
	for name in first second; do
		cc -O1 -shared -fPIC -x c -o $name.so - <<<"void in_library(void) { for (volatile int i = 0; i < 20000; i++); }
			char ${name}[1];"
	done
	profile -F 1000 -- "$BUSY" 100 libraries ./first.so ./second.so
	json_is '.functions[:2] | all(.symbol == "in_library" and .share > 30) and
		(map(.dso | split("/")[-1]) | sort == ["first.so", "second.so"])'
}

# start_storm: a command that forks 6,000 times on cue, then execs another program.
start_storm() {
	build_busy other other
	attach -F 1000 -- "$BUSY" 0 storm ./other 200 cued
	eventually grep -q ready cycbpf.log
	TARGET=$(pgrep -P "$PROFILER")
	echo "$TARGET" >>started
}

is_ready_again() {
	[ "$(grep -c ready cycbpf.log)" = 2 ]
}

@test "the target forks in a storm" {
	start_storm
	cue
	eventually is_ready_again
	cue
	finish
	json_is '.functions[0].symbol == "other"'
	json_is '[.functions[] | select(.dso == "[unknown]").share] | add // 0 < 5'
}

@test "mappings are read afresh after their records have overflowed" {
	start_storm
	taskset -pc "$(taskset -pc $$ | grep -oP '\d+$')" "$TARGET"
	kill -STOP "$PROFILER"
	cue
	eventually is_ready_again
	kill -CONT "$PROFILER"
	eventually state_is "$PROFILER" S
	cue
	finish
	json_is '.totals.lost_by_reason.mapping_records > 0 and .functions[0].symbol == "other"'
}

@test "when the reader stalls, every sample is counted or in a named loss" {
	start_waiting "$BUSY" 1000 cued
	attach --verbose --source lookahead -e cpu-clock -c 100000 -p "$TARGET"
	kill -STOP "$PROFILER"
	cue
	wait "$TARGET"
	kill -CONT "$PROFILER"
	finish
	json_is --argjson ms "$(grep -oP '[0-9.]+(?= ms were ticks)' <<<"$stderr")" '.totals |
		.lost > 0 and .lost == .lost_by_reason.ring_full and .samples + .lost == ($ms * 10 | round)'
}

@test "a stopped target stays stopped, and is sampled once it continues" {
	start_waiting "$BUSY" 100 cued
	kill -STOP "$TARGET"
	eventually state_is "$TARGET" T
	cue
	attach -F 1000 -p "$TARGET"
	state_is "$TARGET" T
	kill -CONT "$TARGET"
	finish
	share_is spin 85 100
}

@test "a debugger keeps its breakpoints while the target is sampled" {
	start_waiting "$BUSY" 150 threads
	attach -F 1000 -p "$TARGET"
	run -0 gdb -nx -batch -readnever -iex 'set debuginfod enabled off' -p "$TARGET" \
		-ex 'handle SIGUSR1 nostop pass' -ex 'hbreak spin_late' -ex "shell kill -USR1 $TARGET" \
		-ex continue -ex detach
	[[ $output == *"Breakpoint 1, "*spin_late* ]]
	wait "$TARGET"
	finish
	share_is spin_early 30 70
	share_is spin_late 30 70
}

@test "two runs share a target" {
	start_waiting "$BUSY" 200 cued
	mkdir other
	start "$CYCBPF" --format json --view functions -F 2000 -p "$TARGET" >other/json 2>other/log
	other=$STARTED
	eventually grep -qs 'sampling with' other/log
	attach -F 1000 -p "$TARGET"
	cue
	finish
	share_is spin 85 100
	wait "$other"
	json_is --slurpfile other other/json '$other[0].totals.samples / .totals.samples |
		. > 1.5 and . < 2.5'
}

# limited OPTION LIMIT...: under each limit, a run either reports or says why it cannot.
limited() {
	local failures=0

	for limit in "${@:3}"; do
		run --separate-stderr prlimit "$1=$limit" "$CYCBPF" -F 2000 -- "$BUSY" 20
		echo "$limit: $status: $stderr"
		[[ ($status == 0 && $output == *samples*) || ($status == 1 && $stderr =~ $2) ]]
		failures=$((failures + status))
	done
	((failures > 0))
	[[ $output == *spin* ]]
}

@test "descriptors run out" {
	limited --nofile 'open files' 8 10 12 14 16 20 24 28 32 40 $((64 + 8 * $(nproc --all)))
}

@test "memory runs out" {
	! is_sanitized || skip "the sanitizer needs all of the address space"
	least=16
	until prlimit --as=$((least << 20)) "$CYCBPF" --version &>/dev/null; do
		least=$((least + 2))
	done
	# shellcheck disable=SC2046
	limited --as 'memory' $(for more in 0 2 4 6 8 12 16 32 4096; do echo $(((least + more) << 20)); done)
}

@test "a full disk costs the file, and not the report" {
	mkdir full
	for option in -o --brstack; do
		run -1 --separate-stderr unshare -m sh -c 'mount -t tmpfs -o size=4k none full &&
			{ cat /dev/zero >full/filler 2>/dev/null; exec "$@"; }' - \
			"$CYCBPF" -F 2000 $option full/file -- "$BUSY" 30
		[[ $stderr == *"cannot write full/file: No space left"* && $output == *spin* ]]
	done
}
