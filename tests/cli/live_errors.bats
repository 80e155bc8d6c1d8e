#!/usr/bin/env bats
# Bad input to a live run, and machines that cannot do it: one message, with what to try.
# shellcheck disable=SC2016,SC2154
load live

# failing SYSCALL ERROR ARGUMENT...
failing() {
	ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e trace="$1" -e inject="$1:error=$2" "${@:3}"
}

@test "--help and --version work" {
	run -0 "$CYCBPF" --help
	[[ $output == *--max-overhead*Examples* ]]
	run -0 "$CYCBPF" --version
	[[ $output =~ ^cycbpf\ [0-9]+\.[0-9]+ ]]
}

@test "wrong usage is status 2" {
	refuses 2 'say what to profile' "$CYCBPF" -d 1s
	refuses 2 'only one of' "$CYCBPF" -p $$ -- true
	refuses 2 'not both' "$CYCBPF" -F 10 -c 10 -- true
	refuses 2 "lookahead" "$CYCBPF" --source lokahead -- true
	for duration in '' 0 -1 10x 1s1 1e99 nan; do
		refuses 2 -d "$CYCBPF" -d "$duration" -- true
	done
	for pids in '' ',' 0 -1 12x 99999999999; do
		refuses 2 -p "$CYCBPF" -p "$pids"
	done
	for percent in 0 x 101%; do
		refuses 2 --max-overhead "$CYCBPF" --max-overhead $percent -- true
	done
}

@test "a target that is not there is named" {
	refuses 1 'no process has the ID 2147483647' "$CYCBPF" -p 2147483647
	refuses 1 'cannot run ./absent: No such file' "$CYCBPF" -- ./absent
	refuses 1 'no cgroup /cycbpf-absent' "$CYCBPF" --cgroup /cycbpf-absent
	refuses 1 'no running container' "$CYCBPF" --container zzz
}

@test "a bad event is refused before the command runs" {
	refuses 1 "did you mean 'cycles'" "$CYCBPF" -e cycels -- touch ran
	refuses 1 'should read like' "$CYCBPF" -e cpu/event=1 -- touch ran
	refuses 1 'add --kernel' "$CYCBPF" -e cpu-clock:k -- touch ran
	refuses 1 'nanoseconds' "$CYCBPF" -e cpu-clock -c 7 -- touch ran
	[ ! -e ran ]
}

@test "an idle target is said to be idle" {
	start_waiting "$BUSY" 1 cued
	refuses 1 'was idle' "$CYCBPF" -p "$TARGET" -d 100ms
}

@test "without permission, the message says what is needed" {
	refuses 1 'no permission*CAP_PERFMON' setpriv --bounding-set=-all "$CYCBPF" -- touch ran
	refuses 1 'no permission to open a perf event' failing perf_event_open EACCES "$CYCBPF" -- true
	refuses 1 'no permission to load BPF' failing bpf EPERM "$CYCBPF" -- true
	[ ! -e ran ]
}

@test "a kernel without BTF, or too old, is said to be so" {
	refuses 1 'no BTF*CONFIG_DEBUG_INFO_BTF' unshare -m sh -c \
		'mount -t tmpfs none /sys/kernel/btf && mount -t tmpfs none /boot && exec "$0" -- true' "$CYCBPF"
	refuses 1 'too old*5.17' failing bpf EINVAL setarch --uname-2.6 "$CYCBPF" -- true
	refuses 1 'refused*--verbose' failing bpf EACCES "$CYCBPF" -- true
}

@test "a /proc of another PID namespace is refused" {
	refuses 1 '/proc is not that of this PID namespace' unshare --pid --fork "$CYCBPF" -- true
}
