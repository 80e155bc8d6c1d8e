#!/usr/bin/env bats
# Cgroups, containers and namespaces, and finding the very file that ran.
# shellcheck disable=SC2016,SC2154
load live

teardown() {
	for id in "${IDS[@]}"; do
		runc --root runc delete --force "$id"
	done
	stop_started
	remove_cgroups
	# runc makes the parent in each hierarchy of version 1 too.
	[ -z "${CGROUP-}" ] || rmdir /sys/fs/cgroup/*/"${CGROUP##*/}" 2>/dev/null || true
}

# start_container FUNCTION: runs /bin/app under runc, waiting for its cue, and adds to IDS.
start_container() {
	local id

	id=$(sha256sum <<<"$CGROUP $1" | cut -c-64)
	mkdir -p "$1/rootfs/bin"
	build_busy "$1" "$1/rootfs/bin/app" -static
	runc spec --bundle "$1"
	jq --arg path "/${CGROUP##*/}/docker-$id.scope" '.linux.cgroupsPath = $path |
		.process += { terminal: false, rlimits: [], args: ["/bin/app", "200", "cued"] }' \
		"$1/config.json" >config
	mv config "$1/config.json"
	IDS+=("$id")
	start_waiting runc --root runc run --bundle "$1" "$id"
}

run_containers() {
	for id in "${IDS[@]}"; do
		runc --root runc kill "$id" USR1
	done
	for id in "${IDS[@]}"; do
		eventually test ! -e "runc/$id"
	done
}

@test "two containers with different programs at one path are each named rightly" {
	make_cgroups
	start_container in_first
	start_container in_second
	attach -F 1000 --cgroup "$CGROUP" -o both.cyc
	run_containers
	kill -INT "$PROFILER"
	finish
	json_is --args '.functions[:2] | sort_by(.symbol) | map([.symbol, .container, .dso, .share > 30]) ==
		[["in_first", $ARGS.positional[0], "/bin/app", true],
		 ["in_second", $ARGS.positional[1], "/bin/app", true]]' "${IDS[@]}"
	run -0 "$CYCBPF" report --format json --view functions --containers "${IDS[1]::12}" both.cyc
	json_is '.functions | .[0].symbol == "in_second" and all(.symbol != "in_first")'
}

@test "--container takes the start of an ID, and the run ends with the container" {
	make_cgroups
	start_container in_first
	start_container in_second
	attach -F 1000 --container "${IDS[1]::16}"
	run_containers
	finish
	share_is in_second 85 100
	share_is in_first 0 0
}

@test "an ambiguous container ID is refused with two that fit" {
	make_cgroups
	mkdir "$CGROUP/docker-${CONTAINER::32}$(printf %032d 0).scope"
	refuses 1 "fits 2 containers*$CONTAINER" "$CYCBPF" --container "${CONTAINER::32}"
}

@test "a cgroup covers those below it and processes that join later, and nothing outside" {
	make_cgroups
	uid=0b5e3a52-7c1d-4e0f-9a44-2f6d8c1b7e90
	TENANT=$CGROUP/kubepods-burstable-pod${uid//-/_}.slice/crio-$CONTAINER.scope
	mkdir -p "$TENANT"
	start "$WORKLOADS/sort" 1000
	attach -F 1000 --cgroup "/${CGROUP##*/}" --containers "${CONTAINER::12}"
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$TENANT" "$BUSY" 150
	kill -TERM "$PROFILER"
	finish
	share_is spin 85 100
	json_is --arg id "$CONTAINER" --arg pod $uid '.functions[0] | .container == $id and .pod == $pod'
}

@test "a program that was replaced, or deleted, keeps its own names" {
	build_busy other other
	for change in 'mv other app' 'rm app'; do
		cp --remove-destination "$BUSY" app
		start_waiting ./app 100 cued
		$change
		attach -F 1000 -p "$TARGET"
		cue
		finish
		share_is spin 85 100
	done
}

@test "a program that is overwritten in place between two runs never gets the other's names" {
	build_busy other other
	profile -F 1000 -- sh -c 'cp "$0" app && ./app 100 && cp other app && ./app 100' "$BUSY"
	share_is other 30 65
	json_is '[.functions[] | select(.symbol | tostring | test("^spin_")).share] == []'
}

@test "a program in its own mount namespace is read from there" {
	build_busy other app
	start_waiting unshare -m sh -c 'mount --bind "$0" app && exec ./app 100 cued' "$BUSY"
	attach -F 1000 -p "$TARGET"
	cue
	finish
	share_is spin 85 100
}

@test "programs at one path in two overlay roots are told apart" {
	mkdir first second empty root
	build_busy in_first first/app -static
	build_busy in_second second/app -static
	unshare -m mount -t overlay -o lowerdir=first:empty none root || skip "no overlay file system"
	profile -F 1000 -- sh -c 'for layer in first second; do
		unshare -m sh -c "mount -t overlay -o lowerdir=$layer:empty none root && chroot root /app 200"
	done'
	share_is in_first 30 70
	share_is in_second 30 70
}

@test "inside a PID namespace, only the chosen program is sampled, under the PID that was given" {
	build_busy other other
	run -0 --separate-stderr unshare --pid --fork --mount-proc sh -c '
		./other 100000 & "$1" 100000 &
		until grep -q busy /proc/$!/comm; do :; done
		exec "$0" --format json --view functions --brstack windows -F 2000 -d 1s -p $!' "$CYCBPF" "$BUSY"
	json_is '.title == "busy (pid 3)" and all(.functions[]; .comm == "busy")'
	share_is spin 85 100
	[ "$(awk '{ print $1 }' windows | sort -u)" = 3 ]
}

@test "JIT code is named from the map inside the target's own namespaces" {
	start_waiting unshare --pid --mount --kill-child sh -c \
		'exec 4<"$0" && mount -t tmpfs none /tmp && exec /proc/self/fd/4 150 jit' "$BUSY"
	TARGET=$(pgrep -P "$TARGET")
	attach -F 1000 -p "$TARGET"
	cue
	finish
	share_is generated_code 85 100
}

@test "over 95% of the samples of a 20 ms program are named" {
	profile -- sh -c 'for i in $(seq 200); do "$0" 20; done' "$BUSY"
	jq -r '.totals.samples as $all | [.functions[] | select(.symbol | tostring | test("^[a-zA-Z_]") and . != "null").samples] |
		"# \(add) of \($all) samples named"' <<<"$output" >&3
	json_is '.totals.samples as $all | $all > 50 and .totals.lost == 0 and
		([.functions[] | select(.symbol == "spin").samples] | length == 1 and add > 0.95 * $all)'
}
