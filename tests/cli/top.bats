#!/usr/bin/env bats
load common
load interactive
load terminal

setup_file() {
	need_x86
	make_recording "$BATS_FILE_TMPDIR"
}

setup() {
	RECORDING=$BATS_FILE_TMPDIR/perf.data
	export LC_ALL=C.UTF-8 TMPDIR=$BATS_TEST_TMPDIR
	unset NO_COLOR COLUMNS LINES
	cd "$BATS_TEST_TMPDIR" || return
}

# Runs top in a terminal that outlives it, noting the terminal's settings before and after.
open_top() {
	# shellcheck disable=SC2016
	pane new-session -d -x 130 -y 24 sh -c 'trap : INT; ulimit -c 0; stty -g >before
		sh -c "echo \$\$ >pid; exec \"\$@\"" - "$@"
		status=$?; stty -g >after; echo "ended with $status"; exec sleep 600' - "$CYCBPF" top "$@"
}

first_row_is() {
	shows "$1" 4
}

ends_cleanly() {
	shows "ended with $1"
	cmp before after
	[ "$(pane display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" = "0 1 0" ]
}

@test "top browses the views of a saved profile" {
	"$CYCBPF" report "$RECORDING" -o saved.cyc >/dev/null
	open_top saved.cyc
	first_row_is ' 3\.0 .* spin\+0x2\.\.0x7'
	press 2
	shows ' ~?(10|9\.9) .* spin\+0x2 '
	press Tab
	shows '\[3 functions\]'
	first_row_is '% .* spin '
	press '?'
	shows 'trips +Iterations'
	press x q
	ends_cleanly 0
}

@test "top sorts and filters" {
	open_top "$RECORDING"
	first_row_is spin
	press s
	first_row_is ' 6\.0 .*0x'
	press Left / W a l
	shows "3 of 12 match 'Wal'"
	first_row_is walk
	press BSpace BSpace BSpace - s p i n Enter
	shows "9 of 12 match '-spin'"
	run ! grep spin+ <(screen)
	press / z z z Enter
	press Escape
	first_row_is spin
}

@test "Enter opens the annotation of the selected row" {
	open_top "$RECORDING"
	first_row_is spin
	press 3 Down Enter
	shows 'the warm line'
	shows ' (jne|jnz) '
	press q
	shows '^walk '
}

# The lines in reverse video, wholly or in part.
highlighted() {
	for line in $(seq 0 23); do
		pane capture-pane -peN -S "$line" -E "$line" | grep -qP '\x1b\[(\d+;)*7[;m]' && echo $((line + 1))
	done | xargs
}

@test "only the selected row and the keys are highlighted" {
	open_top "$RECORDING"
	first_row_is spin
	press 3 Down
	shows '^walk '
	[ "$(highlighted)" = "5 24" ]
}

@test "top gives the terminal back while it is suspended" {
	pane new-session -d -x 130 -y 24 bash --norc -i
	press "$CYCBPF top $RECORDING" Enter
	first_row_is spin
	press C-z
	shows Stopped
	press fg Enter
	first_row_is spin
	press 3
	shows '\[3 functions\]'
}

@test "hostile names stay text in top" {
	open_top "$RECORDING"
	first_row_is spin
	pane select-pane -T untouched
	press 3 / e v i l Enter
	shows 'evil</script><img/src=x/onerror=alert\(1\)>\?\]0;owned\?\?\[31m'
	press Enter
	shows '<script>alert\(2\)</script><!-- \?\]0;owned'
	[ "$(pane display -p '#{pane_title}')" = untouched ]
}

@test "top follows a resize, however small" {
	open_top "$RECORDING"
	first_row_is spin
	pane resize-window -x 60 -y 10
	shows 'q quit' 10
	pane resize-window -x 3 -y 2
	press End Enter n Enter q Home
	pane resize-window -x 140 -y 40
	shows 'q quit' 40
	first_row_is 'spin\+0x2\.\.0x7'
}

@test "top restores the terminal when it is interrupted, ended or crashes" {
	for ending in INT:0 TERM:0 QUIT:131 SEGV:139; do
		open_top "$RECORDING"
		first_row_is spin
		kill "-${ending%:*}" "$(cat pid)"
		ends_cleanly "${ending#*:}"
		pane set -s exit-empty off \; kill-session
	done
}

@test "top draws in ASCII and without colour where it must" {
	LC_ALL=C NO_COLOR=1 open_top "$RECORDING"
	first_row_is spin
	run ! grep -P '[^\x00-\x7f]|\x1b\[3[0-7]m' <(pane capture-pane -pe)
}

@test "top follows a live process, pauses, and outlasts it" {
	need_root
	start "$WORKLOADS/sort" 600
	open_top -p "$STARTED"
	first_row_is 'selection_sort\+'
	press Enter
	shows 'numbers\[j\] < numbers\[least\]'
	press q p
	shows PAUSED
	paused=$(screen | head -n 1)
	sleep 2
	[ "$(screen | head -n 1)" = "$paused" ]
	press p
	shows ' live'
	kill "$STARTED"
	shows 'the target has exited'
	[ "$(screen | head -n 1)" != "$paused" ]
	press q
	ends_cleanly 0
}

@test "top starts again on z, even with the code open" {
	need_root
	start "$WORKLOADS/sort" 600
	open_top -p "$STARTED"
	first_row_is 'selection_sort\+'
	press z Enter
	shows 'selection_sort: '
	kill -STOP "$STARTED"
	press q z
	shows 'the target is idle'
	press q
	ends_cleanly 0
}

@test "top keeps the last profile when time is up, and ends with its terminal" {
	need_root
	start "$WORKLOADS/sort" 600
	open_top -p "$STARTED" -d 2s
	shows 'time is up'
	first_row_is 'selection_sort\+.* sort\.c:1'
	pane kill-server
	timeout 60 tail --pid "$(cat pid)" -s 0.1 -f /dev/null
	kill -0 "$STARTED"
}

@test "a launched command's output is kept off the screen, and is not lost" {
	need_root
	# shellcheck disable=SC2016
	open_top -- sh -c 'printf "chat%s\n" ter; exec "$0" 1' "$WORKLOADS/sort"
	shows 'the target has exited'
	run ! grep chatter <(screen)
	press q
	shows "output is in"
	grep -x chatter cycbpf-top-*.log
}

@test "top says what is wrong on the ordinary screen" {
	need_root
	open_top -p 4194303
	shows 'cycbpf: .*4194303'
	ends_cleanly 1
}

@test "top needs a terminal, and either a target or a file" {
	run -1 "$CYCBPF" top "$RECORDING"
	[[ $output == *"needs a terminal"* ]]
	run -2 "$CYCBPF" top
	run -2 "$CYCBPF" top -p 1 "$RECORDING"
}
