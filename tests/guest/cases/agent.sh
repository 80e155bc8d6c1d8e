# With no target the agent samples the whole host. The systemd unit's capabilities suffice, and the
# files follow the time of day.
# program: setpriv deploy/cycbpf-agent.service
# shellcheck shell=dash

# tenant CGROUP
tenant() {
	mkdir "/sys/fs/cgroup/$1"
	# shellcheck disable=SC2016
	sh -c 'echo $$ >"$0/cgroup.procs" && exec /workloads/doze 20000 10' "/sys/fs/cgroup/$1" &
}

# shellcheck disable=SC2016
both_are_blamed() {
	cycbpf report --since 1h --view functions --format json files >out &&
		json_is --arg id "$id" '[.functions[] | select(.symbol == "mix").container] | sort ==
			[$id, "web.service"]'
}

has_files() {
	kill -0 "$agent" || exit
	[ "$(find files -name '*.cyc' | wc -l)" -ge "$1" ]
}

id=$(echo agent | sha256sum | cut -c-64)
tenant "docker-$id.scope"
tenant web.service
capabilities=$(grep ^CapabilityBoundingSet /bin/cycbpf-agent.service | grep -o 'CAP_[A-Z_]*' |
	sed 's/CAP_/,+/' | tr -d '\n')

# Debian's kernels boot with the strictest setting.
[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 3 ]
mkdir files
/bin/setpriv --bounding-set="-all$capabilities" cycbpf agent --dir files --every 2s -F 200 &
agent=$!
wait_for has_files 1

# As when the clock is first set after booting.
now=$(date +%s)
date -s "@$((now + 86400))"
wait_for has_files 3
kill "$agent"
wait "$agent"
both_are_blamed
date -s "@$now"
