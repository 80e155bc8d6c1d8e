# A terminal of the test's own, in tmux.

teardown() {
	pane kill-server 2>/dev/null || true
	stop_started
}

pane() {
	tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-
}

press() {
	pane send-keys "$@"
}

screen() {
	pane capture-pane -p
}

# shows PATTERN [LINES]: waits until lines of the screen (all, or those that sed selects) match.
shows() {
	local deadline=$((SECONDS + 60))

	while ((SECONDS < deadline)); do
		screen | sed -n "${2-}p" | grep -qE -- "$1" && return
		sleep 0.1
	done
	echo "never saw '$1' in:"
	screen
	return 1
}
