#!/usr/bin/env bats
# The agent's files, endpoints and faults.

load common
load agent

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_root
	start_target
}

assert_no_gaps() {
	"$TOOLS/intervals" out/*.cyc |
		awk 'NR > 1 && "" $1 != end { gap = 1 } { end = "" $2 } END { exit gap || NR < 2 }'
}

# bytes_in DIR: its files, without their headers and compression, in hexadecimal.
bytes_in() {
	tail -qc +25 "$1"/*.cyc | zstd -d | od -An -v -tx1 | tr -d '\n'
}

pprof_has_mix_and_its_caller() {
	get '/debug/pprof/profile?seconds=2' -f | gunzip >pprof
	grep -qa mix pprof && grep -qa work pprof
}

@test "intervals follow one another without a gap, are private, and merge" {
	start_agent --every 300ms
	eventually has_files 4
	eventually blames_mix --since 1h out
	stop_agent
	assert_no_gaps
	"$CYCBPF" export --format pprof --since 1h -o pprof out
	run -1 "$CYCBPF" export --format pprof --since 1ms -o pprof out
	[ "$(stat -c %a out)" = 700 ]
	[ "$(stat -c %a out/* | sort -u)" = 600 ]
}

@test "SIGTERM saves the unfinished interval and answers a waiting request" {
	start_agent --every 1h --listen 0
	start get '/debug/pprof/profile?seconds=300' -f -o long.gz
	eventually pprof_has_mix_and_its_caller
	stop_agent
	wait "$STARTED"
	gzip -t long.gz
	blames_mix out/*-node.cyc
	[ "$(find out -type f | wc -l)" = 1 ]
}

@test "nothing listens unless asked to, and the agent ends with its target" {
	start_agent --every 1h
	[ -z "$(find "/proc/$AGENT/fd" -lname 'socket:*')" ]
	kill "$TARGET"
	remove_cgroups
	unset CGROUP
	wait "$AGENT"
	has_files 1
}

@test "kill -9 in the middle of a write leaves only whole files" {
	start_agent --every 200ms
	eventually blames_mix out
	start strace -qf -o trace.log -e trace=fsync -e inject=fsync:delay_enter=100s -p "$AGENT"
	eventually grep -qs fsync trace.log
	ls -A out >before
	kill -KILL "$AGENT" "$STARTED"
	wait "$AGENT" || true
	diff before <(ls -A out)
	"$TOOLS/intervals" out/*
}

@test "files hold code only on request" {
	cp "$WORKLOADS/doze" program
	start_target "$PWD/program"
	for kept in without "with --save-code"; do
		read -r folder option <<<"$kept"
		start_agent --every 500ms ${option:+"$option"}
		eventually blames_mix out
		stop_agent
		mv out "$folder"
	done
	"$CYCBPF" export --format bolt -o bolt without
	grep -q '^F ' bolt

	read -r start size < <(nm -S program | awk '$4 == "mix" { print $1, $2 }')
	code=$(od -An -v -tx1 -j "0x$start" -N "0x$size" program | tr -d '\n')
	[[ $(bytes_in with) == *"$code"* ]]
	[[ $(bytes_in without) != *"${code:0:30}"* ]]
	kill "$TARGET"
	rm program
	run -0 "$CYCBPF" annotate mix with
	[[ $output == *" ret"* ]]
	run "$CYCBPF" annotate mix without
	[[ $output != *" ret"* ]]
}

@test "the caps delete the agent's oldest files and nothing else" {
	mkdir out out/20200101T000000.000Z-node.cyc
	others=(keep.cyc notes.txt 20200102T000000.000Z-other.cyc 20200102T000000.000Z-node.cyc.bak
		20200102T000000.000Z-my-node.cyc)
	for name in "${others[@]}"; do
		truncate -s 2M "out/$name"
		touch -d '30 days ago' "out/$name"
	done
	ln -s keep.cyc out/20200103T000000.000Z-node.cyc
	truncate -s 600K out/2020010{4,5}T000000.000Z-node.cyc
	touch -d '8 days ago' out/20200106T000000.000Z-node.cyc

	"$CYCBPF" agent --dir out --name node --max-size 1M --cgroup "$CGROUP" -d 100ms
	cd out
	ls -d "${others[@]}" 2020010{1,3,5}T000000.000Z-node.cyc
	[ ! -e 20200104T000000.000Z-node.cyc ]
	[ ! -e 20200106T000000.000Z-node.cyc ]
}

@test "the newest file stays even if it alone is over the cap" {
	"$CYCBPF" agent --dir out --every 100ms --max-size 1 --cgroup "$CGROUP" -d 500ms
	[ "$(find out -type f | wc -l)" = 1 ]
}

@test "a full disk is counted and outlived" {
	mkdir out
	# shellcheck disable=SC2016
	WRAPPER=(unshare --mount sh -c 'mount -t tmpfs -o size=1M none out && exec "$@"' -)
	start_agent --every 200ms --listen 0
	run ! dd if=/dev/zero of="/proc/$AGENT/cwd/out/filler"
	eventually metric_reaches cycbpf_unsaved_samples_total 1
	grep -q 'No space left' agent.log
	[ "$(status_of /healthz)" = 200 ]

	rm "/proc/$AGENT/cwd/out/filler"
	eventually metric_reaches cycbpf_saved_intervals_total \
		$(($(metric cycbpf_saved_intervals_total) + 2))
	eventually blames_mix "/proc/$AGENT/cwd/out"
	stop_agent
}

@test "a hung disk lengthens an interval, and loses nothing" {
	start_agent --every 100ms --listen 0
	start strace -qf -o trace.log -e trace=fsync -e inject=fsync:delay_enter=100s -p "$AGENT"
	eventually metric_reaches cycbpf_late_intervals_total 1
	[ "$(status_of /healthz)" = 200 ]
	kill -KILL "$STARTED"
	eventually metric_reaches cycbpf_saved_intervals_total \
		$(($(metric cycbpf_saved_intervals_total) + 5))
	[ "$(metric cycbpf_lost_samples_total)" = 0 ]
	stop_agent
	assert_no_gaps
}

@test "rings that overflow while the agent is held up are counted and outlived" {
	start_agent --every 300ms --listen 0 -F 10000
	kill -STOP "$AGENT"
	start_tenant "$WORKLOADS/busy" 3000
	eventually test ! -e "/proc/$TARGET/exe"
	kill -CONT "$AGENT"
	eventually metrics_match '^cycbpf_losses_total\{reason="ring_full"\} [1-9]'
	eventually metric_reaches cycbpf_samples_total $(($(metric cycbpf_samples_total) + 1))
}

@test "a directory that is removed is made again" {
	start_agent --every 200ms
	mv out gone
	eventually test -d out
	eventually has_files 1
}

@test "metrics name the hot function and loop, and a hostile name stays a label" {
	cp "$WORKLOADS/doze" $'a"} 1\\\e'
	start_target "$PWD/"$'a"} 1\\\e'
	start_agent --every 1s --listen 0
	[[ $URL == http://127.0.0.1:* ]]
	eventually metrics_match '^cycbpf_function_share_ratio\{.*/a\\"\} 1\\\\\?",symbol="mix"'
	eventually metrics_match '^cycbpf_loop_share_ratio\{.*symbol="mix".*line="doze\.c:'
	metric_reaches cycbpf_samples_total 1
}

@test "bad requests get their own statuses" {
	start_agent --listen 0
	[ "$(status_of /)" = 404 ]
	[ "$(status_of /metrics -d x)" = 405 ]
	[ "$(status_of /metrics -H 'Host: page.example')" = 403 ]
	[ "$(status_of /metrics -H "Padding: $(printf %20000s x | tr ' ' x)")" = 431 ]
	[ "$(status_of "/$(printf %20000s x | tr ' ' x)")" = 414 ]
	for seconds in 0 -1 301 1x 99999999999999999999 ''; do
		[ "$(status_of "/debug/pprof/profile?seconds=$seconds")" = 400 ]
	done
	[ "$(get /healthz)" = ok ]
}

@test "a fifth profile at once is refused" {
	start_agent --listen 0
	for _ in 1 2 3 4 5; do
		start status_of '/debug/pprof/profile?seconds=300' >>statuses
	done
	eventually grep -q 503 statuses
	stop_agent
	eventually grep -qx 503200200200200 statuses
}

@test "a stalled client holds nobody up, and is dropped and counted" {
	start_agent --listen 0
	exec {client}<>"/dev/tcp/127.0.0.1/${URL##*:}"
	printf 'GET /metrics HTTP/1.1\r\nHo' >&"$client"
	[ "$(status_of /metrics)" = 200 ]
	eventually metric_reaches cycbpf_http_abandoned_total 1
}

@test "however many clients stall, the oldest make room, and a waiting profile is kept" {
	start_agent --listen 0
	start status_of '/debug/pprof/profile?seconds=300' >long
	eventually pprof_has_mix_and_its_caller
	for _ in {1..300}; do
		exec {client}<>"/dev/tcp/127.0.0.1/${URL##*:}"
	done
	[ "$(status_of /metrics)" = 200 ]
	# The newest is still there, so room was not made by the time limit.
	printf 'GET /healthz HTTP/1.0\r\n\r\n' >&"$client"
	grep -qx ok <&"$client"
	(($(metric process_open_fds) < 250))
	stop_agent
	eventually grep -qx 200 long
}

@test "a token guards all but /healthz" {
	printf 'sesame\r\n' >token
	start_agent --listen 0 --token-file token
	[ "$(status_of /healthz)" = 200 ]
	[ "$(status_of /metrics)" = 401 ]
	[ "$(status_of '/debug/pprof/profile?seconds=1' -H 'Authorization: Bearer wrong')" = 401 ]
	[ "$(status_of /metrics -H 'Authorization: Bearer sesame')" = 200 ]
}

@test "listening beyond loopback is refused without a token" {
	for address in 0.0.0.0:9464 :9464 '[::]:9464'; do
		run -2 unshare --net "$CYCBPF" agent --dir out --cgroup "$CGROUP" -d 1s \
			--listen "$address"
		[[ $output == *--token-file* ]]
	done
	: >empty
	run -1 unshare --net "$CYCBPF" agent --dir out --cgroup "$CGROUP" -d 1s --listen :9464 \
		--token-file empty
	[[ $output == *"empty must hold the token"* ]]
	[ ! -e out ]
}

@test "beyond loopback, only the token's holder is answered" {
	# The namespace's only interface is its own loopback, which is given a second address.
	# shellcheck disable=SC2034
	WRAPPER=(unshare --net sh -c 'ip link set lo up && ip address add 192.0.2.1 dev lo &&
		exec "$@"' -)
	echo sesame >token
	start_agent --listen 192.0.2.1:0 --token-file token
	curl() { nsenter --target "$AGENT" --net curl "$@"; }
	[ "$(status_of /metrics)" = 401 ]
	[ "$(status_of /metrics -H 'Authorization: Bearer sesame')" = 200 ]
}

@test "a port or directory that is taken is refused at the start" {
	start_agent --listen 0
	run -1 "$CYCBPF" agent --dir other --cgroup "$CGROUP" -d 1s --listen "${URL##*:}"
	[[ $output == *"in use"* ]]
	run -1 "$CYCBPF" agent --dir out --cgroup "$CGROUP" -d 1s
	[[ $output == *"another agent"* ]]
	run -1 "$CYCBPF" agent --dir agent.log --cgroup "$CGROUP" -d 1s
	[[ $output == *agent.log* ]]
}
