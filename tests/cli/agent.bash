# For tests that run an agent. It profiles only what the test has started.
# shellcheck disable=SC2034

# eventually COMMAND...: repeats the command until it succeeds, for up to two minutes.
eventually() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || {
			echo "never held: $*" >&2
			cat "$BATS_TEST_TMPDIR"/*.log >&2
			return 1
		}
		sleep 0.2
	done
}

# Starts a program that spends its time in mix(), and sets TARGET.
start_target() {
	start "${1:-$WORKLOADS/doze}" 5000 20
	disown "$STARTED"
	TARGET=$STARTED
}

# Waits until the agent that writes agent.log samples, and sets URL if it listens.
await_agent() {
	eventually grep -qs 'writing a profile' agent.log
	URL=$(sed -n 's/.*listening on //p' agent.log)
}

# start_agent OPTION...: profiles TARGET into ./out, behind the words in WRAPPER, and sets AGENT.
start_agent() {
	: >agent.log
	start "${WRAPPER[@]}" "$CYCBPF" agent --dir out --name node -p "$TARGET" "$@" 2>agent.log
	AGENT=$STARTED
	await_agent
}

stop_agent() {
	kill -TERM "$AGENT"
	wait "$AGENT"
}

# get PATH [CURL OPTION...]
get() {
	curl -sS --noproxy '*' "${@:2}" "$URL$1"
}

status_of() {
	get "$@" -o /dev/null -w '%{http_code}'
}

# The value of a metric that has no labels.
metric() {
	get /metrics | awk -v name="$1" '$1 == name { print $2 }'
}

metric_reaches() {
	(($(metric "$1") >= $2))
}

metrics_match() {
	get /metrics | grep -E "$1" >/dev/null
}

# has_files N: whether ./out holds at least N intervals.
has_files() {
	(($(find out -name '*.cyc' | wc -l) >= $1))
}

# blames_mix FILE...: whether the report has mix() as its hottest function.
blames_mix() {
	"$CYCBPF" report --view functions --format json "$@" 2>/dev/null |
		jq -e '.functions[0].symbol == "mix"' | grep -q true
}
