# What needs a whole machine: -a, reused PIDs, CPUs that come and go, and events on every CPU.
# shellcheck shell=dash disable=SC2016
id=$(echo tenant | sha256sum | cut -c-64)
tenant=/sys/fs/cgroup/docker-$id.scope
mkdir "$tenant"

# attach ARGUMENT...: sets profiler.
attach() {
	: >err
	cycbpf --format json --view functions --source clock -g -F 200 "$@" >out 2>err &
	profiler=$!
	wait_for grep -q 'sampling with' err
}

finish() {
	kill -TERM $profiler 2>/dev/null || true
	wait $profiler
}

# has FUNCTION CONDITION
has() {
	json_is --arg name "$1" --arg id "$id" "any(.functions[]; .symbol == \$name and ($2))"
}

in_tenant() {
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$tenant" "$@"
}

# Two programs in turn under one PID. The second runs on a CPU that was offline at first.
attach -a
echo 4999 >/proc/sys/kernel/ns_last_pid
in_tenant /workloads/busy 400
echo 1 >"$SECOND_CPU"
echo 4999 >/proc/sys/kernel/ns_last_pid
taskset 2 /workloads/sort 3 &
[ $! = 5000 ]
wait $!
echo 0 >"$SECOND_CPU"
finish
has spin '.comm == "busy" and .container == $id and .samples > 10'
has selection_sort '.comm == "sort" and .container == null and .samples > 10'
json_is '.totals.lost_by_reason.cpu_offline == 1'

# With too few descriptors for 1,000 threads, every CPU is sampled and only the target kept.
/workloads/sort 1000 &
/workloads/busy 400 crowd >ready &
target=$!
wait_for grep -q ready ready
ulimit -n 500
attach --verbose -p $target
kill -USR1 $target
wait $profiler
said 'sampling every CPU'
has spin '.samples > 10'
json_is 'all(.functions[]; .comm == "busy")'

# So too for a cgroup, once a hierarchy of version 1 has taken the perf_event controller.
mkdir v1
mount -t cgroup -o perf_event none v1
attach --verbose --cgroup "$tenant"
in_tenant /workloads/busy 400
finish
umount v1
said 'sampling every CPU'
has spin '.container == $id and .samples > 10'
json_is 'all(.functions[]; .comm != "sort")'
