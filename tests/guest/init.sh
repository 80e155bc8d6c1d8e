#!/bin/busybox sh
# The guest's first process: runs the command, or each case in a shell and a folder of its own.
# shellcheck shell=dash
[ $$ = 1 ] || exit 2
/bin/busybox --install -s /bin
export PATH=/bin LC_ALL=C
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
ip link set lo up
# An emulated interrupt is so slow that the kernel would lower its limit on sampling.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

verdict='all passed'
if [ -f /command ]; then
	# Through a pipe, so that the command sees no terminal.
	mkfifo /output
	cat /output &
	(cd /tmp && sh -c '. /lib.sh; . /command') >/output 2>&1 || verdict=failed
	sleep 1
fi
for file in /cases/*.sh; do
	[ -f "$file" ] || continue
	name=$(basename "$file" .sh)
	mkdir "/tmp/$name"
	if (cd "/tmp/$name" && timeout 600 sh -exc ". /lib.sh; . $file") >/tmp/log 2>&1; then
		echo "guest: $name passed on $(uname -r), $(cut -d. -f1 /proc/uptime) s after boot"
		grep '^skipped' /tmp/log
	else
		grep -vE '^\+ (tries=|.\[. [0-9]+ -gt 0|sleep 0.2)' /tmp/log | uniq | tail -n 40 |
			cut -c -300
		echo "guest: $name FAILED on $(uname -r)"
		verdict=failed
	fi
	# Every other process in the guest is the case's.
	kill -KILL -1 2>/dev/null
	wait
	echo 0 >/sys/devices/system/cpu/cpu1/online
	rmmod mock_pmu 2>/dev/null
done
if dmesg | grep -E 'WARNING:|BUG:|Oops|unknown reason'; then
	verdict=failed
fi
echo "guest: $verdict"
poweroff -f
