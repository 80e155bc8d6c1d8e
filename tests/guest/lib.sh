# What every case in the guest may call. A case runs under `sh -ex`, in an empty folder, and with no
# PMU until it calls use_mock. Its processes are ended for it.
# shellcheck shell=dash
MOCK=/sys/module/mock_pmu/parameters
# shellcheck disable=SC2034
SECOND_CPU=/sys/devices/system/cpu/cpu1/online

# use_mock [PARAMETER=VALUE...]: adds a PMU, whose recorder repeats one stack with cycle counts.
# The parameters are in module/mock_pmu.c, and may be changed later with set_mock.
use_mock() {
	[ -f /tmp/kernel-addresses ] || mock_pmu locate >/tmp/kernel-addresses
	# shellcheck disable=SC2046
	insmod /mock_pmu.ko $(cat /tmp/kernel-addresses) "$@"
	echo '0x1020/0x1000/P/-/-/5/ 0x1020/0x1000/P/-/-/5/ 0x1020/0x1000/P/-/-/5/' >/tmp/stack
	mock_pmu repeat /tmp/stack >/dev/null
}

set_mock() {
	echo "$2" >"$MOCK/$1"
}

mock_says() {
	[ "$(cat "$MOCK/$1")" = "$2" ]
}

# profile ARGUMENT...: runs cycbpf, with its JSON going to the file out and its messages to err.
profile() {
	cycbpf --format json "$@" >out 2>err || {
		cat err
		return 1
	}
}

# refuses PATTERN ARGUMENT...: cycbpf must fail, with such a message.
refuses() {
	local pattern="$1"

	shift
	if cycbpf "$@" >out 2>err; then
		return 1
	fi
	said "$pattern"
}

said() {
	grep -q -e "$1" err || {
		cat err
		return 1
	}
}

json_is() {
	jq -e "$@" out >/dev/null || {
		jq -c '.totals, .functions[:8][]?' out
		return 1
	}
}

# wait_for COMMAND...
wait_for() {
	local tries=1200

	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || return 1
		sleep 0.2
	done
}
