# For tests that run an agent. It profiles only a cgroup that the test has made.
# shellcheck disable=SC2034

# eventually COMMAND...: repeats the command until it succeeds, for up to PATIENCE_S seconds.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE_S:-120}))

	until "$@"; do
		((SECONDS < deadline)) || {
			echo "never held: $*" >&2
			cat "$BATS_TEST_TMPDIR"/*.log >&2
			return 1
		}
		sleep 0.2
	done
}

# Sets CGROUP, and inside it TENANT, which is named as the container CONTAINER would be.
make_cgroups() {
	local mount

	mount=$(findmnt -nt cgroup2 -o TARGET | head -n 1)
	[ -w "$mount" ] || skip "no writable cgroup2 mount"
	CGROUP=$(mktemp -d "$mount/cycbpf-test-XXXXXX")
	CONTAINER=$(sha256sum <<<"$CGROUP" | cut -c-64)
	TENANT=$CGROUP/cri-containerd-$CONTAINER.scope
	mkdir "$TENANT"
}

remove_cgroups() {
	[ -z "${CGROUP-}" ] || eventually find "$CGROUP" -type d -delete 2>/dev/null
}

teardown() {
	stop_started
	remove_cgroups
}

# start_tenant COMMAND...: sets TARGET.
start_tenant() {
	[ -n "${CGROUP-}" ] || make_cgroups
	# shellcheck disable=SC2016
	start sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$TENANT" "$@"
	disown "$STARTED"
	TARGET=$STARTED
}

# start_target [COPY]: starts a program that spends its time in mix(), in place of the last one.
start_target() {
	[ -z "${TARGET-}" ] || kill "$TARGET"
	start_tenant "${1:-$WORKLOADS/doze}" 5000 20
}

# Waits until the agent that writes agent.log samples, and sets URL if it listens.
await_agent() {
	eventually grep -qs 'writing a profile' agent.log
	URL=$(sed -n 's/.*listening on //p' agent.log)
}

# start_agent OPTION...: profiles CGROUP into ./out, behind the words in WRAPPER, and sets AGENT.
start_agent() {
	: >agent.log
	start "${WRAPPER[@]}" "$CYCBPF" agent --dir out --name node --cgroup "$CGROUP" "$@" 2>agent.log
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
